"""Codes under a label term and a group term.

For the n samples of class i, with codes Z (n, n_atoms), the problem is to minimise

    |targets - Z @ atoms|^2 + lam |Z on the other classes' atoms|^2 + ridge |Z|^2
        + gamma n/(n-1) |Z - its mean row|^2.

Everything reduces to systems in ``A_i(c) = gram + lam P_i + c I``, where the diagonal matrix P_i is 1
on the other classes' atoms. A_i(c) is ``gram + (lam + c) I`` less ``lam`` on class i's few diagonal
entries, so one inverse H of that matrix serves all classes: with s the class's atoms, the code of a
right side b is

    z[s] = inverse(T) (H b)[s],  where T = I - lam H[s, s];      z = H b + lam H[:, s] z[s].

T is computed as ``((gram + c I) H)[s, s]``, which is equal and does not cancel when ``lam`` is large.

In all functions ``gram`` is ``atoms @ atoms.T``, ``correlations`` is ``targets @ atoms.T``, and
``rows`` lists each class's samples. Atoms are sorted by class too, the same number for each.
They may follow ``n_shared`` atoms that belong to every class: H then has no ``lam`` on those.
"""

import numpy as np
from scipy import linalg

from lplc.solvers.arrays import Array, class_means, consecutive, inner, sizes_of
from lplc.solvers.ridge import invert_positive, shifted

# One eigendecomposition serves every c, and costs about as much as this many inverses.
_MOST_INVERSES = 5


def group_weights(rows: list[slice]) -> Array:
    """n/(n-1) for each class: the non-zero eigenvalue of its Laplacian. A single sample has none."""
    sizes = sizes_of(rows)
    return np.where(sizes > 1, sizes / np.maximum(sizes - 1, 1), 0.0)


def exact_class_codes(
    gram: Array, correlations: Array, rows: list[slice], *, lam: float, ridge: float, gamma: float, n_shared: int = 0
) -> Array:
    """The minimiser. The group term ignores a class's mean, so means and deviations are solved apart."""
    means = class_means(correlations, rows)
    mean_codes = _solve(gram, means, consecutive([1] * len(rows)), lam, np.full(len(rows), ridge), n_shared)
    deviations = np.empty_like(correlations)
    for own, mean in zip(rows, means, strict=True):
        np.subtract(correlations[own], mean, out=deviations[own])
    codes = _solve(gram, deviations, rows, lam, ridge + gamma * group_weights(rows), n_shared)
    for own, mean_code in zip(rows, mean_codes, strict=True):
        codes[own] += mean_code
    return codes


def jacobi_class_codes(
    gram: Array,
    correlations: Array,
    rows: list[slice],
    codes: Array,
    *,
    lam: float,
    ridge: float,
    gamma: float,
    n_shared: int = 0,
) -> Array:
    """One Jacobi step from ``codes``: each code is solved with the others of its class held fixed."""
    sizes = sizes_of(rows)
    right_sides = correlations.copy()
    for own, size in zip(rows, sizes, strict=True):
        if size > 1:
            right_sides[own] += gamma / (size - 1) * (codes[own].sum(axis=0) - codes[own])
    return _solve(gram, right_sides, rows, lam, ridge + gamma * (sizes > 1), n_shared)


def class_penalties(codes: Array, rows: list[slice], *, lam: float, gamma: float, n_shared: int = 0) -> float:
    """The label term and the group term, summed over the classes."""
    total = 0.0
    for own, block, weight in zip(rows, _columns(codes.shape[1], rows, n_shared), group_weights(rows), strict=True):
        before, after = codes[own, n_shared : block.start], codes[own, block.stop :]
        deviations = codes[own] - codes[own].mean(axis=0)
        total += lam * (inner(before, before) + inner(after, after))
        total += gamma * float(weight) * inner(deviations, deviations)
    return total


def _columns(n_atoms: int, rows: list[slice], n_shared: int) -> list[slice]:
    return consecutive([(n_atoms - n_shared) // len(rows)] * len(rows), start=n_shared)


def _solve(gram: Array, right_sides: Array, rows: list[slice], lam: float, shifts: Array, n_shared: int) -> Array:
    """Multiply the rows of each class i by the inverse of ``A_i(shifts[i])``."""
    # An explicit inverse loses digits in step with its condition number, which the trace bounds.
    ill_conditioned = gram.trace() > 1e3 * (shifts.min() + (0 if n_shared else lam))
    dtype = np.float64 if ill_conditioned else gram.dtype
    problem = gram.astype(dtype, copy=False), right_sides.astype(dtype, copy=False), rows, lam, shifts
    # The eigenvectors serve only where the whole diagonal is shifted alike.
    few = n_shared or len(np.unique(shifts)) <= _MOST_INVERSES
    codes = _by_inverses(*problem, n_shared) if few else _by_eigenvectors(*problem)
    return codes.astype(right_sides.dtype, copy=False)


def _by_inverses(gram: Array, right_sides: Array, rows: list[slice], lam: float, shifts: Array, n_shared: int) -> Array:
    columns = _columns(len(gram), rows, n_shared)
    label_weights = np.where(np.arange(len(gram)) < n_shared, 0, lam)
    codes = np.empty_like(right_sides)
    row_shifts = np.repeat(shifts, sizes_of(rows))
    for shift in np.unique(shifts).tolist():
        inverse = invert_positive(shifted(gram, (label_weights + shift).astype(gram.dtype)))
        chosen = row_shifts == shift
        if chosen.all():
            np.matmul(right_sides, inverse, out=codes)
        else:
            codes[chosen] = right_sides[chosen] @ inverse
        by_class = (len(rows), -1, len(gram))
        couplings = inverse[n_shared:].reshape(by_class) @ shifted(gram, shift)[n_shared:].reshape(by_class).mT
        uncouplings = np.linalg.inv(couplings.astype(np.float64))
        for i in np.flatnonzero(shifts == shift):
            own, block = codes[rows[i]], columns[i]
            own_codes = (own[:, block] @ uncouplings[i]).astype(codes.dtype)
            own += (lam * own_codes) @ inverse[block]
            own[:, block] = own_codes
    return codes


def _by_eigenvectors(gram: Array, right_sides: Array, rows: list[slice], lam: float, shifts: Array) -> Array:
    columns = _columns(len(gram), rows, 0)
    values, vectors = linalg.eigh(gram, driver="evd", check_finite=False)
    values = np.maximum(values, 0)
    spectral = right_sides @ vectors
    for own, block, shift in zip(rows, columns, shifts.tolist(), strict=True):
        inverse_values = 1 / (values + (lam + shift))
        inverse_rows = vectors[block] * inverse_values
        coupling = (inverse_rows * (values + shift)) @ vectors[block].T
        own_codes = np.linalg.solve(coupling, inverse_rows @ spectral[own].T).T
        spectral[own] = spectral[own] * inverse_values + (lam * own_codes) @ inverse_rows
    return spectral @ vectors.T
