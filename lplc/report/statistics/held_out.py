"""How accurate a model will be, judged by samples that were held out."""

from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from lplc.experiment.records import percent_correct


class Accuracy(NamedTuple):
    """In percent, with the ends of its 95% interval."""

    estimate: float
    low: float
    high: float


def expected_accuracy(scores: np.ndarray, labels: np.ndarray, metric: str) -> Accuracy:
    """Score the best class of each row of ``scores``, (n_samples, n_classes), with Wilson's interval.

    A mean over classes is as uncertain as one over fewer samples, if the classes differ in size (Kish's formula).
    """
    estimate, balanced = percent_correct(labels, scores.argmax(axis=1) == labels)
    n_samples = len(labels)
    if metric == "balanced_accuracy":
        sizes = np.unique(labels, return_counts=True)[1]
        estimate, n_samples = balanced, round(len(sizes) ** 2 / np.sum(1 / sizes))
    low, high = binomtest(round(estimate / 100 * n_samples), n_samples).proportion_ci(method="wilson")
    return Accuracy(estimate, 100 * low, 100 * high)
