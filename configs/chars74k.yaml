# Chars74K-15, HOG features: the file's own training and test parts.
# docs/data.md gives the rule for the dictionary sizes. `make tune-further` sets the weights.
title: Chars74K-15
dataset: {loader: chars74k}
features:
  - unit_norm
protocol: {split: official, seed: 0, folds: 3, search: by-axis}
methods:
  lplc-hdl:
    params: {atoms_per_class: 12, shared_atoms: 62, lambda: 100, gamma: 1e-2, eta: 1e-3}
    chosen: split-0
  wdsrc:
    params: {lambda: 1, gamma: 1e-2}
    chosen: split-0
  crc:
    params: {lambda: 0.3}
    chosen: split-0
  svm:
    params: {C: 1}
    chosen: split-0
  ridge:
    params: {lambda: 0.3}
    chosen: split-0
