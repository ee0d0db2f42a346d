"""What all classifiers share: checks at the public edge, labels, batches and the final decision."""

import warnings
from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from lplc.errors import ModelWarning
from lplc.methods.fold import Fold
from lplc.methods.parameters import Domain
from lplc.methods.symptoms import classes_differ_in_weak_directions
from lplc.solvers.arrays import Array, squared_norms
from lplc.solvers.threads import own_threads

T = TypeVar("T")

# Queries per batch. It bounds the working memory of prediction and changes no result.
BATCH = 1024
_MOST_KEPT_MODELS = 4  # for each fold of a search
_FLOATS = (np.float64, np.float32)
_WHOLE_NUMBERS = tuple(np.dtype(code) for code in np.typecodes["AllInteger"] + "?")


class ParameterError(ValueError):
    """A parameter that is out of range, alone or together with the others."""

    def __init__(self, parameter: str, problem: str) -> None:
        super().__init__(parameter, problem)
        self.parameter, self.problem = parameter, problem

    def __str__(self) -> str:
        return f"{self.parameter} {self.problem}"


@contextmanager
def clear_failures() -> Iterator[None]:
    """Turn a numerical breakdown into a ``ValueError`` that says the way out."""
    try:
        yield
    except (np.linalg.LinAlgError, FloatingPointError) as error:
        raise ValueError(
            f"the arithmetic broke down ({error}): take less extreme weights, or scale the samples to unit norm"
        ) from error


def _as_decisions(scores: Array) -> Array:
    """Follow scikit-learn, which gives only the second class's lead where there are two."""
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


class Classifier(ClassifierMixin, BaseEstimator, metaclass=ABCMeta):
    """A scikit-learn classifier that gives each class a score and picks the highest.

    A method declares its parameters with ``estimator`` and ``parameter``, and defines ``_fit`` and
    ``_scores``. Its docstring is what ``lplc methods NAME`` prints.

    The runner knows no method by name. It reads ``has_objective``, ``tunes_itself``, ``least_memory`` and
    ``ablations``, which a user's class may define too, without deriving from this one.
    """

    # The name in the method's own paper, which tables and figures show.
    published_name: ClassVar[str]
    domains: ClassVar[dict[str, Domain]]
    grid: ClassVar[dict[str, Sequence[Any]]]
    query_params: ClassVar[set[str]]
    # Whether fitting sets `objective_`, the objective after each iteration.
    has_objective: ClassVar[bool] = False
    # Whether fitting chooses the method's own weights, and reports them in `best_params_`.
    tunes_itself: ClassVar[bool] = False
    # Whether the length of the samples leaves the decisions unchanged.
    _scale_free = False
    # What to change, if the default weights pass over the weak directions in which some classes differ.
    _for_weak_directions: ClassVar[str] = ""
    # In a search, the fold that it is fitted on.
    _fold: Fold | None = None

    @abstractmethod
    def _fit(self, samples: Array, labels: Array) -> None:
        """Learn from float samples, which must stay unchanged, and labels that run from 0 without gaps."""

    @abstractmethod
    def _scores(self, queries: Array) -> Array:
        """Score each query for each class, (n_queries, n_classes), higher for a better match."""

    def least_memory(self, n_samples: int, n_features: int, n_classes: int) -> int:
        """Return the bytes that fitting and predicting need at the least, on a training set of this shape.

        A run is refused if it has less, so the figure is rounded down, and counts only the large square
        matrices. The parameters are read as they are, without a check. The default, 0, refuses nothing.
        """
        return 0

    def ablations(self) -> dict[str, tuple[str, dict[str, Any]]]:
        """Return the parts that a sweep's ``without`` can take out of this model. By default there are none.

        Each part's name maps to the title of the case, and to the parameters that switch the part off, by
        their Python names: ``{"label": ("no label term", {"lam": 0})}``.
        """
        return {}

    def _check_samples(self, samples: Array) -> None:
        """Raise ``ValueError`` for training samples that the method cannot learn from, and warn of poor ones."""
        # Whoever has set a weight may have set it for the samples' length.
        if self._scale_free or not self._has_default_weights():
            return
        lengths = np.sqrt(squared_norms(samples))
        if lengths.any() and not 1 / 4 < (length := np.median(lengths[lengths > 0])) < 4:
            message = f"the default weights suit samples of unit norm, and these have about {length:.3g}: scale them"
            warnings.warn(message, ModelWarning, stacklevel=3)

    def _has_default_weights(self) -> bool:
        return all(getattr(self, name) == getattr(type(self), name) for name in self.grid if name in self.domains)

    def _check_query_weights(self, samples: Array) -> None:
        """Refuse a query's parameter that these training samples rule out. A search sets those without a new fit."""

    def _poor_fit(self, samples: Array, labels: Array) -> str | None:
        """Say why the default weights, just fitted on these samples, do not suit them, and what to do."""
        if self._for_weak_directions and classes_differ_in_weak_directions(samples, labels):
            return f"The classes differ in weak directions, as faces do in changing light: {self._for_weak_directions}"
        return None

    def check_params(self) -> None:
        """Raise ``ValueError`` for a parameter that is out of range. Needs no data."""
        for name, value in self.get_params().items():
            # A user's subclass may add parameters, which have no domain.
            if name in self.domains and not self.domains[name].contains(value):
                raise ParameterError(name, f"must be {self.domains[name].text}, not {value!r}")

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from X, (n_samples, n_features), and its labels y, (n_samples,)."""
        self.check_params()
        samples, targets = validate_data(self, X, y, dtype=_FLOATS, order="C")
        check_classification_targets(targets)
        classes, labels = np.unique(targets, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("y holds one class, and a classifier needs at least two")
        self._check_samples(samples)
        with clear_failures(), own_threads():
            self._fit(samples, labels)
            if self._fold is None and self._has_default_weights() and (cause := self._poor_fit(samples, labels)):
                warnings.warn(
                    f"unless a search chose them, the defaults may do badly here. {cause}", ModelWarning, stacklevel=2
                )
        self.classes_ = classes
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Return scores, (n_samples, n_classes), higher is better; for two classes, the second's lead, (n_samples,)."""
        return _as_decisions(self._in_batches(self._checked_scores, X))

    def predict(self, X: ArrayLike) -> Array:
        """Return the class with the highest score, (n_samples,)."""
        best = self._in_batches(lambda queries: self._checked_scores(queries).argmax(axis=1), X)
        return self.classes_[best]

    def score_settings(self, settings: Sequence[Mapping[str, Any]], fold: Fold) -> Iterator[Array]:
        """Yield for each setting what ``decision_function`` gives for the fold's queries, after a fit on its samples.

        A setting has the parameters that differ from this estimator's, which stays unfitted. This is the one hook of
        every search.
        """
        return map(_as_decisions, self._score_settings(settings, fold))

    def _score_settings(self, settings: Sequence[Mapping[str, Any]], fold: Fold) -> Iterator[Array]:
        """Yield each setting's scores, (n_queries, n_classes).

        As it is here, it fits once for all neighbouring settings that differ only in how they treat a query, and lets
        the fits share work by ``_shared``. A method whose mathematics offers more replaces it.
        """
        # A later round may vary a query's parameter around its winner, so such a method's last models are kept.
        has_query_axis = not self.query_params.isdisjoint(self.grid)
        models: dict[str, Self] = fold.shared(("last models", type(self)), dict) if has_query_axis else {}
        for setting in settings:
            params = {**self.get_params(), **setting}
            learning = repr({name: value for name, value in params.items() if name not in self.query_params})
            if (model := models.pop(learning, None)) is None:
                if len(models) >= (_MOST_KEPT_MODELS if has_query_axis else 1):
                    del models[next(iter(models))]
                model = clone(self).set_params(**setting)
                model._fold = fold
                model.fit(fold.samples, fold.labels)
                if self.has_objective and not np.isfinite(getattr(model, "objective_", 0)).all():
                    raise FloatingPointError("the objective is not finite; try less extreme weights")
            models[learning] = model
            model.set_params(**{name: params[name] for name in self.query_params})
            model._check_query_weights(fold.samples)
            yield model._in_batches(model._checked_scores, fold.queries)

    def _shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return ``compute()``. In a search it is computed once for each fold and key, as ``Fold.shared`` explains."""
        return compute() if self._fold is None else self._fold.shared(key, compute)

    def _checked_scores(self, queries: Array) -> Array:
        """Call ``_scores``, refuse scores that are not finite, and warn of ties among all classes."""
        scores = self._scores(queries)
        if not np.isfinite(scores).all():
            raise FloatingPointError("the scores are not finite")
        # A zero query ties by its nature, whatever the model.
        if queries[np.ptp(scores, axis=1) == 0].any():
            warnings.warn(
                "some samples have the same score for every class, and get the first. If their codes are empty, "
                "lower the penalty weights, or scale the samples to unit norm",
                ModelWarning,
                stacklevel=2,
            )
        return scores

    def _query_precision(self, queries: Array) -> DTypeLike:
        """Return the precision in which the method is handed these queries."""
        return queries.dtype if queries.dtype in _FLOATS else np.float64

    def _in_batches(self, function: Callable[[Array], Array], X: ArrayLike) -> Array:
        """Check the queries X, call the function on a batch of them at a time, and stack its results."""
        check_is_fitted(self, "classes_")
        self.check_params()  # a decision rule may be changed after fitting
        # Whole numbers, such as raw pixels, become floats a batch at a time.
        queries = validate_data(self, X, dtype=(*_FLOATS, *_WHOLE_NUMBERS), reset=False)
        dtype, results = self._query_precision(queries), np.empty(0)
        with clear_failures(), own_threads():
            for batch in gen_batches(len(queries), BATCH):
                part = function(queries[batch].astype(dtype, copy=False))
                if batch.start == 0:
                    results = np.empty((len(queries), *part.shape[1:]), part.dtype)
                results[batch] = part
        return results
