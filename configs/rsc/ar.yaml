# Table 2 of the RSC paper: session 1 trains and session 2 is tested, on eigenfaces.
# The table is its last column, and the sweep all four. No weight was searched.
title: AR
dataset: {loader: ar}
features:
  - pixels: {size: [60, 43]}
  - pca: {n_components: 300, subtract_mean: false}
  - unit_norm
protocol: {split: official}
published_in: Table 2 of Yang, Zhang, Yang and Zhang, CVPR 2011
methods:
  rsc:
    features: [pixels: {size: [60, 43]}]
    params: {lambda: 5e-4, tau: 0.8, n_components: 300, max_iter: 2, tol: 0}
    paper: {mean: 96.0}
    note: The settings of the authors' program. It weighs the pixels, and then projects them itself.
  src:
    params: {lambda: 5e-4}
    paper: {mean: 93.3}
  svm:
    params: {solver: gram, C: 100}
    paper: {mean: 75.4}
    note: The paper states no settings. These were not searched, and set each class against the rest.
  nsc:
    params: {lambda: 0}
    paper: {mean: 76.0}
  knn:
    params: {n_neighbors: 1}
    paper: {mean: 71.3}
sweeps:
  dimensions:
    title: by the number of eigenfaces
    row: all
    vary: {features.pca.n_components: [30, 54, 120, 300]}
    also: [methods.rsc.params.n_components]
    paper:
      rsc: [71.4, 86.8, 94.0, 96.0]
      src: [73.5, 83.3, 90.1, 93.3]
      svm: [66.1, 69.4, 74.5, 75.4]
      nsc: [66.1, 70.1, 75.4, 76.0]
      knn: [62.5, 68.0, 70.1, 71.3]
