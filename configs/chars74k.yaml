# Chars74K-15, HOG features: the file's own training and test parts.
title: Chars74K-15
dataset: {loader: chars74k}
features:
  - unit_norm
protocol: {split: official}
methods:
  lplc-hdl: {}
  wdsrc: {}
  crc: {}
  svm: {}
  ridge: {}
