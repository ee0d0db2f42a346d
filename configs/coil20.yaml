# Columbia Object Image Library (COIL-20): 10 random training samples of each class.
# docs/data.md gives the rule for the dictionary sizes. `make tune-further` sets the weights.
title: COIL-20
dataset: {loader: coil20}
features:
  - pixels: {size: [32, 32]}
  - unit_norm
protocol: {train_per_class: 10, splits: 10, seed: 0, folds: 3, search: by-axis}
methods:
  lplc-hdl:
    params: {atoms_per_class: 8, shared_atoms: 20, lambda: 1e4, gamma: 1, eta: 0.1}
    chosen: split-0
  wdsrc:
    params: {lambda: 1e-2, gamma: 100}
    chosen: split-0
  crc:
    params: {lambda: 0.1}
    chosen: split-0
  svm:
    params: {C: 30}
    chosen: split-0
  ridge:
    params: {lambda: 3e-2}
    chosen: split-0
