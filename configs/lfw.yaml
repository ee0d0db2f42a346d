# Table 4 of the LPLC-HDL paper. docs/reproduction.md says how the weights and the bounds were set.
dataset: {loader: lfw}
features:
  # The crop is scikit-learn's, as left, top, right and bottom.
  - pixels: {crop: [78, 70, 172, 195], size: [32, 32]}
  - unit_norm
protocol: {train_per_class: 8, splits: 10, seed: 0}
published_in: Table 4 of Song et al., Applied Sciences 11(16), 7701, 2021
times_published_in: Table 7 of Song et al., 2021, for MATLAB R2019b on an Intel i7-7700 at 3.6 GHz with 12 GB of RAM
not_comparable: the paper does not state its alignment or crop, and the result depends on them
methods:
  lplc-hdl:
    params: &tuned {atoms_per_class: 4, shared_atoms: 86, lambda: 100, gamma: 3e-2, eta: 1}
    chosen: split-0
    paper: {mean: 42.39, std: 1.6, seconds_per_iteration: 3.82, seconds_per_test_sample: 6.25e-4}
    bounds: [52, 56.5]
  lplc-hdl-normalized:
    method: lplc-hdl
    params: {<<: *tuned, rule: normalized}
    chosen: split-0
    bounds: [47.5, 49.5]
    note: Reuses the weights that were chosen for rule (24), with a decision rule that is not the paper's.
  lplc-hdl-l1:
    method: lplc-hdl
    params: {<<: *tuned, rule: l1}
    chosen: split-0
    bounds: [48.5, 50.5]
    note: Reuses the weights that were chosen for rule (24), with a decision rule that is not the paper's.
  lplc-hdl-as-printed:
    method: lplc-hdl
    params: {atoms_per_class: 4, shared_atoms: 86, lambda: 0.01, gamma: 5e3, eta: 1e-3}
    tune: false
    paper: {mean: 42.39, std: 1.6}
    bounds: [0, 5]
    note: The weights of the paper's Table 1. So large a ridge weight erases the class codes.
  llc:
    params: {n_neighbors: 500, lambda: 1e-4}
    chosen: split-0
    paper: {mean: 34.6, std: 0.88}
    bounds: [54.4, 56.4]
    note: The search chose most of the training images as neighbours, so the code is hardly local.
  svm:
    params: {C: 30}
    chosen: split-0
    paper: {mean: 37.73, std: 1.5}
    bounds: [49.3, 51.3]
  src:
    params: {lambda: 3e-4}
    chosen: split-0
    paper: {mean: 36.5, std: 1.92}
    bounds: [55.3, 57.3]
  crc:
    params: {lambda: 1e-2}
    chosen: split-0
    paper: {mean: 36.7, std: 1.55}
    bounds: [53.5, 55.5]
  ksvd:
    params: {atoms_per_class: 5, n_nonzero_coefs: 200, lambda: 1}
    chosen: split-0
    paper: {mean: 32.8, std: 1.27}
    bounds: [46.7, 48.7]
  d-ksvd:
    params: {atoms_per_class: 5, n_nonzero_coefs: 90, beta: 1e-4}
    chosen: split-0
    paper: {mean: 33.2, std: 1.25, seconds_per_iteration: 57.3, seconds_per_test_sample: 1.70e-3}
    bounds: [42.4, 44.4]
  fddl:
    params: {atoms_per_class: 5, lam1: 1e-3, lam2: 1e-2, gamma: 1e-3, w: 1}
    chosen: split-0
    paper: {mean: 34.8, std: 1.76, seconds_per_iteration: 558.3, seconds_per_test_sample: 2.90e-1}
    bounds: [56.6, 58.6]
  lc-ksvd:
    params: {atoms_per_class: 5, n_nonzero_coefs: 90, alpha: 1e-2}
    chosen: split-0
    paper: {mean: 34.1, std: 1.32, seconds_per_iteration: 59.1, seconds_per_test_sample: 1.57e-3}
    bounds: [41.2, 43.2]
  lcle-dl:
    params: {atoms_per_class: 5, alpha: 1e-2, beta: 1e-3, gamma: 1e-2, n_nonzero_coefs: 400}
    chosen: split-0
    paper: {mean: 39.1, std: 1.19}
    bounds: [54.7, 56.7]
  dl-copar:
    params: {atoms_per_class: 4, shared_atoms: 86, lambda: 9e-3, eta: 1e-4, gamma: 1e-3}
    chosen: split-0
    paper: {mean: 38.63, std: 1.6, seconds_per_iteration: 38.9, seconds_per_test_sample: 6.21e-2}
    bounds: [56.8, 58.8]
  lrsdl:
    params: {atoms_per_class: 4, shared_atoms: 86, lam1: 1e-3, lam2: 9e-4, eta: 3e-3, w: 1}
    chosen: split-0
    paper: {mean: 40.23, std: 1.4}
    bounds: [57, 59]
  clsddl-lc:
    method: clsddl
    params: {atoms_per_class: 4, shared_atoms: 86, lambda: 1e6, beta: 0.1, gamma: 3e-4, rule: local}
    chosen: split-0
    paper: {mean: 41.05, std: 1.5, seconds_per_iteration: 1.42, seconds_per_test_sample: 9.18e-4}
    bounds: [54.3, 56.3]
  clsddl-gc:
    method: clsddl
    params: {atoms_per_class: 4, shared_atoms: 86, lambda: 1e4, beta: 3e-2, gamma: 3e-4, rule: global}
    chosen: split-0
    paper: {mean: 38.45, std: 1.8}
    bounds: [52.1, 54.1]
  wdsrc:
    params: {lambda: 1e-2, gamma: 1e-4}
    chosen: split-0
    bounds: [58.2, 60.2]
  ridge:
    params: {lambda: 1e-2}
    chosen: split-0
    bounds: [55.2, 57.2]
