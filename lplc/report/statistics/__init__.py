"""Paired tests of rows against a reference, and mean ranks. All differences are in points of accuracy."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from lplc.solvers.arrays import Array
from lplc.store.manifest import StoredProtocol

LEVEL = 0.05
T_TEST = "corrected resampled t-test"
MCNEMAR = "exact McNemar test"
SIGN_FLIP = "sign-flip test"
NOT_TESTABLE = "not testable"
_FLIPS = 100_000
# Sums of percentages that differ by less are equal.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Paired:
    """One test of a row's score less the reference's. Without a p-value, it could not be made."""

    n: int  # splits, or test samples
    difference: float | None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    test: str = ""
    equal: bool = False  # in every pair


def paired_tests(
    runs: pd.DataFrame, predictions: pd.DataFrame | None, names: list[str], reference: str, protocol: StoredProtocol
) -> pd.DataFrame:
    """Test each named row against the reference, over the splits or over the samples of one fixed split.

    One random split is not tested: a test over its samples would ignore how much the draw decides.
    """
    if predictions is not None and (protocol.split or protocol.split_files):
        return verdict_frame(sample_pairs(predictions, names, reference, protocol.metric), reference)
    return verdict_frame(split_pairs(runs, names, reference, protocol.metric), reference)


def over_splits(differences: Array, n_train: float, n_test: float) -> Paired:
    """Test the (n_splits,) differences between two rows by the corrected resampled t-test.

    It is that of Nadeau and Bengio, "Inference for the generalization error", Machine Learning 52, 2003.
    Splits of one pool overlap, so their mean is less certain than that of so many independent ones: the
    variance's factor 1 / n gains the term n_test / n_train.
    """
    n = len(differences)
    if n < 2:
        return Paired(n, float(differences[0]) if n else None)
    if np.abs(differences).max() < _ROUNDING:
        return Paired(n, 0.0, 0.0, 0.0, 1.0, T_TEST, equal=True)
    # Scores move in steps of one test sample, so equal differences do not show that there is no variance.
    variance = max(differences.var(ddof=1), (100 / n_test) ** 2 / 12)
    mean, error = float(differences.mean()), float(np.sqrt(variance * (1 / n + n_test / n_train)))
    reach = float(stats.t.isf(LEVEL / 2, n - 1)) * error
    return Paired(n, mean, mean - reach, mean + reach, float(2 * stats.t.sf(abs(mean) / error, n - 1)), T_TEST)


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
    if n_splits < 2 or np.sqrt(variances.sum()) < _ROUNDING:
        return np.nan, np.nan
    # Only a second estimate of the variance adds degrees of freedom.
    freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum() if has_deviation else n_splits - 1
    reach = float(stats.t.isf(LEVEL / 2, freedom) * np.sqrt(variances.sum()))
    return gap - reach, gap + reach


def over_samples(hits: Array, reference_hits: Array, labels: Array, metric: str) -> Paired:
    """Test two rows on one split. The arrays are (n_test,): whether each row was right, and the true classes.

    Between equal methods, a sample that only one of them gets right is either's by a fair coin.
    """
    gains = hits.astype(int) - reference_hits
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    balanced = metric == "balanced_accuracy"
    weights = 100 / (len(sizes) * sizes[classes]) if balanced else np.full(len(gains), 100 / len(gains))
    test = SIGN_FLIP if balanced else MCNEMAR
    if not gains.any():
        return Paired(len(gains), 0.0, 0.0, 0.0, 1.0, test, equal=True)
    difference = float(weights @ gains)
    if balanced:
        p_value = _sign_flips(weights[gains != 0], difference)
    else:
        p_value = float(stats.binomtest(int(np.sum(gains > 0)), int(np.count_nonzero(gains))).pvalue)
    reach = float(stats.norm.isf(LEVEL / 2) * np.linalg.norm(weights * (gains - difference / 100)))
    return Paired(len(gains), difference, difference - reach, difference + reach, p_value, test)


def _sign_flips(weights: Array, observed: float) -> float:
    """Estimate how often the weights, with random signs, add up to as much as was observed."""
    # RandomState's stream is the same in every release of NumPy.
    rng, sums = np.random.RandomState(0), np.zeros(_FLIPS)
    for weight, count in zip(*np.unique(weights, return_counts=True), strict=True):
        sums += weight * (2 * rng.binomial(count, 0.5, _FLIPS) - count)
    return (1 + int(np.sum(np.abs(sums) >= abs(observed) - _ROUNDING))) / (1 + _FLIPS)


def holm(p_values: "pd.Series[float]") -> "pd.Series[float]":
    """Adjust p-values by Holm's method, so that the chance of any false verdict among them stays below the level.

    They come back with their labels, the smallest first, and without those that are NaN.
    """
    ascending = p_values.dropna().sort_values(kind="stable")
    return (ascending * np.arange(len(ascending), 0, -1)).cummax().clip(upper=1)


def verdict_frame(pairs: Mapping[str, Paired], reference: str) -> pd.DataFrame:
    """Adjust one family of tests, and give each its verdict, as in comparisons.csv."""
    adjusted = holm(pd.Series({name: pair.p_value for name, pair in pairs.items()}, dtype=float))
    figures = ["difference", "low", "high", "p_value", "p_adjusted"]
    rows = [
        (
            name,
            reference,
            pair.n,
            pair.difference,
            pair.low,
            pair.high,
            pair.p_value,
            adjusted.get(name),
            _verdict(pair, adjusted.get(name)),
            pair.test,
        )
        for name, pair in pairs.items()
    ]
    frame = pd.DataFrame(rows, columns=["method", "reference", "n", *figures, "verdict", "test"])
    return frame.astype(dict.fromkeys(figures, float))


def _verdict(pair: Paired, p_adjusted: float | None) -> str:
    if p_adjusted is None or pair.difference is None:
        return NOT_TESTABLE
    if pair.equal:
        return "no difference"
    if p_adjusted > LEVEL:
        return "inconclusive"
    return "ahead" if pair.difference > 0 else "behind"


def split_pairs(runs: pd.DataFrame, names: list[str], reference: str, metric: str) -> dict[str, Paired]:
    """Test each named row on the splits that the reference finished too. Splits of two sizes are no pairs."""
    base = runs[runs["method"] == reference].set_index("split")
    pairs = {}
    for name in names:
        row = runs[runs["method"] == name].set_index("split")
        differences = (row[metric] - base[metric]).dropna()
        sizes, row_sizes = (frame.loc[differences.index, ["n_train", "n_test"]] for frame in (base, row))
        if sizes.equals(row_sizes):
            pairs[name] = over_splits(differences.to_numpy(float), *sizes.mean())
        else:
            pairs[name] = Paired(len(differences), float(differences.mean()))
    return pairs


def sample_pairs(predictions: pd.DataFrame, names: list[str], reference: str, metric: str) -> dict[str, Paired]:
    """Test each named row on the test samples, which every row of ``predictions`` lists in the same order."""
    hits = {name: (row["label"] == row["predicted"]).to_numpy() for name, row in predictions.groupby("method")}
    labels = predictions.loc[predictions["method"] == reference, "label"].to_numpy(str)
    return {
        name: over_samples(hits[name], hits[reference], labels, metric)
        if {name, reference} <= hits.keys()
        else Paired(0, None)
        for name in names
    }


def mean_ranks(scores: Mapping[str, "pd.Series[float]"]) -> pd.DataFrame:
    """Rank the rows that every data set has a score for, and sort them by their mean rank.

    The best is 1, and equal scores share their ranks. There is a column for each data set, and last one for the mean.
    """
    ranks = pd.DataFrame(scores).dropna().round(9).rank(ascending=False)
    mean = ranks.mean(axis=1).sort_values(kind="stable")
    return pd.concat([ranks.loc[mean.index], mean], axis=1)
