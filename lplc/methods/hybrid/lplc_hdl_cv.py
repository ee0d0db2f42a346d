"""LPLC-HDL that chooses its own weights, by cross-validation on its training samples.

A search over lam, gamma and eta together would take hundreds of fits. Four facts cut that to a few:

- A few iterations show which power of ten suits gamma. Only that value and its two neighbours get longer trials.
- Past the size of the atoms' Gram matrix lam changes nothing, so one value stands for all large ones.
- At a large eta the shared codes are small and learning settles in a few iterations, so gamma is searched there.
  At a smaller eta it is slow, and the trials run almost as long as the last fit. All share a k-means start.
- Objective (4) is homogeneous in the samples, so the same candidates serve at any scale of the data.

``LPLCHDL.score_settings`` runs the trials. Here a setting is an unfitted ``LPLCHDL`` with the values to try.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy.special import ndtr
from sklearn.utils import check_random_state

from lplc.methods.coding import ProjectionClassifier
from lplc.methods.fold import Fold, fold_places
from lplc.methods.hybrid.lplc_hdl import LPLCHDL
from lplc.methods.parameters import NON_NEGATIVE, PRECISION, SEED, Seed, estimator, optional, parameter, whole
from lplc.solvers.arrays import Array
from lplc.solvers.span import Span

_FOLDS = 5
# Further folds are left out once this many samples are held out.
_ENOUGH_QUERIES = 500
_TRIAL_ITERATIONS = 15
_GAMMAS = (3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
# The first of each is the starting value.
_ETAS = (100.0, 10.0, 0.3)
_LAMS = (1e4, 1.0)
# Sizes that are chosen stay below these, so that the search takes minutes at most.
_MOST_CLASS_ATOMS = 2000
_MOST_ATOMS_PER_CLASS = 30
_MOST_SHARED_ATOMS = 100
# The parameters of LPLCHDL that the search sets.
_CHOSEN = ("atoms_per_class", "shared_atoms", "lam", "gamma", "eta")

# A fold, and the labels of its queries.
LabelledFold = tuple[Fold, Array]


def folds_of(samples: Array, labels: Array, rng: np.random.RandomState) -> list[LabelledFold]:
    """Make the folds, in coordinates of the samples' span. There may be none at all."""
    places, samples = fold_places(samples, labels, _FOLDS, rng), Span.of(samples).coordinates
    folds: list[LabelledFold] = []
    for place in range(_FOLDS):
        held_out = places == place
        if held_out.any() and samples[~held_out].any() and sum(len(truth) for _, truth in folds) < _ENOUGH_QUERIES:
            folds.append((Fold(samples[~held_out], labels[~held_out], samples[held_out]), labels[held_out]))
    return folds


def credits(scores: Array, labels: Array) -> Array:
    """Give each query a credit, (n_queries,): near 1 for a clear hit, and near 0 for a clear miss.

    ``scores`` is what ``decision_function`` gives. The mean credit is an accuracy without its steps.
    """
    if scores.ndim == 1:
        scores = np.column_stack([np.zeros_like(scores), scores])
    is_true_class = np.arange(scores.shape[1]) == labels[:, None]
    leads = scores[is_true_class] - np.where(is_true_class, -np.inf, scores).max(axis=1)
    # The width narrows with the number of samples as that of a kernel density estimate does.
    width = np.median(np.abs(leads)) * len(leads) ** -0.2
    return ndtr(leads / width) if width else (np.sign(leads) + 1) / 2


def trials(folds: list[LabelledFold], settings: Sequence[LPLCHDL], *, rough: bool = False) -> list[Array]:
    """Score the settings in each fold. Returns the held-out samples' credits, for each setting."""
    changes = [{name: getattr(setting, name) for name in _CHOSEN} for setting in settings]
    by_fold = []
    for seed, (fold, _) in enumerate(folds):
        model = replace(settings[0], max_iter=min(settings[0].max_iter, _TRIAL_ITERATIONS), random_state=seed)
        by_fold.append(list(model.score_settings(changes, replace(fold, rough=rough))))
    labels = np.concatenate([truth for _, truth in folds])
    return [credits(np.concatenate(scores), labels) for scores in zip(*by_fold, strict=True)]


def with_best_gamma(folds: list[LabelledFold], setting: LPLCHDL) -> tuple[LPLCHDL, Array]:
    """Score every second gamma roughly, and then the best and its neighbours. Returns the winner and its credits."""
    variants = [replace(setting, gamma=gamma) for gamma in _GAMMAS]
    middle = 1 + 2 * int(np.argmax(np.mean(trials(folds, variants[1::2], rough=True), axis=1)))
    near = variants[middle - 1 : middle + 2]
    return max(zip(near, trials(folds, near), strict=True), key=lambda pair: pair[1].mean())


def search(folds: list[LabelledFold], setting: LPLCHDL, axes: dict[str, tuple[Any, ...]]) -> LPLCHDL:
    """Return the best variant of this setting, given the values to try for each parameter but gamma.

    It finds gamma, and then moves along the axes one at a time. The first value of an axis stays unless another
    beats it by half the standard error of their gap.
    """
    best = replace(setting, **{name: values[0] for name, values in axes.items()})
    if not folds:
        return best
    best, scores = with_best_gamma(folds, best)
    for name, values in axes.items():
        for value in values[1:]:
            rival = replace(best, **{name: value})
            (rival_scores,) = trials(folds, [rival])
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
        smallest = LPLCHDL(atoms_per_class=self.atoms_per_class or 1, shared_atoms=self.shared_atoms or 0)
        return smallest.least_memory(n_samples, n_features, n_classes)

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
