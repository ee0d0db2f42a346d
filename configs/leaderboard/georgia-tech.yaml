extends: digits.yaml
title: Georgia Tech
dataset: {loader: georgia-tech}
features: [{pixels: {size: [40, 30]}}, unit_norm]
protocol: {train_per_class: 6}
methods:
  lplc-hdl: &hybrid {params: {atoms_per_class: 5, shared_atoms: 50}}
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
