dataset: {loader: yale}
features:
  - pixels: {size: [24, 24]}
  - unit_norm
protocol: {train_per_class: 6, splits: 30, seed: 0}
methods:
  lplc-hdl: {params: {atoms_per_class: 4, shared_atoms: 60}}
  crc: {}
  svm: {}
  ridge: {}
