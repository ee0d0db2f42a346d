# Table 5's splits on the features of a self-supervised network.
extends: caltech101
features:
  - deep: {model: facebook/dinov2-small}
  - unit_norm
methods:
  lplc-hdl: {bounds: [87, 89]}
  crc: {bounds: [86.5, 89]}
