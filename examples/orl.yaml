extends: common.yaml
title: ORL
dataset: {loader: orl}
sweeps:
  dimension:
    title: eigenfaces
    row: all
    params: {features: [pca: {n_components: 100}, unit_norm]}
    vary: {features.pca.n_components: [20, 50, 100]}
