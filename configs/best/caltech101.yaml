# The best that lplc does on Table 5's splits. `make tune-best` chooses the features and the parameters.
dataset: {loader: caltech101}
features: [{deep: {model: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056}}, unit_norm, center, unit_norm]
features_chosen: split-0
feature_grid:
  - [{deep: {model: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056}}, unit_norm]
  - [{deep: {model: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056}}, unit_norm, center, unit_norm]
  - [{deep: {model: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056, mirror: true}}, unit_norm]
  - [{deep: {model: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056, mirror: true}}, unit_norm, center, unit_norm]
protocol: {train_per_class: 10, splits: 10, seed: 0, second_metric: balanced_accuracy, folds: 3, search: by-axis}
methods:
  lplc-hdl:
    params: {atoms_per_class: 5, shared_atoms: 100, lambda: 1e3, gamma: 1, rule: normalized, eta: 10}
    grid:
      gamma: [1e-2, 0.1, 1, 10]
      rule: [normalized, residual, l1]
      eta: [1, 100]
      atoms_per_class: [5, 9]
    chosen: split-0
    bounds: [87.7, 88.8]
    objective_bounds: [473.3, 492.6]
  crc:
    params: {lambda: 1}
    chosen: split-0
    bounds: [87.6, 88.7]
  svm:
    params: {solver: gram, C: 10}
    chosen: split-0
    bounds: [88.7, 89.8]
  auto:
    params: {}
    bounds: [89.5, 90.6]
