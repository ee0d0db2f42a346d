extends: digits.yaml
title: Chars74K
dataset: {loader: chars74k}
features: [unit_norm]
protocol: {train_per_class: 6, split: pooled}
methods:
  lplc-hdl: &hybrid {params: {atoms_per_class: 5, shared_atoms: 62}}
  lplc-hdl-cv: *hybrid
  clsddl: *hybrid
  dl-copar: *hybrid
  lrsdl: *hybrid
  fddl: &plain {params: {atoms_per_class: 5}}
  dlsi: *plain
  dpl: *plain
  ksvd: *plain
  d-ksvd: *plain
  lc-ksvd: *plain
  lcle-dl: *plain
  jbdc: *plain
  svgdl: *plain
