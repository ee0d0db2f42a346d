# AR Face Database, 100 people: the file's own training and test parts.
title: AR
dataset: {loader: ar}
features:
  - pixels: {size: [60, 43]}
  - unit_norm
protocol: {split: official}
methods:
  lplc-hdl: {}
  wdsrc: {}
  crc: {}
  svm: {}
  ridge: {}
