"""Locality-constrained and label embedding dictionary learning.

With the samples X as columns and two sets of codes, Z and V, learning works on

    |X - D Z|^2 + alpha tr(Z' L Z) + |X - D V|^2 + beta tr(V' U V) + gamma |Z - V|^2.

L is the Laplacian of a neighbour graph on the atoms, and U averages over the atoms of each class. The
arrays below hold samples and atoms as rows, so they are the transposes.
"""

import numpy as np
from scipy.linalg import block_diag

from lplc.methods.coding import DictionaryClassifier
from lplc.methods.parameters import NON_NEGATIVE, POSITIVE, decades, estimator, optional, parameter, whole
from lplc.methods.shared.base import PursuitClassifier, classwise_atoms, ridge_classifier
from lplc.solvers.arrays import Array, directions, inner
from lplc.solvers.graphs import neighbor_laplacian
from lplc.solvers.omp import omp_codes
from lplc.solvers.ridge import invert_positive, shifted

_START_ITERATIONS = 2


def coupled_codes(samples: Array, atoms: Array, penalty: Array, others: Array, gamma: float) -> Array:
    """Return the codes Z that minimise ``|X - D Z|^2 + tr(Z' penalty Z) + gamma |Z - others|^2``."""
    return (samples @ atoms.T + gamma * others) @ invert_positive(shifted(atoms @ atoms.T + penalty, gamma))


def fitted_atoms(samples: Array, codes: Array, label_codes: Array) -> Array:
    """Return the shortest atoms that minimise both reconstruction errors."""
    code_gram = codes.T @ codes + label_codes.T @ label_codes
    # This slight ridge stands in for the pseudo-inverse: with more atoms than samples the matrix is singular.
    inverse = invert_positive(shifted(code_gram, 1e-10 * code_gram.trace()))
    return inverse @ ((codes + label_codes).T @ samples)


@estimator
class LCLEDL(PursuitClassifier, DictionaryClassifier):
    """Locality-constrained and label embedding dictionary learning.

    Learns atoms D, each of one class, and two sets of codes on
    ``|X - D Z|^2 + alpha tr(Z' L Z) + |X - D V|^2 + beta tr(V' U V) + gamma |Z - V|^2``. L is the Laplacian of a
    neighbour graph on the atoms, and U averages over each class's atoms. W is a ridge classifier on Z.
    Decision rule: the largest entry of ``W z``, where z is the query's code by orthogonal matching pursuit.

    Parameters
    ----------
    atoms_per_class
        The dictionary's size. A class gets no more atoms than it has distinct samples.
    alpha, beta, gamma
        The weights of the locality term, the label term, and the term that ties the two codes.
    n_neighbors, delta
        The graph joins each atom to this many others, by ``exp(-distance / delta)``.
    n_nonzero_coefs
        The most entries of a query's code.
        Unset, it is a twentieth of the number of features, from 1 to 30.
    max_iter, tol
        Stop after this many iterations, or when the objective changes by less than this share of its value.
    random_state
        Seeds the choice of samples for the start.

    Attributes
    ----------
    atoms_ : (n_atoms, n_features)
        Of unit norm.
    coef_ : (n_classes, n_atoms)
        W.
    objective_ : (n_iter_,)
        It can rise, since the graph is rebuilt.
    n_iter_ : int

    Notes
    -----
    The steps follow section 2.2 of the LPLC-HDL paper and a program that could not be confirmed as the
    authors'; they were not checked against the original. As in that program, the atoms, the training codes and
    the columns of W are scaled to unit norm only after the last iteration. The edge weights have the form
    of the LPLC-HDL paper's, where the program has a Gaussian. The start is K-SVD within each class.

    References
    ----------
    Li, Lai, Xu, Yang and Zhang, "A locality-constrained and label embedding dictionary learning algorithm
    for image classification", IEEE TNNLS 28(2), 2017.
    """

    published_name = "LCLE-DL"

    alpha: float = parameter(1e-2, NON_NEGATIVE, grid=decades(-3, -1, 2))
    beta: float = parameter(1e-2, NON_NEGATIVE, grid=decades(-3, -1, 2))
    gamma: float = parameter(1e-1, POSITIVE, grid=decades(-2, 0, 2))
    n_neighbors: int = parameter(1, whole(0))
    delta: float = parameter(4.0, POSITIVE)
    n_nonzero_coefs: int | None = parameter(None, optional(whole(1)), grid=[10, 30, 100], query=True)

    def _fit(self, samples: Array, labels: Array) -> None:
        span, rows, drawn = self._start(samples.astype(np.float64, copy=False), labels, self.random_state)
        samples, per_class = span.coordinates, int(self.atoms_per_class)
        atoms = classwise_atoms(samples, rows, drawn, per_class, _START_ITERATIONS)
        codes = omp_codes(samples, atoms, per_class)
        label_penalty = self.beta * block_diag(*(np.ones((len(block),) * 2) / len(block) for block in drawn))

        def iterate() -> float:
            nonlocal atoms, codes
            locality_penalty = self.alpha * neighbor_laplacian(atoms, int(self.n_neighbors), self.delta)
            label_codes = coupled_codes(samples, atoms, label_penalty, codes, self.gamma)
            atoms = fitted_atoms(samples, codes, label_codes)
            codes = coupled_codes(samples, atoms, locality_penalty, label_codes, self.gamma)
            total = self.gamma * inner(codes - label_codes, codes - label_codes)
            for part, penalty in ((codes, locality_penalty), (label_codes, label_penalty)):
                residuals = samples - part @ atoms
                total += inner(residuals, residuals) + inner(part @ penalty, part)
            return total

        self._descend(iterate)
        coef = directions(ridge_classifier(directions(codes), rows).T).T
        self._keep(span.leave(directions(atoms)), coef, codes)
