# Table 6 on the features of a self-supervised network.
extends: flowers102
features:
  - deep: {model: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056}
  - unit_norm
not_comparable: the paper's features come from a VGG network and are not public
# Every row keeps the table's weights, which would otherwise be searched again.
methods:
  lplc-hdl: &kept {chosen: given}
  lplc-hdl-normalized: *kept
  lplc-hdl-l1: *kept
  softmax: *kept
  svm: *kept
  src: *kept
  nsc: *kept
  crc: *kept
  procrc: *kept
  ksvd: *kept
  d-ksvd: *kept
  fddl: *kept
  lc-ksvd: *kept
  dl-copar: *kept
  jbdc: *kept
  clsddl-lc: *kept
  clsddl-gc: *kept
  wdsrc: *kept
  ridge: *kept
