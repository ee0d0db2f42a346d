"""Collaborative representation."""

import numpy as np
from numpy.typing import DTypeLike

from lplc.methods.fold import Fold
from lplc.methods.parameters import POSITIVE, decades, estimator, parameter
from lplc.methods.representation.base import SystemClassifier
from lplc.solvers.arrays import Array, square_bytes
from lplc.solvers.residuals import class_code_norms
from lplc.solvers.ridge import ridge_projection
from lplc.solvers.threads import product


@estimator
class CRC(SystemClassifier):
    """Collaborative representation: ridge codes on all training samples (CRC-RLS).

    A query y gets the code a that minimises ``|y - X a|^2 + lam |a|^2``, where the columns of X are
    the training samples. Decision rule: the class c with the smallest ``|y - X_c a_c| / |a_c|``.

    Parameters
    ----------
    lam
        The ridge weight. It is relative to samples of unit norm.

    Attributes
    ----------
    atoms_ : (n_samples, n_features)
        The training samples, sorted by class.
    projection_ : (n_samples, n_features)
        Maps a query to its code.

    Notes
    -----
    The formulas are the usual statement of the method and were not checked against the original.

    References
    ----------
    Zhang, Yang and Feng, "Sparse representation or collaborative representation: which helps face
    recognition?", ICCV 2011.
    """

    published_name = "CRC"

    lam: float = parameter(1e-2, POSITIVE, grid=decades(-5, 1))

    def least_memory(self, n_samples: int, n_features: int, n_classes: int) -> int:
        return 2 * square_bytes(min(n_samples, n_features))

    def _system_weights(self) -> tuple[float, float, float]:
        return self.lam, 1, 0

    def _prepare(self) -> None:
        self.projection_ = ridge_projection(self.atoms_, self.lam)

    def _query_precision(self, queries: Array) -> DTypeLike:
        return self._precision_at(self.lam, queries)

    def _scores(self, queries: Array) -> Array:
        codes = product(queries, self.projection_.astype(queries.dtype, copy=False).T)
        return self._scores_from(*self._products(queries), codes)

    def _scores_from(self, energies: Array, correlations: Array, codes: Array) -> Array:
        residuals = -super()._scores_from(energies, correlations, codes)
        return -np.sqrt(residuals) / class_code_norms(codes, self._columns, order=2)

    def _fold_codes(self, fold: Fold, energies: Array, correlations: Array) -> Array:
        return self._fold_ridge_codes(fold, correlations, self.lam)
