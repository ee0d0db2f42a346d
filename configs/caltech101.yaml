# Table 5 of the LPLC-HDL paper. docs/reproduction.md says how the weights and the bounds were set.
dataset: {loader: caltech101}
features:
  - spatial_pyramid: {fit_on: all}
  - unit_norm
  # One split's 1020 training images could give no more than 1019 components.
  - pca: {n_components: 3000, fit_on: all}
  - unit_norm
protocol: {train_per_class: 10, splits: 10, seed: 0, second_metric: balanced_accuracy}
published_in: Table 5 of Song et al., Applied Sciences 11(16), 7701, 2021
methods:
  crc: {}
