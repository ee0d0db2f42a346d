# UMIST (Sheffield) Face Database: 5 random training samples of each class.
title: UMIST
dataset: {loader: umist}
features:
  - pixels: {size: [28, 23]}
  - unit_norm
protocol: {train_per_class: 5, splits: 10}
methods:
  lplc-hdl: {}
  wdsrc: {}
  crc: {}
  svm: {}
  ridge: {}
