extends: digits.yaml
title: Extended YaleB
dataset: {loader: extended-yaleb}
features: [{pixels: {size: [32, 32]}}, unit_norm]
protocol: {train_per_class: 10}
methods:
  lplc-hdl: &hybrid {params: {atoms_per_class: 8, shared_atoms: 38}}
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
