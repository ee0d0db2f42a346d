# ORL Database of Faces: 5 random training samples of each class.
title: ORL
dataset: {loader: orl}
features:
  - pixels: {size: [32, 32]}
  - unit_norm
protocol: {train_per_class: 5, splits: 10}
methods:
  lplc-hdl: {}
  wdsrc: {}
  crc: {}
  svm: {}
  ridge: {}
