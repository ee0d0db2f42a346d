"""K-SVD: lower ``|samples - codes @ atoms|^2`` over unit atoms and codes with few entries."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import get_blas_funcs

from lplc.solvers.arrays import Array, inner, squared_norms
from lplc.solvers.descent import descend
from lplc.solvers.omp import negligible_share, omp_codes


@dataclass(frozen=True)
class Learned:
    atoms: Array
    codes: Array
    objective: Array  # after each iteration


def refit_atoms(samples: Array, atoms: Array, codes: Array) -> Array:
    """Refit each used atom and its non-zero coefficients in turn, in place. Returns the residuals.

    Each is one step of the power method towards the best rank-one fit (Rubinstein, Zibulevsky and Elad,
    Technion report CS-2008-08), which never raises the error.
    """
    residuals = samples - codes @ atoms
    add_outer = get_blas_funcs("ger", (residuals,))
    for atom, coefficients in zip(atoms, codes.T, strict=True):
        users = coefficients.nonzero()[0]
        if len(users) == 0:
            continue
        # BLAS adds the outer products in place, on the transpose.
        targets = add_outer(1.0, atom, coefficients[users], a=residuals[users].T, overwrite_a=True)
        direction = targets @ coefficients[users]
        if length := math.sqrt(direction @ direction):
            atom[:] = direction / length
        coefficients[users] = weights = atom @ targets
        residuals[users] = add_outer(-1.0, atom, weights, a=targets, overwrite_a=True).T
    return residuals


def replace_unused(samples: Array, atoms: Array, codes: Array, residuals: Array) -> None:
    """Turn atoms that no code uses into the worst-explained samples, in place."""
    errors, energies = squared_norms(residuals), squared_norms(samples)
    worst = np.argsort(-errors, kind="stable")
    worst = worst[errors[worst] > negligible_share(atoms.dtype) * energies[worst]]
    for unused, row in zip(np.flatnonzero(~codes.any(axis=0)), worst, strict=False):
        atoms[unused] = samples[row] / math.sqrt(energies[row])


def ksvd(samples: Array, atoms: Array, n_nonzero_coefs: int, max_iter: int, tol: float) -> Learned:
    """From the given unit atoms. The pursuit is greedy, so the objective can rise."""
    atoms = atoms.copy()
    codes = np.zeros((len(samples), len(atoms)), dtype=atoms.dtype)

    def iterate() -> float:
        codes[:] = omp_codes(samples, atoms, n_nonzero_coefs)
        residuals = refit_atoms(samples, atoms, codes)
        replace_unused(samples, atoms, codes, residuals)
        return inner(residuals, residuals)

    objective = descend(iterate, max_iter, tol, negligible=negligible_share(atoms.dtype) * inner(samples, samples))
    return Learned(atoms, codes, objective)
