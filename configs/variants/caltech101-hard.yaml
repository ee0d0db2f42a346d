# Table 5 with hard assignment and sum pooling, as in the recipe of the paper's feature file.
extends: caltech101
features:
  - spatial_pyramid: {assignment: hard, fit_on: all}
  - unit_norm
  - pca: {n_components: 3000, fit_on: all}
  - unit_norm
not_comparable: null
# Every row keeps the table's weights, which would otherwise be searched again.
methods:
  lplc-hdl: &kept {chosen: given}
  lplc-hdl-normalized: *kept
  lplc-hdl-l1: *kept
  svm: *kept
  llc: *kept
  src: *kept
  crc: *kept
  sacr: *kept
  ksvd: *kept
  d-ksvd: *kept
  fddl: *kept
  lc-ksvd: *kept
  lcle-dl: *kept
  jbdc: *kept
  dl-copar: *kept
  lrsdl: *kept
  clsddl-lc: *kept
  clsddl-gc: *kept
  wdsrc: *kept
  ridge: *kept
