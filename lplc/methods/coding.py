"""The base of classifiers that code a query by one matrix product."""

from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from lplc.methods.base import Classifier
from lplc.solvers.arrays import Array


class ProjectionClassifier(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Classifier):
    """``_fit`` sets ``atoms_`` and ``projection_``, both (n_atoms, n_features)."""

    atoms_: Array
    projection_: Array

    def transform(self, X: ArrayLike) -> Array:
        """The code of each sample, (n_samples, n_atoms), in the order of ``atoms_``."""
        return self._in_batches(self._codes, X)

    def _codes(self, queries: Array) -> Array:
        return queries.astype(self.projection_.dtype, copy=False) @ self.projection_.T

    @property
    def _n_features_out(self) -> int:
        return len(self.atoms_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Subspaces through the origin cannot separate the two-dimensional blobs of scikit-learn's checks.
        tags.classifier_tags.poor_score = True
        return tags
