"""The lasso, by Douglas-Rachford splitting, which is ADMM with a single state.

For a convex quadratic f and a penalty ``lam |z|_1``, a state v holds both the code and the dual variable:

    c = v clipped to ±lam/rho;    z = v - c;    x = argmin f(x) + rho/2 |x - (z - c)|^2.

``rho c`` is a subgradient of the penalty at z, so z is optimal exactly when x = z, and a step moves v
along x - z. Finding x is one product with an inverse that all codes share. Unlike a gradient step, it
does not slow down when the atoms are nearly parallel, as images are.
"""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from lplc.solvers.arrays import Array, batches, inner, squared_norms
from lplc.solvers.ridge import invert_positive, shifted

# rho over lam, for atoms and targets of unit norm. On faces and digits it needs the fewest steps to
# within a factor of two, for every lam from 1e-4 to 0.1.
_STIFFNESS = 25.0
_STEPS_PER_CHECK = 10
_MOST_CHECKS = 500
_BATCH_ENTRIES = 2**18


def stiffness(lam: float, code_size: float = 1.0) -> float:
    """rho for targets that are ``code_size`` times as long as the atoms."""
    return _STIFFNESS * lam / code_size


def lasso(gram: Array, correlations: Array, energies: Array, lam: float, *, tol: float) -> Array:
    """For each target, the code z that minimises ``|target - z @ atoms|^2 / 2 + lam |z|_1``.

    ``gram`` is ``atoms @ atoms.T``, ``correlations`` is ``targets @ atoms.T`` and ``energies`` holds
    the targets' squared lengths. A code is done when its duality gap is at most ``tol`` of its objective,
    so it does not depend on the other targets. Codes have the precision of ``correlations``.
    """
    codes = np.zeros_like(correlations)
    coded = np.flatnonzero(np.abs(correlations).max(axis=1) > lam)
    if len(coded) == 0:
        return codes
    # Targets of about one length share rho, and with it an inverse.
    code_sizes = 4.0 ** np.round(np.log2(energies[coded] / gram.diagonal().max()) / 4)
    for code_size in np.unique(code_sizes).tolist():
        rho = max(stiffness(lam, code_size), float(np.finfo(gram.dtype).eps * gram.trace()) * 10)
        inverse = invert_positive(shifted(gram.astype(np.float64), rho))
        scaled_inverse = (rho * inverse).astype(codes.dtype)
        group = coded[code_sizes == code_size]
        for batch in batches(len(group), len(gram), _BATCH_ENTRIES):
            rows = group[batch]
            ridge_codes = (correlations[rows] @ inverse).astype(codes.dtype)
            codes[rows] = _solve(gram, correlations[rows], energies[rows], ridge_codes, scaled_inverse, lam, rho, tol)
    return codes


def _solve(
    gram: Array,
    correlations: Array,
    energies: Array,
    ridge_codes: Array,
    scaled_inverse: Array,
    lam: float,
    rho: float,
    tol: float,
) -> Array:
    result, state, rows = np.empty_like(ridge_codes), ridge_codes.copy(), np.arange(len(ridge_codes))
    for _ in range(_MOST_CHECKS):
        for _ in range(_STEPS_PER_CHECK):
            codes, clipped = _split(state, lam / rho)
            move = (codes - clipped) @ scaled_inverse
            move += ridge_codes
            move -= codes
            state += 1.8 * move
        result[rows] = codes
        # The dual point is the residual of x, scaled until no atom correlates with it by more than lam.
        # This form of the gap has no large terms that cancel, so it holds in float32.
        pulls = rho * (move + clipped)
        scale = lam / np.maximum(np.abs(pulls).max(axis=1), lam)
        residuals = np.maximum(energies[rows] - np.vecdot(codes + move, correlations[rows] + pulls), 0)
        penalties = lam * np.abs(codes).sum(axis=1)
        gaps = penalties - scale * np.vecdot(codes, pulls) + np.vecdot(move @ gram, move) / 2
        gaps += (1 - scale) ** 2 * residuals / 2 + (1 - scale) * np.vecdot(move, pulls)
        # An objective below the rounding of the target's own length cannot be told from zero.
        open_rows = gaps > tol * (residuals / 2 + penalties) + np.finfo(state.dtype).eps * energies[rows]
        if not open_rows.any():
            return result
        rows, state, ridge_codes = rows[open_rows], state[open_rows], ridge_codes[open_rows]
    warnings.warn(
        "the lasso did not converge for some samples: raise the l1 weight, or scale the samples to unit norm",
        ConvergenceWarning,
        stacklevel=2,
    )
    return result


def _split(state: Array, threshold: float) -> tuple[Array, Array]:
    clipped = np.clip(state, -threshold, threshold)
    return state - clipped, clipped


def coupled_lasso(
    state: Array,
    proximal: Callable[[Array], Array],
    threshold: float,
    *,
    explicit: Callable[[Array], Array] | None = None,
    tol: float,
    max_steps: int,
) -> Array:
    """The same iteration for all codes of a training set at once, where f may join them.

    ``proximal`` maps a point to its x, and ``threshold`` is lam/rho. A further convex term, of curvature
    at most rho/2, enters by ``explicit``: its gradient over rho (Davis and Yin, Set-Valued and Variational
    Analysis 25, 2017). ``state`` is updated in place, as the warm start for a similar problem. The codes
    are done when ``|x - z|`` is at most ``tol |z|``.
    """
    for _ in range(max_steps):
        codes, clipped = _split(state, threshold)
        point = codes - clipped
        if explicit:
            point -= explicit(codes)
        move = proximal(point)
        move -= codes
        state += 1.5 * move
        if inner(move, move) <= tol**2 * inner(codes, codes):
            break
    return _split(state, threshold)[0]


def lasso_codes(targets: Array, atoms: Array, lam: float, *, tol: float) -> Array:
    """``lasso`` from the vectors themselves, in the precision of the atoms."""
    targets = targets.astype(atoms.dtype, copy=False)
    return lasso(atoms @ atoms.T, targets @ atoms.T, squared_norms(targets), lam, tol=tol)


def lasso_costs(gram: Array, correlations: Array, energies: Array, lam: float, *, tol: float) -> Array:
    """The objective that ``lasso`` reaches for each target, in float64."""
    codes = lasso(gram, correlations, energies, lam, tol=tol).astype(np.float64)
    return (energies + np.vecdot(codes, codes @ gram - 2 * correlations)) / 2 + lam * np.abs(codes).sum(axis=1)


def anchored(targets: Array, atoms: Array, anchor: Array, weight: float) -> tuple[Array, Array, Array]:
    """``lasso``'s first three arguments with the further term ``weight |z[:len(anchor)] - anchor|^2 / 2``."""
    gram, correlations, first = atoms @ atoms.T, targets @ atoms.T, np.arange(len(anchor))
    gram[first, first] += weight
    correlations[:, first] += weight * anchor
    return gram, correlations, squared_norms(targets) + weight * (anchor @ anchor)


def class_lasso_costs(queries: Array, atoms: Array, supports: list[Array], lam: float, *, tol: float) -> Array:
    """(n_queries, n_classes): the least ``|query - z @ atoms[support]|^2 / 2 + lam |z|_1`` on each support."""
    queries = queries.astype(atoms.dtype, copy=False)
    gram, correlations, energies = atoms @ atoms.T, queries @ atoms.T, squared_norms(queries)
    return np.column_stack(
        [lasso_costs(gram[np.ix_(own, own)], correlations[:, own], energies, lam, tol=tol) for own in supports]
    )
