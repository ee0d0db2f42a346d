# Table 3 on Deng Cai's published splits, which other papers use too. docs/data.md says where to put the files.
extends: extended-yaleb
protocol:
  train_per_class: null
  split_files: "20Train/*.mat"
# These splits also train on 20 random images of each person.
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
