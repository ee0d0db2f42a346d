"""Carry out one task. This is what a worker runs."""

import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from lplc.experiment.own_methods import as_guest
from lplc.experiment.plan import Task
from lplc.experiment.records import Record
from lplc.features.pipeline import Features
from lplc.methods import METHODS, SOURCES
from lplc.solvers.arrays import Array
from lplc.workers import Cores, thread_limit

_BATCH = 1024


def attempt(
    task: Task, features: Features, labels: Array, classes: list[str], cores: Cores
) -> tuple[Task, Record | str]:
    """The task with its record, or with the error that stopped it."""
    try:
        with as_guest(task.seed) if task.own else nullcontext():
            estimator = _estimator(task)
            with thread_limit(cores.threads):
                return task, _fit_and_score(task, estimator, features, labels, classes, cores)
    except (Exception, SystemExit) as error:  # one method's fault must not stop the others
        return task, f"{type(error).__name__}: {error}{_place(task, error)}"


def _estimator(task: Task) -> Any:
    if task.own:
        return task.own.build(task.params, task.seed)
    if SOURCES[task.method] != task.source:
        raise RuntimeError("its code was edited while the workers started; run the command again")
    return METHODS[task.method](**task.params)


def _place(task: Task, error: BaseException) -> str:
    """The last line of the user's own files that the error came through."""
    own = dict(task.own.code.files) if task.own else {}
    lines = [
        f" ({Path(frame.f_code.co_filename).name}, line {number})"
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") in own
    ]
    return "".join(lines[-1:])


def _timed(function: Callable[..., Any], *arguments: Array) -> tuple[Any, float]:
    started = time.perf_counter()
    return function(*arguments), time.perf_counter() - started


def _fit_and_score(
    task: Task, estimator: Any, features: Features, labels: Array, classes: list[str], cores: Cores
) -> Record:
    train, test = task.split.train, task.split.test
    samples, truth = features[train], labels[test]
    decide = estimator.predict if task.own else estimator.decision_function
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit_seconds = _timed(estimator.fit, samples, labels[train])[1]
        # Read in batches, the test samples are never copied whole.
        parts = [_timed(decide, features[test[own]]) for own in gen_batches(len(test), _BATCH)]
    answers = np.concatenate([np.atleast_1d(part) for part, _ in parts])
    predictions, margins = (_checked(answers, truth, classes), []) if task.own else _decided(answers, estimator, truth)

    objective = np.empty(0) if task.own else getattr(estimator, "objective_", np.empty(0))
    if not np.isfinite(objective).all():
        raise FloatingPointError("the objective is not finite; try less extreme weights")
    n_iter = getattr(estimator, "n_iter_", None)
    return Record(
        method=task.method,
        params=task.params,
        split=task.number,
        classes=classes,
        train=train.tolist(),
        test=test.tolist(),
        labels=truth.tolist(),
        predictions=predictions,
        margins=margins,
        objective=objective.tolist(),
        n_iter=int(n_iter) if isinstance(n_iter, Integral) else None,
        fit_seconds=fit_seconds,
        predict_seconds=sum(seconds for _, seconds in parts),
        threads=cores.threads,
        workers=cores.workers,
        warnings=sorted({str(warning.message) for warning in caught}),
    )


def _decided(scores: Array, estimator: Any, truth: Array) -> tuple[list[int], list[float]]:
    """The predictions and the margins."""
    if scores.ndim == 1:
        scores = np.column_stack([np.zeros_like(scores), scores])
    own = estimator.classes_ == truth[:, None]
    margins = scores[own] - np.where(own, -np.inf, scores).max(axis=1)
    return estimator.classes_[scores.argmax(axis=1)].tolist(), margins.tolist()


def _checked(predictions: Array, truth: Array, classes: list[str]) -> list[int]:
    if predictions.shape not in ((len(truth),), (len(truth), 1)):
        raise ValueError(
            f"predict must give one label a sample, and gave the shape {predictions.shape} for {len(truth)}"
        )
    if (wrong := ~np.isin(predictions, np.arange(len(classes)))).any():
        raise ValueError(f"predict gave {predictions[wrong][0]}, and fit was given the labels 0 to {len(classes) - 1}")
    return predictions.ravel().astype(int).tolist()
