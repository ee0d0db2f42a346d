# CMU PIE, pose 27: 3 random training samples of each class. With 10, cross-validation already scores 100%.
title: CMU PIE
dataset: {loader: pie}
features:
  - pixels: {size: [32, 32]}
  - unit_norm
protocol: {train_per_class: 3, splits: 10}
methods:
  lplc-hdl: {}
  wdsrc: {}
  crc: {}
  svm: {}
  ridge: {}
