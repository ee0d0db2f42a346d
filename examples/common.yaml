# What the three tables share. Every row is tuned on each split's training part, by the same kind of search.
features: [unit_norm]
protocol: {train_per_class: 5, splits: 5, folds: 3, search: by-axis}
reference: ours
methods:
  ours: {method: anchored:AnchoredDL, label: Anchored DL}
  lplc-hdl:
    params: {atoms_per_class: 4, shared_atoms: 10}
    grid: {lambda: [10, 1e3, 1e5], gamma: [1e-3, 0.1, 10]}
  lc-ksvd:
    params: {atoms_per_class: 4}
  crc: {}
  svm: {}
