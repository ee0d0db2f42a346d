extends: digits.yaml
title: PIE
dataset: {loader: pie}
features: [{pixels: {size: [32, 32]}}, unit_norm]
protocol: {train_per_class: 3}
methods:
  lplc-hdl: &hybrid {params: {atoms_per_class: 3, shared_atoms: 51}}
  lplc-hdl-cv: *hybrid
  clsddl: *hybrid
  dl-copar: *hybrid
  lrsdl: *hybrid
  fddl: &plain {params: {atoms_per_class: 3}}
  dlsi: *plain
  dpl: *plain
  ksvd: *plain
  d-ksvd: *plain
  lc-ksvd: *plain
  lcle-dl: *plain
  jbdc: *plain
  svgdl: *plain
