extends: digits.yaml
title: COIL-20
dataset: {loader: coil20}
features: [{pixels: {size: [32, 32]}}, unit_norm]
protocol: {train_per_class: 8}
methods:
  lplc-hdl: &hybrid {params: {atoms_per_class: 6, shared_atoms: 20}}
  lplc-hdl-cv: *hybrid
  clsddl: *hybrid
  dl-copar: *hybrid
  lrsdl: *hybrid
  fddl: &plain {params: {atoms_per_class: 6}}
  dlsi: *plain
  dpl: *plain
  ksvd: *plain
  d-ksvd: *plain
  lc-ksvd: *plain
  lcle-dl: *plain
  jbdc: *plain
  svgdl: *plain
