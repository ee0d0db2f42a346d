# Table 6 on the features of a self-supervised network.
extends: flowers102
features:
  - deep: {model: facebook/dinov2-small}
  - unit_norm
not_comparable: the paper's features come from a VGG network and are not public
