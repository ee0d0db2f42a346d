"""Dictionary updates: lower ``|targets - codes @ atoms|^2`` over atoms of norm 1, or at most 1.

The updates see the data only through ``code_gram = codes.T @ codes``, (n_atoms, n_atoms), and
``pulls = codes.T @ targets``, (n_atoms, n_features), so none builds a residual, but for
``sweep_many_atoms``. An atom that no code uses stays as it is.
"""

import numpy as np
from scipy.optimize import minimize

from lplc.solvers.arrays import Array, batches, squared_norms
from lplc.solvers.compiled import add_rows, compiled, dot
from lplc.solvers.ridge import invert_positive, solve_positive
from lplc.solvers.threads import product, scatter

# So many atoms stay in the processor's cache while each is updated from the others.
_BLOCK = 32


def sweep_atoms(atoms: Array, code_gram: Array, pulls: Array, *, ball: bool = False) -> Array:
    """Replace each atom in turn by the best given all others: of norm 1, or with ``ball`` at most 1.

    This never raises the error. Returns the new atoms, (n_atoms, n_features), and changes no argument.
    """
    atoms, directions = np.array(atoms, order="C"), np.array(pulls, atoms.dtype, order="C")
    _sweep_halves(atoms, code_gram.astype(atoms.dtype, copy=False), directions, ball)
    return atoms


def sweep_many_atoms(atoms: Array, codes: Array, residual: Array) -> Array:
    """Do what ``sweep_atoms`` does, from the codes, (n_samples, n_atoms), and what they leave of the targets.

    It keeps that residual, (n_samples, n_features), up to date in place of ``code_gram``, which pays where the atoms
    far outnumber the features.
    """
    atoms, residual = atoms.copy(), residual.copy()
    for block in batches(len(atoms), 1, 2 * _BLOCK):
        block_codes = np.ascontiguousarray(codes[:, block])
        code_gram = scatter(block_codes)
        swept = sweep_atoms(atoms[block], code_gram, product(block_codes.T, residual) + code_gram @ atoms[block])
        residual -= product(block_codes, swept - atoms[block])
        atoms[block] = swept
    return atoms


def _sweep_halves(atoms: Array, code_gram: Array, directions: Array, ball: bool) -> None:
    """Sweep the atoms in place, one half after the other. ``directions`` starts as the pulls, and is used up.

    One half stands still while the other is swept, so what it explains is one matrix product.
    """
    if len(atoms) <= _BLOCK:
        _sweep_block(atoms, np.array(code_gram, order="C"), directions, ball)
        return
    first, second = slice(len(atoms) // 2), slice(len(atoms) // 2, None)
    for swept, fixed in ((first, second), (second, first)):
        directions[swept] -= product(code_gram[swept, fixed], atoms[fixed])
        _sweep_halves(atoms[swept], code_gram[swept, swept], directions[swept], ball)


@compiled
def _sweep_block(atoms: Array, code_gram: Array, directions: Array, ball: bool) -> None:
    """Sweep a few atoms in place, one at a time."""
    all_atoms, weights = np.arange(len(atoms)), np.empty(len(atoms), atoms.dtype)
    for j in range(len(atoms)):
        # The atom's pull, less what the others explain.
        atom, direction = atoms[j], directions[j]
        for k in range(len(atoms)):
            weights[k] = 0 if k == j else -code_gram[j, k]
        add_rows(direction, weights, atoms, all_atoms, len(atoms))
        squared_length = dot(direction, direction, len(direction))
        if squared_length > np.finfo(atoms.dtype).tiny:
            # Within the ball, the best atom is its direction over the energy of its codes.
            divisor = max(np.sqrt(squared_length), code_gram[j, j]) if ball else np.sqrt(squared_length)
            for i in range(len(atom)):
                atom[i] = direction[i] / divisor


def settle_atoms(atoms: Array, code_gram: Array, pulls: Array, *, tol: float, max_sweeps: int) -> Array:
    """Sweep within the unit ball until no atom moves further than ``tol``, or ``max_sweeps`` times.

    Only the minimiser does not move. Returns the new atoms, (n_atoms, n_features).
    """
    for _ in range(max_sweeps):
        atoms, previous = sweep_atoms(atoms, code_gram, pulls, ball=True), atoms
        if squared_norms(atoms - previous).max() <= tol**2:
            break
    return atoms


def minimize_in_unit_ball(code_gram: Array, pulls: Array) -> Array:
    """Find the best atoms of norm at most 1, from the Lagrange dual (Lee, Battle, Raina and Ng, NIPS 2006).

    For multipliers m >= 0 the atoms are ``inverse(code_gram + diag(m)) @ pulls``, and the dual's gradient is each
    atom's squared norm less 1. Every atom must be in use. Returns (n_atoms, n_features), in float64.
    """
    # Each atom's own scale is divided out, or atoms with small codes would hardly move the dual.
    scale = np.sqrt(code_gram.diagonal().astype(np.float64))
    gram = code_gram / np.outer(scale, scale)
    scaled_pulls = pulls / scale[:, None]
    pull_gram = scaled_pulls @ scaled_pulls.T
    total = scale @ scale

    def negative_dual(multipliers: Array) -> tuple[float, Array]:
        inverse = invert_positive(gram + np.diag(multipliers))
        product = inverse @ pull_gram
        value = np.trace(product) + multipliers @ scale**2
        return value / total, (scale**2 - np.vecdot(product, inverse)) / total

    # The floor lies above the rounding error of `gram`, which is singular with more atoms than samples.
    floor = max(1e-9, len(gram) * float(np.finfo(code_gram.dtype).eps))
    result = minimize(
        negative_dual,
        np.ones(len(gram)),
        jac=True,
        method="L-BFGS-B",
        bounds=[(floor, None)] * len(gram),
        options={"ftol": 1e-15, "gtol": 1e-9, "maxcor": 30, "maxiter": 1000},
    )
    return solve_positive(gram + np.diag(result.x), scaled_pulls) / scale[:, None]


def dual_atoms(atoms: Array, code_gram: Array, pulls: Array) -> Array:
    """Solve for all atoms at once within the unit ball, and return them scaled to unit norm."""
    used = np.flatnonzero((code_gram.diagonal() > 0) & (squared_norms(pulls) > 0))
    atoms = atoms.copy()
    if len(used):
        solved = minimize_in_unit_ball(code_gram[np.ix_(used, used)], pulls[used])
        atoms[used] = solved / np.linalg.norm(solved, axis=1, keepdims=True)
    return atoms
