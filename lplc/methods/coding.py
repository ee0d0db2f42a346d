"""The bases of classifiers that explain a query by atoms.

A ``SubspaceClassifier`` has atoms. A ``CodingClassifier`` also gives each query one code on all of them, and a
``ProjectionClassifier`` does so by a matrix product. A ``DictionaryClassifier`` learns its atoms, and combines
with either of those two.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from lplc.methods.base import Classifier, ParameterError
from lplc.methods.parameters import NON_NEGATIVE, SEED, Seed, estimator, parameter, whole
from lplc.solvers.arrays import Array, greatest_length, square_bytes
from lplc.solvers.descent import descend
from lplc.solvers.residuals import class_residuals
from lplc.solvers.threads import product

# The bounds of dictionary sizes that are left out.
_MOST_ATOMS_PER_CLASS, _MOST_CLASS_ATOMS, _MOST_SHARED_ATOMS = 15, 2000, 100


class SubspaceClassifier(Classifier):
    """Explains a query by atoms, and gets it in their precision.

    ``_fit`` sets ``atoms_``, (n_atoms, n_features). Where atoms belong to classes, it also sets ``_columns``, which
    has each class's slice of them.
    """

    atoms_: Array
    _columns: list[slice]

    def _check_samples(self, samples: Array) -> None:
        if not samples.any():
            raise ValueError("every training sample is zero")

    def _check_l1_weight(self, name: str, samples: Array, *, gain: float = 1.0) -> None:
        """Refuse the l1 weight of this name if it is so large that no sample can have a code.

        A code is empty once the weight reaches the pull on each atom, which is at most ``gain`` times the
        sample's length.
        """
        limit = gain * greatest_length(samples)
        # The margin keeps the rounding of a unit norm from deciding.
        if getattr(self, name) >= limit * (1 - 1e-6):
            raise ParameterError(name, f"must be below {limit:.3g} for these samples, or every code is empty")

    def _query_precision(self, queries: Array) -> DTypeLike:
        return self.atoms_.dtype

    def _residuals(self, targets: Array, codes: Array) -> Array:
        """Return the squared length of what each class's part of the codes leaves, (n_targets, n_classes)."""
        return class_residuals(targets, codes, self.atoms_, self._columns)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Subspaces through the origin cannot separate the two-dimensional blobs of scikit-learn's checks.
        tags.classifier_tags.poor_score = True
        return tags


class CodingClassifier(ClassNamePrefixFeaturesOutMixin, TransformerMixin, SubspaceClassifier):
    """Gives each query one code on all atoms. By default the class with the smallest residual wins."""

    @abstractmethod
    def _codes(self, queries: Array) -> Array:
        """Code each query, (n_queries, n_atoms)."""

    def _scores(self, queries: Array) -> Array:
        return -self._residuals(queries, self._codes(queries))

    def transform(self, X: ArrayLike) -> Array:
        """Return the code of each sample, (n_samples, n_atoms), in the order of ``atoms_``."""
        return self._in_batches(self._codes, X)

    @property
    def _n_features_out(self) -> int:
        return len(self.atoms_)


class ProjectionClassifier(CodingClassifier):
    """Codes by one matrix product: ``_fit`` also sets ``projection_``, (n_atoms, n_features)."""

    projection_: Array

    def _codes(self, queries: Array) -> Array:
        return product(queries, self.projection_.T)


class SizedClassifier(SubspaceClassifier):
    """Has the parameter ``atoms_per_class``, and may have ``shared_atoms``. Left out, they follow from the data."""

    def _starts_by_data(self, class_sizes: Array, n_features: int) -> dict[str, Any]:
        most = min(_MOST_ATOMS_PER_CLASS, _MOST_CLASS_ATOMS // len(class_sizes))
        return {
            "atoms_per_class": max(1, min(round(0.75 * float(np.median(class_sizes))), most)),
            "shared_atoms": min(_MOST_SHARED_ATOMS, len(class_sizes), int(class_sizes.sum()) // 4),
        }

    def _sizes(self, n_samples: int, n_features: int, n_classes: int) -> tuple[int, int]:
        """Return ``atoms_per_class`` and ``shared_atoms``, for classes of equal size."""
        params = self.get_params() | self._starts(np.full(n_classes, n_samples // n_classes), n_features)
        return params["atoms_per_class"], params.get("shared_atoms", 0)


@estimator
class DictionaryClassifier(SizedClassifier):
    """Learns its atoms by lowering an objective. A method may add the parameter ``shared_atoms``."""

    atoms_per_class: int = parameter(8, whole(1), auto=True)
    max_iter: int = parameter(10, whole(1))
    tol: float = parameter(1e-3, NON_NEGATIVE)
    random_state: Seed = parameter(None, SEED)

    has_objective = True

    def least_memory(self, n_samples: int, n_features: int, n_classes: int) -> int:
        per_class, n_shared = self._sizes(n_samples, n_features, n_classes)
        return square_bytes(n_shared + n_classes * per_class)

    def _rough_speed_up(self) -> int:
        """Return how many times fewer iterations rank the settings as well, in a rough search."""
        return 1

    def _descend(self, iterate: Callable[[], float]) -> None:
        """Call ``iterate`` until the objective that it returns settles, and set ``objective_`` and ``n_iter_``."""
        is_rough = self._fold is not None and self._fold.rough
        self.objective_ = descend(
            iterate, math.ceil(self.max_iter / (self._rough_speed_up() if is_rough else 1)), self.tol
        )
        self.n_iter_ = len(self.objective_)
