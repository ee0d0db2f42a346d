"""The base of classifiers with a hyperplane for each class."""

import numpy as np

from lplc.methods.base import Classifier
from lplc.solvers.arrays import Array
from lplc.solvers.threads import product


class LinearClassifier(Classifier):
    """Scores a query by each class's hyperplane: ``coef_``, (n_classes, n_features), and ``intercept_``."""

    def _set_hyperplanes(self, coef: Array, intercept: Array) -> None:
        """Store the hyperplanes of a solver, which gives only one for two classes."""
        if len(coef) == 1:
            # Two classes share one hyperplane. Halving it leaves its value as the second class's lead.
            coef, intercept = np.vstack([-coef, coef]) / 2, np.hstack([-intercept, intercept]) / 2
        self.coef_, self.intercept_ = coef, intercept

    def _scores(self, queries: Array) -> Array:
        return product(queries, self.coef_.T) + self.intercept_
