# Table 5 with hard assignment and sum pooling, as in the recipe of the paper's feature file.
extends: caltech101
features:
  - spatial_pyramid: {assignment: hard, fit_on: all}
  - unit_norm
  - pca: {n_components: 3000, fit_on: all}
  - unit_norm
not_comparable: null
