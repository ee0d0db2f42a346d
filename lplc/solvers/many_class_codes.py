"""The codes of ``class_codes``, found on the side of the features. This pays where the atoms far outnumber those.

The mean of a class's targets, and their deviations from it, are each coded by ridge regression, with a weight c on the
class's atoms D_i and ``lam + c`` on the others. Such a code is the residual's correlation with each atom, over that
atom's weight. With D all atoms, H the inverse of ``D'D + (lam + c) I`` and t a target, Woodbury's identity gives

    own = t H D_i' inverse(lam D_i H D_i' + c I) (lam + c);      others = (t - own D_i lam / (lam + c)) H D'.

The residual is ``others`` without its last factor, times ``lam + c``. H is diagonal in the eigenvectors of D'D,
so these serve every c.
"""

import numpy as np

from lplc.solvers.arrays import Array, class_means, consecutive, labels_of
from lplc.solvers.class_codes import group_weights
from lplc.solvers.threads import product, scatter


def many_class_codes(
    atoms: Array, targets: Array, rows: list[slice], *, lam: float, ridge: float, gamma: float
) -> tuple[Array, Array]:
    """Return the codes that ``exact_class_codes`` does, and their residual, with no matrix of (n_atoms, n_atoms).

    ``atoms`` is (n_atoms, n_features), with none shared. ``targets`` and the residual are (n_samples, n_features).
    """
    n_classes, labels, wide = len(rows), labels_of(rows), atoms.astype(np.float64, copy=False)
    values, vectors = np.linalg.eigh(scatter(wide))
    values, turned_atoms, turned_targets = np.maximum(values, 0), product(wide, vectors), product(targets, vectors)
    blocks, means = turned_atoms.reshape(n_classes, -1, len(values)), class_means(turned_targets, rows)

    shifts = ridge + gamma * group_weights(rows)
    mean_own, mean_rest = _solve(blocks, values, means, consecutive([1] * n_classes), lam, np.full(n_classes, ridge))
    own, rest = _solve(blocks, values, turned_targets - means[labels], rows, lam, shifts)
    codes = product((rest + mean_rest[labels]).astype(atoms.dtype), turned_atoms.T.astype(atoms.dtype))
    codes.reshape(len(codes), n_classes, -1)[np.arange(len(codes)), labels] = own + mean_own[labels]
    residual = (lam + shifts[labels, None]) * rest + (lam + ridge) * mean_rest[labels]
    return codes, product(residual, vectors.T).astype(atoms.dtype)


def _solve(
    blocks: Array, values: Array, targets: Array, rows: list[slice], lam: float, shifts: Array
) -> tuple[Array, Array]:
    """Return ``own``, (n_targets, atoms_per_class), and ``others`` without its last factor, (n_targets, n_features).

    ``blocks`` has the atoms, (n_classes, atoms_per_class, n_features). They and the targets are in the coordinates of
    the eigenvectors. ``shifts``, (n_classes,), has each class's c.
    """
    inverse_values = 1 / (values + (lam + shifts)[:, None])
    weighted = blocks * inverse_values[:, None]
    systems = lam * (weighted @ blocks.mT) + shifts[:, None, None] * np.eye(blocks.shape[1])
    projections = np.linalg.inv(systems) @ weighted
    own, rest = np.empty((len(targets), blocks.shape[1])), np.empty_like(targets)
    for label, in_class in enumerate(rows):
        scaled = targets[in_class] @ projections[label].T
        own[in_class] = (lam + shifts[label]) * scaled
        rest[in_class] = (targets[in_class] - lam * scaled @ blocks[label]) * inverse_values[label]
    return own, rest
