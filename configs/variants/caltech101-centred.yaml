# Table 5 with no PCA. Of all that is learned, only the codebook sees test images.
extends: caltech101
features:
  - spatial_pyramid: {fit_on: all}
  - unit_norm
  - center
  - unit_norm
