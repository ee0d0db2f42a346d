"""How well each class's part of a code explains a query. Results are (n_queries, n_classes), float64.

``columns`` lists each class's atoms. Any atoms before the first class's are shared by all classes.
"""

import numpy as np

from lplc.solvers.arrays import Array, squared_norms

# Keeps a quotient finite where a class has no code at all, as for an all-zero query.
_SMALLEST_NORM = 1e-12


def class_residuals(targets: Array, codes: Array, atoms: Array, columns: list[slice]) -> Array:
    """The squared length of what the shared atoms and each class's own leave of each target."""
    if n_shared := columns[0].start:
        targets = targets - codes[:, :n_shared] @ atoms[:n_shared]
    terms = targets @ atoms.T
    terms *= -2
    for block in columns:
        terms[:, block] += codes[:, block] @ (atoms[block] @ atoms[block].T)
    terms *= codes
    # In float32 the target's length would swamp what tiny codes explain, and all classes would tie.
    residuals = class_sums(terms, columns) + squared_norms(targets)[:, None]
    return np.maximum(residuals, 0)


def class_code_norms(codes: Array, columns: list[slice], order: int) -> Array:
    """The l1 or l2 norm of each class's part of the codes, kept above zero for use as a divisor."""
    return np.maximum(class_sums(np.abs(codes) ** order, columns) ** (1 / order), _SMALLEST_NORM)


def class_sums(terms: Array, columns: list[slice]) -> Array:
    """The sum of the terms on each class's own atoms."""
    return np.add.reduceat(terms, [block.start for block in columns], axis=1, dtype=np.float64)
