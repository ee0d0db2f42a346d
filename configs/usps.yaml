# USPS handwritten digits: 30 random training samples of each class.
# docs/data.md gives the rule for the dictionary sizes. `make tune-further` sets the weights.
title: USPS
dataset: {loader: usps}
features:
  - pixels: {size: [16, 16]}
  - unit_norm
protocol: {train_per_class: 30, splits: 10, seed: 0, folds: 3, search: by-axis}
methods:
  lplc-hdl:
    params: {atoms_per_class: 15, shared_atoms: 10, lambda: 10, gamma: 0.1, eta: 0.1}
    chosen: split-0
  wdsrc:
    params: {lambda: 0.3, gamma: 0.1}
    chosen: split-0
  crc:
    params: {lambda: 0.3}
    chosen: split-0
  svm:
    params: {C: 1e4}
    chosen: split-0
  ridge:
    params: {lambda: 1}
    chosen: split-0
