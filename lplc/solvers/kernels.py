"""Kernels of the distance, and coordinates in which plain inner products are a kernel's values."""

import numpy as np

from lplc.solvers.arrays import Array, squared_norms
from lplc.solvers.threads import product

# An eigenvalue below this share of the largest is rounding, as where two landmarks are equal.
_ROUNDING = 1e-10


def squared_distances(rows: Array, others: Array) -> Array:
    """Return the squared distance of each row from each of the others, (n_rows, n_others), in float64."""
    # Samples far from the origin would lose their differences to rounding.
    center = others.mean(axis=0, dtype=np.float64)
    rows, others = rows - center, others - center
    distances = product(rows, -2 * others.T)
    distances += squared_norms(rows)[:, None]
    distances += squared_norms(others)
    return np.maximum(distances, 0, out=distances)


def median_distance(distances: Array) -> float:
    """Return the median of the squared distances among samples, (n, n), without copies. It is 1 if all are copies."""
    pairs = distances[np.triu_indices(len(distances), 1)]
    pairs = pairs[pairs > _ROUNDING * distances.max()]
    return float(np.median(pairs)) if len(pairs) else 1.0


def kernel_map(kernel: Array) -> Array:
    """Return ``V diag(w)^(-1/2)``, (n, n), for the landmarks' kernel matrix ``V diag(w) V'``, (n, n).

    A sample's kernel values with the landmarks, times this, are its coordinates. The largest w comes first, and one
    that is only rounding gives a column of zeros.
    """
    values, vectors = np.linalg.eigh(kernel)
    values, vectors = values[::-1], vectors[:, ::-1]
    scales = 1 / np.sqrt(np.where(values > _ROUNDING * values[0], values, np.inf))
    # An eigenvector's sign is LAPACK's choice. Its largest entry decides it here.
    return vectors * (scales * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))]))
