"""Neighbour graphs over atoms."""

import numpy as np

from lplc.solvers.arrays import Array
from lplc.solvers.ridge import gram_of


def neighbor_laplacian(atoms: Array, n_neighbors: int, delta: float) -> Array:
    """Return the Laplacian, (n_atoms, n_atoms), of the graph that joins each atom to its nearest others.

    An edge weighs ``exp(-distance / delta)``. It exists where either end is a neighbour of the other:
    only a symmetric graph makes the Laplacian's quadratic form a sum of squared differences.
    """
    return laplacian_from_gram(gram_of(atoms), n_neighbors, delta)


def laplacian_from_gram(gram: Array, n_neighbors: int, delta: float) -> Array:
    """Return ``neighbor_laplacian`` from the atoms' float64 Gram matrix."""
    n_atoms = len(gram)
    distances = np.sqrt(np.maximum(np.add.outer(gram.diagonal(), gram.diagonal()) - 2 * gram, 0))
    np.fill_diagonal(distances, np.inf)
    if n_neighbors == 1 < n_atoms:  # the usual case, which needs no sorting
        nearest = distances.argmin(axis=1, keepdims=True)
    else:
        nearest = np.argsort(distances, axis=1, kind="stable")[:, : min(n_neighbors, n_atoms - 1)]
    weights = np.zeros((n_atoms, n_atoms))
    np.put_along_axis(weights, nearest, np.exp(-np.take_along_axis(distances, nearest, axis=1) / delta), axis=1)
    weights = np.maximum(weights, weights.T)
    return np.diag(weights.sum(axis=1)) - weights
