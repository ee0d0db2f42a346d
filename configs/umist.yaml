# UMIST (Sheffield) Face Database: 5 random training samples of each class.
# docs/data.md gives the rule for the dictionary sizes. `make tune-further` sets the weights.
title: UMIST
dataset: {loader: umist}
features:
  - pixels: {size: [28, 23]}
  - unit_norm
protocol: {train_per_class: 5, splits: 10, seed: 0, folds: 3, search: by-axis}
methods:
  lplc-hdl:
    params: {atoms_per_class: 4, shared_atoms: 20, lambda: 1e3, gamma: 0.1, eta: 100}
    chosen: split-0
  wdsrc:
    params: {lambda: 1e-2, gamma: 3e-3}
    chosen: split-0
  crc:
    params: {lambda: 1e-2}
    chosen: split-0
  svm:
    params: {C: 3e4}
    chosen: split-0
  ridge:
    params: {lambda: 3e-3}
    chosen: split-0
