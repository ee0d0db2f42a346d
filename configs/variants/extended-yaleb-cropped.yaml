# Table 3 from the original 192 x 168 images, shrunk here, in place of Deng Cai's 32 x 32 matrix.
extends: extended-yaleb
title: Extended YaleB, 192 x 168 crops
dataset: {loader: cropped-yale}
protocol: {keep_together: none}
# The paper does not say which of the two copies it used.
not_comparable: null
# Every row keeps the table's weights, which would otherwise be searched again.
methods:
  lplc-hdl: &kept {chosen: given}
  lplc-hdl-normalized: *kept
  lplc-hdl-l1: *kept
  llc: *kept
  svm: *kept
  src: *kept
  crc: *kept
  ksvd: *kept
  d-ksvd: *kept
  fddl: *kept
  lc-ksvd: *kept
  lcle-dl: *kept
  dl-copar: *kept
  lrsdl: *kept
  clsddl-lc: *kept
  clsddl-gc: *kept
  wdsrc: *kept
  ridge: *kept
