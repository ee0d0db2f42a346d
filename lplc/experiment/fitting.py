"""Carry out one task. This is what a worker runs."""

import time
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from sklearn.utils import gen_batches
from threadpoolctl import ThreadpoolController

from lplc.experiment.plan import Task
from lplc.experiment.records import Record
from lplc.features.pipeline import Features
from lplc.methods import METHODS, SOURCES
from lplc.solvers.arrays import Array
from lplc.workers import Cores

_BATCH = 1024


def attempt(
    task: Task, features: Features, labels: Array, classes: list[str], cores: Cores
) -> tuple[Task, Record | str]:
    """The task with its record, or with the error that stopped it."""
    try:
        with _thread_pools().limit(limits=cores.threads):
            return task, _fit_and_score(task, features, labels, classes, cores)
    except Exception as error:  # one method's fault must not stop the others
        return task, f"{type(error).__name__}: {error}"


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _timed(function: Callable[..., Any], *arguments: Array) -> tuple[Any, float]:
    started = time.perf_counter()
    return function(*arguments), time.perf_counter() - started


def _fit_and_score(task: Task, features: Features, labels: Array, classes: list[str], cores: Cores) -> Record:
    if SOURCES[task.method] != task.source:
        raise RuntimeError("its code was edited while the workers started; run the command again")
    train, test = task.split.train, task.split.test
    samples, truth = features[train], labels[test]
    estimator = METHODS[task.method](**task.params)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit_seconds = _timed(estimator.fit, samples, labels[train])[1]
        # Read in batches, the test samples are never copied whole.
        parts = [_timed(estimator.decision_function, features[test[own]]) for own in gen_batches(len(test), _BATCH)]
    scores = np.concatenate([part for part, _ in parts])

    objective = getattr(estimator, "objective_", np.empty(0))
    if not np.isfinite(objective).all():
        raise FloatingPointError("the objective is not finite; try less extreme weights")
    if scores.ndim == 1:
        scores = np.column_stack([np.zeros_like(scores), scores])
    own = estimator.classes_ == truth[:, None]
    return Record(
        method=task.method,
        params=task.params,
        split=task.number,
        classes=classes,
        train=train.tolist(),
        test=test.tolist(),
        labels=truth.tolist(),
        predictions=estimator.classes_[scores.argmax(axis=1)].tolist(),
        margins=(scores[own] - np.where(own, -np.inf, scores).max(axis=1)).tolist(),
        objective=objective.tolist(),
        n_iter=getattr(estimator, "n_iter_", None),
        fit_seconds=fit_seconds,
        predict_seconds=sum(seconds for _, seconds in parts),
        threads=cores.threads,
        workers=cores.workers,
        warnings=sorted({str(warning.message) for warning in caught}),
    )
