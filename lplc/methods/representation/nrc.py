"""Non-negative representation."""

import numpy as np

from lplc.methods.parameters import POSITIVE, decades, estimator, parameter, whole
from lplc.methods.representation.base import RepresentationClassifier
from lplc.solvers.arrays import Array
from lplc.solvers.ridge import invert_positive, shifted


@estimator
class NRC(RepresentationClassifier):
    """Non-negative representation: a few steps towards non-negative least squares.

    A query y gets the code that ``max_iter`` steps of ADMM reach, from zero, on minimising ``|y - X a|^2``
    over ``a >= 0``. The columns of X are the training samples. Decision rule: the class c with the
    smallest ``|y - X_c a_c|``.

    Parameters
    ----------
    rho
        ADMM's penalty weight, for samples of unit norm.
    max_iter
        The number of steps. Stopping early is the method's regulariser, so all are taken.

    Attributes
    ----------
    atoms_ : (n_samples, n_features)
        The training samples, sorted by class.
    n_iter_ : int
        1, since fitting is one factorisation. The steps belong to prediction.

    Notes
    -----
    The iteration follows the first author's program. The decision rule and the five steps were not checked
    against the publication; one of the authors' scripts compares with ``X a`` in place of y.

    References
    ----------
    Xu, An, Zhang and Zhang, "Sparse, collaborative, or nonnegative representation: which helps pattern
    classification?", Pattern Recognition 88, 2019.
    """

    published_name = "NRC"

    rho: float = parameter(0.1, POSITIVE, grid=decades(-3, 1))
    max_iter: int = parameter(5, whole(1), query=True)

    _n_square_matrices = 4

    def _prepare(self) -> None:
        inverse = invert_positive(shifted(self._gram(), self.rho / 2))
        self._projection, self._scaled_inverse = inverse @ self.atoms_, self.rho / 2 * inverse
        self.n_iter_ = 1

    def _codes(self, queries: Array) -> Array:
        ridge_codes = queries @ self._projection.T
        codes, duals = np.zeros_like(ridge_codes), np.zeros_like(ridge_codes)
        for _ in range(int(self.max_iter)):
            free_codes = ridge_codes + (codes + duals) @ self._scaled_inverse
            codes = np.maximum(free_codes - duals, 0)
            duals += codes - free_codes
        return codes
