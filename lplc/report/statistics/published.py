"""The interval for the gap between a measured and a published mean."""

import numpy as np
from scipy import stats

from lplc.report.statistics.paired import LEVEL, ROUNDING


def gap_interval(
    gap: float, std: float, published_std: float, n_splits: int, published_splits: int
) -> tuple[float, float]:
    """Return Welch's interval for the gap between a measured and a published mean, each over its number of splits.

    Both draw their splits from one data set, so no allowance is made for other data. The measured deviation stands in
    for a published one that is NaN or of one split. The ends are NaN for one measured split, and where nothing varies.
    """
    has_deviation = published_splits > 1 and not np.isnan(published_std)
    counts = np.array([n_splits, published_splits])
    variances = np.array([std, published_std if has_deviation else std]) ** 2 / counts  # of the two means
    if n_splits < 2 or np.sqrt(variances.sum()) < ROUNDING:
        return np.nan, np.nan
    # Only a second estimate of the variance adds degrees of freedom.
    freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum() if has_deviation else n_splits - 1
    reach = float(stats.t.isf(LEVEL / 2, freedom) * np.sqrt(variances.sum()))
    return gap - reach, gap + reach
