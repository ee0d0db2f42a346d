"""The metrics. Each is a function of the true labels, the predictions and the scores, and gives a percentage.

``labels`` and ``predictions`` are (n_samples,) positions of classes. ``scores`` is (n_samples, n_classes), higher for a
better match, or None where a method has none. Means over classes leave out those that ``labels`` lacks.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata


@dataclass(frozen=True)
class Metric:
    title: str  # for a table's caption and column
    function: Callable[[np.ndarray, np.ndarray, np.ndarray | None], float]
    over_classes: bool  # whether each class counts alike, and not each sample
    counts_hits: bool = False  # whether it is the share of samples that are right, so that it can be tested by them


def accuracy(labels: np.ndarray, predictions: np.ndarray, scores: np.ndarray | None = None) -> float:
    return 100 * int(np.sum(labels == predictions)) / len(labels)


def balanced_accuracy(labels: np.ndarray, predictions: np.ndarray, scores: np.ndarray | None = None) -> float:
    sizes, hits = np.bincount(labels), np.bincount(labels, weights=labels == predictions)
    return 100 * float(np.mean(hits[sizes > 0] / sizes[sizes > 0]))


def macro_f1(labels: np.ndarray, predictions: np.ndarray, scores: np.ndarray | None = None) -> float:
    sizes, hits = np.bincount(labels), np.bincount(labels, weights=labels == predictions)
    claims = np.bincount(predictions, minlength=len(sizes))[: len(sizes)]
    return 100 * float(np.mean(2 * hits[sizes > 0] / (sizes + claims)[sizes > 0]))


def auc(labels: np.ndarray, predictions: np.ndarray, scores: np.ndarray | None = None) -> float:
    """The mean area under the ROC curve of each class against the rest. It is NaN without scores.

    A sample is ranked by the class's lead over its best other class, since raw scores, such as residuals, are larger
    for some samples than for others whatever the class.
    """
    classes, sizes = np.unique(labels, return_counts=True)
    if scores is None or len(classes) < 2:
        return np.nan
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T
    leads = (scores - np.where(scores == best[:, None], second[:, None], best[:, None]))[:, classes]
    rank_sums = np.sum(rankdata(leads, axis=0) * (labels[:, None] == classes), axis=0)
    return 100 * float(np.mean((rank_sums - sizes * (sizes + 1) / 2) / (sizes * (len(labels) - sizes))))


def margins_of(scores: np.ndarray, is_true_class: np.ndarray) -> np.ndarray:
    """Return each sample's score for its true class less its best other score. The mask has the scores' shape."""
    return scores[is_true_class] - np.where(is_true_class, -np.inf, scores).max(axis=1)


METRICS = {
    "accuracy": Metric("accuracy", accuracy, over_classes=False, counts_hits=True),
    "balanced_accuracy": Metric("mean accuracy over classes", balanced_accuracy, over_classes=True, counts_hits=True),
    "macro_f1": Metric("macro F1", macro_f1, over_classes=True),
    "auc": Metric("AUC", auc, over_classes=True),
}
