"""Sparsity augmented collaborative representation."""

from lplc.methods.fold import Fold
from lplc.methods.parameters import POSITIVE, decades, estimator, parameter, whole
from lplc.methods.representation.base import RepresentationClassifier
from lplc.solvers.arrays import Array, directions
from lplc.solvers.omp import omp_codes
from lplc.solvers.residuals import class_sums
from lplc.solvers.ridge import ridge_projection


@estimator
class SACR(RepresentationClassifier):
    """Sparsity augmented collaborative representation (SA-CRC).

    A query y gets two codes on the training samples X: the minimiser of ``|y - X a|^2 + lam |a|^2``, and a
    sparse one by orthogonal matching pursuit. Its code is their sum, scaled to unit norm.
    Decision rule: the class whose entries of the code have the largest signed sum.

    Parameters
    ----------
    lam
        The ridge weight of the dense code, for samples of unit norm.
    n_nonzero_coefs
        The most entries of the sparse code.

    Attributes
    ----------
    atoms_, projection_ : (n_samples, n_features)
        The training samples, sorted by class, and the map from a query to its dense code.

    Notes
    -----
    The formulas follow later work that ran the authors' program, and were not checked against the original.

    References
    ----------
    Akhtar, Shafait and Mian, "Efficient classification with sparsity augmented collaborative
    representation", Pattern Recognition 65, 2017.
    """

    published_name = "SA-CRC"

    lam: float = parameter(1e-1, POSITIVE, grid=decades(-4, 0))
    n_nonzero_coefs: int = parameter(10, whole(1), grid=[3, 10, 30, 100], query=True)

    _n_square_matrices = 1

    def _prepare(self) -> None:
        self.projection_ = ridge_projection(self.atoms_, self.lam)

    def _codes(self, queries: Array) -> Array:
        return directions(queries @ self.projection_.T + omp_codes(queries, self.atoms_, int(self.n_nonzero_coefs)))

    def _scores(self, queries: Array) -> Array:
        return class_sums(self._codes(queries), self._columns)

    def _fold_scores(self, fold: Fold, previous: object) -> Array:
        self._fit(fold.samples, fold.labels)
        return self._scores(fold.queries)
