# The best that lplc does on Table 3's splits. `make tune-best` chooses the features and the parameters.
title: Extended YaleB
dataset: {loader: extended-yaleb}
features: [{pixels: {size: [32, 32]}}, sqrt, sqrt, unit_norm]
features_chosen: split-0
feature_grid:
  - [{pixels: {size: [32, 32]}}, sqrt, unit_norm]
  - [{pixels: {size: [32, 32]}}, sqrt, sqrt, unit_norm]
  - [{pixels: {size: [32, 32], mirror: true}}, sqrt, unit_norm]
  - [{pixels: {size: [32, 32], mirror: true}}, sqrt, sqrt, unit_norm]
protocol: {train_per_class: 20, splits: 10, seed: 0, folds: 3, search: by-axis}
methods:
  lplc-hdl:
    params: {atoms_per_class: 20, shared_atoms: 76, lambda: 1e3, gamma: 3e-2, rule: normalized, eta: 100}
    grid:
      gamma: [1e-3, 1e-2, 0.1, 1]
      rule: [normalized, residual, l1]
      eta: [1, 100]
      atoms_per_class: [13, 20]
    chosen: split-0
    bounds: [99.3, 100]
    objective_bounds: [4.373, 4.551]
  crc:
    params: {lambda: 3e-3}
    chosen: split-0
    bounds: [99.2, 100]
  svm:
    params: {solver: gram, C: 1e3}
    chosen: split-0
    bounds: [99, 100]
  auto:
    params: {}
    bounds: [99.3, 100]
