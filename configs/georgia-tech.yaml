# Georgia Tech Face Database: 8 random training samples of each class.
title: Georgia Tech
dataset: {loader: georgia-tech}
features:
  - pixels: {size: [40, 30]}
  - unit_norm
protocol: {train_per_class: 8, splits: 10}
methods:
  lplc-hdl: {}
  wdsrc: {}
  crc: {}
  svm: {}
  ridge: {}
