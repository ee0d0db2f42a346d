# Table 6 of the LPLC-HDL paper. docs/reproduction.md says how the weights and the bounds were set.
dataset: {loader: flowers102}
features:
  - deep: {model: microsoft/resnet-50}
  - unit_norm
protocol: {split: official, seed: 0, metric: balanced_accuracy}
published_in: Table 6 of Song et al., Applied Sciences 11(16), 7701, 2021
not_comparable: the paper's features come from a VGG network and are not public
methods:
  lplc-hdl:
    params: &tuned {atoms_per_class: 9, shared_atoms: 100, lambda: 10, gamma: 0.1, eta: 100}
    chosen: split-0
    paper: {mean: 95.7}
    bounds: [88, 90.5]
  lplc-hdl-normalized:
    method: lplc-hdl
    params: {<<: *tuned, rule: normalized}
    chosen: split-0
    bounds: [85, 87.5]
    note: Reuses the weights that were chosen for rule (24), with a decision rule that is not the paper's.
  lplc-hdl-l1:
    method: lplc-hdl
    params: {<<: *tuned, rule: l1}
    chosen: split-0
    bounds: [85.5, 88]
    note: Reuses the weights that were chosen for rule (24), with a decision rule that is not the paper's.
  lplc-hdl-as-printed:
    method: lplc-hdl
    params: {atoms_per_class: 9, shared_atoms: 100, lambda: 0.2, gamma: 1e4, eta: 0.1}
    tune: false
    paper: {mean: 95.7}
    bounds: [0, 4.5]
    note: The weights of the paper's Table 1. So large a ridge weight all but erases the class codes.
  softmax:
    params: {C: 3e6}
    chosen: split-0
    paper: {mean: 87.3}
    bounds: [89, 91.5]
  svm:
    params: {solver: gram, C: 9}
    chosen: split-0
    paper: {mean: 90.9}
    bounds: [89.5, 92]
  src:
    params: {lambda: 1e-2}
    chosen: split-0
    paper: {mean: 93.2}
    bounds: [88.5, 91]
  nsc:
    params: {lambda: 0.1}
    chosen: split-0
    paper: {mean: 90.10}
    bounds: [85, 87.5]
  crc:
    params: {lambda: 0.3}
    chosen: split-0
    paper: {mean: 93.0}
    bounds: [86.5, 89]
  procrc:
    params: {lambda: 0.3, gamma: 3e-2}
    chosen: split-0
    paper: {mean: 94.8}
    bounds: [88.5, 91]
  ksvd:
    params: {atoms_per_class: 10, lambda: 1e-2, n_nonzero_coefs: 90}
    chosen: split-0
    paper: {mean: 92.41}
    bounds: [84.5, 87]
  d-ksvd:
    params: {atoms_per_class: 10, beta: 1e-4, n_nonzero_coefs: 90}
    chosen: split-0
    paper: {mean: 93.55}
    bounds: [84.5, 87]
  fddl:
    params: {atoms_per_class: 10, lam1: 1e-2, lam2: 1e-3, gamma: 1e-2, w: 0.1}
    chosen: split-0
    paper: {mean: 94.60}
    bounds: [89.5, 92]
  lc-ksvd:
    params: {atoms_per_class: 10, alpha: 0.1, n_nonzero_coefs: 90}
    chosen: split-0
    paper: {mean: 93.60}
    bounds: [85.5, 88]
  dl-copar:
    params: {atoms_per_class: 10, shared_atoms: 5, lambda: 3e-3, gamma: 1e-2, eta: 1e-8}
    chosen: split-0
    paper: {mean: 91.62}
    bounds: [89, 91.5]
  jbdc:
    params: {atoms_per_class: 10, n_nonzero_coefs: 100, max_iter: 5}
    grid: {n_nonzero_coefs: [10, 30, 100], max_iter: [1, 5, 20]}
    chosen: split-0
    paper: {mean: 93.12}
    bounds: [85, 87.5]
    note: Takes 5 sweeps, since held-out accuracy falls in a longer chain where samples outnumber atoms.
  clsddl-lc:
    method: clsddl
    params: {atoms_per_class: 9, shared_atoms: 100, rule: local, lambda: 100, gamma: 0.1, beta: 1e-3}
    chosen: split-0
    paper: {mean: 94.01}
    bounds: [87, 89.5]
  clsddl-gc:
    method: clsddl
    params: {atoms_per_class: 9, shared_atoms: 100, rule: global, lambda: 10, gamma: 3e-3, beta: 0.1}
    chosen: split-0
    paper: {mean: 94.47}
    bounds: [86.5, 89]
  wdsrc:
    params: {lambda: 0.3, gamma: 9e-5}
    chosen: split-0
    bounds: [89, 91.5]
  ridge:
    params: {lambda: 0.1}
    chosen: split-0
    bounds: [88.5, 91]
  overfeat: {quoted: true, paper: {mean: 86.8}, note: A whole system with features of its own.}
  nac: {quoted: true, paper: {mean: 95.3}, note: A whole system with features of its own.}
  das: {quoted: true, paper: {mean: 80.66}, note: A whole system with features of its own.}
