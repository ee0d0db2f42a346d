"""Many linear systems that differ only on the diagonal."""

import numpy as np

from lplc.solvers.arrays import Array

_MOST_STEPS = 500


def solve_with_diagonals(inverse: Array, diagonals: Array, right_sides: Array, *, tol: float) -> Array:
    """For each row i, the solution x of ``(M + diag(diagonals[i])) x = right_sides[i]``.

    ``inverse`` is that of the positive definite M, and each system must be positive definite too.
    Conjugate gradients, preconditioned by M, run on all rows at once with one matrix product a step. A row
    is done when its residual, in the norm of ``inverse``, is at most ``tol`` of that of its right side.
    """
    solutions = np.zeros_like(right_sides)
    rows, residuals = np.arange(len(solutions)), right_sides
    # M times each search direction follows the direction's own recurrence, so M itself is never needed.
    searches, images = residuals @ inverse, residuals
    sizes = np.vecdot(residuals, searches)
    goals = tol**2 * sizes
    for _ in range(_MOST_STEPS):
        going = sizes > goals[rows]
        if not going.any():
            return solutions
        if not going.all():
            rows, residuals, searches, images, sizes, diagonals = (
                array[going] for array in (rows, residuals, searches, images, sizes, diagonals)
            )
        products = images + diagonals * searches
        lengths = (sizes / np.vecdot(searches, products))[:, None]
        solutions[rows] += lengths * searches
        residuals = residuals - lengths * products
        preconditioned = residuals @ inverse
        sizes, previous_sizes = np.vecdot(residuals, preconditioned), sizes
        ratios = (sizes / previous_sizes)[:, None]
        searches, images = preconditioned + ratios * searches, residuals + ratios * images
    raise ValueError("the systems are too ill-conditioned: raise the ridge weight, or scale the samples to unit norm")
