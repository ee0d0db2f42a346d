"""Tell a sample that belongs to none of a model's classes, by its distance from the training samples.

A method's scores only compare the classes with each other, so they can be decisive for a sample that is like none of
them. The distance between features depends on no method.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.metrics import pairwise_distances_argmin_min

from lplc.features.kernel import Kernel
from lplc.features.step import Matrix, Step

_MOST_KEPT_BYTES = 2**26  # of training samples in a model


@dataclass(frozen=True)
class Novelty:
    """Points to measure from, and the distances that known samples have from them."""

    exemplars: Matrix  # (n_exemplars, n_features)
    known_distances: np.ndarray  # (n_held_out,), ascending: each from the exemplars of a fold that held it out

    @classmethod
    def fitted(cls, rows: Matrix, labels: np.ndarray, folds: Iterable[tuple[Matrix, np.ndarray, Matrix]]) -> Self:
        """Learn from all training rows and their labels, and from each fold's training rows, labels and other rows."""
        distances = [_nearest(held_out, _exemplars(*training)) for *training, held_out in folds]
        return cls(_exemplars(rows, labels), np.sort(np.concatenate(distances)))

    @property
    def least_share(self) -> float:
        """The share of known samples that lie beyond all held-out ones. No smaller share has a threshold."""
        return 1 / (len(self.known_distances) + 1)

    def is_beyond(self, rows: Matrix, share: float) -> np.ndarray:
        """Tell which rows are farther away than all but this share of known samples, or than all held-out ones."""
        if not 0 <= share < 1:
            raise ValueError(f"the share must be at least 0 and below 1, such as 0.05 for 5%, not {share:g}")
        if share == 0:
            return np.zeros(len(rows), dtype=bool)
        # A new known sample is equally likely to take any place among the held-out ones.
        n_places_beyond = max(1, math.floor(round(share / self.least_share, 6)))
        return _nearest(rows, self.exemplars) > self.known_distances[-min(n_places_beyond, len(self.known_distances))]


def as_measured(rows: Matrix, steps: Sequence[Step]) -> Matrix:
    """Return the coordinates in which distances count, for the rows that these steps have made.

    A kernel keeps only the part of a sample's unit length that lies in the landmarks' span, so the farthest samples
    come out as zero. One more coordinate gives them the rest back.
    """
    if not any(isinstance(step, Kernel) for step in steps):
        return rows
    return np.column_stack([rows, np.sqrt(np.maximum(1 - np.vecdot(rows, rows), 0))])


def _exemplars(rows: Matrix, labels: np.ndarray) -> Matrix:
    """Return each class's mean and its rows, or an even choice of those if they are too many.

    Among hundreds of features the mean is nearer to a class's new sample than any one row is, and steadier.
    The rows serve a class that has several clusters.
    """
    stride, exemplars = math.ceil(rows.nbytes / _MOST_KEPT_BYTES), []
    for label in np.unique(labels):
        of_class = rows[labels == label]
        exemplars += [of_class.mean(axis=0, keepdims=True), of_class[::stride].copy()]
    return np.concatenate(exemplars)


def _nearest(rows: Matrix, exemplars: Matrix) -> np.ndarray:
    return pairwise_distances_argmin_min(rows, exemplars)[1].astype(np.float64)
