"""Multinomial logistic regression."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from lplc.methods.linear.base import LinearClassifier
from lplc.methods.parameters import POSITIVE, decades, estimator, parameter, whole
from lplc.solvers.arrays import Array
from lplc.solvers.span import Span


@estimator
class Softmax(LinearClassifier):
    """Multinomial logistic regression.

    The probability of class c is proportional to ``exp(w_c'x + b_c)``. The weights minimise
    ``|W|^2 / 2 - C sum log p(label | x)``. Decision rule: the largest ``w_c'y + b_c``.

    Parameters
    ----------
    C
        The weight of the loss. Unit-norm images are nearly parallel, and need far more than 1.
    max_iter, tol
        The limits of the Newton solver: it stops when no entry of the gradient of the mean loss is above
        ``tol``. Reaching ``max_iter`` gives a warning.

    Attributes
    ----------
    coef_ : (n_classes, n_features)
    intercept_ : (n_classes,)
    n_iter_ : int

    Notes
    -----
    The LPLC-HDL paper gives no settings. The intercepts are not penalised, as in scikit-learn, whose
    solver this uses. The formula is the textbook one and was not checked against the book.

    References
    ----------
    Bishop, "Pattern Recognition and Machine Learning", Springer, 2006, section 4.3.4.
    """

    published_name = "Softmax"

    C: float = parameter(100.0, POSITIVE, grid=decades(0, 5))
    max_iter: int = parameter(1000, whole(1))
    tol: float = parameter(1e-7, POSITIVE)

    def _fit(self, samples: Array, labels: Array) -> None:
        # The free intercepts absorb the mean, and without it the problem is far better conditioned.
        mean = samples.mean(axis=0, dtype=np.float64)
        span = Span.of(samples - mean)
        # For two classes scikit-learn penalises w_1 - w_0, which is twice the penalty above.
        weight = 2 * self.C if labels.max() == 1 else self.C
        model = LogisticRegression(solver="newton-cg", max_iter=int(self.max_iter), tol=self.tol)
        # Weighing every sample by C is the same objective. scikit-learn's own name for it differs between releases.
        model.fit(span.coordinates, labels, sample_weight=np.full(len(labels), float(weight)))
        coef = span.leave(model.coef_)
        self._set_hyperplanes(coef, model.intercept_ - coef @ mean)
        self.n_iter_ = max(1, int(model.n_iter_.max()))
