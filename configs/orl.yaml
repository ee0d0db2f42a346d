# ORL Database of Faces: 5 random training samples of each class.
# docs/data.md gives the rule for the dictionary sizes. `make tune-further` sets the weights.
title: ORL
dataset: {loader: orl}
features:
  - pixels: {size: [32, 32]}
  - unit_norm
protocol: {train_per_class: 5, splits: 10, seed: 0, folds: 3, search: by-axis}
methods:
  lplc-hdl:
    params: {atoms_per_class: 4, shared_atoms: 40, lambda: 1e3, gamma: 1e-2, eta: 1e3}
    chosen: split-0
  wdsrc:
    params: {lambda: 1e-3, gamma: 3e-5}
    chosen: split-0
  crc:
    params: {lambda: 1e-2}
    chosen: split-0
  svm:
    params: {C: 300}
    chosen: split-0
  ridge:
    params: {lambda: 3e-4}
    chosen: split-0
