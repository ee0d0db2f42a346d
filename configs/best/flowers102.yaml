# The best that lplc does on the data of Table 6. Each row chooses its features and parameters in each split.
title: Flowers-102
dataset: {loader: flowers102}
features: [{deep: {model: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056}}, unit_norm]
feature_grid:
  - [{deep: {model: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056}}, unit_norm]
  - [{deep: {model: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056}}, unit_norm, center, unit_norm]
  - [{deep: {model: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056, mirror: true}}, unit_norm]
  - [{deep: {model: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056, mirror: true}}, unit_norm, center, unit_norm]
protocol: {split: official, seed: 0, metric: balanced_accuracy, folds: 2}
methods:
  lplc-hdl:
    params: {shared_atoms: 100}
    grid:
      gamma: [1e-2, 0.1, 1, 10]
      rule: [normalized, residual, l1]
      eta: [1, 100]
      atoms_per_class: [5, 9]
  crc: {}
  svm:
    params: {solver: gram}
  auto: {}
