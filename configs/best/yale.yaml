# The best that lplc does on Table 2's splits. `make tune-best` chooses the features and the parameters.
title: Yale
dataset: {loader: yale}
features: [{dense_sift: {size: [64, 80], mirror: true}}, sqrt, unit_norm]
features_chosen: split-0
feature_grid:
  - [{pixels: {size: [24, 24]}}, unit_norm]
  - [{pixels: {size: [24, 24]}}, sqrt, unit_norm]
  - [{pixels: {crop: [100, 30, 260, 230], size: [32, 32]}}, unit_norm]
  - [{pixels: {crop: [120, 80, 240, 220], size: [32, 32]}}, unit_norm]
  - [{dense_sift: {size: [64, 80]}}, sqrt, unit_norm]
  - [{dense_sift: {crop: [100, 30, 260, 230], size: [80, 64]}}, sqrt, unit_norm]
  - [{pixels: {size: [24, 24], mirror: true}}, unit_norm]
  - [{pixels: {size: [24, 24], mirror: true}}, sqrt, unit_norm]
  - [{pixels: {crop: [100, 30, 260, 230], size: [32, 32], mirror: true}}, unit_norm]
  - [{pixels: {crop: [120, 80, 240, 220], size: [32, 32], mirror: true}}, unit_norm]
  - [{dense_sift: {size: [64, 80], mirror: true}}, sqrt, unit_norm]
  - [{dense_sift: {crop: [100, 30, 260, 230], size: [80, 64], mirror: true}}, sqrt, unit_norm]
protocol: {train_per_class: 6, splits: 30, seed: 0}
methods:
  lplc-hdl:
    params: {atoms_per_class: 5, shared_atoms: 60, lambda: 1e3, gamma: 1e-3, rule: residual, eta: 100}
    grid:
      gamma: [1e-3, 1e-2, 0.1, 1]
      rule: [normalized, residual, l1]
      eta: [1, 100]
      atoms_per_class: [4, 6]
      shared_atoms: [0, 60]
    chosen: split-0
    bounds: [98, 99.1]
    objective_bounds: [0.3373, 0.3511]
  crc:
    params: {lambda: 1e-2}
    chosen: split-0
    bounds: [96.9, 98]
  svm:
    params: {solver: gram, C: 100}
    chosen: split-0
    bounds: [97.2, 98.3]
  auto:
    params: {}
    bounds: [98, 99.1]
