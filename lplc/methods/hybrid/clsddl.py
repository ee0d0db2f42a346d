"""Cross-label suppression dictionary learning.

With X_c the samples of class c as columns, and D the shared and the class atoms, all of unit norm,
learning lowers

    sum_c |X_c - D Z_c|^2 + beta |Z_c|^2 + lam |P_c Z_c|^2 + gamma tr(Z_c L_c Z_c'),

where P_c selects the other classes' atoms and L_c is the Laplacian of the complete graph on the class.
The arrays below hold samples and atoms as rows, so they are the transposes.
"""

from copy import deepcopy

import numpy as np
from numpy.typing import DTypeLike
from sklearn.utils import check_random_state

from lplc.methods.hybrid.base import RidgeHybridClassifier, Training
from lplc.methods.parameters import NON_NEGATIVE, POSITIVE, PRECISION, decades, estimator, one_of, parameter, whole
from lplc.solvers.arrays import Array, inner, squared_norms
from lplc.solvers.atoms import sweep_atoms
from lplc.solvers.class_codes import class_penalties, exact_class_codes, jacobi_class_codes
from lplc.solvers.residuals import class_code_norms
from lplc.solvers.ridge import invert_positive, ridge_projection, shifted
from lplc.solvers.start import kmeans_atoms
from lplc.solvers.threads import product, scatter


def start_atoms(
    samples: Array, rows: list[slice], blocks: list[Array], n_shared: int, beta: float, rng: np.random.RandomState
) -> Array:
    """Return the starting atoms, (n_atoms, n_features): the shared ones, then ``blocks``, which has each class's.

    The shared ones are the k-means centres of what a class's atoms leave unexplained of its samples.
    """
    fits = [
        (samples[in_class] @ ridge_projection(block, beta).T) @ block
        for in_class, block in zip(rows, blocks, strict=True)
    ]
    residuals = samples - np.vstack(fits)
    residuals = residuals[squared_norms(residuals) > 1e-6 * squared_norms(samples)]
    return np.vstack([kmeans_atoms(residuals if len(residuals) else samples, n_shared, samples, rng), *blocks])


def update_atoms(atoms: Array, code_gram: Array, pulls: Array, n_shared: int) -> Array:
    """Sweep the atoms once: the class atoms first, the shared ones last."""
    order = np.roll(np.arange(len(atoms)), -n_shared)
    return np.roll(sweep_atoms(atoms[order], code_gram[np.ix_(order, order)], pulls[order]), n_shared, axis=0)


def local_residuals(queries: Array, atoms: Array, columns: list[slice], beta: float) -> Array:
    """Return the squared residuals, (n_queries, n_classes), of ridge codes on the shared atoms and one class's.

    The shared atoms are solved for once. With u the query's code on them alone, and M a class's atoms' codes on them,
    the class's code z solves a small system, and the shared code is ``u - z M``. A ridge fit explains
    ``code . correlations + beta |code|^2`` of the query's squared length.
    """
    queries, atoms = queries.astype(np.float64, copy=False), atoms.astype(np.float64, copy=False)
    shared, correlations = atoms[: columns[0].start], product(queries, atoms.T)
    inverse, overlaps = invert_positive(shifted(shared @ shared.T, beta)), product(atoms, shared.T)
    alone, mixes = correlations[:, : len(shared)] @ inverse, overlaps @ inverse
    explained = np.vecdot(alone, correlations[:, : len(shared)] + beta * alone)
    pulls, along = correlations - product(alone, overlaps.T), product(alone, mixes.T)
    gains = []
    for block in columns:
        system = shifted(atoms[block] @ atoms[block].T - mixes[block] @ overlaps[block].T, beta)
        codes = pulls[:, block] @ invert_positive(system)
        lengths = codes @ shifted(mixes[block] @ mixes[block].T, 1) - 2 * along[:, block]
        gains.append(np.vecdot(codes, pulls[:, block] + beta * lengths))
    return (squared_norms(queries) - explained)[:, None] - np.column_stack(gains)


@estimator
class CLSDDL(RidgeHybridClassifier):
    """Cross-label suppression dictionary learning with group regularisation.

    Learns shared atoms and atoms for each class, of unit norm, that lower
    ``sum_c |X_c - D Z_c|^2 + beta |Z_c|^2 + lam |P_c Z_c|^2 + gamma tr(Z_c L_c Z_c')``. P_c selects the
    other classes' atoms, and the last term is the spread of a class's codes. Decision rule: the class whose
    atoms, together with the shared ones, leave the smallest squared residual, as ``rule`` says.

    Parameters
    ----------
    atoms_per_class, shared_atoms
        The dictionary's sizes. Either may exceed the number of samples.
    lam
        The weight that keeps a sample's code off other classes' atoms.
    beta
        The ridge weight on all codes, also a query's.
    gamma
        The weight of the group term.
    rule
        ``global`` (CLSDDL-GC) codes a query on all atoms, and divides each residual by the l1 norm of the
        code on the atoms that took part. ``residual`` does not divide. ``local`` (CLSDDL-LC) codes it anew
        for each class, on that class's atoms and the shared ones.
    solver
        ``exact`` solves the code step exactly. ``paper`` takes the authors' single Jacobi step.
    max_iter, tol
        Stop after this many iterations, or when the objective changes by less than this share of its value.
    dtype
        The precision. ``auto`` is float32 for float32 samples, unless ``beta`` is below 1e-3.
    random_state
        Seeds the k-means start, which draws 4096 of the samples if there are more.

    Attributes
    ----------
    atoms_, projection_ : (shared_atoms + n_classes * atoms_per_class, n_features)
        The shared atoms, then those of each class; and the map from a query to its code on all of them.
    objective_ : (n_iter_,)
    n_iter_ : int

    Notes
    -----
    Learning follows the authors' program, without its shortcut of updating a class's atoms from that class
    alone, and an unused atom stays as it is. The two decision rules, above all the l1 divisor, were not
    checked against the publication. The code step is LPLC-HDL's, with the shared atoms taking part.

    References
    ----------
    Wang and Gu, "Cross-label suppression: a discriminative and fast dictionary learning with group
    regularization", IEEE TIP 26(8), 2017. arXiv:1705.02928
    """

    published_name = "CLSDDL"

    shared_atoms: int = parameter(10, whole(0), auto=True)
    lam: float = parameter(200.0, NON_NEGATIVE, grid=[10.0, 1e3])
    beta: float = parameter(0.02, POSITIVE, grid=decades(-4, -1))
    gamma: float = parameter(0.1, NON_NEGATIVE, grid=decades(-2, 0))
    rule: str = parameter("global", one_of("global", "local", "residual"), query=True)
    solver: str = parameter("exact", one_of("exact", "paper"))
    max_iter: int = parameter(15, whole(0))
    tol: float = parameter(1e-4, NON_NEGATIVE)
    dtype: DTypeLike = parameter("auto", PRECISION)

    def _ridge(self) -> float:
        return float(self.beta)

    def _rough_speed_up(self) -> int:
        return 4

    def _start(self, training: Training) -> Array:
        """Return the starting atoms, (n_atoms, n_coordinates). A class's are the k-means centres of its samples."""
        samples, rows, per_class = training.span.coordinates, training.rows, int(self.atoms_per_class)

        def class_start() -> tuple[list[Array], np.random.RandomState]:
            rng = check_random_state(self.random_state)
            return [kmeans_atoms(samples[in_class], per_class, samples, rng) for in_class in rows], rng

        blocks, rng = self._shared(("clsddl start", samples.dtype, per_class, self.random_state), class_start)
        # In a search every setting goes on from the same place in the random stream.
        rng = rng if self._fold is None else deepcopy(rng)
        return start_atoms(samples, rows, blocks, int(self.shared_atoms), self._ridge(), rng)

    def _learn(self, training: Training) -> Array:
        beta, n_shared, span, rows = self._ridge(), int(self.shared_atoms), training.span, training.rows
        atoms, energy = self._start(training), inner(span.coordinates, span.coordinates)
        # Only the Jacobi step depends on the codes before it.
        codes = span.correlations(ridge_projection(atoms, beta)) if self.solver == "paper" else np.empty(0)
        gram = scatter(atoms.T)
        lam, gamma = float(self.lam), float(self.gamma)

        def iterate() -> float:
            nonlocal atoms, codes, gram
            correlations = span.correlations(atoms)
            if self.solver == "paper":
                codes = jacobi_class_codes(
                    gram, correlations, rows, codes, lam=lam, ridge=beta, gamma=gamma, n_shared=n_shared
                )
            else:
                codes = exact_class_codes(gram, correlations, rows, lam=lam, ridge=beta, gamma=gamma, n_shared=n_shared)
            code_gram, pulls = scatter(codes), span.pulls(codes)
            atoms = update_atoms(atoms, code_gram, pulls, n_shared)
            gram = scatter(atoms.T)
            error = energy - 2 * inner(atoms, pulls) + inner(code_gram, gram)
            return error + class_penalties(codes, rows, lam=lam, ridge=beta, gamma=gamma, n_shared=n_shared)

        self._descend(iterate)
        return atoms

    def _adopt(self, atoms: Array, n_classes: int) -> None:
        super()._adopt(atoms, n_classes)
        self._beta = self._ridge()

    def _scores(self, queries: Array) -> Array:
        if self.rule == "local":
            return -local_residuals(queries, self.atoms_, self._columns, self._beta)
        codes = self._codes(queries)
        residuals = self._residuals(queries, codes)
        if self.rule == "global":
            shared_norms = np.abs(codes[:, : self._columns[0].start]).sum(axis=1, keepdims=True)
            residuals /= shared_norms + class_code_norms(codes, self._columns, order=1)
        return -residuals
