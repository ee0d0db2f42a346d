# Table 6 without the validation images, since the paper does not say whether it trains on them.
extends: flowers102
protocol: {use_validation: false}
not_comparable: the paper's features come from a VGG network and are not public
