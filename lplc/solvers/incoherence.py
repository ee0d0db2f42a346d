"""The penalty ``sum_{i<j} |atoms[i] @ atoms[j].T|^2`` over pairs of blocks of atoms, and its dictionary step."""

import numpy as np

from lplc.solvers.arrays import Array, inner
from lplc.solvers.atoms import sweep_atoms
from lplc.solvers.ridge import shifted
from lplc.solvers.threads import product

# Blocks are swept in groups of about this many atoms, for which one product runs at BLAS's full speed.
_GROUP_ATOMS = 96


def incoherence(gram: Array, blocks: list[slice]) -> float:
    """Return the penalty, from the Gram matrix of the atoms, (n_atoms, n_atoms)."""
    return (inner(gram, gram) - sum(inner(gram[block, block], gram[block, block]) for block in blocks)) / 2


def sweep_incoherent(
    atoms: Array, gram: Array, code_gram: Array, pulls: Array, blocks: list[slice], eta: float
) -> tuple[Array, Array]:
    """Lower ``|targets - codes @ atoms|^2 + eta * incoherence`` within the unit ball, block by block.

    For one block the penalty is a quadratic in the other atoms' scatter matrix. The sweep takes in its place
    an upper bound that touches it at the current atoms, so the sum never rises, and a block stays only if it
    is optimal. Images share one strong direction, which makes the scatter's norm a tight curvature.

    ``gram`` is the atoms' Gram matrix, and the other arrays are those of ``sweep_atoms``. Returns the new atoms,
    (n_atoms, n_features), and their Gram matrix.
    """
    atoms, gram = atoms.copy(), gram.copy()
    squared_norm = inner(gram, gram)
    for group, members in _groups(blocks):
        # The atoms outside the group stand still during its turn, so what they explain is one product.
        outside = code_gram[group] + eta * gram[group]
        outside[:, group] = 0
        group_pulls = pulls[group] - product(outside, atoms)
        for block in members:
            within = slice(block.start - group.start, block.stop - group.start)
            # A view, which follows the update of `gram` below. The norm leaves the block out until then.
            block_gram = gram[block, block]
            squared_norm -= 2 * inner(gram[block], gram[block]) - inner(block_gram, block_gram)
            # With a single other atom the subtraction can round below zero.
            curvature = eta * float(np.sqrt(max(squared_norm, 0)))
            others = code_gram[block, group] + eta * gram[block, group]
            others[:, within] = 0
            block_pulls = group_pulls[within] - others @ atoms[group] + curvature * atoms[block]
            block_system = shifted(code_gram[block, block], curvature)
            atoms[block] = sweep_atoms(atoms[block], block_system, block_pulls, ball=True)
            gram[:, block] = products = atoms @ atoms[block].T
            gram[block] = products.T
            squared_norm += 2 * inner(gram[block], gram[block]) - inner(block_gram, block_gram)
    return atoms, gram


def _groups(blocks: list[slice]) -> list[tuple[slice, list[slice]]]:
    """Join blocks that follow each other into groups, and return each group's atoms and blocks, in order."""
    groups: list[list[slice]] = []
    for block in blocks:
        if groups and groups[-1][-1].stop == block.start and block.stop - groups[-1][0].start <= _GROUP_ATOMS:
            groups[-1].append(block)
        else:
            groups.append([block])
    return [(slice(members[0].start, members[-1].stop), members) for members in groups]
