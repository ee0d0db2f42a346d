# Georgia Tech Face Database: 8 random training samples of each class.
# docs/data.md gives the rule for the dictionary sizes. `make tune-further` sets the weights.
title: Georgia Tech
dataset: {loader: georgia-tech}
features:
  - pixels: {size: [40, 30]}
  - unit_norm
protocol: {train_per_class: 8, splits: 10, seed: 0, folds: 3, search: by-axis}
methods:
  lplc-hdl:
    params: {atoms_per_class: 6, shared_atoms: 50, lambda: 100, gamma: 1, eta: 0.1}
    chosen: split-0
  wdsrc:
    params: {lambda: 0.1, gamma: 10}
    chosen: split-0
  crc:
    params: {lambda: 0.3}
    chosen: split-0
  svm:
    params: {C: 100}
    chosen: split-0
  ridge:
    params: {lambda: 0.3}
    chosen: split-0
