"""Quadratics whose matrix differs from class to class only among the shared atoms and the class's own."""

from collections.abc import Callable

import numpy as np

from lplc.solvers.arrays import Array, with_shared
from lplc.solvers.ridge import invert_positive, shifted
from lplc.solvers.threads import product

# Rho must be this many times the rounding of the matrix's trace, or the system is solved in float64.
_MARGIN = 100


def class_proximal(
    common: Array, couplings: Array | None, pulls: Array, rows: list[slice], columns: list[slice], rho: float
) -> Callable[[Array], Array]:
    """Return the map from points p to the minimisers of ``x H_c x / 2 - x . pull + rho/2 |x - p|^2``, row by row.

    The points, their minimisers and ``pulls`` are (n_samples, n_atoms), of one precision. For a row of class c, H_c is
    ``common + B_c + B_c.T``. ``common`` is (n_atoms, n_atoms). B_c is zero but for the rows of the class's atoms, in
    the columns of the shared atoms and of its own. It takes these from ``couplings``, (n_classes, atoms_per_class,
    n_shared + atoms_per_class); None stands for zeros.

    ``common`` and every H_c must be positive semi-definite. One inverse serves all classes, with a small Woodbury
    correction for each.
    """
    dtype = pulls.dtype if rho > _MARGIN * np.finfo(pulls.dtype).eps * common.trace() else np.float64
    inverse = invert_positive(shifted(common.astype(dtype, copy=False), rho))
    corrections = [] if couplings is None else _corrections(inverse, couplings.astype(dtype), rows, columns)

    def proximal(points: Array) -> Array:
        sides = np.multiply(points, rho, dtype=dtype)
        sides += pulls
        solutions = product(sides, inverse)
        for in_class, support, left, right in corrections:
            class_solutions = solutions[in_class]
            class_solutions -= (class_solutions[:, support] @ left.T) @ right
        return solutions.astype(pulls.dtype, copy=False)

    return proximal


def _corrections(
    inverse: Array, couplings: Array, rows: list[slice], columns: list[slice]
) -> list[tuple[slice, Array, Array, Array]]:
    """List for each class its rows, the atoms that B_c touches, and the two factors of Woodbury's correction."""
    n_classes, per_class, n_touched = couplings.shape
    first, supports = columns[0].start, with_shared(columns)
    class_rows = inverse[first:].reshape(n_classes, per_class, -1)
    coupled = product(couplings[:, :, :first].reshape(n_classes * per_class, first), inverse[:first])
    # B_c + B_c.T is lefts[c].T @ (the same two blocks, exchanged). `solved` is the latter times the inverse.
    selectors = np.broadcast_to(np.eye(per_class, n_touched, first, dtype=inverse.dtype), couplings.shape)
    lefts = np.hstack([selectors, couplings])
    solved = np.hstack([coupled.reshape(class_rows.shape) + couplings[:, :, first:] @ class_rows, class_rows])
    touched = np.stack([block[:, support] for block, support in zip(solved, supports, strict=True)])
    rights = np.linalg.inv(np.eye(2 * per_class, dtype=inverse.dtype) + touched @ lefts.mT) @ solved
    return list(zip(rows, supports, lefts, rights, strict=True))
