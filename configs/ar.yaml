# AR Face Database, 100 people: the file's own training and test parts.
# docs/data.md gives the rule for the dictionary sizes. `make tune-further` sets the weights.
title: AR
dataset: {loader: ar}
features:
  - pixels: {size: [60, 43]}
  - unit_norm
protocol: {split: official, seed: 0, folds: 3, search: by-axis}
methods:
  lplc-hdl:
    params: {atoms_per_class: 6, shared_atoms: 100, lambda: 1e4, gamma: 3e-2, eta: 1}
    chosen: split-0
  wdsrc:
    params: {lambda: 3e-3, gamma: 1e-4}
    chosen: split-0
  crc:
    params: {lambda: 3e-3}
    chosen: split-0
  svm:
    params: {C: 100}
    chosen: split-0
  ridge:
    params: {lambda: 1e-2}
    chosen: split-0
