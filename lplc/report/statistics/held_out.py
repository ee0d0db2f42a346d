"""How accurate a model will be, judged by samples that were held out."""

from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from lplc.metrics import METRICS


class Accuracy(NamedTuple):
    """In percent, with the ends of its 95% interval, which are NaN unless the metric is a share of the samples."""

    estimate: float
    low: float
    high: float


def expected_accuracy(scores: np.ndarray, labels: np.ndarray, metric: str) -> Accuracy:
    """Score the best class of each row of ``scores``, (n_samples, n_classes), with Wilson's interval.

    A mean over classes is as uncertain as one over fewer samples, if the classes differ in size (Kish's formula).
    """
    estimate, n_samples = METRICS[metric].function(labels, scores.argmax(axis=1), scores), len(labels)
    if not METRICS[metric].counts_hits:
        return Accuracy(estimate, np.nan, np.nan)
    if METRICS[metric].over_classes:
        sizes = np.unique(labels, return_counts=True)[1]
        n_samples = round(len(sizes) ** 2 / np.sum(1 / sizes))
    low, high = binomtest(round(estimate / 100 * n_samples), n_samples).proportion_ci(method="wilson")
    return Accuracy(estimate, 100 * low, 100 * high)
