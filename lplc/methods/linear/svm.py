"""The linear support vector machine."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from sklearn.svm import LinearSVC

from lplc.methods.base import Classifier
from lplc.methods.domains import POSITIVE, Domain, whole
from lplc.solvers.arrays import Array
from lplc.solvers.span import Span


class SVM(Classifier):
    """Linear support vector machines, each class against the rest.

    With s = 1 for the samples x of class c and -1 for all others, its weights minimise
    ``(|w|^2 + b^2) / 2 + C sum max(0, 1 - s (w'x + b))^2``. Decision rule: the largest ``w'y + b``.

    Parameters
    ----------
    C
        The weight of the loss. Unit-norm images are nearly parallel, and need far more than 1.
    max_iter, tol
        The limits of LIBLINEAR's Newton solver. Reaching ``max_iter`` gives a warning.

    Attributes
    ----------
    coef_ : (n_classes, n_features)
    intercept_ : (n_classes,)
    n_iter_ : int
        The most iterations that any class took.

    Notes
    -----
    The LPLC-HDL paper gives no settings for its SVM. These are LIBLINEAR's: squared hinge loss and a
    penalised intercept. The primal solver draws no random numbers.

    References
    ----------
    Fan, Chang, Hsieh, Wang and Lin, "LIBLINEAR: a library for large linear classification",
    JMLR 9, 2008.
    """

    domains: ClassVar[dict[str, Domain]] = {"C": POSITIVE, "max_iter": whole(1), "tol": POSITIVE}
    grid: ClassVar[dict[str, Sequence[Any]]] = {"C": [0.1, 1.0, 10.0, 1e2, 1e3, 1e4]}

    def __init__(self, *, C: float = 100.0, max_iter: int = 1000, tol: float = 1e-4) -> None:
        self.C = C
        self.max_iter = max_iter
        self.tol = tol

    def _fit(self, samples: Array, labels: Array) -> None:
        # In the span's coordinates the samples form a triangle, and LIBLINEAR skips the zeros.
        span = Span.of(samples.astype(np.float64, copy=False))
        machine = LinearSVC(C=self.C, dual=False, max_iter=int(self.max_iter), tol=self.tol, random_state=0)
        machine.fit(span.coordinates, labels)
        coef, intercept = span.leave(machine.coef_), machine.intercept_
        if len(coef) == 1:
            # Two classes share one machine. Halving it leaves its value as the second class's lead.
            coef, intercept = np.vstack([-coef, coef]) / 2, np.hstack([-intercept, intercept]) / 2
        self.coef_, self.intercept_, self.n_iter_ = coef, intercept, int(machine.n_iter_)

    def _scores(self, queries: Array) -> Array:
        return queries @ self.coef_.T + self.intercept_
