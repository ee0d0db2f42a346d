# Table 5 with no leak: copies stay on one side, and the codebook and every weight come from each split's training part.
extends: caltech101
# The paper's PCA to 3000 dimensions needs the test images. One to fewer than 1020 would only centre and rotate.
features:
  - spatial_pyramid
  - unit_norm
  - center
  - unit_norm
protocol: {keep_together: null, tune: per-split}
sweeps:
  training-size: {params: null}
