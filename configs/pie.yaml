# CMU PIE, pose 27: 3 random training samples of each class. With 10, cross-validation already scores 100%.
# docs/data.md gives the rule for the dictionary sizes. `make tune-further` sets the weights.
title: CMU PIE
dataset: {loader: pie}
features:
  - pixels: {size: [32, 32]}
  - unit_norm
protocol: {train_per_class: 3, splits: 10, seed: 0, folds: 3, search: by-axis}
methods:
  lplc-hdl:
    params: {atoms_per_class: 3, shared_atoms: 68, lambda: 10, gamma: 3e-2, eta: 0.1}
    chosen: split-0
  wdsrc:
    params: {lambda: 1e-6, gamma: 3e-5}
    chosen: split-0
  crc:
    params: {lambda: 3e-4}
    chosen: split-0
  svm:
    params: {C: 3e3}
    chosen: split-0
  ridge:
    params: {lambda: 3e-4}
    chosen: split-0
