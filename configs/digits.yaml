# A small table that needs no download. It is not in the paper. docs/reproduction.md says how the weights were set.
dataset: {loader: digits}
features:
  - unit_norm
protocol: {train_per_class: 20, splits: 5, seed: 0}
methods:
  lplc-hdl:
    params: {atoms_per_class: 10, shared_atoms: 10, lambda: 1, gamma: 0.3, eta: 1}
    chosen: split-0
  crc:
    params: {lambda: 0.3}
    chosen: split-0
  svm:
    params: {C: 0.3}
    chosen: split-0
  ridge:
    params: {lambda: 1}
    chosen: split-0
