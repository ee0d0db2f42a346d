# Figure 2 and Table 4 of the RSC paper: faces lit from the front train, and damaged ones lit from the side are tested.
# The table is the last column of Table 4. RSC has the settings of the authors' program for each experiment.
title: Extended YaleB, lighting subsets 1 to 3
dataset: {loader: yaleb-subsets}
features:
  - pixels: {size: [48, 42]}
  - unit_norm
protocol:
  split: official
  corrupt: {kind: block, share: 0.5, size: [48, 42]}
published_in: Table 4 of Yang, Zhang, Yang and Zhang, CVPR 2011
not_comparable: >-
  the images are 48 x 42 and not 96 x 84, and a block is noise and not a photo
methods:
  rsc:
    features: [pixels: {size: [48, 42]}]
    params: {lambda: 2.5e-3, tau: 0.7}
    paper: {mean: 83.9}
  src:
    params: {lambda: 5e-4}
    note: It has no error term for damaged pixels.
  crc:
    params: {lambda: 1e-2}
  src-with-errors:
    label: SRC with an error term
    quoted: true
    paper: {mean: 65.3}
sweeps:
  occlusion:
    title: a block is covered
    row: all
    vary: {protocol.corrupt.share: [0, 0.1, 0.2, 0.3, 0.4, 0.5]}
    paper:
      rsc: [100, 100, 100, 99.8, 96.9, 83.9]
      src-with-errors: [100, 100, 99.8, 98.5, 90.3, 65.3]
  corruption:
    title: random pixels are replaced
    row: all
    params:
      protocol.corrupt.kind: pixels
      methods.rsc.params.lambda: 1e-3
      methods.rsc.params.tau: 0.5
      methods.rsc.params.steepness: 1
    vary: {protocol.corrupt.share: [0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9]}
    published_in: the text beside Figure 2 of Yang, Zhang, Yang and Zhang, CVPR 2011
    paper:
      rsc: [null, 100, 100, 100, null, 98.9, null]
      src-with-errors: [null, 100, 100, 100, null, 37.5, null]
