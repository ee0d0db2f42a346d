"""LPLC-HDL that chooses its own weights, by cross-validation on its training samples.

A search over lam, gamma and eta together would take hundreds of fits. Four facts cut that to a few:

- The atoms change slowly with gamma, and one eigendecomposition of their Gram matrix gives the queries'
  codes (23) at every ridge weight. So one dictionary scores several values of gamma.
- Past the size of that Gram matrix lam changes nothing, so one value stands for all large ones.
- At a large eta the shared codes are small and learning settles in a few iterations, so gamma is searched there.
  At a smaller eta it is slow, and the trials run almost as long as the last fit. All share a k-means start.
- Objective (4) is homogeneous in the samples, so the same candidates serve at any scale of the data.

A setting is an unfitted ``LPLCHDL``, which has the values to try as its parameters.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy.special import ndtr
from sklearn.utils import check_random_state

from lplc.methods.coding import ProjectionClassifier
from lplc.methods.hybrid.lplc_hdl import LPLCHDL, Problem, iterate, kmeans_start, start
from lplc.methods.parameters import NON_NEGATIVE, PRECISION, SEED, Seed, estimator, optional, parameter, whole
from lplc.solvers.arrays import Array, consecutive, sort_by_class, square_bytes
from lplc.solvers.residuals import class_residuals
from lplc.solvers.span import Span

_FOLDS = 5
# Further folds are left out once this many samples are held out.
_ENOUGH_QUERIES = 500
_GAMMA_ITERATIONS = 4
_TRIAL_ITERATIONS = 15
_GAMMAS = (3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
# The first of each is the starting value.
_ETAS = (100.0, 10.0, 0.3)
_LAMS = (1e4, 1.0)
# Trials run in the samples' precision, and float32 would not bear a smaller ridge weight.
_SMALLEST_TRIAL_GAMMA = 1e-3
# Sizes that are chosen stay below these, so that the search takes minutes at most.
_MOST_CLASS_ATOMS = 2000
_MOST_ATOMS_PER_CLASS = 30
_MOST_SHARED_ATOMS = 100
# The parameters of LPLCHDL that the search sets.
_CHOSEN = ("atoms_per_class", "shared_atoms", "lam", "gamma", "eta")


@dataclass(frozen=True, eq=False)
class Fold:
    """The samples that a trial learns from, and the held-out queries that score it."""

    samples: Array  # sorted by class
    rows: list[slice]
    queries: Array
    labels: Array  # of the queries
    seed: int
    # The k-means starts that trials share, by the dictionary's two sizes.
    starts: dict[tuple[int, int], tuple[Array, Array]] = field(default_factory=dict)


def fold_places(samples: Array, labels: Array, rng: np.random.RandomState) -> Array:
    """Deal the samples to stratified folds. Returns each one's fold, (n_samples,), or -1 for a class's only sample.

    Copies count as one, since a copy in another fold would reward remembering.
    """
    _, firsts, members = np.unique(np.column_stack([labels, samples]), axis=0, return_index=True, return_inverse=True)
    order = rng.permutation(np.sort(firsts))
    places = np.empty(len(labels), dtype=int)
    places[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(order)) % _FOLDS
    # NumPy 2.0.0 returns `members` as a column.
    return np.where(np.bincount(labels[firsts])[labels] > 1, places[firsts[members.ravel()]], -1)


def folds_of(samples: Array, labels: Array, rng: np.random.RandomState) -> list[Fold]:
    """Make the folds, in coordinates of the samples' span. There may be none at all."""
    places, samples = fold_places(samples, labels, rng), Span.of(samples).coordinates
    folds: list[Fold] = []
    for place in range(_FOLDS):
        held_out = places == place
        if held_out.any() and samples[~held_out].any() and sum(len(fold.labels) for fold in folds) < _ENOUGH_QUERIES:
            folds.append(
                Fold(*sort_by_class(samples[~held_out], labels[~held_out]), samples[held_out], labels[held_out], place)
            )
    return folds


def learned_atoms(fold: Fold, setting: LPLCHDL, n_iter: int) -> Array:
    """Run ``n_iter`` iterations of LPLC-HDL from the fold's start, and return all atoms, the shared ones first."""
    sizes = setting.atoms_per_class, setting.shared_atoms
    if sizes not in fold.starts:
        fold.starts[sizes] = kmeans_start(fold.samples, fold.rows, *sizes, np.random.RandomState(fold.seed))
    gamma = max(setting.gamma, _SMALLEST_TRIAL_GAMMA)
    problem = Problem(
        Span(fold.samples, None),
        fold.rows,
        lam=setting.lam,
        beta=gamma,
        gamma=gamma,
        eta=setting.eta,
        n_neighbors=setting.n_neighbors,
        delta=setting.delta,
        as_printed=False,
    )
    state = start(problem, *fold.starts[sizes])
    for _ in range(n_iter):
        iterate(problem, state)
    return np.vstack([state.shared_atoms, state.class_atoms])


def residual_path(queries: Array, atoms: Array, columns: list[slice], ridges: Iterable[float]) -> list[Array]:
    """Return the class residuals (24), (n_queries, n_classes), at each ridge weight.

    One eigendecomposition on the atoms' smaller side serves all weights.
    """
    wide = atoms.astype(np.float64)
    few_atoms = len(atoms) <= atoms.shape[1]
    values, vectors = np.linalg.eigh(wide @ wide.T if few_atoms else wide.T @ wide)
    into, back = (wide.T @ vectors, vectors.T) if few_atoms else (vectors, (wide @ vectors).T)
    spectral, back = (queries @ into).astype(atoms.dtype), back.astype(atoms.dtype)
    shrunk = (spectral / (np.maximum(values, 0) + ridge).astype(atoms.dtype) for ridge in ridges)
    return [class_residuals(queries, coefficients @ back, atoms, columns) for coefficients in shrunk]


def credits(residuals: Array, labels: Array) -> Array:
    """Give each query a credit, (n_queries,): near 1 for a clear hit, and near 0 for a clear miss.

    Their mean is an accuracy without its steps.
    """
    is_true_class = np.arange(residuals.shape[1]) == labels[:, None]
    leads = np.where(is_true_class, np.inf, residuals).min(axis=1) - residuals[is_true_class]
    # The width narrows with the number of samples as that of a kernel density estimate does.
    width = np.median(np.abs(leads)) * len(leads) ** -0.2
    return ndtr(leads / width) if width else (np.sign(leads) + 1) / 2


def trial(folds: list[Fold], setting: LPLCHDL, ridges: Iterable[float], n_iter: int = _TRIAL_ITERATIONS) -> list[Array]:
    """Learn with this setting in each fold. Returns the held-out samples' credits, for each ridge weight."""
    paths = []
    for fold in folds:
        atoms = learned_atoms(fold, setting, min(n_iter, int(setting.max_iter)))
        columns = consecutive([setting.atoms_per_class] * len(fold.rows), start=setting.shared_atoms)
        paths.append(residual_path(fold.queries, atoms, columns, ridges))
    labels = np.concatenate([fold.labels for fold in folds])
    return [credits(np.vstack(parts), labels) for parts in zip(*paths, strict=True)]


def best_gamma(folds: list[Fold], setting: LPLCHDL) -> float:
    """Return the gamma with the highest mean credit.

    Atoms are learned at every second value. One in between gets the mean score of both its neighbours' atoms.
    """
    scores: dict[float, list[float]] = {gamma: [] for gamma in _GAMMAS}
    for place in range(1, len(_GAMMAS), 2):
        near = _GAMMAS[place - 1 : place + 2]
        near_credits = trial(folds, replace(setting, gamma=_GAMMAS[place]), near, _GAMMA_ITERATIONS)
        for gamma, sample_credits in zip(near, near_credits, strict=True):
            scores[gamma].append(sample_credits.mean())
    return max(scores, key=lambda gamma: float(np.mean(scores[gamma])))


def search(folds: list[Fold], setting: LPLCHDL, axes: dict[str, tuple[Any, ...]]) -> LPLCHDL:
    """Return the best variant of this setting, given the values to try for each parameter but gamma.

    It finds gamma, and then moves along the axes one at a time. The first value of an axis stays unless another
    beats it by half the standard error of their gap.
    """
    best = replace(setting, **{name: values[0] for name, values in axes.items()})
    if not folds:
        return best
    best = replace(best, gamma=best_gamma(folds, best))
    (scores,) = trial(folds, best, [best.gamma])
    for name, values in axes.items():
        for value in values[1:]:
            rival = replace(best, **{name: value})
            (rival_scores,) = trial(folds, rival, [rival.gamma])
            gaps = rival_scores - scores
            if gaps.mean() > gaps.std() / np.sqrt(len(gaps)) / 2:
                best, scores = rival, rival_scores
    return best


def candidate_sizes(labels: Array) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the values to try for ``atoms_per_class``, and for ``shared_atoms``."""
    counts = np.bincount(labels)
    most = min(0.75 * np.median(counts), _MOST_ATOMS_PER_CLASS, _MOST_CLASS_ATOMS / len(counts))
    shared = min(len(labels) / 4, _MOST_SHARED_ATOMS)
    return _distinct_sizes([most, most / 2]), _distinct_sizes([shared, shared / 4])


def _distinct_sizes(sizes: list[float]) -> tuple[int, ...]:
    """Round the sizes to whole numbers from 1, and drop repeats."""
    return tuple(dict.fromkeys(max(1, round(size)) for size in sizes))


@estimator
class LPLCHDLCV(ProjectionClassifier):
    """LPLC-HDL with nothing to tune.

    Chooses lam, gamma and eta by five-fold cross-validation on the samples that it is fitted on, and
    then fits LPLC-HDL with them on all of those samples. Decision rule (24): the class whose atoms,
    together with the shared ones, leave the smallest squared residual.

    Parameters
    ----------
    atoms_per_class, shared_atoms
        The dictionary's sizes. One that is unset is chosen too.
    max_iter, tol
        The last fit stops after this many iterations, or when (4) changes by less than this share of its value.
    dtype
        The precision of the last fit, as for LPLC-HDL.
    random_state
        Seeds the folds and the k-means start.

    Attributes
    ----------
    lam_, gamma_, eta_, atoms_per_class_, shared_atoms_
        What was chosen. ``LPLCHDL`` with these values and the same whole-number seed is the same model.
    best_params_ : dict
        The same, by the names of ``LPLCHDL``'s arguments.
    atoms_, projection_, objective_, n_iter_
        Those of that model.

    Notes
    -----
    The paper leaves the choice of the weights open, so the search is lplc's own. It scores gamma from
    3e-4 to 30 in half decades, eta at 100, 10 and 0.3, and lam at 1e4 and 1, by a smoothed accuracy.
    An unset size is tried at two values, which follow from the numbers of samples and classes.

    References
    ----------
    Song et al., "Locality preserving and label-aware constraint-based hybrid dictionary learning for
    image classification", Applied Sciences 11(16), 7701, 2021. doi:10.3390/app11167701
    """

    published_name = "LPLC-HDL-CV"

    atoms_per_class: int | None = parameter(None, optional(whole(1)))
    shared_atoms: int | None = parameter(None, optional(whole(0)))
    max_iter: int = parameter(20, whole(0))
    tol: float = parameter(1e-4, NON_NEGATIVE)
    dtype: DTypeLike = parameter("auto", PRECISION)
    random_state: Seed = parameter(None, SEED)

    has_objective = True
    tunes_itself = True
    _scale_free = True

    def least_memory(self, n_samples: int, n_features: int, n_classes: int) -> int:
        # A size that the search chooses is small.
        return square_bytes((self.shared_atoms or 0) + n_classes * (self.atoms_per_class or 0))

    def _fit(self, samples: Array, labels: Array) -> None:
        per_class, shared = candidate_sizes(labels)
        axes = {
            "atoms_per_class": per_class if self.atoms_per_class is None else (int(self.atoms_per_class),),
            "shared_atoms": shared if self.shared_atoms is None else (int(self.shared_atoms),),
            "eta": _ETAS,
            "lam": _LAMS,
        }
        folds = folds_of(samples, labels, check_random_state(self.random_state))
        model = search(folds, LPLCHDL(**self.get_params()), axes)
        model._fit(samples, labels)
        self.atoms_, self.projection_, self._columns = model.atoms_, model.projection_, model._columns
        self.objective_, self.n_iter_ = model.objective_, model.n_iter_
        self.lam_, self.gamma_, self.eta_ = model.lam, model.gamma, model.eta
        self.atoms_per_class_, self.shared_atoms_ = model.atoms_per_class, model.shared_atoms

    @property
    def best_params_(self) -> dict[str, float]:
        return {name: getattr(self, f"{name}_") for name in _CHOSEN}
