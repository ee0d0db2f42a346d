extends: digits.yaml
title: USPS
dataset: {loader: usps}
features: [{pixels: {size: [16, 16]}}, unit_norm]
protocol: {train_per_class: 10, split: pooled}
methods:
  lplc-hdl: &hybrid {params: {atoms_per_class: 8, shared_atoms: 10}}
  lplc-hdl-cv: *hybrid
  clsddl: *hybrid
  dl-copar: *hybrid
  lrsdl: *hybrid
  fddl: &plain {params: {atoms_per_class: 8}}
  dlsi: *plain
  dpl: *plain
  ksvd: *plain
  d-ksvd: *plain
  lc-ksvd: *plain
  lcle-dl: *plain
  jbdc: *plain
  svgdl: *plain
