# The best that lplc does on the data of Table 2. Each row chooses its features and parameters in each split.
title: Yale
dataset: {loader: yale}
features: [{pixels: {size: [24, 24]}}, unit_norm]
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
    grid:
      gamma: [1e-3, 1e-2, 0.1, 1]
      rule: [normalized, residual, l1]
      eta: [1, 100]
      atoms_per_class: [4, 6]
      shared_atoms: [0, 60]
  crc: {}
  svm:
    params: {solver: gram}
  auto: {}
