# Table 6 without the validation images, since the paper does not say whether it trains on them.
extends: flowers102
protocol: {use_validation: false}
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
