"""Neighbour graphs over atoms."""

import numpy as np

from lplc.solvers.arrays import Array


def neighbor_laplacian(atoms: Array, n_neighbors: int, delta: float) -> Array:
    """The Laplacian, (n_atoms, n_atoms), of the graph that joins each atom to its nearest others.

    An edge weighs ``exp(-distance / delta)``. It exists where either end is a neighbour of the other:
    only a symmetric graph makes the Laplacian's quadratic form a sum of squared differences.
    """
    n_atoms = len(atoms)
    if n_atoms < 2:
        return np.zeros((n_atoms, n_atoms))
    wide = atoms.astype(np.float64, copy=False)
    gram = wide @ wide.T
    distances = np.sqrt(np.maximum(np.add.outer(gram.diagonal(), gram.diagonal()) - 2 * gram, 0))
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, : min(n_neighbors, n_atoms - 1)]
    rows = np.arange(n_atoms)[:, None]
    weights = np.zeros((n_atoms, n_atoms))
    weights[rows, nearest] = np.exp(-distances[rows, nearest] / delta)
    weights = np.maximum(weights, weights.T)
    return np.diag(weights.sum(axis=1)) - weights
