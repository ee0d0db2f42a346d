# Table 4 with the same crop on images that were never aligned. It shows how much the alignment decides.
extends: lfw
title: LFW, unaligned
dataset: {loader: lfw-unaligned}
not_comparable: the paper does not state its alignment or crop, and the result depends on them
