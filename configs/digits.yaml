# The table of `make demo`, which needs no download. It is not in the paper.
dataset: {loader: digits}
features:
  - unit_norm
protocol: {train_per_class: 20, splits: 5, seed: 0}
methods:
  lplc-hdl:
    params: {atoms_per_class: 10, shared_atoms: 10}
  wdsrc: {}
  lc-ksvd:
    params: {atoms_per_class: 10}
  fddl:
    params: {atoms_per_class: 10}
  crc: {}
  svm: {}
  ridge: {}
