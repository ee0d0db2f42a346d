"""Learning under the Fisher criterion: FDDL, and with shared atoms LRSDL.

With X_c the samples of class c as columns, Z_c^j the rows of their codes on class j's atoms D_j, and
V = X - D_0 Z0, learning lowers

    (|V - D Z|^2 + sum_c |V_c - D_c Z_c^c|^2 + sum_c sum_{j != c} |D_j Z_c^j|^2) / 2
        + lam1 (|Z|_1 + |Z0|_1)
        + lam2 (|Z - Mc|^2 - |Mc - M|^2 + |Z|^2 + |Z0 - M0|^2) / 2
        + eta |D_0|_*

over atoms of norm at most 1. Mc repeats each sample's class-mean code, and M and M0 the overall means. The nuclear
norm ``|D_0|_*`` is the sum of the singular values.
"""

import numpy as np

from lplc.methods.lasso_learning import JointLearner
from lplc.solvers.arrays import Array, class_means, inner, squared_norms, within_classes
from lplc.solvers.atoms import sweep_atoms
from lplc.solvers.ridge import shifted
from lplc.solvers.threads import scatter


def fisher_gradient(codes: Array, rows: list[slice], n_shared: int) -> Array:
    """Return the gradient of half the bracket that ``lam2`` weighs, (n_samples, n_atoms).

    It is ``2 Z - 2 Mc + M`` on class atoms, and ``Z0 - M0`` on shared ones.
    """
    mean = codes.mean(axis=0)
    gradient = 2 * codes
    for in_class, class_mean in zip(rows, class_means(codes, rows), strict=True):
        gradient[in_class] += mean - 2 * class_mean
    gradient[:, :n_shared] = codes[:, :n_shared] - mean[:n_shared]
    return gradient


def mean_distances(codes: Array, means: Array) -> Array:
    """Return ``|code - mean|^2`` for each code and each class's mean, (n_queries, n_classes).

    An empty code is no evidence for any class, and gets zeros.
    """
    distances = squared_norms(codes)[:, None] - 2 * codes @ means.T + squared_norms(means)
    return distances * codes.any(axis=1, keepdims=True)


def shrink_singular_values(atoms: Array, amount: float) -> Array:
    """Lower each singular value of the atoms by ``amount``, or to zero, by way of the small Gram matrix."""
    wide = atoms.astype(np.float64, copy=False)
    squares, vectors = np.linalg.eigh(wide @ wide.T)
    shares = 1 - amount / np.sqrt(np.maximum(squares, amount**2))
    return ((vectors * shares) @ vectors.T).astype(atoms.dtype) @ atoms


def low_rank_atoms(atoms: Array, code_gram: Array, pulls: Array, eta: float, *, tol: float, max_steps: int) -> Array:
    """Lower ``|targets - codes @ atoms|^2 / 2 + eta |atoms|_*`` within the unit ball, by ADMM.

    A low-rank copy of the atoms carries the penalty. They are done when, as a root mean square over the
    atoms, the copy is within ``tol`` of them and has moved by less.

    The arrays are those of ``sweep_atoms``. Returns the new atoms, (n_atoms, n_features).
    """
    if eta == 0:
        return sweep_atoms(atoms, code_gram, pulls, ball=True)
    # A step then shrinks singular values by a tenth of an atom's length.
    rho = 10 * eta
    stiffened = shifted(code_gram, rho)
    low_rank, dual = atoms, np.zeros_like(atoms)
    for _ in range(max_steps):
        atoms = sweep_atoms(atoms, stiffened, pulls + rho * (low_rank - dual), ball=True)
        low_rank, previous = shrink_singular_values(atoms + dual, eta / rho), low_rank
        gap, move = atoms - low_rank, low_rank - previous
        dual += gap
        if max(inner(gap, gap), inner(move, move)) <= tol**2 * len(atoms):
            break
    return atoms


class FisherLearner(JointLearner):
    """The steps on the objective above, whose ``lam1`` is ``l1`` here."""

    def update_codes(self, *, tol: float = 1e-2, max_steps: int = 50) -> None:
        blocks, couplings = [self.shared, *self.columns], None
        if self.shared.stop:
            # Every block's own products are in the common matrix already.
            couplings = self.class_products()
            couplings[:, :, self.shared.stop :] = 0
        self.solve_codes(
            self.gram + within_classes(self.gram, blocks, blocks),
            couplings,
            gradient=lambda codes: self.lam2 * fisher_gradient(codes, self.rows, self.shared.stop),
            curvature=2 * self.lam2,
            tol=tol,
            max_steps=max_steps,
        )

    def atom_terms(self) -> tuple[Array, Array]:
        """Add the third error to the two: the energy of each sample's code on each other class's atoms."""
        code_gram, pulls = super().atom_terms()
        foreign = self.codes - self.masked(self.codes)
        for block in self.columns:
            code_gram[block, block] += foreign[:, block].T @ foreign[:, block]
        return code_gram, pulls

    def update_atoms(self) -> float:
        code_gram, pulls = self.atom_terms()
        atoms, shared, specific = self.atoms, self.shared, slice(self.shared.stop, None)
        class_pulls = pulls[specific] - code_gram[specific, shared] @ atoms[shared]
        atoms[specific] = sweep_atoms(atoms[specific], code_gram[specific, specific], class_pulls, ball=True)
        # The Fisher term is a quadratic form, so it is half its gradient's product with the codes.
        penalties = self.lam2 * inner(fisher_gradient(self.codes, self.rows, shared.stop), self.codes) / 2
        if shared.stop:
            shared_pulls = pulls[shared] - code_gram[shared, specific] @ atoms[specific]
            atoms[shared] = low_rank_atoms(
                atoms[shared], code_gram[shared, shared], shared_pulls, self.eta, tol=1e-2, max_steps=20
            )
            penalties += self.eta * float(np.linalg.svdvals(atoms[shared]).sum(dtype=np.float64))
        self.gram = scatter(atoms.T)
        return self.fit_and_sparsity(code_gram, pulls) + penalties
