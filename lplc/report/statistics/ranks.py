"""Compare methods across data sets: by mean ranks, Friedman's test, Wilcoxon's signed ranks, and Nemenyi's test.

``scores`` is always a frame with a line for each method and a column for each data set, and no gap.
"""

import math

import numpy as np
import pandas as pd
from scipy import stats

from lplc.report.statistics.paired import LEVEL, ROUNDING
from lplc.report.statistics.verdicts import holm

_SHUFFLES = 20_000
_DIGITS = 9  # scores that agree so far are equal


def ranks_of(scores: pd.DataFrame) -> pd.DataFrame:
    """Rank the methods on each data set, and sort them by their mean rank. The best is 1, and ties share ranks."""
    ranks = scores.round(_DIGITS).rank(ascending=False)
    return ranks.loc[ranks.mean(axis=1).sort_values(kind="stable").index]


def friedman(scores: pd.DataFrame) -> tuple[float, float]:
    """Test whether all methods rank alike. Returns Friedman's statistic, corrected for ties, and its p-value.

    The chi-squared distribution fits the statistic only with many data sets and methods, so the p-value comes from
    shuffling the ranks within each data set.
    """
    n_methods = len(scores)
    centred = ranks_of(scores).to_numpy() - (n_methods + 1) / 2
    if not centred.any():
        return 0.0, 1.0
    # RandomState's stream is the same in every release of NumPy.
    rng = np.random.RandomState(0)
    shuffled_sums = sum(ranks[rng.rand(_SHUFFLES, n_methods).argsort()] for ranks in centred.T)
    observed = np.square(centred.sum(axis=1)).sum()
    n_as_large = int(np.sum(np.square(shuffled_sums).sum(axis=1) >= observed - ROUNDING))
    return float((n_methods - 1) * observed / np.square(centred).sum()), (1 + n_as_large) / (1 + _SHUFFLES)


def against_rivals(scores: pd.DataFrame, method: str) -> pd.DataFrame:
    """Test a method against each other one by Wilcoxon's test, two-sided, with Holm's adjustment for their number.

    The frame is indexed by the rivals. ``lead`` is the sum of the signed ranks: if positive, it favours the method.
    """
    lines = {}
    for rival in scores.index.drop(method):
        gaps = (scores.loc[method] - scores.loc[rival]).to_numpy(float).round(_DIGITS)
        unequal = gaps[gaps != 0]
        signed_ranks = np.sign(unequal) * stats.rankdata(np.abs(unequal))
        lines[rival] = {
            "wins": np.sum(gaps > 0),
            "ties": np.sum(gaps == 0),
            "losses": np.sum(gaps < 0),
            "lead": signed_ranks.sum(),
            "p_value": _exact_p_value(signed_ranks),
        }
    tests = pd.DataFrame.from_dict(lines, orient="index")
    return tests.assign(p_adjusted=holm(tests["p_value"]))


def _exact_p_value(signed_ranks: np.ndarray) -> float:
    """Return the share of all choices of signs that give a sum as far from 0.

    SciPy approximates this beyond 13 ranks if two are tied, and beyond 50 in any case.
    """
    doubled = np.rint(2 * signed_ranks).astype(int)  # tied ranks can be halves
    chances = np.ones(1)  # of each sum of the positive ranks, from 0 upwards
    for rank in np.abs(doubled):
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    sums = 2 * np.arange(len(chances)) - np.abs(doubled).sum()
    return min(float(chances[np.abs(sums) >= abs(doubled.sum())].sum()), 1.0)


def fewest_sets(n_rivals: int) -> int:
    """Count the data sets that ``against_rivals`` needs before it can find a difference.

    A method that wins on all of n sets has the p-value 2 / 2**n, which Holm's method multiplies by the rivals.
    """
    return math.ceil(math.log2(2 * n_rivals / LEVEL))


def critical_difference(n_methods: int, n_sets: int) -> float:
    """Return the least gap between two mean ranks that is significant in Nemenyi's test (Demšar, JMLR 7, 2006)."""
    quantile = stats.studentized_range.ppf(1 - LEVEL, n_methods, np.inf) / math.sqrt(2)
    return float(quantile * math.sqrt(n_methods * (n_methods + 1) / (6 * n_sets)))


def groups_within(mean_ranks: np.ndarray, distance: float) -> list[tuple[int, int]]:
    """Find the longest runs of ascending mean ranks that span less than the distance, as first and last positions."""
    lasts = np.searchsorted(mean_ranks, mean_ranks + distance) - 1
    return [
        (first, int(last))
        for first, last in enumerate(lasts)
        if last > first and (first == 0 or last > lasts[first - 1])
    ]
