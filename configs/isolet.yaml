# ISOLET spoken letters, 30 speakers: 10 random training samples of each class.
title: ISOLET
dataset: {loader: isolet}
features:
  - unit_norm
protocol: {train_per_class: 10, splits: 10}
methods:
  lplc-hdl: {}
  wdsrc: {}
  crc: {}
  svm: {}
  ridge: {}
