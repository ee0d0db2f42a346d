extends: common.yaml
title: ORL
dataset: {loader: orl}
sweeps:
  dimension:
    title: eigenfaces
    row: all
    vary: {features.pca.n_components: [20, 50, 100]}
