extends: common.yaml
title: COIL-20
dataset: {loader: coil20}
sweeps:
  training-size:
    title: few training samples
    row: all
    vary: {protocol.train_per_class: [3, 5, 8]}
  occlusion:
    title: a block of noise in each test image
    row: all
    params: {protocol.corrupt.kind: block}
    vary: {protocol.corrupt.share: [0, 0.1, 0.2, 0.3]}
  convergence:
    show: objective
    params: {max_iter: 30}
  ablation:
    title: one term removed at a time
    without: [label, anchor]
