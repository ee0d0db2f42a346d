"""Orthogonal matching pursuit, from the Gram matrix.

The chosen atoms are orthogonalised as they come. Keeping each new direction's correlations with all
atoms makes a step one product, and no residual is ever built.
"""

import numpy as np
from numpy.typing import DTypeLike

from lplc.solvers.arrays import Array, directions, squared_norms
from lplc.solvers.compiled import add_rows, compiled, dot


def negligible_share(dtype: DTypeLike) -> float:
    """The share of a squared length that is taken for rounding. Even float64 features were often float32 once."""
    return max(1e-10, 10 * float(np.finfo(dtype).eps))


def omp(gram: Array, correlations: Array, energies: Array, n_nonzero_coefs: int) -> Array:
    """Codes with at most ``n_nonzero_coefs`` entries, on atoms of norm 1 or 0.

    ``gram`` is ``atoms @ atoms.T``, ``correlations`` is ``targets @ atoms.T`` and ``energies`` holds the
    targets' squared lengths. A code stops early once no independent atom lowers its residual.
    """
    if not np.isfinite(energies).all():
        raise FloatingPointError("a squared length overflows")
    gram, correlations, energies = (np.ascontiguousarray(own, gram.dtype) for own in (gram, correlations, energies))
    return _pursue(gram, correlations, energies, min(n_nonzero_coefs, len(gram)), negligible_share(gram.dtype))


def omp_codes(targets: Array, atoms: Array, n_nonzero_coefs: int) -> Array:
    """``omp`` from the vectors themselves, in the precision of the atoms, which may have any length."""
    targets = targets.astype(atoms.dtype, copy=False)
    units, lengths = directions(atoms), np.sqrt(squared_norms(atoms))
    codes = omp(units @ units.T, targets @ units.T, squared_norms(targets), min(n_nonzero_coefs, atoms.shape[1]))
    return codes / np.where(lengths > 0, lengths, 1)


@compiled
def _pursue(gram: Array, correlations: Array, energies: Array, n_steps: int, negligible: float) -> Array:
    codes, pulls = np.zeros_like(correlations), np.empty_like(gram[0])  # the residual's correlations with the atoms
    bases = np.empty((n_steps, len(gram)), gram.dtype)  # each direction's correlations with the atoms
    overlaps, coordinates, lengths = np.empty((3, n_steps), gram.dtype)
    steps, chosen = np.arange(n_steps), np.empty(n_steps, np.intp)
    for row in range(len(codes)):
        for k in range(len(pulls)):
            pulls[k] = correlations[row, k]
        n_taken = 0
        for step in range(n_steps):
            best, largest = 0, abs(pulls[0])
            for k in range(len(pulls)):
                if abs(pulls[k]) > largest:
                    best, largest = k, abs(pulls[k])
            # Negated, so that `add_rows` takes the earlier directions off the new atom.
            for j in range(step):
                overlaps[j] = -bases[j, best]
            pivot = gram[best, best] - dot(overlaps, overlaps, step)
            if not (pivot > 10 * negligible and largest > negligible * np.sqrt(energies[row])):
                break
            basis, products, length = bases[step], gram[best], np.sqrt(pivot)
            coordinate = pulls[best] / length
            for k in range(len(pulls)):
                basis[k] = products[k]
            add_rows(basis, overlaps, bases, steps, step)
            for k in range(len(pulls)):
                basis[k] /= length
                pulls[k] -= coordinate * basis[k]
            chosen[step], coordinates[step], lengths[step], n_taken = best, coordinate, length, step + 1
            if step == 0 and largest**2 >= (1 - negligible) * energies[row]:  # the target is this atom
                break
        # The chosen atoms' columns of `bases` are the Cholesky factor of their Gram matrix.
        for step in range(n_taken - 1, -1, -1):
            weight = coordinates[step] / lengths[step]
            codes[row, chosen[step]] += weight
            for j in range(step):
                coordinates[j] -= weight * bases[j, chosen[step]]
    return codes
