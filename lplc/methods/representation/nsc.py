"""The nearest subspace classifier."""

import numpy as np
from scipy import linalg

from lplc.methods.base import ParameterError
from lplc.methods.coding import SubspaceClassifier
from lplc.methods.parameters import NON_NEGATIVE, decades, estimator, parameter
from lplc.solvers.arrays import Array, consecutive, sort_by_class


def shrunk_basis(samples: Array, lam: float, rounding: float) -> tuple[Array, Array]:
    """Return orthonormal rows for the samples' span, and the share of each direction that a ridge fit keeps."""
    _, values, basis = linalg.svd(samples, full_matrices=False, check_finite=False, lapack_driver="gesvd")
    in_span = values > 10 * rounding * values[0]
    return basis, np.divide(values**2, values**2 + lam, out=np.zeros_like(values), where=in_span)


@estimator
class NSC(SubspaceClassifier):
    """Nearest subspace: a separate least-squares fit by each class.

    For each class c, with its training samples as the columns of X_c, a query y gets the code that minimises
    ``|y - X_c a|^2 + lam |a|^2``. Decision rule: the class with the smallest ``|y - X_c a|``.

    Parameters
    ----------
    lam
        The ridge weight, for samples of unit norm. With 0, the score is the distance to the class's span.

    Attributes
    ----------
    atoms_ : (n_atoms, n_features)
        An orthonormal basis for each class in turn.

    Notes
    -----
    The formulas are the usual statement of the method and were not checked against the original. No mean
    is subtracted. A class with more samples spans more, and is favoured; a larger ``lam`` evens that out.

    References
    ----------
    Lee, Ho and Kriegman, "Acquiring linear subspaces for face recognition under variable lighting",
    IEEE TPAMI 27(5), 2005.
    """

    published_name = "NSC"

    lam: float = parameter(1e-2, NON_NEGATIVE, grid=[0.0, *decades(-4, 0)])

    def _fit(self, samples: Array, labels: Array) -> None:
        rounding = max(float(np.finfo(samples.dtype).eps), 1e-11)
        samples, rows = sort_by_class(samples.astype(np.float64, copy=False), labels)
        bases, shares = zip(*(shrunk_basis(samples[in_class], self.lam, rounding) for in_class in rows), strict=True)
        if self.lam == 0 and any(np.count_nonzero(share) == samples.shape[1] for share in shares):
            raise ParameterError("lam", "must be above 0 when a class spans all features, or it fits every query")
        self.atoms_, self._shares = np.vstack(bases), np.concatenate(shares)
        self._columns = consecutive([len(basis) for basis in bases])

    def _scores(self, queries: Array) -> Array:
        return -self._residuals(queries, (queries @ self.atoms_.T) * self._shares)
