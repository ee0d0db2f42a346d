# The best that lplc does on Table 6's split. `make tune-best` chooses the features and the parameters.
title: Flowers-102
dataset: {loader: flowers102}
features: [{deep: {model: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056, mirror: true}}, unit_norm]
features_chosen: split-0
feature_grid:
  - [{deep: {model: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056}}, unit_norm]
  - [{deep: {model: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056}}, unit_norm, center, unit_norm]
  - [{deep: {model: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056, mirror: true}}, unit_norm]
  - [{deep: {model: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056, mirror: true}}, unit_norm, center, unit_norm]
protocol: {split: official, seed: 0, metric: balanced_accuracy, folds: 2, search: by-axis}
methods:
  lplc-hdl:
    params: {atoms_per_class: 5, shared_atoms: 100, lambda: 1e3, gamma: 1e-2, rule: residual, eta: 100}
    grid:
      gamma: [1e-2, 0.1, 1, 10]
      rule: [normalized, residual, l1]
      eta: [1, 100]
      atoms_per_class: [5, 9]
    chosen: split-0
    bounds: [99, 100]
    objective_bounds: [274.1, 285.3]
  crc:
    params: {lambda: 0.3}
    chosen: split-0
    bounds: [99, 100]
  svm:
    params: {solver: gram, C: 30}
    chosen: split-0
    bounds: [98.9, 100]
  auto:
    params: {}
    bounds: [99, 100]
