"""Ridge regression on one-hot labels."""

import numpy as np

from lplc.methods.base import Classifier
from lplc.methods.parameters import POSITIVE, decades, estimator, parameter
from lplc.solvers.arrays import Array, sort_by_class, square_bytes
from lplc.solvers.ridge import ridge_projection


@estimator
class Ridge(Classifier):
    """Ridge regression of one-hot labels on the features.

    The weights W minimise ``|H - W X|^2 + lam |W|^2``, where the columns of X are the training samples
    and those of H their one-hot labels. Decision rule: the largest entry of ``W y``.

    Parameters
    ----------
    lam
        The ridge weight. It is relative to samples of unit norm.

    Attributes
    ----------
    coef_ : (n_classes, n_features)
        W.

    Notes
    -----
    There is no intercept, as in the classifier that the K-SVD family fits on its codes.

    References
    ----------
    Hoerl and Kennard, "Ridge regression: biased estimation for nonorthogonal problems",
    Technometrics 12(1), 1970.
    """

    published_name = "Ridge"

    lam: float = parameter(1e-1, POSITIVE, grid=decades(-5, 1))

    def least_memory(self, n_samples: int, n_features: int, n_classes: int) -> int:
        return 2 * square_bytes(min(n_samples, n_features))

    def _fit(self, samples: Array, labels: Array) -> None:
        samples, rows = sort_by_class(samples.astype(np.float64, copy=False), labels)
        projection = ridge_projection(samples, self.lam)
        self.coef_ = np.stack([projection[in_class].sum(axis=0) for in_class in rows])

    def _scores(self, queries: Array) -> Array:
        return queries @ self.coef_.T
