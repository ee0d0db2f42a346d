# Table 3 on Deng Cai's published splits, which other papers use too. docs/data.md says where to put the files.
extends: extended-yaleb
protocol:
  train_per_class: null
  split_files: "20Train/*.mat"
# These splits also train on 20 random images of each person.
not_comparable: null
