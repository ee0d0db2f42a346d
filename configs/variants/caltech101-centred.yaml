# Table 5 with no PCA. Of all that is learned, only the codebook sees test images.
extends: caltech101
features:
  - spatial_pyramid: {fit_on: all}
  - unit_norm
  - center
  - unit_norm
not_comparable: the features differ from the paper's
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
