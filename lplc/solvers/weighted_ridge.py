"""Many linear systems that differ only on the diagonal."""

import numpy as np

from lplc.solvers.arrays import Array
from lplc.solvers.compiled import compiled, dot
from lplc.solvers.ridge import row_solver
from lplc.solvers.threads import in_parallel, parts

_MOST_STEPS = 500


def solve_with_diagonals(inverse: Array, weight: float, diagonals: Array, right_sides: Array, *, tol: float) -> Array:
    """Solve ``(M + weight diag(diagonals[i])) x = right_sides[i]`` for each row i.

    ``inverse``, (n, n), is that of the positive definite M, and each system must be positive definite too.
    ``diagonals``, ``right_sides`` and the solutions that come back are (n_systems, n).

    Conjugate gradients, preconditioned by M, run on all rows at once with one matrix product a step. A row is done
    when its residual, in the norm of ``inverse``, is at most ``tol`` of that of its right side. They start from the
    solution for M alone. Only that is ill-conditioned, so the steps can take the precision of ``diagonals``, and
    then end at its rounding if ``tol`` is finer.
    """
    # Scaled like this, the steps see numbers near 1 whatever the lengths of the samples and the weights.
    dtype, unit = diagonals.dtype, float(inverse.diagonal().max())
    scaled_inverse, first_inverse = (
        (inverse / unit).astype(dtype, copy=False),
        inverse.astype(right_sides.dtype, copy=False),
    )

    def solve(part: slice) -> Array:
        solutions = right_sides[part] @ first_inverse
        goals = max(tol, 10 * float(np.finfo(dtype).eps)) ** 2 * np.vecdot(solutions, right_sides[part])
        scales = np.abs(solutions).max(axis=1, keepdims=True)
        scales[scales == 0] = 1
        scaled_diagonals = diagonals[part] * (weight * unit)
        residuals = scaled_diagonals * (solutions / -scales).astype(dtype, copy=False)
        goals = goals.astype(np.float64) * unit / scales[:, 0].astype(np.float64) ** 2
        return solutions + scales * _conjugate_gradients(scaled_inverse, scaled_diagonals, residuals, goals)

    return np.vstack(in_parallel(solve, parts(len(right_sides), inverse.size)))


def estimate_with_diagonals(matrix: Array, diagonals: Array, right_sides: Array) -> Array:
    """Estimate the x of ``(matrix + diag(diagonals[i])) x = right_sides[i]`` for each row i, where diagonals are small.

    It takes only the first step of ``solve_with_diagonals``, and needs no inverse. ``diagonals`` has the precision of
    the matrix, which is overwritten.
    """
    solve = row_solver(matrix)
    solutions = solve(right_sides)
    residuals = -diagonals * solutions
    searches = solve(residuals)
    sizes = np.vecdot(residuals, searches)
    curvatures = sizes + np.vecdot(diagonals * searches, searches)
    searches *= np.divide(sizes, curvatures, out=np.zeros_like(sizes), where=curvatures > 0)[:, None]
    return solutions + searches


def _conjugate_gradients(inverse: Array, diagonals: Array, residuals: Array, goals: Array) -> Array:
    """Solve the systems for the right sides ``residuals``, until each one's squared residual is below its goal."""
    # M times each search direction follows the direction's own recurrence, so M itself is never needed.
    solutions, searches, images = np.zeros((3, *residuals.shape), residuals.dtype)
    rows, sizes = np.arange(len(residuals)), np.full(len(residuals), np.inf)
    for _ in range(_MOST_STEPS):
        going = _step(residuals[rows] @ inverse, rows, diagonals, goals, sizes, residuals, searches, images, solutions)
        if len(rows := rows[going]) == 0:
            return solutions
    raise ValueError("the systems are too ill-conditioned: raise the ridge weight, or scale the samples to unit norm")


@compiled
def _step(
    preconditioned: Array,
    rows: Array,
    diagonals: Array,
    goals: Array,
    sizes: Array,
    residuals: Array,
    searches: Array,
    images: Array,
    solutions: Array,
) -> Array:
    """Take one step in place, for those of the given rows that have not reached their goal. Returns which these are.

    ``sizes`` holds each row's last squared residual, ``searches`` its search direction, and ``images`` M times
    that.
    """
    going, product = np.zeros(len(rows), np.bool_), np.empty_like(residuals[0])
    for place, row in enumerate(rows):
        residual, search, image, solution = residuals[row], searches[row], images[row], solutions[row]
        size = dot(residual, preconditioned[place], len(residual))
        if size <= goals[row]:
            continue
        going[place], ratio, sizes[row] = True, product.dtype.type(size / sizes[row]), size
        for k in range(len(residual)):
            search[k] = preconditioned[place, k] + ratio * search[k]
            image[k] = residual[k] + ratio * image[k]
            product[k] = image[k] + diagonals[row, k] * search[k]
        length = size / dot(search, product, len(search))
        for k in range(len(residual)):
            solution[k] += length * search[k]
            residual[k] -= length * product[k]
    return going
