# Table 1 of the RSC paper: one random half trains, on eigenfaces of 54 x 48 images.
# The table is its last column, and the sweep all four. No weight was searched.
title: Extended YaleB
dataset: {loader: cropped-yale}
features:
  - pixels: {size: [54, 48]}
  - pca: {n_components: 300, subtract_mean: false}
  - unit_norm
protocol: {train_fraction: 0.5, splits: 1, keep_together: none}
published_in: Table 1 of Yang, Zhang, Yang and Zhang, CVPR 2011
published_splits: 1
methods:
  rsc:
    features: [pixels: {size: [54, 48]}]
    params: {lambda: 5e-4, tau: 0.8, n_components: 300, max_iter: 2, tol: 0}
    paper: {mean: 99.4}
    note: The settings of the authors' program. It weighs the pixels, and then projects them itself.
  src:
    params: {lambda: 5e-4}
    paper: {mean: 98.3}
  svm:
    params: {solver: gram, C: 100}
    paper: {mean: 97.0}
    note: The paper states no settings. These were not searched, and set each class against the rest.
  nsc:
    params: {lambda: 1e-6}
    paper: {mean: 96.0}
    note: A slight ridge, since a class's 32 samples span all of 30 dimensions.
  knn:
    params: {n_neighbors: 1}
    paper: {mean: 91.6}
sweeps:
  dimensions:
    title: by the number of eigenfaces
    row: all
    vary: {features.pca.n_components: [30, 84, 150, 300]}
    also: [methods.rsc.params.n_components]
    paper:
      rsc: [91.3, 98.1, 98.4, 99.4]
      src: [90.9, 95.5, 96.8, 98.3]
      svm: [92.4, 94.9, 96.4, 97.0]
      nsc: [63.6, 94.5, 95.1, 96.0]
      knn: [66.3, 85.8, 90.0, 91.6]
