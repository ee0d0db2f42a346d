"""Score a group of settings on one fold of a search. This is what a worker runs, and its code is part of every key."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lplc.experiment.fitting import (
    error_text,
    fit,
    for_each_class,
    limited_and_watched,
    margins_of,
    require_planned_code,
    score,
)
from lplc.experiment.records import FoldOutcomes, HeldOut
from lplc.experiment.tasks import Task, TaskGroup
from lplc.methods.fold import Fold
from lplc.solvers.compiled import working_seconds

# What a process keeps of its recent folds between two groups, with all that their settings have shared.
_MOST_KEPT_BYTES = 2**28
_recent_folds: dict[str, tuple[Fold, int]] = {}  # each with its bytes, by `Task.fold_key`; the latest comes last


def score_group(tasks: TaskGroup, threads: int) -> FoldOutcomes:
    """Score the tasks, which have one method and one fold. An error fails one task, and the rest start anew."""
    outcomes: FoldOutcomes = {}
    while waiting := tasks[len(outcomes) :]:
        first = waiting[0]
        score_each = _by_hook if first.method.scores_settings else _by_plain_fit
        try:
            with first.method.fit_context(first.trial.seed):
                for number, held_out in enumerate(score_each(waiting, threads)):
                    outcomes[waiting[number].key] = held_out
        except (Exception, SystemExit) as error:
            if len(waiting) == 1 or not first.method.scores_settings:
                outcomes[first.key] = error_text(first, error)
            else:  # the hook may have been at work for a later setting, so the one in turn is tried alone
                outcomes |= score_group(tasks[len(outcomes) :][:1], threads)
    return outcomes


def forget_folds(most_bytes: int = 0) -> None:
    """Free the folds that were used longest ago, until those that are left fit in so many bytes."""
    while sum(n_bytes for _, n_bytes in _recent_folds.values()) > most_bytes:
        fold, _ = _recent_folds.pop(next(iter(_recent_folds)))
        fold._results.clear()  # a shared model refers to its fold, so neither would be freed at once


def _by_plain_fit(tasks: TaskGroup, threads: int) -> Iterator[HeldOut]:
    """Fit and score the first task only, since each fit of a user's method gets a context of its own."""
    record = score(tasks[0], fit(tasks[0], threads))
    is_correct = np.equal(record.labels, record.predictions)
    yield HeldOut(is_correct, np.array(record.margins), record.fit_seconds + record.predict_seconds)


def _by_hook(tasks: TaskGroup, threads: int) -> Iterator[HeldOut]:
    """Have the method's ``score_settings`` score all the tasks."""
    first, trial = tasks[0], tasks[0].trial
    require_planned_code(first)
    is_true_class = np.unique(trial.labels[trial.split.train]) == trial.labels[trial.split.test, None]
    fold = _recent_folds.pop(first.fold_key)[0] if first.fold_key in _recent_folds else _new_fold(first)
    try:
        estimator = first.method.new_estimator(first.params, trial.seed)
        settings = first.method.settings_for_hook([task.params for task in tasks])
        all_scores = None
        for _ in tasks:
            started = working_seconds()
            with limited_and_watched(threads):  # a search tries poor settings on purpose, so it shows no warnings
                all_scores = all_scores or iter(estimator.score_settings(settings, fold))
                scores = _checked(next(all_scores, None), is_true_class.shape)
            is_correct = is_true_class[np.arange(len(scores)), scores.argmax(axis=1)]
            yield HeldOut(is_correct, margins_of(scores, is_true_class).astype(float), working_seconds() - started)
    finally:
        # A user's code may have changed the samples, and its module may be imported anew.
        if first.method.user_code is None:
            _recent_folds[first.fold_key] = fold, _bytes_in(fold, set())
            forget_folds(_MOST_KEPT_BYTES)


def _new_fold(task: Task) -> Fold:
    trial, split = task.trial, task.trial.split
    _, labels = np.unique(trial.labels[split.train], return_inverse=True)
    return Fold(trial.features[split.train], labels, trial.features[split.test], trial.is_rough)


def _checked(given: Any, shape: tuple[int, ...]) -> np.ndarray:
    """Return what ``score_settings`` gave as (n_queries, n_classes) scores, or raise ``ValueError``."""
    if given is None:
        raise ValueError("score_settings must yield scores for each setting, and gave none for this one")
    scores = np.asarray(given)
    scores = for_each_class(scores if scores.dtype.kind == "f" else scores.astype(float))
    if scores.shape != shape:
        raise ValueError(f"score_settings must yield scores of the shape {shape}, and gave {np.shape(given)}")
    if not np.isfinite(scores).all():
        raise ValueError("the scores are not finite")
    return scores


def _bytes_in(value: Any, seen: set[int]) -> int:
    """Count the bytes of the arrays that a value holds, in containers and attributes at any depth."""
    if id(value) in seen or isinstance(value, type):
        return 0
    seen.add(id(value))
    if isinstance(value, np.ndarray):
        return _bytes_in(value.base, seen) if isinstance(value.base, np.ndarray) else value.nbytes
    if not isinstance(value, list | tuple):
        value = (value if isinstance(value, dict) else getattr(value, "__dict__", {})).values()
    return sum(_bytes_in(part, seen) for part in value)
