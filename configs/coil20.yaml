# Columbia Object Image Library (COIL-20): 10 random training samples of each class.
title: COIL-20
dataset: {loader: coil20}
features:
  - pixels: {size: [32, 32]}
  - unit_norm
protocol: {train_per_class: 10, splits: 10}
methods:
  lplc-hdl: {}
  wdsrc: {}
  crc: {}
  svm: {}
  ridge: {}
