"""The bases of classifiers that explain a query by atoms."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from lplc.methods.base import Classifier, ParameterError
from lplc.solvers.arrays import Array, squared_norms


class SubspaceClassifier(Classifier):
    """``_fit`` sets ``atoms_``, (n_atoms, n_features), and where atoms belong to classes, their ``_columns``."""

    atoms_: Array
    _columns: list[slice]

    def _check_samples(self, samples: Array) -> None:
        if not samples.any():
            raise ValueError("every training sample is zero")
        super()._check_samples(samples)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Subspaces through the origin cannot separate the two-dimensional blobs of scikit-learn's checks.
        tags.classifier_tags.poor_score = True
        return tags


class CodingClassifier(ClassNamePrefixFeaturesOutMixin, TransformerMixin, SubspaceClassifier):
    """Gives each query one code on all atoms."""

    @abstractmethod
    def _codes(self, queries: Array) -> Array:
        """(n_queries, n_atoms)."""

    def transform(self, X: ArrayLike) -> Array:
        """The code of each sample, (n_samples, n_atoms), in the order of ``atoms_``."""
        return self._in_batches(self._codes, X)

    @property
    def _n_features_out(self) -> int:
        return len(self.atoms_)


class ProjectionClassifier(CodingClassifier):
    """Codes by one matrix product: ``_fit`` also sets ``projection_``, (n_atoms, n_features)."""

    projection_: Array

    def _codes(self, queries: Array) -> Array:
        return queries.astype(self.projection_.dtype, copy=False) @ self.projection_.T


def check_l1_weight(name: str, weight: float, samples: Array, *, gain: float = 1.0) -> None:
    """Refuse an l1 weight at which no sample can have a code.

    A code is empty once the weight reaches the pull on each atom, which is at most ``gain`` times the
    sample's length.
    """
    limit = gain * float(np.sqrt(squared_norms(samples).max()))
    # The margin keeps the rounding of a unit norm from deciding.
    if weight >= limit * (1 - 1e-6):
        raise ParameterError(name, f"must be below {limit:.3g} for these samples, or every code is empty")
