"""Locality-constrained linear coding, as a classifier."""

import numpy as np
from scipy.linalg.lapack import dposv

from lplc.methods.parameters import POSITIVE, decades, estimator, parameter, whole
from lplc.methods.representation.base import RepresentationClassifier
from lplc.solvers.arrays import Array, squared_norms
from lplc.solvers.compiled import compiled
from lplc.solvers.residuals import class_sums

_SMALLEST_ENERGY = float(np.finfo(np.float32).tiny)


def affine_weights(gram: Array, nearest: Array, correlations: Array, energy: float, lam: float) -> Array:
    """Return a query's weights on its neighbours, (n_neighbors,), which sum to 1.

    ``nearest`` has the neighbours' positions in ``gram``, ``correlations`` their products with the query, and
    ``energy`` is its squared length.
    """
    spread = _spread(gram, nearest, correlations - energy / 2, energy, lam)
    _, weights, failed = dposv(spread.T, np.ones(len(nearest)), lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the neighbours' system is singular")
    return weights / weights.sum()


@compiled
def _spread(gram: Array, nearest: Array, offsets: Array, energy: float, lam: float) -> Array:
    """Fill the upper triangle of the Gram matrix of the neighbours less the query, with the ridge added."""
    size = len(nearest)
    spread, trace, longest = np.empty((size, size)), 0.0, 0.0
    for i in range(size):
        row, products = spread[i], gram[nearest[i]]
        for j in range(i, size):
            row[j] = products[nearest[j]] - offsets[i] - offsets[j]
        trace, longest = trace + row[i], max(longest, products[nearest[i]])
    # Where all neighbours equal the query, only rounding is left, and the floor shares the weight evenly.
    floor = 1e-12 * max(energy + longest, _SMALLEST_ENERGY)
    for i in range(size):
        spread[i, i] += max(lam * trace, floor)
    return spread


@estimator
class LLC(RepresentationClassifier):
    """Locality-constrained linear coding on the training samples.

    A query y is coded on its nearest training samples B, by the weights w that sum to 1 and minimise
    ``|y - B w|^2 + lam s |w|^2``. Here s is the sum of the neighbours' squared distances from y.
    Decision rule: of the classes that own a neighbour, the one with the smallest ``|y - B_c w_c|``.

    Parameters
    ----------
    n_neighbors
        How many samples take part, or all if there are fewer.
    lam
        The ridge weight, relative to s.

    Attributes
    ----------
    atoms_ : (n_samples, n_features)
        The training samples, sorted by class.

    Notes
    -----
    The coding follows the authors' program. Their own pipeline codes image patches and trains an SVM. The
    comparisons in dictionary learning use LLC on whole samples and state no rule, so the codebook and the
    decision rule are lplc's reading, and could not be checked against a source.

    References
    ----------
    Wang, Yang, Yu, Lv, Huang and Gong, "Locality-constrained linear coding for image classification",
    CVPR 2010.
    """

    published_name = "LLC"

    n_neighbors: int = parameter(30, whole(1), grid=[3, 10, 30, 100, 300], query=True)
    lam: float = parameter(1e-3, POSITIVE, grid=decades(-6, -1), query=True)

    _scale_free = True

    def _codes(self, queries: Array) -> Array:
        correlations, energies = queries @ self.atoms_.T, squared_norms(queries)
        nearest = np.argsort(squared_norms(self.atoms_) - 2 * correlations, axis=1, kind="stable")
        nearest = np.sort(nearest[:, : int(self.n_neighbors)])
        # Only the products among those samples that are some query's neighbour are needed.
        used, positions = np.unique(nearest, return_inverse=True)
        gram, positions = self.atoms_[used] @ self.atoms_[used].T, positions.reshape(nearest.shape)
        codes = np.zeros_like(correlations)
        for row, (neighbors, places) in enumerate(zip(nearest, positions, strict=True)):
            codes[row, neighbors] = affine_weights(
                gram, places, correlations[row, neighbors], energies[row], float(self.lam)
            )
        return codes

    def _scores(self, queries: Array) -> Array:
        codes = self._codes(queries)
        residuals = self._residuals(queries, codes)
        # A class with no neighbour leaves all of the query, which can be less than a poor fit leaves.
        absent = class_sums(codes != 0, self._columns) == 0
        worst_present = np.where(absent, 0, residuals).max(axis=1, keepdims=True)
        return -np.where(absent, residuals + worst_present, residuals)
