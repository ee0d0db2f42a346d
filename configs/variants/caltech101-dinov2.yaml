# Table 5's splits on the features of a self-supervised network.
extends: caltech101
features:
  - deep: {model: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056}
  - unit_norm
not_comparable: the features differ from the paper's
# Every row keeps the table's weights, which would otherwise be searched again.
methods:
  lplc-hdl: {chosen: given, bounds: [87, 89]}
  lplc-hdl-normalized: &kept {chosen: given}
  lplc-hdl-l1: *kept
  svm: *kept
  llc: *kept
  src: *kept
  crc: {chosen: given, bounds: [86.5, 89]}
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
