# Table 2 with no leak: copies stay on one side, and every weight is chosen on each split's training part.
extends: yale
protocol: {keep_together: null, tune: per-split}
