# Table 3 from the original 192 x 168 images, shrunk here, in place of Deng Cai's 32 x 32 matrix.
extends: extended-yaleb
title: Extended YaleB, 192 x 168 crops
dataset: {loader: cropped-yale}
# The paper does not say which of the two copies it used.
not_comparable: null
