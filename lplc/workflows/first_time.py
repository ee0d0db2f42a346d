"""How long the config that ``lplc init`` writes will take to run. ``benchmarks/photos.py`` checks the estimate."""

import timeit

import numpy as np
from threadpoolctl import threadpool_limits

from lplc.errors import counted

# All times are seconds on one core that takes this long for the product below.
_PRODUCT_SECONDS, _PRODUCT_SIDE = 0.0094, 600
_START_SECONDS = 5
_SHARE_WITHOUT_SEARCH = 0.2


def split_seconds(n_train: int, n_features: int, n_classes: int, *, is_searched: bool) -> float:
    """Estimate the work of init's usual rows on one split. The numbers were fitted to twelve sets."""
    seconds = 0.3 + n_train * (4e-3 + 2.5e-4 * n_classes + 1.5e-6 * n_features)
    return seconds if is_searched else seconds * _SHARE_WITHOUT_SEARCH


def rough_duration(work_seconds: float, n_cores: int) -> str:
    """Say how long that much work takes on this machine, to one digit."""
    matrix = np.ones((_PRODUCT_SIDE, _PRODUCT_SIDE))
    with threadpool_limits(1):
        product_seconds = min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=3))
    # Only a part of the work is such products, so processors differ less than they do in those.
    seconds = (_START_SECONDS + work_seconds / n_cores) * np.sqrt(product_seconds / _PRODUCT_SECONDS)
    unit, length = ("hour", 3600) if seconds >= 5400 else ("minute", 60) if seconds >= 55 else ("second", 1)
    return counted(max(1, round(float(f"{seconds / length:.1g}"))), unit)
