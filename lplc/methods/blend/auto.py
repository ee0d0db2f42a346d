"""A blend of cheap methods and kernels, chosen on the training samples.

A view is the samples at unit norm, or their coordinates for one rbf kernel. A candidate is a method with one weight, on
one view. All are scored in the same folds through the methods' search hook, and ``selection`` picks a few.
"""

import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.utils import check_random_state

from lplc.errors import ModelWarning, counted
from lplc.methods.base import Classifier
from lplc.methods.blend.selection import choose, standardized, usual_variance
from lplc.methods.linear.dlsr import DLSR
from lplc.methods.linear.lda import LDA
from lplc.methods.linear.ridge import Ridge
from lplc.methods.parameters import SEED, Seed, estimator, parameter
from lplc.methods.representation.crc import CRC
from lplc.methods.representation.nsc import NSC
from lplc.methods.representation.wdsrc import WDSRC
from lplc.search.folds import Fold, Positions, deal, equal_rows, first_folds, stratified_sample
from lplc.solvers.arrays import Array, batches, directions, square_bytes, squared_norms
from lplc.solvers.kernels import kernel_map, median_distance, squared_distances
from lplc.solvers.threads import product

Candidate = tuple[int, type[Classifier], dict[str, Any]]  # a view, a method and its setting

_GAMMAS = (0.5, 2.0)  # of the views after the first
_SETTINGS: dict[type[Classifier], list[dict[str, Any]]] = {
    LDA: [{"shrinkage": shrinkage} for shrinkage in (0.01, 0.1, 0.5)],
    CRC: [{"lam": lam} for lam in (1e-3, 1e-2, 0.1, 1.0)],
    Ridge: [{"lam": lam} for lam in (1e-2, 0.1, 1.0)],
    DLSR: [{"lam": lam} for lam in (1e-2, 0.3)],
    NSC: [{"lam": lam} for lam in (1e-2, 0.1)],
    WDSRC: [{"lam": lam, "gamma": gamma} for lam, gamma in ((1e-3, 1e-3), (1e-2, 1e-2), (0.1, 0.1))],
}
_N_CHOICES = 6
# The choice is made on a stratified sample of about so many, and ends once so many of them have been held out.
_MOST_TO_CHOOSE_ON, _ENOUGH_HELD_OUT = 1500, 800
_MOST_CLASSES = 300  # that the choice is made on
_MOST_LANDMARKS = 2000
# WDSRC holds several matrices of samples by samples, and is no candidate beyond so many.
_MOST_FOR_ONE_SYSTEM = 3000
# With nothing to hold out, the blend is these, and their mean score is multiplied by this.
_FALLBACK: list[Candidate] = [(0, CRC, {"lam": 1e-2}), (0, Ridge, {"lam": 0.1})]
_FALLBACK_FACTOR = 2.0


def comparable(method: type[Classifier], scores: Array) -> Array:
    """Return scores, (n_queries, n_classes), in which a difference means the same at either end.

    CRC's are quotients, which grow without bound for the classes that do not matter.
    """
    return -np.log(np.maximum(-scores, 1e-12)) if method is CRC else scores


def held_out_scores(
    views: list[Array], labels: Array, folds: list[Positions], methods: list[type[Classifier]]
) -> Iterator[tuple[Candidate, Array]]:
    """Yield each candidate with its scores, (n_held_out, n_classes)."""
    for number, view in enumerate(views):
        by_fold = []
        for train, held_out in folds:
            fold = Fold(view[train], labels[train], view[held_out], rough=True)
            by_fold.append([list(method()._score_settings(_SETTINGS[method], fold)) for method in methods])
        for method, of_method in zip(methods, zip(*by_fold, strict=True), strict=True):
            for setting, parts in zip(_SETTINGS[method], zip(*of_method, strict=True), strict=True):
                yield (number, method, setting), comparable(method, np.concatenate(parts))


@estimator
class AutoClassifier(Classifier):
    """A blend of cheap methods and kernels, with nothing to set.

    Its candidates are LDA, CRC, ridge regression, DLSR, NSC and WDSRC, each at a few weights, on the samples at unit
    norm and through rbf kernels of two widths. It scores them by cross-validation on the samples that it is fitted on.
    It then picks six, one at a time and with repeats, whose mean standardised score has the least log loss, and fits
    these on all samples. Decision rule: the highest mean score. ``predict_proba`` is a softmax of it, at the scale that
    suited the held-out samples.

    Parameters
    ----------
    random_state
        Seeds the folds, and the choice of samples where there are thousands.

    Attributes
    ----------
    best_params_ : dict
        ``blend`` says in words what was chosen.
    members_ : list
        The chosen methods, each fitted on its view of the samples.
    weights_ : (n_members,)
        How often each was picked, as a share.

    Notes
    -----
    This is lplc's own method, after Caruana's ensemble selection. Of more than 1,500 samples, a stratified sample
    of at most 300 classes makes the choice. Of more than 2,000, a random choice are the kernels' landmarks, and beyond
    3,000 WDSRC is left out. A class's only sample is never held out, and a warning says what could not be chosen.

    References
    ----------
    Caruana, Niculescu-Mizil, Crew and Ksikes, "Ensemble selection from libraries of models", ICML 2004.
    """

    published_name = "Auto"

    random_state: Seed = parameter(None, SEED)

    tunes_itself = True
    _scale_free = True

    def least_memory(self, n_samples: int, n_features: int, n_classes: int) -> int:
        return len(_GAMMAS) * square_bytes(min(n_samples, _MOST_LANDMARKS))

    def _check_samples(self, samples: Array) -> None:
        if not samples.any():
            raise ValueError("every training sample is zero")

    def _fit(self, samples: Array, labels: Array) -> None:
        rng = check_random_state(self.random_state)
        methods = [method for method in _SETTINGS if method is not WDSRC or len(samples) <= _MOST_FOR_ONE_SYSTEM]
        _warn_of_single_samples(samples, labels)
        few = stratified_sample(labels, _MOST_TO_CHOOSE_ON, _MOST_CLASSES, rng)
        self._set_landmarks(samples[few])
        picks = self._choose(samples[few], np.unique(labels[few], return_inverse=True)[1], methods, rng)
        if len(few) < len(samples):
            self._set_landmarks(samples[np.sort(rng.permutation(len(samples))[:_MOST_LANDMARKS])])
        self.members_ = [method(**setting) for _, method, setting in picks]
        self._views = np.array([view for view, _, _ in picks])
        for view in np.unique(self._views):
            rows = self._view(view, samples)
            for member in np.array(self.members_)[self._views == view]:
                member._fit(rows, labels)
        if not self._views.any():  # a model file need not hold what no member uses
            self._landmarks: Array = np.empty(0)
            self._maps: Array = np.empty(0)

    def _choose(
        self, samples: Array, labels: Array, methods: list[type[Classifier]], rng: np.random.RandomState
    ) -> list[Candidate]:
        """Return the blend's candidates. Sets ``weights_``, their ``_variances``, and the softmax's ``_factor``."""
        folds = first_folds(deal(labels, equal_rows(samples), seed=rng.randint(2**31)), _ENOUGH_HELD_OUT)
        if not folds:
            self.weights_, self._variances = np.full(len(_FALLBACK), 1 / len(_FALLBACK)), np.zeros(len(_FALLBACK))
            self._factor = _FALLBACK_FACTOR
            return _FALLBACK
        views = [self._view(view, samples) for view in range(1 + len(_GAMMAS))]
        candidates, variances, scores = [], [], []
        # Neither a poor candidate nor a fold with one sample of each class is cause for a warning.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            for candidate, raw in held_out_scores(views, labels, folds, methods):
                candidates.append(candidate)
                variances.append(usual_variance(raw))
                scores.append(standardized(raw, variances[-1]))
        in_fold_order = np.concatenate([held_out for _, held_out in folds])
        chosen, self._factor = choose(scores, labels[in_fold_order], _N_CHOICES)
        numbers, counts = zip(*Counter(chosen).most_common(), strict=True)
        self.weights_, self._variances = np.array(counts) / _N_CHOICES, np.array(variances)[list(numbers)]
        return [candidates[number] for number in numbers]

    def _set_landmarks(self, landmarks: Array) -> None:
        distances = squared_distances(landmarks, landmarks)
        self._landmarks, self._median = landmarks, median_distance(distances)
        self._maps = np.stack([kernel_map(np.exp(-gamma * distances / self._median)) for gamma in _GAMMAS])

    def _view(self, view: int, samples: Array) -> Array:
        """Return the samples as the members of this view see them, in float64 and at unit norm."""
        if view == 0:
            return directions(samples.astype(np.float64, copy=False))
        rows = np.empty((len(samples), len(self._landmarks) + 1))
        for batch in batches(len(samples), 1, 1024):
            distances = squared_distances(samples[batch], self._landmarks) / self._median
            rows[batch, :-1] = product(np.exp(-_GAMMAS[view - 1] * distances), self._maps[view - 1])
        # The last coordinate is a sample's distance from the landmarks' span, which residuals must include.
        rows[:, -1] = np.sqrt(np.maximum(1 - squared_norms(rows[:, :-1]), 0))
        return rows

    def _scores(self, queries: Array) -> Array:
        views = {view: self._view(view, queries) for view in set(self._views.tolist())}
        parts = zip(self.members_, self._views.tolist(), self._variances, self.weights_, strict=True)
        weighted = [
            weight * standardized(comparable(type(member), member._scores(views[view])), variance)
            for member, view, variance, weight in parts
        ]
        return self._factor * np.sum(weighted, axis=0)

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return each class's probability, (n_samples, n_classes)."""
        return self._in_batches(lambda queries: softmax(self._checked_scores(queries), axis=1), X)

    @property
    def best_params_(self) -> dict[str, str]:  # type: ignore[override]
        texts = []
        for member, view, weight in zip(self.members_, self._views.tolist(), self.weights_, strict=True):
            setting = [f"{name} {getattr(member, name):g}" for name in _SETTINGS[type(member)][0]]
            kernel = [f"rbf kernel {_GAMMAS[view - 1]:g}"] if view else []
            texts.append(f"{weight:.0%} {member.published_name} ({', '.join([*setting, *kernel])})")
        return {"blend": " + ".join(texts).replace("lam ", "lambda ")}


def _warn_of_single_samples(samples: Array, labels: Array) -> None:
    is_single = np.array([(rows == rows[0]).all() for rows in (samples[labels == one] for one in np.unique(labels))])
    if is_single.all():
        message = (
            "no class has two different samples, so none can be held out: the blend is a fixed one of CRC and ridge "
            "regression, and its probabilities are not calibrated"
        )
    elif n_single := int(is_single.sum()):
        message = (
            f"the blend and its probabilities could not be chosen for {counted(n_single, 'class')} with only one "
            "distinct sample, and rest on the other classes"
        )
    else:
        return
    warnings.warn(message, ModelWarning, stacklevel=4)
