dataset: {loader: lfw}
features:
  - pixels: {crop: [78, 70, 172, 195], size: [32, 32]}
  - unit_norm
protocol: {train_per_class: 8, splits: 10, seed: 0}
methods:
  lplc-hdl: {params: {atoms_per_class: 4, shared_atoms: 86}}
  crc: {}
  svm: {}
  ridge: {}
