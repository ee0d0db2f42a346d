# The best that lplc does on the data of Table 4. Each row chooses its features and parameters in each split.
title: LFW
dataset: {loader: lfw}
features: [{dense_sift: {crop: [78, 70, 172, 195], size: [64, 48], step: 4}}, sqrt, unit_norm, {pca: {n_components: 500}}, unit_norm]
feature_grid:
  - [{dense_sift: {crop: [78, 70, 172, 195], size: [64, 48], step: 4}}, sqrt, unit_norm, {pca: {n_components: 500}}, unit_norm]
  - [{dense_sift: {crop: [78, 70, 172, 195], size: [124, 92], step: 6}}, sqrt, unit_norm, {pca: {n_components: 500}}, unit_norm]
  - [{dense_sift: {crop: [62, 45, 188, 205], size: [100, 80], step: 4}}, sqrt, unit_norm, {pca: {n_components: 500}}, unit_norm]
  - [{dense_sift: {crop: [62, 45, 188, 205], size: [160, 126], patch: 20, step: 8}}, sqrt, unit_norm, {pca: {n_components: 500}}, unit_norm]
  - [{dense_sift: {crop: [78, 70, 172, 195], size: [64, 48], step: 4, mirror: true}}, sqrt, unit_norm, {pca: {n_components: 500}}, unit_norm]
  - [{dense_sift: {crop: [78, 70, 172, 195], size: [124, 92], step: 6, mirror: true}}, sqrt, unit_norm, {pca: {n_components: 500}}, unit_norm]
  - [{dense_sift: {crop: [62, 45, 188, 205], size: [100, 80], step: 4, mirror: true}}, sqrt, unit_norm, {pca: {n_components: 500}}, unit_norm]
  - [{dense_sift: {crop: [62, 45, 188, 205], size: [160, 126], patch: 20, step: 8, mirror: true}}, sqrt, unit_norm, {pca: {n_components: 500}}, unit_norm]
protocol: {train_per_class: 8, splits: 10, seed: 0, folds: 4}
methods:
  lplc-hdl:
    params: {shared_atoms: 86}
    grid:
      gamma: [1e-3, 1e-2, 0.1, 1]
      rule: [normalized, residual, l1]
      eta: [1, 100]
      atoms_per_class: [4, 8]
  crc: {}
  svm:
    params: {solver: gram}
  auto: {}
