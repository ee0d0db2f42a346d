"""What the methods that code on the training samples share.

They need no more of a query than its squared length and its correlations with the atoms. So these are computed once
for its code and its residuals, and in a search once for all settings.
"""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from lplc.methods.coding import CodingClassifier, ProjectionClassifier
from lplc.methods.fold import Fold
from lplc.methods.fold_scoring import FoldScoringClassifier
from lplc.solvers.arrays import Array, sort_by_class, square_bytes, squared_norms
from lplc.solvers.residuals import class_grams, residuals_from
from lplc.solvers.ridge import gram_of, shifted, solve_positive, solve_rows
from lplc.solvers.threads import product

# float32 rounds a correlation by 1e-7 of the atoms' squared length, and a code divides that by the ridge weight at
# worst. From this weight on, relative to that length, codes keep five digits.
_LEAST_RIDGE_FOR_FLOAT32 = 1e-2
# From this weight on, relative to a system's diagonal, a factorisation in float32 is good enough to rank settings.
_LEAST_RIDGE_FOR_ESTIMATE = 3e-5


class RepresentationClassifier(FoldScoringClassifier, CodingClassifier):
    """The atoms are the training samples, sorted by class. A method defines ``_codes_from``.

    Throughout, ``energies``, (n_queries,), are the queries' squared lengths, and ``correlations``,
    (n_queries, n_atoms), their products with the atoms. Both must stay unchanged.
    """

    # How many float64 matrices of (n_samples, n_samples) the method holds at its peak, rounded down.
    _n_square_matrices = 0

    def _codes_from(self, energies: Array, correlations: Array) -> Array:
        """Code each query, (n_queries, n_atoms). Only a method that replaces all its callers may leave it out."""
        raise NotImplementedError

    def _scores_from(self, energies: Array, correlations: Array, codes: Array) -> Array:
        """Score each query for each class, (n_queries, n_classes). By default the smallest residual wins."""
        grams = self._shared(("class grams", self.atoms_.dtype), lambda: class_grams(self.atoms_, self._columns))
        return -residuals_from(energies, correlations, codes, self.atoms_, self._columns, grams)

    def least_memory(self, n_samples: int, n_features: int, n_classes: int) -> int:
        return self._n_square_matrices * square_bytes(n_samples)

    def _fit(self, samples: Array, labels: Array) -> None:
        self._take_atoms(samples, labels)
        vars(self).pop("_kept_gram", None)  # of an earlier fit
        self._prepare()

    def _take_atoms(self, samples: Array, labels: Array) -> None:
        self.atoms_, self._columns = self._shared(
            "sorted in float64", lambda: sort_by_class(samples.astype(np.float64, copy=False), labels)
        )

    def _prepare(self) -> None:
        """Compute from ``atoms_`` what all queries share."""

    def _gram(self) -> Array:
        """Return the atoms' Gram matrix, (n_atoms, n_atoms), in float64. It must stay unchanged."""
        return self._shared("gram of sorted samples", lambda: gram_of(self.atoms_))

    @cached_property
    def _kept_gram(self) -> Array:
        """The Gram matrix, for a method that needs it for every batch of queries. A model file leaves it out."""
        return self._gram()

    def _system(
        self, ridge: float | Array, whole: float = 1.0, within: float = 0.0, dtype: DTypeLike = np.float64
    ) -> Array:
        """Return ``whole G + within B + ridge I``: G is the Gram matrix, and B its blocks within the classes."""
        gram = self._gram()
        system = np.multiply(gram, whole, dtype=dtype)
        if within:
            for block in self._columns:
                system[block, block] = (whole + within) * gram[block, block]
        system.flat[:: len(system) + 1] += ridge
        return system

    def _precision_at(self, ridge: float, queries: Array) -> DTypeLike:
        """Return float32 for such queries if the ridge weight makes its rounding harmless, and else float64."""
        if queries.dtype == np.float32 and ridge >= _LEAST_RIDGE_FOR_FLOAT32 * squared_norms(self.atoms_).max():
            return np.float32
        return np.float64

    def _products(self, queries: Array) -> tuple[Array, Array]:
        """Return ``energies`` and ``correlations``, in the queries' precision."""
        return squared_norms(queries), product(queries, self.atoms_.astype(queries.dtype, copy=False).T)

    def _codes(self, queries: Array) -> Array:
        return self._codes_from(*self._products(queries)).astype(self.atoms_.dtype, copy=False)

    def _scores(self, queries: Array) -> Array:
        products = self._products(queries)
        return self._scores_from(*products, self._codes_from(*products))

    def _fold_products(self, fold: Fold) -> tuple[Array, Array]:
        """Take the fold's samples as the atoms, and return ``energies`` and ``correlations`` for its queries."""
        self._take_atoms(fold.samples, fold.labels)
        dtype = self.atoms_.dtype
        return fold.shared(("products", dtype), lambda: self._products(fold.queries.astype(dtype, copy=False)))

    def _fold_scores(self, fold: Fold, previous: Any) -> Array:
        products = self._fold_products(fold)
        return self._scores_from(*products, self._fold_codes(fold, *products))

    def _fold_codes(self, fold: Fold, energies: Array, correlations: Array) -> Array:
        """Code the fold's queries. They are few, so a method may have a quicker way than to prepare for any."""
        self._prepare()
        return self._codes_from(energies, correlations)

    def _fold_ridge_codes(self, fold: Fold, correlations: Array, ridge: float) -> Array:
        """Return the ridge codes of the fold's queries, from a system of the atoms or, if smaller, of the features."""
        n_atoms, n_features = self.atoms_.shape
        if n_atoms <= n_features:
            return solve_rows(self._system(ridge, dtype=self._fold_precision(fold, ridge)), correlations)
        system = shifted(fold.shared("gram of features", lambda: gram_of(self.atoms_.T)), ridge)
        return product(solve_rows(system, fold.queries), self.atoms_.T)

    def _fold_precision(self, fold: Fold, ridge: float, gain: float = 1.0) -> DTypeLike:
        """Return the precision for a system with this ridge, and with ``gain`` times the Gram matrix's diagonal."""
        diagonal = gain * fold.shared("greatest energy", lambda: float(squared_norms(self.atoms_).max()))
        in_range = 1e-10 < ridge < 1e10
        return np.float32 if fold.rough and in_range and ridge >= _LEAST_RIDGE_FOR_ESTIMATE * diagonal else np.float64


class SystemClassifier(ProjectionClassifier, RepresentationClassifier):
    """All queries' codes solve one system, with their correlations as the right sides.

    A fit solves it for the atoms instead, which gives ``projection_``.
    """

    @abstractmethod
    def _system_weights(self) -> tuple[float, float, float]:
        """Return ``ridge``, ``whole`` and ``within`` for ``_system``."""

    def _prepare(self) -> None:
        self.projection_ = solve_positive(self._system(*self._system_weights()), self.atoms_)

    def _scores(self, queries: Array) -> Array:
        return self._scores_from(*self._products(queries), self._codes(queries))

    def _codes_from(self, energies: Array, correlations: Array, dtype: DTypeLike = np.float64) -> Array:
        return solve_rows(self._system(*self._system_weights(), dtype), correlations)

    def _fold_codes(self, fold: Fold, energies: Array, correlations: Array) -> Array:
        ridge, whole, within = self._system_weights()
        return self._codes_from(energies, correlations, self._fold_precision(fold, ridge, whole + within))
