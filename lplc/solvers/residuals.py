"""How well each class's part of a code explains a query. Results are (n_queries, n_classes), float64.

``columns`` lists each class's atoms. Any atoms before the first class's are shared by all classes.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from lplc.solvers.arrays import Array, squared_norms
from lplc.solvers.threads import product

# Keeps a quotient finite where a class has no code at all, as for an all-zero query.
_SMALLEST_NORM = 1e-12


def class_residuals(targets: Array, codes: Array, atoms: Array, columns: list[slice]) -> Array:
    """Return ``|target - z_0 @ shared_atoms - z_c @ class_atoms|^2`` for each target and each class c.

    ``targets`` is (n_queries, n_features), and z_0 and z_c are the parts of ``codes``, (n_queries, n_atoms).
    """
    if n_shared := columns[0].start:
        shared_parts = product(codes[:, :n_shared], atoms[:n_shared])
        targets = np.subtract(targets, shared_parts, out=shared_parts)
        codes, atoms = codes[:, n_shared:], atoms[n_shared:]
        columns = [slice(block.start - n_shared, block.stop - n_shared) for block in columns]
    return residuals_from(squared_norms(targets), product(targets, atoms.T), codes, atoms, columns)


def residuals_from(
    energies: Array,
    correlations: Array,
    codes: Array,
    atoms: Array,
    columns: list[slice],
    grams: list[Array] | None = None,
) -> Array:
    """Compute ``class_residuals`` from products that are at hand, with no shared atoms.

    ``energies``, (n_queries,), are the targets' squared lengths, and ``correlations``, (n_queries, n_atoms), their
    products with the atoms. ``grams`` is what ``class_grams`` returns, if that is at hand too.
    """
    residuals, dtype = np.empty((len(codes), len(columns))), np.result_type(codes, correlations)
    for (classes, run, size), stack in zip(
        _runs_of_one_size(columns), grams or class_grams(atoms, columns), strict=True
    ):
        half_grams = np.multiply(stack, 0.5, dtype=dtype)
        stacked_codes = _by_class(codes[:, run], size)
        slopes = np.empty(stacked_codes.shape, dtype)
        np.matmul(stacked_codes.swapaxes(0, 1), half_grams, out=slopes.swapaxes(0, 1))
        slopes -= _by_class(correlations[:, run], size)
        residuals[:, classes] = 2 * np.einsum("qck,qck->qc", slopes, stacked_codes)
    # In float32 the target's length would swamp what tiny codes explain, and all classes would tie.
    residuals += energies[:, None]
    return np.maximum(residuals, 0, out=residuals)


def class_grams(atoms: Array, columns: list[slice]) -> list[Array]:
    """Return the classes' Gram matrices: a stack, (n_classes, size, size), for each run of equally large classes."""
    stacks = (atoms[run].reshape(-1, size, atoms.shape[1]) for _, run, size in _runs_of_one_size(columns))
    return [stack @ stack.mT for stack in stacks]


def _runs_of_one_size(columns: list[slice]) -> Iterator[tuple[slice, slice, int]]:
    """Yield the classes, the atoms and the size of each run of equally large classes. One call serves a whole run."""
    first = 0
    for size, blocks in groupby(columns, lambda block: block.stop - block.start):
        stop = first + len(list(blocks))
        yield slice(first, stop), slice(columns[first].start, columns[stop - 1].stop), size
        first = stop


def _by_class(terms: Array, size: int) -> Array:
    """View (n_queries, n_atoms) as (n_queries, n_classes, size)."""
    return terms.reshape(len(terms), terms.shape[1] // size, size)


def class_code_norms(codes: Array, columns: list[slice], order: int) -> Array:
    """Return the l1 or l2 norm of each class's part of the codes, kept above zero for use as a divisor."""
    norms = class_sums(np.abs(codes), columns) if order == 1 else np.sqrt(class_sums(np.square(codes), columns))
    return np.maximum(norms, _SMALLEST_NORM)


def class_sums(terms: Array, columns: list[slice]) -> Array:
    """Add up ``terms``, (n_queries, n_atoms), over each class's atoms."""
    return np.add.reduceat(terms, [block.start for block in columns], axis=1, dtype=np.float64)
