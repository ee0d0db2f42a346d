# Table 3 with no leak: copies stay on one side, and every weight is chosen on each split's training part.
extends: extended-yaleb
protocol: {keep_together: null, tune: per-split}
