"""The squared hinge loss with a ridge penalty, by the finite Newton method (Keerthi and DeCoste, JMLR 6, 2005)."""

import warnings
from functools import cached_property

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from lplc.solvers.arrays import Array
from lplc.solvers.compiled import compiled, dot
from lplc.solvers.ridge import invert_positive, shifted, solve_rows
from lplc.solvers.threads import product

# Up to this bound on the condition number, a fit by way of the inverse keeps seven digits.
_MOST_CONDITION = 1e9
# A line search finds its step to 2**-30.
_HALVINGS = 30


def squared_hinge(
    gram: Array, signs: Array, weight: float, max_iter: int, tol: float, start: Array | None = None
) -> tuple[Array, int]:
    """Minimise ``|w|^2 / 2 + weight sum max(0, 1 - s w'x)^2`` for each row s of ``signs``.

    ``gram`` is that of the samples x, (n_samples, n_samples). ``signs`` is (n_problems, n_samples), and holds 1 and
    -1. Returns the mixes, (n_problems, n_samples), for which w is ``mix @ samples``, and the most iterations that a
    problem took. ``start`` has mixes to begin from, such as those for a similar weight.

    A Newton step is a ridge fit to the samples that are inside the margin. A problem is done when no sample lies
    further than ``tol`` on another side of the margin than its last step assumed.
    """
    fits = _RidgeFits(gram, signs, 1 / (2 * weight))
    mixes = np.zeros_like(signs) if start is None else start.copy()
    outputs, solutions, pending = product(mixes, gram), np.empty_like(signs), np.arange(len(signs))
    for n_iter in range(1, max_iter + 1):
        inside = signs[pending] * outputs[pending] < 1
        solutions[pending] = [
            fits.on(subset, problem) for subset, problem in zip(inside, pending.tolist(), strict=True)
        ]
        newton_outputs = product(solutions[pending], gram)
        slacks = 1 - signs[pending] * newton_outputs
        unsettled = np.where(inside, -slacks, slacks).max(axis=1) > tol
        if len(pending := pending[unsettled]) == 0:
            return solutions, n_iter
        for problem, goal in zip(pending, newton_outputs[unsettled], strict=True):
            move, changes = solutions[problem] - mixes[problem], goal - outputs[problem]
            step = _step_length(move, outputs[problem], changes, signs[problem], float(weight))
            mixes[problem] += step * move
            outputs[problem] += step * changes
    warnings.warn("the SVM did not converge: raise max_iter", ConvergenceWarning, stacklevel=2)
    return solutions, max_iter


class _RidgeFits:
    """Fits the signs on a subset of the samples, at the cost of the subset or of the rest, whichever is smaller."""

    def __init__(self, gram: Array, signs: Array, ridge: float) -> None:
        self.gram, self.signs, self.ridge = gram, signs, ridge
        self.is_well_conditioned = gram.trace() < _MOST_CONDITION * ridge

    @cached_property
    def on_all(self) -> tuple[Array, Array]:
        """The inverse of the system of all samples, and each problem's fit to them."""
        system = shifted(self.gram, self.ridge)
        if not self.is_well_conditioned:
            return np.empty(0), solve_rows(system, self.signs)
        inverse = invert_positive(system)
        return inverse, product(self.signs, inverse)

    def on(self, subset: Array, problem: int) -> Array:
        """Return the problem's mix, (n_samples,), which is zero where the mask ``subset`` is false."""
        inside, outside = np.flatnonzero(subset), np.flatnonzero(~subset)
        if len(outside) == 0:
            return self.on_all[1][problem]
        mix = np.zeros(len(subset))
        if len(outside) < len(inside) and self.is_well_conditioned:
            # Move the targets of the samples outside by just so much that the fit to all has no use for them.
            inverse, mixes = self.on_all
            moves = solve_rows(_block(inverse, outside, 0.0), mixes[problem, outside])
            mix[inside] = (mixes[problem] - moves @ inverse[outside])[inside]
        elif len(inside):
            mix[inside] = solve_rows(_block(self.gram, inside, self.ridge), self.signs[problem, inside])
        return mix


@compiled
def _block(matrix: Array, chosen: Array, shift: float) -> Array:
    """Return the chosen rows and columns of a symmetric matrix, shifted. Only the upper triangle is filled."""
    block = np.empty((len(chosen), len(chosen)))
    for i in range(len(chosen)):
        source, row, later = matrix[chosen[i]], block[i, i:], chosen[i:]
        for j in range(len(later)):
            row[j] = source[later[j]]
        row[0] += shift
    return block


@compiled
def _step_length(move: Array, outputs: Array, changes: Array, signs: Array, weight: float) -> float:
    """Return the share of ``move``, at most 1, at which the objective is least."""
    first_slope, curvature = dot(move, outputs, len(move)), dot(move, changes, len(move))
    low, high = 0.0, 1.0
    for _ in range(_HALVINGS):
        step, pull = (low + high) / 2, 0.0
        for i in range(len(move)):
            pull += max(1 - signs[i] * (outputs[i] + step * changes[i]), 0.0) * signs[i] * changes[i]
        if first_slope + step * curvature < 2 * weight * pull:
            low = step
        else:
            high = step
    return high
