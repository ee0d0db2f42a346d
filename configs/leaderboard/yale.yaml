extends: digits.yaml
title: Yale
dataset: {loader: yale}
features: [{pixels: {size: [24, 24]}}, unit_norm]
protocol: {train_per_class: 4}
methods:
  lplc-hdl: &hybrid {params: {atoms_per_class: 3, shared_atoms: 15}}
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
