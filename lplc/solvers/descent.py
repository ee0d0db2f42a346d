"""The outer loop of a learning method."""

from collections.abc import Callable

import numpy as np

from lplc.solvers.arrays import Array


def descend(step: Callable[[], float], max_iter: int, tol: float) -> Array:
    """The objectives that ``step`` returns, until one differs from the last by less than ``tol`` of itself."""
    history: list[float] = []
    while len(history) < max_iter:
        history.append(step())
        if len(history) > 1 and abs(history[-2] - history[-1]) < tol * history[-1]:
            break
    return np.array(history)
