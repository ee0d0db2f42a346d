"""What the methods that code on the training samples share.

A query's correlations with the atoms are the costly part of its code and of its residuals alike. So they are computed
once for both, and in a search once for all settings.
"""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from lplc.methods.base import Classifier
from lplc.methods.coding import CodingClassifier, ProjectionClassifier
from lplc.methods.fold_scoring import FoldScoringClassifier
from lplc.search.folds import Fold
from lplc.solvers.arrays import Array, sort_by_class, square_bytes, squared_norms
from lplc.solvers.residuals import class_grams, residuals_from
from lplc.solvers.ridge import gram_of, invert_positive, ridge_projection, shifted, solve_positive, solve_rows
from lplc.solvers.threads import product

# float32 rounds a correlation by 1e-7 of the atoms' squared length, and a code divides that by the ridge weight at
# worst. From this weight on, relative to that length, codes keep five digits.
_LEAST_RIDGE_FOR_FLOAT32 = 1e-2
# From this weight on, relative to a system's diagonal, a factorisation in float32 is good enough to rank settings.
_LEAST_RIDGE_FOR_ESTIMATE = 3e-5
# A fold with more is scored by plain fits, which take their queries in batches.
_MOST_FOLD_CORRELATIONS = 2**24


class Batch(NamedTuple):
    """Queries, and their products. All must stay unchanged."""

    queries: Array  # (n_queries, n_features)
    energies: Array  # (n_queries,), their squared lengths
    correlations: Array  # (n_queries, n_atoms), their products with the atoms


class RepresentationClassifier(FoldScoringClassifier, CodingClassifier):
    """The atoms are the training samples, sorted by class. A method defines ``_batch_codes``."""

    # How many float64 matrices of (n_samples, n_samples) the method holds at its peak, rounded down.
    _n_square_matrices = 0

    @abstractmethod
    def _batch_codes(self, batch: Batch) -> Array:
        """Code each query, (n_queries, n_atoms)."""

    def _batch_scores(self, batch: Batch, codes: Array) -> Array:
        """Score each query for each class, (n_queries, n_classes). By default the smallest residual wins."""
        grams = self._shared(("class grams", self.atoms_.dtype), lambda: class_grams(self.atoms_, self._columns))
        return -residuals_from(batch.energies, batch.correlations, codes, self.atoms_, self._columns, grams)

    def least_memory(self, n_samples: int, n_features: int, n_classes: int) -> int:
        return self._n_square_matrices * square_bytes(n_samples)

    def _fit(self, samples: Array, labels: Array) -> None:
        self._take_atoms(samples, labels)
        self.__dict__.pop("_kept_gram", None)  # of an earlier fit
        self._prepare()

    def _take_atoms(self, samples: Array, labels: Array) -> None:
        """Set ``atoms_`` and ``_columns``."""

        def in_float64() -> tuple[Array, list[slice]]:
            atoms, columns = sort_by_class(samples, labels)
            return atoms.astype(np.float64, copy=False), columns

        self.atoms_, self._columns = self._shared("sorted in float64", in_float64)

    def _prepare(self) -> None:
        """Compute from ``atoms_`` what all queries share."""

    def _gram(self) -> Array:
        """Return the atoms' Gram matrix, (n_atoms, n_atoms), in float64. It must stay unchanged."""
        if "_kept_gram" in vars(self):
            return self._kept_gram
        return self._shared("gram of sorted samples", lambda: gram_of(self.atoms_))

    @cached_property
    def _kept_gram(self) -> Array:
        """The Gram matrix, for a method that needs it for every batch of queries. A model file leaves it out."""
        return self._gram()

    def _system(
        self, ridge: float | Array, whole: float = 1.0, within: float = 0.0, dtype: DTypeLike = np.float64
    ) -> Array:
        """Return ``whole G + within B + diag(ridge)``: G is the Gram matrix, and B its blocks within the classes."""
        gram = self._gram()
        system = np.multiply(gram, whole, dtype=dtype)
        if within:
            for block in self._columns:
                system[block, block] = (whole + within) * gram[block, block]
        system.flat[:: len(system) + 1] += ridge
        return system

    def _precision_at(self, ridge: float, queries: Array) -> DTypeLike:
        """Return float32 for such queries if the ridge weight makes its rounding harmless, and else float64."""
        if queries.dtype == np.float32 and _is_within_float32(ridge, _LEAST_RIDGE_FOR_FLOAT32 * self._energy()):
            return np.float32
        return np.float64

    def _energy(self) -> float:
        """Return the greatest squared length of an atom."""
        return self._shared("greatest energy", lambda: float(squared_norms(self.atoms_).max()))

    def _batch(self, queries: Array, dtype: DTypeLike) -> Batch:
        """Compute the queries' products in this precision."""
        rows = queries.astype(dtype, copy=False)
        return Batch(queries, squared_norms(rows), product(rows, self.atoms_.astype(dtype, copy=False).T))

    def _product_precision(self, queries: Array) -> DTypeLike:
        """Return the precision of these queries' products with the atoms."""
        return self.atoms_.dtype

    def _query_precision(self, queries: Array) -> DTypeLike:
        # float32 queries stay so until `_batch`, since a method may go by their precision.
        return np.float32 if queries.dtype == np.float32 else self.atoms_.dtype

    def _codes(self, queries: Array) -> Array:
        codes = self._batch_codes(self._batch(queries, self._product_precision(queries)))
        return codes.astype(self.atoms_.dtype, copy=False)

    def _scores(self, queries: Array) -> Array:
        batch = self._batch(queries, self._product_precision(queries))
        return self._batch_scores(batch, self._batch_codes(batch))

    def _score_settings(self, settings: Sequence[Mapping[str, Any]], fold: Fold) -> Iterator[Array]:
        if len(fold.queries) * len(fold.samples) > _MOST_FOLD_CORRELATIONS:
            return Classifier._score_settings(self, settings, fold)
        return super()._score_settings(settings, fold)

    def _fold_batch(self, fold: Fold) -> Batch:
        """Take the fold's samples as the atoms, and return its queries with their products."""
        self._take_atoms(fold.samples, fold.labels)
        return fold.shared(("batch", self.atoms_.dtype), lambda: self._batch(fold.queries, self.atoms_.dtype))

    def _fold_scores(self, fold: Fold, previous: Any) -> Array:
        batch = self._fold_batch(fold)
        return self._batch_scores(batch, self._fold_codes(fold, batch))

    def _fold_codes(self, fold: Fold, batch: Batch) -> Array:
        """Code the fold's queries. They are few, so a method may have a quicker way than to prepare for any."""
        self._prepare()
        return self._batch_codes(batch)

    def _fold_precision(self, fold: Fold, ridge: float, gain: float = 1.0) -> DTypeLike:
        """Return the precision for a system with this ridge, and with ``gain`` times the Gram matrix's diagonal."""
        if fold.rough and _is_within_float32(ridge, _LEAST_RIDGE_FOR_ESTIMATE * gain * self._energy()):
            return np.float32
        return np.float64


def _is_within_float32(ridge: float, least: float) -> bool:
    """Tell whether a ridge weight is at least ``least``, with both far from the ends of float32's range."""
    return 1e-10 < least <= ridge < 1e10


class SystemClassifier(ProjectionClassifier, RepresentationClassifier):
    """All queries' codes solve one system, with their correlations as the right sides.

    A search solves it for its few queries. A fit solves it for the atoms, which gives ``projection_``.
    """

    @abstractmethod
    def _system_weights(self) -> tuple[float, float, float]:
        """Return ``ridge``, ``whole`` and ``within`` for ``_system``."""

    def _prepare(self) -> None:
        self.projection_ = solve_positive(self._system(*self._system_weights()), self.atoms_)

    def _batch_codes(self, batch: Batch) -> Array:
        return self._codes(batch.queries)

    def _fold_codes(self, fold: Fold, batch: Batch) -> Array:
        ridge, whole, within = self._system_weights()
        system = self._system(ridge, whole, within, self._fold_precision(fold, ridge, whole + within))
        return solve_rows(system, batch.correlations)


class RidgeCodingClassifier(RepresentationClassifier):
    """A query y gets the code a that minimises ``|y - X a|^2 + lam |a|^2``, which ``projection_`` maps it to."""

    lam: float

    @property
    def _has_few_atoms(self) -> bool:
        """Whether a code is far cheaper from the correlations than from the query."""
        return 2 * len(self.atoms_) <= self.atoms_.shape[1]

    @cached_property
    def _kept_inverse(self) -> Array:
        """The map from correlations to codes, (n_atoms, n_atoms). A model file leaves it out."""
        return invert_positive(self._system(self.lam))

    def _prepare(self) -> None:
        self.__dict__.pop("_kept_inverse", None)  # of an earlier fit
        if self._has_few_atoms:
            self.projection_ = product(self._kept_inverse, self.atoms_)
        else:
            self.projection_ = ridge_projection(self.atoms_, self.lam)

    def _product_precision(self, queries: Array) -> DTypeLike:
        return self._precision_at(self.lam, queries)

    def _batch_codes(self, batch: Batch) -> Array:
        dtype = batch.correlations.dtype
        if self._has_few_atoms:
            return product(batch.correlations, self._kept_inverse.astype(dtype, copy=False))
        return product(batch.queries, self.projection_.astype(dtype, copy=False).T)

    def _fold_codes(self, fold: Fold, batch: Batch) -> Array:
        if len(self.atoms_) <= self.atoms_.shape[1]:
            return solve_rows(self._system(self.lam, dtype=self._fold_precision(fold, self.lam)), batch.correlations)
        # The smaller system is that of the features.
        system = shifted(fold.shared("gram of features", lambda: gram_of(self.atoms_.T)), self.lam)
        return product(solve_rows(system, batch.queries), self.atoms_.T)
