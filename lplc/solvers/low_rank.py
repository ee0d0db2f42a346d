"""A dictionary step under a nuclear norm."""

import numpy as np
from scipy import linalg

from lplc.solvers.arrays import Array, inner
from lplc.solvers.atoms import sweep_atoms
from lplc.solvers.ridge import shifted


def nuclear_norm(atoms: Array) -> float:
    return float(linalg.svdvals(atoms, check_finite=False).sum(dtype=np.float64))


def shrink_singular_values(atoms: Array, amount: float) -> Array:
    """Each singular value less ``amount``, or zero. It works from the small Gram matrix."""
    wide = atoms.astype(np.float64, copy=False)
    squares, vectors = np.linalg.eigh(wide @ wide.T)
    shares = 1 - amount / np.sqrt(np.maximum(squares, amount**2))
    return ((vectors * shares) @ vectors.T).astype(atoms.dtype) @ atoms


def low_rank_atoms(atoms: Array, code_gram: Array, pulls: Array, eta: float, *, tol: float, max_steps: int) -> Array:
    """Lower ``|targets - codes @ atoms|^2 / 2 + eta * nuclear_norm(atoms)`` within the unit ball, by ADMM.

    A low-rank copy of the atoms carries the penalty. They are done when, as a root mean square over the
    atoms, the copy is within ``tol`` of them and has moved by less.
    """
    if eta == 0:
        return sweep_atoms(atoms, code_gram, pulls, ball=True)
    # A step then shrinks singular values by a tenth of an atom's length.
    rho = 10 * eta
    stiffened = shifted(code_gram, rho)
    copy, dual = atoms, np.zeros_like(atoms)
    for _ in range(max_steps):
        atoms = sweep_atoms(atoms, stiffened, pulls + rho * (copy - dual), ball=True)
        copy, previous = shrink_singular_values(atoms + dual, eta / rho), copy
        gap, move = atoms - copy, copy - previous
        dual += gap
        if max(inner(gap, gap), inner(move, move)) <= tol**2 * len(atoms):
            break
    return atoms
