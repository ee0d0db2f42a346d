dataset: {loader: extended-yaleb}
features:
  - pixels: {size: [32, 32]}
  - unit_norm
protocol: {train_per_class: 20, splits: 10, seed: 0}
methods:
  lplc-hdl: {params: {atoms_per_class: 13, shared_atoms: 76}}
  crc: {}
  svm: {}
  ridge: {}
