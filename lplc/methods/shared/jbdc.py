"""Joint Bayesian dictionary and classifier learning, by Gibbs sampling.

Sample i of class c and its one-hot label are explained through the same switches z:

    x_i = D (z_i * s_i) + noise,    h_i = W (z_i * t_i) + noise,    z_ki ~ Bernoulli(p_kc).

Both lines have one form, which ``Factors`` holds: normal atoms, normal weights with a precision for each
class, and normal noise. The precisions have vague gamma priors, and the p_kc a beta-process prior.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg.blas import dtrmm, dtrsm
from scipy.special import expit, logit
from sklearn.utils import check_random_state, gen_batches

from lplc.methods.parameters import estimator, optional, parameter, whole
from lplc.methods.shared.base import PursuitClassifier, ridge_classifier
from lplc.solvers.arrays import Array, inner, labels_of, one_hot, sizes_of
from lplc.solvers.omp import omp_codes
from lplc.solvers.ridge import shifted

_VAGUE = 1e-6  # shape and rate of the gamma priors
_START_SPARSITY = 10
_START_RIDGE = 1e-3
_BLOCK = 32  # atoms, so that most of a sweep is matrix products


class Factors:
    """One line of the model: ``targets = (switches * weights).T @ atoms + noise``.

    ``atoms`` is (n_atoms, n_entries), and an atom's prior precision is ``n_entries``. ``switches`` and ``weights``
    are (n_atoms, n_samples). ``targets`` is (n_samples, at most n_entries), and is zero in the entries beyond.
    ``weight_precisions`` is (n_samples,), and alike within a class.

    The conditionals are taken from Gram matrices, since a residual for each atom would take minutes a sweep.
    """

    def __init__(
        self,
        targets: Array,
        atoms: Array,
        switches: Array,
        weights: Array,
        weight_precisions: Array,
        noise_precision: float = 1e6,
    ) -> None:
        self.targets, self.weights = targets, weights
        self.weight_precisions, self.noise_precision = weight_precisions, noise_precision
        self.set_atoms(atoms)
        self.set_codes(switches)

    def set_atoms(self, atoms: Array) -> None:
        """Take new atoms, and compute their products with each other and with the targets."""
        self.atoms, self.gram = atoms, atoms @ atoms.T
        self.correlations = atoms[:, : self.targets.shape[1]] @ self.targets.T

    def set_codes(self, switches: Array) -> None:
        """Compute the codes of these switches and the present weights, and their Gram matrix."""
        self.codes = switches * self.weights
        self.code_gram = self.codes @ self.codes.T

    def draw_atoms(self, normals: Array) -> None:
        """Draw each atom in turn, given the new ones before it and the old ones after it.

        That is one triangular system. ``normals`` holds standard normal draws, in the shape of the atoms.
        """
        precisions = shifted(self.noise_precision * self.code_gram, self.atoms.shape[1])
        # BLAS works in place on the transposes, with one triangle of `precisions` each time.
        sides = dtrmm(-1.0, np.triu(precisions, 1).T, self.atoms.T, side=1, lower=True).T
        sides[:, : self.targets.shape[1]] += (self.noise_precision * self.codes) @ self.targets
        sides += np.sqrt(precisions.diagonal())[:, None] * normals
        self.set_atoms(dtrsm(1.0, precisions.T, sides.T, side=1, overwrite_b=True).T)

    def switch_evidence(self, k: int, pulls: Array) -> Array:
        """Return what each sample adds to the log-odds of using atom k. ``pulls`` comes from ``other_pulls``."""
        return self.noise_precision * self.weights[k] * (pulls - self.weights[k] * (self.gram[k, k] / 2))

    def weight_posterior(self, k: int, switches: Array, pulls: Array) -> tuple[Array, Array]:
        """Return the means and the precisions of the weights on atom k, given its switches. All are (n_samples,)."""
        precisions = self.weight_precisions + switches * (self.noise_precision * self.gram[k, k])
        return switches * (self.noise_precision * pulls) / precisions, precisions

    def other_pulls(self, switches: Array) -> Iterator[Array]:
        """Yield each atom's products, (n_samples,), with what all other atoms leave of the targets.

        The caller may change an atom's switches and weights before it asks for the next.
        """
        gram, codes = self.gram.copy(), switches * self.weights
        np.fill_diagonal(gram, 0)
        for block in gen_batches(len(gram), _BLOCK):
            outside = self.correlations[block] - gram[block] @ codes + gram[block, block] @ codes[block]
            for k, pulls in enumerate(outside, block.start):
                yield pulls - gram[k, block] @ codes[block]
                codes[k] = switches[k] * self.weights[k]

    def draw_precisions(self, rows: list[slice], rng: np.random.RandomState) -> None:
        """Draw the precision of the noise, and that of each class's weights."""
        energy = inner(self.targets, self.targets)
        error = energy - 2 * inner(self.codes, self.correlations) + inner(self.code_gram, self.gram)
        self.noise_precision = _draw_precision(len(self.targets) * self.atoms.shape[1], max(error, 0), rng)
        for in_class in rows:
            weights = self.weights[:, in_class]
            self.weight_precisions[in_class] = _draw_precision(weights.size, inner(weights, weights), rng)


def _draw_precision(n_values: int, energy: float, rng: np.random.RandomState) -> float:
    """Draw from the posterior of a precision, given normal values whose squares add up to ``energy``."""
    return float(rng.gamma(_VAGUE + n_values / 2, 1 / (_VAGUE + energy / 2)))


def sweep(models: list[Factors], switches: Array, log_odds: Array, rng: np.random.RandomState) -> None:
    """Draw all atoms, then each one's switches and weights, in place. Both arrays are (n_atoms, n_samples)."""
    for model in models:
        model.draw_atoms(rng.standard_normal(model.atoms.shape))
    for k, pulls in enumerate(zip(*(model.other_pulls(switches) for model in models), strict=True)):
        evidence = sum(model.switch_evidence(k, pull) for model, pull in zip(models, pulls, strict=True))
        switches[k] = rng.random_sample(switches.shape[1]) < expit(log_odds[k] + evidence)
        for model, pull in zip(models, pulls, strict=True):
            means, precisions = model.weight_posterior(k, switches[k], pull)
            model.weights[k] = means + rng.standard_normal(len(means)) / np.sqrt(precisions)
    for model in models:
        model.set_codes(switches)


def draw_log_odds(switches: Array, rows: list[slice], rng: np.random.RandomState) -> Array:
    """Draw each p_kc, and return its log-odds for each sample, (n_atoms, n_samples)."""
    sizes, n_atoms = sizes_of(rows), len(switches)
    uses = np.add.reduceat(switches, [in_class.start for in_class in rows], axis=1, dtype=int)
    mass = sizes.min() / 2
    shares = rng.beta(mass / n_atoms + uses, mass * (n_atoms - 1) / n_atoms + sizes - uses)
    return logit(np.clip(shares, 1e-12, 1 - 1e-12))[:, labels_of(rows)]


@estimator
class JBDC(PursuitClassifier):
    """Joint discriminative Bayesian dictionary and classifier learning.

    A sample is ``D (z * s)`` and its one-hot label is ``W (z * t)``, each plus noise. The binary switches z are
    common to both, and each class has its own chance of using each atom. Gibbs sampling draws all of them,
    and the last draw is the model. Decision rule: the largest entry of ``W a``, where a is the query's code
    by orthogonal matching pursuit.

    Parameters
    ----------
    atoms_per_class
        The dictionary starts from this many samples of each class, or from all if it has fewer. Atoms
        that end unused are dropped.
    n_nonzero_coefs
        The most entries of a query's code.
        Unset, it is a twentieth of the number of features, from 1 to 30.
    max_iter
        The number of Gibbs sweeps. All are taken.
    random_state
        Seeds the start and the draws.

    Attributes
    ----------
    atoms_ : (n_atoms, n_features)
        Of unit norm.
    coef_ : (n_classes, n_atoms)
        W, scaled with the atoms.
    n_iter_ : int

    Notes
    -----
    Only the outline of the model was checked against the publication. The priors, the start and the
    conditionals derived from them were not checked, so this is the least certain of lplc's methods. The
    priors suit samples of unit norm. The authors start from more atoms than samples, and take a few hundred
    sweeps. A sweep here draws all atoms before the switches and weights, which leaves the posterior unchanged.

    W is fitted to the label's weights t, and is applied to a code like s. The two start equal, and only the
    switches tie them. With more samples than atoms they drift apart as the chain runs, and accuracy can halve:
    there, put ``max_iter`` into the grid.

    References
    ----------
    Akhtar, Mian and Porikli, "Joint discriminative Bayesian dictionary and classifier learning", CVPR 2017.
    """

    published_name = "JBDC"

    n_nonzero_coefs: int | None = parameter(None, optional(whole(1)), grid=[3, 10, 30, 100], query=True)
    max_iter: int = parameter(40, whole(1))

    def _fit(self, samples: Array, labels: Array) -> None:
        rng = check_random_state(self.random_state)
        span, rows, drawn = self._start(samples.astype(np.float64, copy=False), labels, rng)
        samples, atoms = span.coordinates, np.vstack(drawn)
        codes = omp_codes(samples, atoms, _START_SPARSITY)
        # The priors and the noise look the same from any basis. In the span's, the samples end in zeros, which the
        # drawn atoms do not.
        atoms = np.pad(atoms, [(0, 0), (0, self.n_features_in_ - samples.shape[1])])
        coef = ridge_classifier(codes, rows, _START_RIDGE)
        switches = np.ascontiguousarray(codes.T != 0)
        models = [
            Factors(samples, atoms, switches, codes.T.copy(), np.ones(len(samples))),
            Factors(one_hot(rows), coef.T.copy(), switches, codes.T.copy(), np.ones(len(samples))),
        ]
        log_odds = np.zeros(switches.shape)
        for _ in range(int(self.max_iter)):
            sweep(models, switches, log_odds, rng)
            log_odds = draw_log_odds(switches, rows, rng)
            for model in models:
                model.draw_precisions(rows, rng)
        self._keep(span.leave(models[0].atoms), models[1].atoms.T, switches.T)
        self.n_iter_ = int(self.max_iter)
