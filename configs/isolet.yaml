# ISOLET spoken letters, 30 speakers: 10 random training samples of each class.
# docs/data.md gives the rule for the dictionary sizes. `make tune-further` sets the weights.
title: ISOLET
dataset: {loader: isolet}
features:
  - unit_norm
protocol: {train_per_class: 10, splits: 10, seed: 0, folds: 3, search: by-axis}
methods:
  lplc-hdl:
    params: {atoms_per_class: 8, shared_atoms: 26, lambda: 100, gamma: 0.1, eta: 1e3}
    chosen: split-0
  wdsrc:
    params: {lambda: 3e-2, gamma: 1e-3}
    chosen: split-0
  crc:
    params: {lambda: 0.3}
    chosen: split-0
  svm:
    params: {C: 10}
    chosen: split-0
  ridge:
    params: {lambda: 0.1}
    chosen: split-0
