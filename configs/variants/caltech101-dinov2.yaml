# Table 5's splits on the features of a self-supervised network.
extends: caltech101
features:
  - deep: {model: facebook/dinov2-small}
  - unit_norm
