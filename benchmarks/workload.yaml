# Table 3 with weights that stay fixed, so that a new search changes neither a benchmark's work nor its accuracy.
dataset: {loader: extended-yaleb}
features:
  - pixels: {size: [32, 32]}
  - unit_norm
protocol: {train_per_class: 20, splits: 10, seed: 0, tune: false, keep_together: none}
methods:
  lplc-hdl:
    params: &tuned {atoms_per_class: 13, shared_atoms: 76, lambda: 1e3, gamma: 1e-2, eta: 10}
  lplc-hdl-normalized:
    method: lplc-hdl
    params: {<<: *tuned, rule: normalized}
  lplc-hdl-l1:
    method: lplc-hdl
    params: {<<: *tuned, rule: l1}
  lplc-hdl-as-printed:
    method: lplc-hdl
    params: {atoms_per_class: 13, shared_atoms: 76, lambda: 0.1, gamma: 2e3, eta: 1e-3}
  llc:
    params: {n_neighbors: 500, lambda: 1e-5}
  svm:
    params: {C: 100}
  src:
    params: {lambda: 1e-3}
  crc:
    params: {lambda: 3e-3}
  ksvd:
    params: {atoms_per_class: 15, n_nonzero_coefs: 50, lambda: 1}
  d-ksvd:
    params: {atoms_per_class: 15, n_nonzero_coefs: 30, beta: 1e-4}
  fddl:
    params: {atoms_per_class: 15, lam1: 1e-2, lam2: 0.1, gamma: 1e-3, w: 0.1}
  lc-ksvd:
    params: {atoms_per_class: 15, n_nonzero_coefs: 90, alpha: 10}
  lcle-dl:
    params: {atoms_per_class: 15, alpha: 1e-3, beta: 1e-3, gamma: 1e-2, n_nonzero_coefs: 100}
  dl-copar:
    params: {atoms_per_class: 13, shared_atoms: 76, lambda: 3e-4, eta: 1e-4, gamma: 1e-3}
  lrsdl:
    params: {atoms_per_class: 13, shared_atoms: 76, lam1: 1e-3, lam2: 9e-4, eta: 3, w: 1}
  clsddl-lc:
    method: clsddl
    params: {atoms_per_class: 13, shared_atoms: 76, lambda: 10, beta: 1e-3, gamma: 0.1, rule: local}
  clsddl-gc:
    method: clsddl
    params: {atoms_per_class: 13, shared_atoms: 76, lambda: 1, beta: 1e-2, gamma: 9e-4, rule: global}
  wdsrc:
    params: {lambda: 1e-3, gamma: 3e-4}
  ridge:
    params: {lambda: 3e-2}
