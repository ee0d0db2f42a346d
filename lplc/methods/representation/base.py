"""What the methods that code on the training samples share."""

import numpy as np

from lplc.methods.coding import CodingClassifier
from lplc.solvers.arrays import Array, sort_by_class, within_classes
from lplc.solvers.residuals import class_residuals


class RepresentationClassifier(CodingClassifier):
    """The atoms are the training samples, sorted by class. By default the smallest class residual wins."""

    def _fit(self, samples: Array, labels: Array) -> None:
        self.atoms_, self._columns = sort_by_class(samples.astype(np.float64, copy=False), labels)
        self._prepare()

    def _prepare(self) -> None:
        """Compute from ``atoms_`` what all queries share."""

    def _gram(self, whole: float = 1.0, within: float = 0.0) -> Array:
        """``whole G + within B``: G is the atoms' Gram matrix, and B its blocks within the classes."""
        gram = self.atoms_ @ self.atoms_.T
        return whole * gram + within * within_classes(gram, self._columns, self._columns)

    def _scores(self, queries: Array) -> Array:
        queries = queries.astype(self.atoms_.dtype, copy=False)
        return -class_residuals(queries, self._codes(queries), self.atoms_, self._columns)
