"""Dictionary learning with structured incoherence."""

import numpy as np
from scipy.linalg import block_diag
from sklearn.utils import check_random_state

from lplc.methods.coding import SubspaceClassifier, check_l1_weight
from lplc.methods.lasso_learning import QUERY_TOL
from lplc.methods.parameters import NON_NEGATIVE, POSITIVE, SEED, Seed, decades, estimator, parameter, whole
from lplc.solvers.arrays import Array, sort_by_class, with_shared
from lplc.solvers.class_lasso import SeparateCodes, class_lasso_costs, learn_separately
from lplc.solvers.descent import descend
from lplc.solvers.incoherence import incoherence, sweep_incoherent
from lplc.solvers.span import Span


@estimator
class DLSI(SubspaceClassifier):
    """Dictionary learning with structured incoherence: a lasso dictionary for each class, kept apart.

    Learns atoms D_c of norm at most 1 that lower
    ``sum_c (|X_c - D_c Z_c|^2 / 2 + lam |Z_c|_1) + eta sum_{i<j} |D_i' D_j|^2 / 2``. Decision rule: the class c
    with the least ``|y - D_c z|^2 / 2 + lam |z|_1`` over codes z.

    Parameters
    ----------
    atoms_per_class
        The dictionary's size. It may exceed the number of samples.
    lam
        The l1 weight, for samples of unit norm.
    eta
        The weight that keeps the classes' atoms apart. Double a weight that is quoted for ordered pairs.
    max_iter, tol
        Stop after this many iterations, or when the objective changes by less than this share of its value.
    random_state
        Seeds the choice of samples for the start.

    Attributes
    ----------
    atoms_ : (n_classes * atoms_per_class, n_features)
    objective_ : (n_iter_,)
    n_iter_ : int

    Notes
    -----
    The formulas follow Vu and Monga's program, and were not checked against the original, which is said to
    leave atoms that classes have in common out of the score. This does not. Each class's atoms start from its
    samples and are first learned apart, and an iteration lowers them by one sweep.

    References
    ----------
    Ramirez, Sprechmann and Sapiro, "Classification and clustering via dictionary learning with structured
    incoherence and shared features", CVPR 2010.
    """

    atoms_per_class: int = parameter(8, whole(1))
    lam: float = parameter(1e-2, POSITIVE, grid=decades(-4, -1))
    eta: float = parameter(1e-3, NON_NEGATIVE, grid=decades(-5, -1, 2))
    max_iter: int = parameter(20, whole(1))
    tol: float = parameter(1e-3, NON_NEGATIVE)
    random_state: Seed = parameter(None, SEED)

    def _fit(self, samples: Array, labels: Array) -> None:
        check_l1_weight("lam", self.lam, samples)
        samples, rows = sort_by_class(samples, labels)
        span = Span.of(samples)
        samples, per_class, lam, eta = span.coordinates, int(self.atoms_per_class), float(self.lam), float(self.eta)
        atoms = learn_separately(samples, rows, per_class, lam, check_random_state(self.random_state))
        coder = SeparateCodes(samples, rows, per_class, lam)

        def iterate() -> float:
            nonlocal atoms
            codes = coder.solve(atoms)
            code_gram = block_diag(*(codes[own].T @ codes[own] for own in rows))
            pulls = np.vstack([codes[own].T @ samples[own] for own in rows])
            atoms = sweep_incoherent(atoms, code_gram, pulls, coder.columns, eta)
            return coder.cost(atoms, codes) + eta * incoherence(atoms @ atoms.T, coder.columns) / 2

        self.objective_ = descend(iterate, self.max_iter, self.tol)
        self.n_iter_, self.atoms_, self._columns = len(self.objective_), span.leave(atoms), coder.columns

    def _scores(self, queries: Array) -> Array:
        return -class_lasso_costs(queries, self.atoms_, with_shared(self._columns), float(self.lam), tol=QUERY_TOL)
