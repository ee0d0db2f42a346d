"""Orthogonal matching pursuit on a batch of targets, from the Gram matrix.

The chosen atoms are orthogonalised as they come. Keeping each new direction's correlations with all
atoms makes a step one product for each target, and no residual is ever built.
"""

import numpy as np
from numpy.typing import DTypeLike

from lplc.solvers.arrays import Array, batches, directions, squared_norms

# The directions of one batch should stay in the processor's cache.
_BATCH_BYTES = 2**22


def negligible_share(dtype: DTypeLike) -> float:
    """The share of a squared length that is taken for rounding. Even float64 features were often float32 once."""
    return max(1e-10, 10 * float(np.finfo(dtype).eps))


def omp(gram: Array, correlations: Array, energies: Array, n_nonzero_coefs: int) -> Array:
    """Codes with at most ``n_nonzero_coefs`` entries, on atoms of norm 1 or 0.

    ``gram`` is ``atoms @ atoms.T``, ``correlations`` is ``targets @ atoms.T`` and ``energies`` holds the
    targets' squared lengths. A code stops early once no independent atom lowers its residual.
    """
    n_steps = min(n_nonzero_coefs, len(gram))
    codes = np.zeros_like(correlations)
    # A target that is an atom is done in one step, and would only ride along in a batch.
    best = np.abs(correlations).argmax(axis=1)
    largest = correlations[np.arange(len(codes)), best]
    single = largest**2 >= (1 - negligible_share(gram.dtype)) * energies
    codes[single, best[single]] = largest[single]
    others = np.flatnonzero(~single)
    for batch in batches(len(others), n_steps * len(gram), _BATCH_BYTES // gram.itemsize):
        rows = others[batch]
        codes[rows] = _pursue(gram, correlations[rows], energies[rows], n_steps)
    return codes


def omp_codes(targets: Array, atoms: Array, n_nonzero_coefs: int) -> Array:
    """``omp`` from the vectors themselves, in the precision of the atoms, which may have any length."""
    targets = targets.astype(atoms.dtype, copy=False)
    units, lengths = directions(atoms), np.sqrt(squared_norms(atoms))
    codes = omp(units @ units.T, targets @ units.T, squared_norms(targets), min(n_nonzero_coefs, atoms.shape[1]))
    return codes / np.where(lengths > 0, lengths, 1)


def _pursue(gram: Array, pulls: Array, energies: Array, n_steps: int) -> Array:
    """``pulls`` are the residuals' correlations with the atoms, and are used up."""
    n_targets, rows = len(pulls), np.arange(len(pulls))
    bases = np.empty((n_targets, n_steps, len(gram)), dtype=gram.dtype)  # each direction's correlations with the atoms
    factors = np.zeros_like(bases[:, :, :n_steps])  # the Cholesky factor of the chosen atoms' Gram matrix
    chosen = np.zeros((n_targets, n_steps), dtype=np.intp)
    coordinates = np.zeros_like(pulls[:, :n_steps])
    going = np.ones(n_targets, dtype=bool)
    least_pivot, least_pulls = 10 * negligible_share(gram.dtype), negligible_share(gram.dtype) * np.sqrt(energies)
    n_taken = 0
    for step in range(n_steps):
        best = np.abs(pulls).argmax(axis=1)
        overlaps = bases[rows, :step, best]
        pivots = gram[best, best] - squared_norms(overlaps)
        pull = pulls[rows, best]
        going &= (pivots > least_pivot) & (np.abs(pull) > least_pulls)
        if not going.any():
            break
        # A finished target takes unit pivots and zero coordinates, which add nothing to its code.
        lengths = np.sqrt(np.where(going, pivots, 1))
        scales = going / lengths
        basis = gram[best]
        basis -= (overlaps[:, None] @ bases[:, :step])[:, 0]
        np.multiply(basis, scales[:, None], out=bases[:, step])
        chosen[:, step], coordinates[:, step] = best, pull * scales
        factors[:, step, :step], factors[:, step, step] = overlaps, lengths
        basis *= (coordinates[:, step] * scales)[:, None]
        pulls -= basis
        n_taken += 1
    codes = np.zeros_like(pulls)
    for step in reversed(range(n_taken)):
        weights = coordinates[:, step] / factors[:, step, step]
        codes[rows, chosen[:, step]] += weights
        coordinates[:, :step] -= weights[:, None] * factors[:, step, :step]
    return codes
