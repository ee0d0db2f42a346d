"""What LPLC-HDL and CLSDDL share: they learn in the span of the samples, and give a query its ridge code on all atoms.

A search needs no atoms in terms of the features. So it stays in that span, and brings the fold's queries there once.
"""

from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from sklearn.utils import gen_batches

from lplc.methods.base import BATCH
from lplc.methods.coding import DictionaryClassifier, ProjectionClassifier
from lplc.methods.fold_scoring import FoldScoringClassifier
from lplc.search.folds import Fold
from lplc.solvers.arrays import Array, consecutive, greatest_length, sort_by_class
from lplc.solvers.ridge import ridge_precision, ridge_projection, shifted, solve_positive
from lplc.solvers.span import Span
from lplc.solvers.threads import product, scatter

# A fold keeps so many dictionaries, since a search comes back to its best settings in later rounds.
_KEPT_DICTIONARIES = 6
# A rough search learns in float32, unless the samples are so long or short that their squares might not fit.
_FLOAT32_LENGTHS = (1e-6, 1e6)


@dataclass(frozen=True)
class Training:
    """The training samples, in the precision of learning."""

    samples: Array  # (n_samples, n_features), sorted by class
    rows: list[slice]  # the samples of each class
    span: Span

    @classmethod
    def of(cls, samples: Array, labels: Array, dtype: DTypeLike) -> "Training":
        samples, rows = sort_by_class(samples.astype(dtype, copy=False), labels)
        return cls(samples, rows, Span.of(samples))


def ridge_codes(queries: Array, atoms: Array, ridge: float) -> Array:
    """Return ``queries @ ridge_projection(atoms, ridge).T``, by a route that is cheaper for few queries."""
    wide_queries, wide = queries.astype(np.float64, copy=False), atoms.astype(np.float64, copy=False)
    if len(atoms) <= atoms.shape[1]:
        codes = solve_positive(shifted(scatter(wide.T), ridge), product(wide_queries, wide.T).T).T
    else:
        codes = product(solve_positive(shifted(scatter(wide), ridge), wide_queries.T).T, wide.T)
    return codes.astype(atoms.dtype, copy=False)


class RidgeHybridClassifier(FoldScoringClassifier, ProjectionClassifier, DictionaryClassifier):
    """Learns shared atoms and class atoms, and codes a query by ridge regression on all of them."""

    shared_atoms: int
    dtype: DTypeLike

    @abstractmethod
    def _ridge(self) -> float:
        """Return the ridge weight of a query's code."""

    @abstractmethod
    def _learn(self, training: Training) -> Array:
        """Return the shared atoms and then each class's, (n_atoms, n_coordinates), in the span's coordinates."""

    def _rough_params(self) -> dict[str, Any]:
        """Return the changes that give this setting a cheap dictionary in a rough search. By default there are none."""
        return {}

    def _fit(self, samples: Array, labels: Array) -> None:
        training = Training.of(samples, labels, ridge_precision(self.dtype, samples, self._ridge()))
        self._adopt(training.span.leave(self._learn(training)), len(training.rows))
        self.projection_ = ridge_projection(self.atoms_, self._ridge())

    def _adopt(self, atoms: Array, n_classes: int) -> None:
        """Make these the atoms that explain a query."""
        self.atoms_ = atoms
        self._columns = consecutive([int(self.atoms_per_class)] * n_classes, start=int(self.shared_atoms))

    def _codes(self, queries: Array) -> Array:
        return super()._codes(queries) if self._fold is None else ridge_codes(queries, self.atoms_, self._ridge())

    def _fold_scores(self, fold: Fold, previous: Any) -> Array:
        """All settings share the span and the k-means start.

        In a rough search near settings may share a dictionary, but each codes the queries with its own ridge weight.
        """
        samples = fold.samples
        learner = self._variant(self._rough_params(), fold) if fold.rough else self
        narrow = fold.rough and _FLOAT32_LENGTHS[0] < greatest_length(samples) < _FLOAT32_LENGTHS[1]
        wanted, like = ("auto", np.empty(0, np.float32)) if narrow else (self.dtype, samples)
        dtype = np.dtype(ridge_precision(wanted, like, learner._ridge()))
        training = fold.shared(("hybrid training", dtype), lambda: Training.of(samples, fold.labels, dtype))
        queries = fold.shared(("hybrid queries", dtype), lambda: training.span.enter_any(fold.queries.astype(dtype)))
        atoms = learner._kept_atoms(training, fold.shared("hybrid dictionaries", dict))
        # No atom has a part outside the span.
        self._adopt(np.pad(atoms, [(0, 0), (0, queries.shape[1] - atoms.shape[1])]), len(training.rows))
        return np.vstack([self._checked_scores(queries[batch]) for batch in gen_batches(len(queries), BATCH)])

    def _kept_atoms(self, training: Training, kept: dict[Hashable, Array]) -> Array:
        """Return what ``_learn`` gives, from ``kept`` if it is there. That holds the dictionaries last used."""
        learning = [value for name, value in self.get_params().items() if name not in self.query_params]
        key = (type(self), training.samples.dtype, *learning)
        kept[key] = kept.pop(key) if key in kept else self._learn(training)
        if len(kept) > _KEPT_DICTIONARIES:
            del kept[next(iter(kept))]
        return kept[key]
