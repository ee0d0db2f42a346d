"""Score each training sample by a model that was fitted without it. ``lplc fit`` chooses and calibrates by that."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from lplc.config.schema import Config
from lplc.data.samples import Samples
from lplc.errors import InputError
from lplc.experiment.fitting import error_text, fit, for_each_class, limited_and_watched
from lplc.experiment.inputs import TrialMaker
from lplc.experiment.planning import PlannedRow
from lplc.experiment.runner import Runner
from lplc.experiment.tasks import TaskGroup, Trial
from lplc.progress import progress_bar
from lplc.studies.tuning import folds_of
from lplc.workers import Cores

# More would narrow the accuracy's interval by under a point, and each further fold is a whole fit.
_ENOUGH_HELD_OUT = 2000


@dataclass(frozen=True)
class HeldOutScores:
    """What a row made of the held-out samples, fold after fold."""

    trials: Sequence[Trial]  # the folds, with the row's features
    scores: np.ndarray  # (n_held_out, n_classes)
    labels: np.ndarray  # (n_held_out,)


def held_out_scores(
    config: Config, samples: Samples, train: np.ndarray, cores: Cores, runner: Runner
) -> dict[str, HeldOutScores | str]:
    """Fit each row and its steps on the folds of ``train``. Returns the row's scores, or why it has none."""
    # They are dealt as those of split 1 would be. A search has had those of split 0, and its winner suits them.
    (folds,) = folds_of(config, samples, {1: train}, cores)
    if not folds:
        return dict.fromkeys(config.methods, "no class has two different samples, so none can be held out")
    folds = folds[: 1 + np.searchsorted(np.cumsum([len(fold.test) for fold in folds]), _ENOUGH_HELD_OUT)]
    labels = np.concatenate([samples.labels[fold.test] for fold in folds])
    trials: dict[str, list[Trial]] = {}  # by the steps, which most rows share
    results: dict[str, HeldOutScores | str] = {}
    tasks = {}
    for name, row in config.methods.items():
        steps, planned = config.steps_of(row), PlannedRow(name, row)
        try:
            if repr(steps) not in trials:
                trials[repr(steps)] = TrialMaker(config, steps, samples, cores).fold_trials(0, train, folds)
        except InputError as error:
            results[name] = str(error)
            continue
        tasks[name] = [planned.task(planned.params({}, f"methods.{name}"), trial) for trial in trials[repr(steps)]]

    groups = [[task] for task in {task.key: task for of_row in tasks.values() for task in of_row}.values()]
    outcomes: dict[str, np.ndarray | str] = {}
    with (
        progress_bar(desc="Holding out", total=len(groups), unit="fit", delay=1) as bar,
        closing(runner.finished(groups, _score_group)) as finished,
    ):
        for _, outcome in finished:
            outcomes |= outcome
            bar.update()
    for name, of_row in tasks.items():
        parts = [outcomes[task.key] for task in of_row]
        if error_texts := [part for part in parts if isinstance(part, str)]:
            results[name] = f"a fold failed with {error_texts[0]}"
        else:
            scores = for_each_class(np.concatenate(parts))
            results[name] = HeldOutScores([task.trial for task in of_row], scores, labels)
    return {name: results[name] for name in config.methods}


def _score_group(tasks: TaskGroup, threads: int) -> dict[str, np.ndarray | str]:
    """Fit the one task, and score its held-out samples. The fit on all samples will give its warnings."""
    (task,) = tasks
    try:
        estimator = fit(task, threads).estimator
        with limited_and_watched(threads):
            blocks = task.trial.features.blocks(task.trial.split.test)
            return {task.key: np.concatenate([estimator.decision_function(rows) for rows in blocks])}
    except (ValueError, ArithmeticError, MemoryError) as error:
        return {task.key: error_text(task, error)}
