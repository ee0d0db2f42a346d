"""Choose a few candidates whose mean score gives held-out samples' classes the highest probability."""

import numpy as np
from scipy.special import log_softmax

from lplc.solvers.arrays import Array

# A query's spread is estimated from its scores, and as if it had so many more of the usual spread.
_PRIOR_SCORES = 2
_NEWTON_STEPS = 30


def usual_variance(scores: Array) -> float:
    """Return the median variance of a query's scores, (n_queries, n_classes)."""
    return float(np.median(scores.var(axis=1, ddof=1)))


def standardized(scores: Array, usual: float) -> Array:
    """Centre and scale each query's scores, so that those of different methods can be averaged.

    Scaled by their own spread alone, the scores of two classes would always be equally far apart.
    """
    centred = scores - scores.mean(axis=1, keepdims=True)
    variances = (np.vecdot(centred, centred) + _PRIOR_SCORES * usual) / (scores.shape[1] - 1 + _PRIOR_SCORES)
    return centred / np.sqrt(np.where(variances > 0, variances, 1))[:, None]


def calibrated(scores: Array, labels: Array, start: float) -> tuple[float, float]:
    """Find the factor at which a softmax of centred scores has the least log loss. Returns that loss and the factor.

    As in Platt's scaling, the labels are trusted as if one more sample had been a pure guess. So the factor stays
    finite where every sample is right.
    """
    # The guess adds the mean of a query's scores, which is zero.
    goal, factor = scores[np.arange(len(labels)), labels].sum() / (len(labels) + 1), start
    for _ in range(_NEWTON_STEPS):
        logs = log_softmax(factor * scores, axis=1)
        pulls = np.exp(logs) * scores
        means = pulls.sum(axis=1)
        loss = float(np.mean(factor * scores[:, 0] - logs[:, 0]) - factor * goal)
        step = (goal - means.mean()) / max(np.mean(np.vecdot(pulls, scores) - means**2), 1e-12)
        if abs(step) < 1e-2 * factor:
            break
        factor = float(np.clip(factor + step, factor / 2, 2 * factor))
    return loss, factor


def choose(scores: list[Array], labels: Array, n_choices: int) -> tuple[list[int], float]:
    """Add the candidate that helps most, so many times, with repeats. Returns the choices, and their mean's factor.

    ``scores`` has each candidate's standardised scores of the held-out samples, (n_samples, n_classes).
    """
    chosen: list[int] = []
    total, factor = np.zeros_like(scores[0]), 2.0
    for size in range(1, n_choices + 1):
        fits = [calibrated((total + candidate) / size, labels, factor) for candidate in scores]
        chosen.append(min(range(len(fits)), key=lambda number: round(fits[number][0], 6)))
        total, factor = total + scores[chosen[-1]], fits[chosen[-1]][1]
    return chosen, factor
