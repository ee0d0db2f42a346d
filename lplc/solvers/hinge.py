"""The squared hinge loss with a ridge penalty, by the finite Newton method (Keerthi and DeCoste, JMLR 6, 2005)."""

import warnings

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import brentq
from sklearn.exceptions import ConvergenceWarning

from lplc.solvers.arrays import Array
from lplc.solvers.ridge import shifted


def squared_hinge(gram: Array, signs: Array, weight: float, max_iter: int, tol: float) -> tuple[Array, int]:
    """For each row s of ``signs``, the mix of samples w that minimises ``|w|^2 / 2 + weight sum max(0, 1 - s w'x)^2``.

    Also returns the most iterations that a row took. A row is done when no sample lies further than ``tol`` on
    another side of the margin than its last step assumed.
    """
    system = shifted(gram, 1 / (2 * weight))
    # At w = 0 every sample is inside the margin, so all rows share their first step.
    mixes, most = cho_solve(cho_factor(system), signs.T).T, 1
    for mix, own in zip(mixes, signs, strict=True):
        outputs, inside = gram @ mix, np.ones(len(own), dtype=bool)
        goal, goal_outputs, n_iter = mix, outputs, 1
        while np.where(inside, own * goal_outputs - 1, 1 - own * goal_outputs).max() > tol:
            if n_iter == max_iter:
                warnings.warn("the SVM did not converge: raise max_iter", ConvergenceWarning, stacklevel=2)
                break
            inside, goal, n_iter = own * outputs < 1, np.zeros_like(mix), n_iter + 1
            goal[inside] = cho_solve(cho_factor(system[np.ix_(inside, inside)]), own[inside])
            goal_outputs = goal[inside] @ gram[inside]
            step = _step_length(goal - mix, outputs, goal_outputs - outputs, own, weight)
            mix += step * (goal - mix)
            outputs = outputs + step * (goal_outputs - outputs)
        mix[:], most = goal, max(most, n_iter)
    return mixes, most


def _step_length(move: Array, outputs: Array, changes: Array, signs: Array, weight: float) -> float:
    """The minimum along the move, up to the whole of it."""

    def slope(step: float) -> float:
        moved = outputs + step * changes
        return move @ moved - 2 * weight * np.maximum(1 - signs * moved, 0) @ (signs * changes)

    return brentq(slope, 0, 1) if slope(0) < 0 < slope(1) else 1.0
