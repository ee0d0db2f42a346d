"""Codes that sum to 1, each on its own query's nearest atoms.

Each query has its own small system. At such sizes LAPACK is no quicker than the loops below, and SciPy's calls of it
keep other threads waiting.
"""

import numpy as np

from lplc.solvers.arrays import Array
from lplc.solvers.compiled import compiled, dot, helper
from lplc.solvers.threads import in_parallel, parts

_SMALLEST_ENERGY = float(np.finfo(np.float32).tiny)


def nearest_atoms(distances: Array, n_neighbors: int) -> Array:
    """Return the positions of each row's smallest distances, (n_queries, n_neighbors), rising. Ties go to the first."""
    n_neighbors = min(n_neighbors, distances.shape[1])
    limits = np.partition(distances, n_neighbors - 1, axis=1)[:, n_neighbors - 1, None]
    if not np.isfinite(limits).all():
        raise FloatingPointError("a distance overflows")
    chosen = distances <= limits
    for row in np.flatnonzero(chosen.sum(axis=1) > n_neighbors):
        surplus = chosen[row].sum() - n_neighbors
        chosen[row, np.flatnonzero(distances[row] == limits[row])[-surplus:]] = False
    return np.flatnonzero(chosen).reshape(-1, n_neighbors) % distances.shape[1]


def affine_weights(gram: Array, nearest: Array, correlations: Array, energies: Array, lam: float) -> Array:
    """Minimise ``|query - w @ neighbours|^2 + lam s |w|^2`` over weights w that sum to 1, for each query.

    Here s is the sum of the neighbours' squared distances from the query. ``nearest``, (n_queries, n_neighbors), has
    their positions in ``gram``, and ``correlations``, in that shape, their products with the query. ``energies``,
    (n_queries,), are the queries' squared lengths. Returns the weights, (n_queries, n_neighbors).
    """
    offsets, nearest = np.ascontiguousarray(correlations - energies[:, None] / 2), np.ascontiguousarray(nearest)
    batches = parts(len(nearest), nearest.shape[1] ** 3 / 3)
    weights: Array = np.vstack(
        in_parallel(lambda part: _solve(gram, nearest[part], offsets[part], energies[part], lam), batches)
    )
    if not np.isfinite(weights).all():
        raise np.linalg.LinAlgError("the neighbours' system is singular")
    return weights / weights.sum(axis=1, keepdims=True)


@compiled
def _solve(gram: Array, nearest: Array, offsets: Array, energies: Array, lam: float) -> Array:
    """Solve each query's system for a right side of ones. A singular one gives NaN."""
    size = nearest.shape[1]
    # The identity fills the matrix up to whole tiles, and stays as it is.
    factor, weights = np.eye(-(-size // 4) * 4), np.empty(nearest.shape)
    for query in range(len(nearest)):
        _fill(factor, gram, nearest[query], offsets[query], energies[query], lam)
        _factorize(factor)
        solution = weights[query]
        for i in range(size):
            solution[i] = (1 - dot(factor[i], solution, i)) / factor[i, i]
        for i in range(size - 1, -1, -1):
            row = factor[i]
            solution[i] = value = solution[i] / row[i]
            for j in range(i):
                solution[j] -= value * row[j]
    return weights


@helper
def _fill(spread: Array, gram: Array, nearest: Array, offsets: Array, energy: float, lam: float) -> None:
    """Fill the lower triangle with the Gram matrix of the neighbours less the query, and add the ridge."""
    trace, longest = 0.0, 0.0
    for i in range(len(nearest)):
        row, products, offset = spread[i], gram[nearest[i]], offsets[i]
        for j in range(i + 1):
            row[j] = products[np.uintp(nearest[j])] - offset - offsets[j]
        trace, longest = trace + row[i], max(longest, products[nearest[i]])
    # Where all neighbours equal the query, only rounding is left, and the floor shares the weight evenly.
    floor = 1e-12 * max(energy + longest, _SMALLEST_ENERGY)
    for i in range(len(nearest)):
        spread[i, i] += max(lam * trace, floor)


@helper
def _factorize(matrix: Array) -> None:
    """Replace the lower triangle by its Cholesky factor, in tiles of 4 x 4. The side is a multiple of 4."""
    for j in range(0, len(matrix), 4):
        for i in range(j, len(matrix), 4):
            _subtract_earlier_columns(matrix, i, j)
        for column in range(j, j + 4):
            for earlier in range(j, column):
                weight = matrix[column, earlier]
                for i in range(column, len(matrix)):
                    matrix[i, column] -= weight * matrix[i, earlier]
            scale = 1 / np.sqrt(matrix[column, column])
            for i in range(column, len(matrix)):
                matrix[i, column] *= scale


@helper
def _subtract_earlier_columns(matrix: Array, i: int, j: int) -> None:
    """Take ``matrix[i:i+4, :j] @ matrix[j:j+4, :j].T`` off the tile at (i, j). Its 16 sums stay in registers."""
    a, b, c, d = matrix[i], matrix[i + 1], matrix[i + 2], matrix[i + 3]
    p, q, r, s = matrix[j], matrix[j + 1], matrix[j + 2], matrix[j + 3]
    ap = aq = ar = as_ = bp = bq = br = bs = cp = cq = cr = cs = dp = dq = dr = ds = 0.0
    for k in range(j):
        ap, aq, ar, as_ = ap + a[k] * p[k], aq + a[k] * q[k], ar + a[k] * r[k], as_ + a[k] * s[k]
        bp, bq, br, bs = bp + b[k] * p[k], bq + b[k] * q[k], br + b[k] * r[k], bs + b[k] * s[k]
        cp, cq, cr, cs = cp + c[k] * p[k], cq + c[k] * q[k], cr + c[k] * r[k], cs + c[k] * s[k]
        dp, dq, dr, ds = dp + d[k] * p[k], dq + d[k] * q[k], dr + d[k] * r[k], ds + d[k] * s[k]
    for m, sums in enumerate(((ap, aq, ar, as_), (bp, bq, br, bs), (cp, cq, cr, cs), (dp, dq, dr, ds))):
        for n in range(4):
            matrix[i + m, j + n] -= sums[n]
