# USPS handwritten digits: 30 random samples of each class from the training part, and the whole test part.
title: USPS
dataset: {loader: usps}
features:
  - pixels: {size: [16, 16]}
  - unit_norm
protocol: {train_per_class: 30, splits: 10}
methods:
  lplc-hdl: {}
  wdsrc: {}
  crc: {}
  svm: {}
  ridge: {}
