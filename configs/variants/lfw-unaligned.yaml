# Table 4 with the same crop on images that were never aligned. It shows how much the alignment decides.
extends: lfw
title: LFW, unaligned
dataset: {loader: lfw-unaligned}
protocol: {keep_together: none}
not_comparable: the paper does not state its alignment or crop, and the result depends on them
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
