# The best that lplc does on Table 4's splits. `make tune-best` chooses the features and the parameters.
title: LFW
dataset: {loader: lfw}
features: [{dense_sift: {crop: [78, 70, 172, 195], size: [124, 92], step: 6, mirror: true}}, sqrt, unit_norm, {pca: {n_components: 500}}, unit_norm]
features_chosen: split-0
feature_grid:
  - [{dense_sift: {crop: [78, 70, 172, 195], size: [64, 48], step: 4}}, sqrt, unit_norm, {pca: {n_components: 500}}, unit_norm]
  - [{dense_sift: {crop: [78, 70, 172, 195], size: [124, 92], step: 6}}, sqrt, unit_norm, {pca: {n_components: 500}}, unit_norm]
  - [{dense_sift: {crop: [62, 45, 188, 205], size: [100, 80], step: 4}}, sqrt, unit_norm, {pca: {n_components: 500}}, unit_norm]
  - [{dense_sift: {crop: [62, 45, 188, 205], size: [160, 126], patch: 20, step: 8}}, sqrt, unit_norm, {pca: {n_components: 500}}, unit_norm]
  - [{dense_sift: {crop: [78, 70, 172, 195], size: [64, 48], step: 4, mirror: true}}, sqrt, unit_norm, {pca: {n_components: 500}}, unit_norm]
  - [{dense_sift: {crop: [78, 70, 172, 195], size: [124, 92], step: 6, mirror: true}}, sqrt, unit_norm, {pca: {n_components: 500}}, unit_norm]
  - [{dense_sift: {crop: [62, 45, 188, 205], size: [100, 80], step: 4, mirror: true}}, sqrt, unit_norm, {pca: {n_components: 500}}, unit_norm]
  - [{dense_sift: {crop: [62, 45, 188, 205], size: [160, 126], patch: 20, step: 8, mirror: true}}, sqrt, unit_norm, {pca: {n_components: 500}}, unit_norm]
protocol: {train_per_class: 8, splits: 10, seed: 0, folds: 4, search: by-axis}
methods:
  lplc-hdl:
    params: {atoms_per_class: 6, shared_atoms: 86, lambda: 1e3, gamma: 0.3, rule: l1, eta: 1}
    grid:
      gamma: [1e-3, 1e-2, 0.1, 1]
      rule: [normalized, residual, l1]
      eta: [1, 100]
      atoms_per_class: [4, 8]
    chosen: split-0
    bounds: [77.9, 79]
    objective_bounds: [198.6, 206.7]
  crc:
    params: {lambda: 1}
    chosen: split-0
    bounds: [77.5, 78.6]
  svm:
    params: {solver: gram, C: 300}
    chosen: split-0
    bounds: [78.3, 79.4]
  auto:
    params: {}
    bounds: [82.5, 83.6]
