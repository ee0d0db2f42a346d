"""Fit a model and score it on the test samples. This is what a worker runs, and its code is part of every key."""

import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib import metadata
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import sklearn
from sklearn.utils import gen_batches
from threadpoolctl import ThreadpoolController

from lplc.experiment.records import Outcomes, Record
from lplc.experiment.sketches import sketch_of
from lplc.experiment.tasks import Task, TaskGroup
from lplc.plugins.method import Method, labelled
from lplc.solvers.arrays import Array
from lplc.solvers.compiled import working_seconds
from lplc.sources import source_digests

WORKER_MODULES = (__name__, "lplc.experiment.fold_scoring")
_BATCH = 1024  # test samples at a time, so that they are never copied whole


@dataclass(frozen=True)
class Fitted:
    estimator: Any
    seconds: float
    warnings: set[str]
    threads: int


def run_group(tasks: TaskGroup, threads: int) -> Outcomes:
    """Fit and score each task. An error fails its task alone."""
    outcomes: Outcomes = {}
    for task in tasks:
        try:
            with task.method.fit_context(task.trial.seed):
                outcomes[task.key] = score(task, fit(task, threads))
        except (Exception, SystemExit) as error:
            outcomes[task.key] = error_text(task, error)
    return outcomes


def error_text(task: Task, error: BaseException) -> str:
    """Put the error that stopped a task into one line."""
    return f"{type(error).__name__}: {error}{_line_of_user(task, error)}"


def require_planned_code(task: Task) -> None:
    """Raise ``RuntimeError`` unless this process has the code that the task's key vouches for."""
    if _loaded_software(task.method) != task.software:
        raise RuntimeError("its code was edited while the workers started; run the command again")


def fit(task: Task, threads: int) -> Fitted:
    """Fit a new estimator on the task's training samples."""
    require_planned_code(task)
    trial = task.trial
    estimator = task.method.new_classifier(task.params, trial.seed)
    samples, labels = trial.features[trial.split.train], trial.labels[trial.split.train]
    with limited_and_watched(threads) as caught:
        _, seconds = _timed(estimator.fit, samples, labels)
    return Fitted(estimator, seconds, {str(warning.message) for warning in caught}, threads)


def score(task: Task, fitted: Fitted) -> Record:
    """Classify the task's test samples, each as the class with the highest score."""
    trial, estimator = task.trial, fitted.estimator
    test, truth = trial.split.test, trial.labels[trial.split.test]
    predictions, margins, seconds = [], [], 0.0
    with limited_and_watched(fitted.threads) as caught:
        for batch in gen_batches(len(test), _BATCH):
            scores, batch_seconds = _timed(estimator.decision_function, trial.features[test[batch]])
            seconds += batch_seconds
            predictions += estimator.classes_[for_each_class(scores).argmax(axis=1)].tolist()
            # A user's method decides by `predict`. Its margins come from `graded_scores`, which may give None.
            if hasattr(estimator, "graded_scores"):
                scores = estimator.graded_scores(trial.features[test[batch]])
            if scores is not None:
                margins += margins_of(for_each_class(scores), estimator.classes_ == truth[batch, None]).tolist()
        objective = np.asarray(estimator.objective_ if task.method.has_objective else [], dtype=float)
        needs_sketch = task.method.user_code is not None and trial.split_number == 0 and not trial.is_fold
        sketch = sketch_of(estimator, trial) if needs_sketch else None

    if not np.isfinite(objective).all():
        raise FloatingPointError("the objective is not finite; try less extreme weights")
    n_iter = getattr(estimator, "n_iter_", None)
    return Record(
        method=task.method.name,
        params=task.params,
        split=trial.split_number,
        classes=trial.classes,
        train=trial.split.train.tolist(),
        test=test.tolist(),
        labels=truth.tolist(),
        predictions=predictions,
        margins=margins if len(margins) == len(test) else [],
        objective=objective.tolist(),
        n_iter=int(n_iter) if isinstance(n_iter, Integral) else None,
        fit_seconds=fitted.seconds,
        predict_seconds=seconds,
        threads=fitted.threads,
        workers=1,  # `Runner` puts in how many really ran at once
        warnings=sorted(fitted.warnings | {str(warning.message) for warning in caught}),
        chosen=estimator.best_params_ if task.method.tunes_itself else {},
        sketch=sketch,
    )


def for_each_class(scores: Array) -> Array:
    """Return a column of scores for each class. With two classes, a classifier gives only the second one's lead."""
    return np.column_stack([np.zeros_like(scores), scores]) if scores.ndim == 1 else scores


def margins_of(scores: Array, is_true_class: Array) -> Array:
    """Return each sample's score for its true class, less its best score for another."""
    return scores[is_true_class] - np.where(is_true_class, -np.inf, scores).max(axis=1)


def _timed(function: Callable[..., Any], *arguments: Array) -> tuple[Any, float]:
    started = working_seconds()
    return function(*arguments), working_seconds() - started


@contextmanager
def limited_and_watched(threads: int) -> Iterator[list[warnings.WarningMessage]]:
    """Hold BLAS and OpenMP to so many threads, and collect the warnings."""
    limit = _thread_pools(len(sys.modules)).limit(limits=threads)
    with limit, warnings.catch_warnings(record=True, action="always") as caught:
        yield caught


@lru_cache(1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Find the thread pools, which takes milliseconds. ``n_modules`` renews the cache, as an import may bring one."""
    return ThreadpoolController()


def _line_of_user(task: Task, error: BaseException) -> str:
    """Name the last line of the user's files that the error came through, if there is one."""
    modules = dict(task.method.user_code.digests) if task.method.user_code else {}
    lines = [
        f" ({Path(frame.f_code.co_filename).name}, line {number})"
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") in modules
    ]
    return lines[-1] if lines else ""


def library_versions() -> dict[str, str]:
    """Return the versions that every fit depends on."""
    return {
        "Python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "numpy": np.__version__,
        "scipy": scipy.__version__,
        "scikit-learn": sklearn.__version__,
        "numba": metadata.version("numba"),  # to import it would take a second
    }


def software_of(method: Method) -> dict[str, str]:
    """Return a digest or a version of all that decides the method's results, by names such as ``the version of numpy``.

    With what they import, ``WORKER_MODULES`` seed a task, apply the last feature steps, fit and score.
    """
    common = labelled("code", source_digests(*WORKER_MODULES)) | labelled("version", library_versions())
    return method.code_and_versions() | common


# A worker checks its code once for each method, since it keeps what it has loaded.
_loaded_software = lru_cache(256)(software_of)
