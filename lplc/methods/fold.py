"""What a search hands to a method that scores many settings at once."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from sklearn.utils import check_array

from lplc.solvers.arrays import Array

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Fold:
    """Samples to learn from, and held-out queries to score. The queries' labels are not here, so no method sees them.

    ``rough`` allows a method to estimate its scores, as from a dictionary that has learned for fewer iterations.
    They then need only rank the settings as real fits would.
    """

    samples: Array  # (n_samples, n_features)
    labels: Array  # (n_samples,), from 0 without gaps
    queries: Array  # (n_queries, n_features)
    rough: bool = False
    _results: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        """Refuse what a fit would, since a method's hook need not call ``fit``."""
        for name in ("samples", "queries"):
            object.__setattr__(self, name, check_array(getattr(self, name), dtype=(np.float64, np.float32), order="C"))
        if not np.any(self.labels):
            raise ValueError("y holds one class, and a classifier needs at least two")

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return what ``compute`` gives, which is called only the first time that a setting asks for this key.

        The key must hold all that the result depends on beside the fold, such as a size or the seed. Whoever gets
        the result must leave it unchanged.
        """
        if key not in self._results:
            self._results[key] = compute()
        return self._results[key]


def fold_places(samples: Array, labels: Array, n_folds: int, rng: np.random.RandomState) -> Array:
    """Deal the samples to stratified folds. Returns each one's fold, (n_samples,), or -1 for a class's only sample.

    Copies count as one, since a copy in another fold would reward remembering.
    """
    _, firsts, members = np.unique(np.column_stack([labels, samples]), axis=0, return_index=True, return_inverse=True)
    order = rng.permutation(np.sort(firsts))
    places = np.empty(len(labels), dtype=int)
    places[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(order)) % n_folds
    # NumPy 2.0.0 returns `members` as a column.
    return np.where(np.bincount(labels[firsts])[labels] > 1, places[firsts[members.ravel()]], -1)
