# The best that lplc does on the data of Table 3. Each row chooses its features and parameters in each split.
title: Extended YaleB
dataset: {loader: extended-yaleb}
features: [{pixels: {size: [32, 32]}}, sqrt, unit_norm]
feature_grid:
  - [{pixels: {size: [32, 32]}}, sqrt, unit_norm]
  - [{pixels: {size: [32, 32]}}, sqrt, sqrt, unit_norm]
  - [{pixels: {size: [32, 32], mirror: true}}, sqrt, unit_norm]
  - [{pixels: {size: [32, 32], mirror: true}}, sqrt, sqrt, unit_norm]
protocol: {train_per_class: 20, splits: 10, seed: 0, folds: 3}
methods:
  lplc-hdl:
    params: {shared_atoms: 76}
    grid:
      gamma: [1e-3, 1e-2, 0.1, 1]
      rule: [normalized, residual, l1]
      eta: [1, 100]
      atoms_per_class: [13, 20]
  crc: {}
  svm:
    params: {solver: gram}
  auto: {}
