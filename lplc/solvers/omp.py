"""Orthogonal matching pursuit, from the Gram matrix.

The chosen atoms are orthogonalised as they come. Keeping each new direction's correlations with all
atoms makes a step one product, and no residual is ever built.
"""

import numpy as np
from numpy.typing import DTypeLike

from lplc.solvers.arrays import Array, squared_norms
from lplc.solvers.compiled import add_rows, compiled, dot, helper
from lplc.solvers.threads import in_parallel, parts, product

# The compiled loops take this many entries at a time, and are far slower on what is left over.
_STRIDE = 64
_CACHE_LINE = 64  # bytes


def negligible_share(dtype: DTypeLike) -> float:
    """Return the share of a squared length that is taken for rounding.

    Even float64 features were often float32 once, so it is never below 1e-10.
    """
    return max(1e-10, 10 * float(np.finfo(dtype).eps))


def omp_codes(targets: Array, atoms: Array, n_nonzero_coefs: int) -> Array:
    """Solve ``omp`` from the targets, (n_targets, n_features), and the atoms, in the precision of the atoms."""
    targets = targets.astype(atoms.dtype, copy=False)
    return omp(
        product(atoms, atoms.T), product(targets, atoms.T), squared_norms(targets), min(n_nonzero_coefs, atoms.shape[1])
    )


def omp(gram: Array, correlations: Array, energies: Array, n_nonzero_coefs: int) -> Array:
    """Lower ``|target - z @ atoms|^2`` greedily, over codes z with at most ``n_nonzero_coefs`` entries.

    ``gram`` is (n_atoms, n_atoms), ``correlations`` (n_targets, n_atoms) and ``energies`` (n_targets,). The atoms may
    have any length. Returns the codes, in the shape and precision of ``correlations``. A code stops early once no
    independent atom lowers its residual.
    """
    if not (np.isfinite(energies).all() and np.isfinite(gram.diagonal()).all()):
        raise FloatingPointError("a squared length overflows")
    dtype, n_steps = correlations.dtype, min(n_nonzero_coefs, len(gram))
    scales = (1 / np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))).astype(dtype)
    unit_gram = np.multiply(gram, scales, dtype=dtype, order="C")
    unit_gram *= scales[:, None]
    codes, energies = np.multiply(correlations, scales, order="C"), energies.astype(dtype)

    def pursue(part: slice) -> None:
        room = _aligned_zeros(n_steps + 1, len(gram), dtype)
        pull_bits = room[-1].view(f"i{dtype.itemsize}")
        _pursue(unit_gram, codes[part], energies[part], negligible_share(dtype), room[:-1], room[-1], pull_bits)

    in_parallel(pursue, parts(len(codes), 2 * n_steps**2 * len(gram)))
    codes *= scales
    return codes


def _aligned_zeros(n_rows: int, least_width: int, dtype: np.dtype) -> Array:
    """Return zeros in rows that each start at a cache line, and that hold a whole number of strides."""
    # Rows of an even number of strides would compete for the same places in the cache.
    width = (-(-least_width // _STRIDE) | 1) * _STRIDE
    memory = np.zeros(n_rows * width + _CACHE_LINE, dtype)
    first = -memory.ctypes.data % _CACHE_LINE // dtype.itemsize
    return memory[first : first + n_rows * width].reshape(n_rows, width)


@compiled
def _pursue(
    gram: Array, codes: Array, energies: Array, negligible: float, bases: Array, pulls: Array, pull_bits: Array
) -> None:
    """Turn correlations with atoms of norm 1 or 0 into ``codes``, (n_targets, n_atoms), in place.

    The other arrays are room to work in, as zeros, and may be wider than there are atoms. ``bases`` has a row for each
    step, which takes its direction's correlations with the atoms. ``pulls`` takes those of the residual, and
    ``pull_bits`` is the same memory as integers.
    """
    overlaps, coordinates, lengths = np.empty((3, len(bases)), gram.dtype)
    steps, chosen = np.arange(len(bases)), np.empty(len(bases), np.intp)
    for row in range(len(codes)):
        code, n_taken = codes[row], 0
        for k in range(len(code)):
            pulls[k], code[k] = code[k], 0
        for step in range(len(bases)):
            best = _largest(pull_bits)
            largest = abs(pulls[best])
            # Negated, so that `add_rows` takes the earlier directions off the new atom.
            for j in range(step):
                overlaps[j] = -bases[j, best]
            pivot = gram[best, best] - dot(overlaps, overlaps, step)
            if not (pivot > 10 * negligible and largest > negligible * np.sqrt(energies[row])):
                break
            basis, products, length = bases[step], gram[best], np.sqrt(pivot)
            coordinate, scale = pulls[best] / length, length / pivot
            for k in range(len(products)):
                basis[k] = products[k]
            add_rows(basis, overlaps, bases, steps, step)
            for k in range(len(pulls)):
                basis[k] *= scale
                pulls[k] -= coordinate * basis[k]
            chosen[step], coordinates[step], lengths[step], n_taken = best, coordinate, length, step + 1
            if step == 0 and largest**2 >= (1 - negligible) * energies[row]:  # the target is this atom
                break
        # The chosen atoms' columns of `bases` are the Cholesky factor of their Gram matrix.
        for step in range(n_taken - 1, -1, -1):
            weight = coordinates[step] / lengths[step]
            code[chosen[step]] += weight
            for j in range(step):
                coordinates[j] -= weight * bases[j, chosen[step]]


@helper
def _largest(bits: Array) -> int:
    """Return the position of the first float that is largest in size, given the floats' bits as integers.

    Without its sign bit a float is ordered as that integer is, and the compiler compares only integers many at a time.
    """
    integer = bits.dtype.type
    unsigned, largest, first = integer(np.iinfo(bits.dtype).max), integer(0), integer(len(bits))
    for k in range(len(bits)):
        largest = max(largest, integer(bits[k] & unsigned))
    for k in range(len(bits)):
        first = min(first, integer(k if integer(bits[k] & unsigned) == largest else len(bits)))
    return first
