"""``lplc fit``: a run whose splits are folds, and then one more fit of the best row, which is saved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lplc.config.layers import Layer
from lplc.config.loading import input_files, load_config, unknown_row
from lplc.config.rows import Row
from lplc.config.schema import Config
from lplc.config.sections import spelt_out
from lplc.data.samples import reading_of
from lplc.data.splits import Split
from lplc.errors import InputError, RunError, counted, log
from lplc.experiment.datasets import load_samples
from lplc.experiment.executor import LocalExecutor
from lplc.experiment.fitting import Stopwatch, fitted, limited_and_watched
from lplc.experiment.inputs import Inputs, reserve_memory, training_inputs
from lplc.experiment.planning import plan, with_choice
from lplc.experiment.record_store import RecordStore
from lplc.experiment.records import Record
from lplc.experiment.runner import Runner, records_of
from lplc.experiment.scales import suited
from lplc.experiment.splitting import training_pool
from lplc.experiment.tasks import Task, Trial
from lplc.features.step import Matrix, parts_of
from lplc.files import CACHE_ADVICE, cache_folder, user_path
from lplc.metrics import METRICS
from lplc.models.calibration import Calibration
from lplc.models.model import Model, weights_of
from lplc.models.model_file import require_storable, save_model
from lplc.models.novelty import Novelty, as_measured
from lplc.outputs.owner import Output
from lplc.progress import running_clock
from lplc.report.statistics.held_out import expected_accuracy
from lplc.search.folds import first_folds
from lplc.store.describing import described
from lplc.workers import share_cores

# More would narrow the accuracy's interval by under a point, and each further fold is a whole search and fit.
_ENOUGH_HELD_OUT = 2000


@dataclass(frozen=True)
class CrossValidated:
    """What a row made of the held-out samples: a task and its record for each fold."""

    tasks: Sequence[Task]
    records: Sequence[Record]

    @cached_property
    def scores(self) -> np.ndarray:
        """(n_held_out, n_classes), fold after fold."""
        return np.concatenate([record.scores for record in self.records])

    @cached_property
    def labels(self) -> np.ndarray:
        return np.concatenate([record.labels for record in self.records])


def fit(name_or_path: str, layers: Sequence[Layer], *, method: str | None, out: str, jobs: int | None) -> str:
    """Fit the row ``method``, or else the best row, with its feature steps, and save them as a model file."""
    config, cores = load_config(name_or_path, layers, [method] if method else []), share_cores(jobs)
    config = _with_rows(config, _candidates(config) if method is None else {method: _named_row(config, method)})
    path = user_path(out)
    Output(path.parent, "fit", input_files(name_or_path, config)).reserve([path.name])
    for row in config.methods.values():
        for step in config.steps_of(row):
            step.require_packages()

    samples = load_samples(config.dataset)
    config = suited(config, samples)
    train, executor = training_pool(config, samples), LocalExecutor(cores)
    whole = training_inputs(config, samples, train, cores)
    reserve_memory(config, whole, executor)
    store = RecordStore(cache_folder() / "records" / samples.digest[:32], CACHE_ADVICE)
    runner = Runner(executor, store, split_word="fold", is_quiet=True)
    with executor.opened([]):
        results = _cross_validated(config, whole, runner)
        name = _best_row(results, config.protocol.metric)
        held_out = results[name]
        model = _final_model(config, name, whole, runner, held_out if isinstance(held_out, CrossValidated) else None)
    save_model(model, path)

    part = "all" if len(train) == len(samples.labels) else "the official training part's"
    wrote = f"Wrote {path}: {name}, fitted on {part} {len(train)} samples in {len(samples.classes)} classes."
    if isinstance(held_out, str):
        log.warning("the model has no known accuracy, and cannot serve --top or --reject: %s", held_out)
        return wrote
    return f"{wrote}\n{_expectation(held_out, config.protocol.metric, was_chosen=len(results) > 1)}"


def _with_rows(config: Config, rows: Mapping[str, Row]) -> Config:
    return config.model_copy(update={"methods": dict(rows)})


def _named_row(config: Config, name: str) -> Row:
    """Return the row, or refuse one that no model file can hold."""
    config.require_fitted_here([name], "--method")
    if name not in config.run_rows:
        raise InputError(f"--method: {unknown_row(name, config.run_rows)}")
    row = config.run_rows[name]
    row.find_method().apply(require_storable, row.resolved_params())
    for step in parts_of(*config.candidates_of(row)):
        if step.runs_user_code:
            raise InputError(
                f"{step.label} cannot go into a model file, which holds no code and so only lplc's own steps. "
                "In Python, fit it yourself and store it with pickle or skops."
            )
    return row


def _candidates(config: Config) -> dict[str, Row]:
    """Return the rows that a model file can hold."""
    rows, refusals = {}, {}
    for name in config.run_rows:
        try:
            rows[name] = _named_row(config, name)
        except InputError as error:
            refusals[name] = error
    if not rows:
        raise next(iter(refusals.values()), InputError("the config has no row that lplc fits itself"))
    if refusals:
        log.warning("left out %s, since a model file holds no code of yours.", ", ".join(refusals))
    return rows


def _cross_validated(config: Config, whole: Inputs, runner: Runner) -> dict[str, CrossValidated | str]:
    """Run the rows with the folds of the training samples as splits. Returns each row's scores, or why it has none."""
    train, folds = whole.splits[0].train, first_folds(whole.folds_of(0), _ENOUGH_HELD_OUT)
    if not folds:
        return dict.fromkeys(config.methods, "no class has two different samples, so none can be held out")
    inputs = Inputs(whole.config, whole.samples, [Split(train[kept], train[out]) for kept, out in folds], whole.cores)
    results, tasks = dict[str, CrossValidated | str](), dict[str, list[Task]]()
    for name, row in config.methods.items():
        try:
            tasks[name] = plan(_with_rows(config, {name: row}), inputs, keep_scores=True)
        except InputError as error:
            results[name] = f"in a fold, which trains on {len(folds[0][0])} samples: {error}"
    outcomes = runner.outcomes_of([task for on_fold in zip(*tasks.values(), strict=True) for task in on_fold])
    for name, of_row in tasks.items():
        if errors := [text for task in of_row if isinstance(text := outcomes[task.key], str)]:
            results[name] = f"a fold failed with {errors[0]}"
        else:
            results[name] = CrossValidated(of_row, records_of(of_row, outcomes))
    return {name: results[name] for name in config.methods}


def _best_row(results: Mapping[str, CrossValidated | str], metric: str) -> str:
    """Return the most accurate row. Of equal ones, it is that which gives the true classes the most probability."""
    if len(results) == 1:
        return next(iter(results))
    ranks = {}
    for name, result in results.items():
        if isinstance(result, CrossValidated):
            logs = Calibration.fitted(result.scores, result.labels).log_probabilities(result.scores)
            accuracy = expected_accuracy(result.scores, result.labels, metric).estimate
            ranks[name] = round(accuracy, 6), logs[np.arange(len(logs)), result.labels].mean()
    if not ranks:
        cause = str(next(iter(results.values()))).rstrip(".")
        raise InputError(f"the rows cannot be compared: {cause}. --method names one, and needs no comparison.")
    for name in (name for name in results if name not in ranks):
        log.warning("left out %s: %s", name, results[name])
    order = sorted(ranks, key=ranks.__getitem__, reverse=True)
    log.info("On held-out samples: %s.", ", ".join(f"{name} {ranks[name][0]:.1f}%" for name in order))
    return order[0]


def _final_model(config: Config, name: str, whole: Inputs, runner: Runner, held_out: CrossValidated | None) -> Model:
    """Search the row on all training samples, fit it and its steps there, and calibrate it on the held-out scores."""
    row, samples, train = config.methods[name], whole.samples, whole.splits[0].train
    (task,) = plan(_with_rows(config, {name: row}), whole)
    record = runner.outcomes_of([task])[task.key] if task.search else None
    if isinstance(record, str):
        raise RunError(f"{name} failed: {record}")
    position, searched = (record.features, record.chosen) if record else (0, {})
    steps = config.candidates_of(row)[position]
    log.info("Fitting %s on %s.", name, counted(len(train), "sample"))
    with running_clock("Fitting"), limited_and_watched(whole.cores.total) as caught:
        try:
            estimator, chosen = fitted(task, task.trials[position], searched, Stopwatch())
        except (ValueError, MemoryError) as error:
            raise RunError(f"{name} failed: {error}") from error
    for message in sorted({str(warning.message) for warning in caught}):
        log.warning("%s warned: %s", name, message)
    spelt = spelt_out({task.method.config_name(key): value for key, value in chosen.items()})
    if choices := list(filter(None, [spelt, described(steps) if len(task.trials) > 1 else ""])):
        log.info("It has %s.", ", ".join(choices))
    states, features = whole.pipeline(steps, 0).fitted(train)
    # It learns from positions, as in a run, so that the classes keep their order.
    estimator.classes_ = np.array(samples.classes, dtype=object)

    weights = weights_of(steps[0]) if config.dataset.holds_images else None
    reading = samples.reading if config.dataset.holds_images else reading_of(samples)
    model = Model(estimator, list(zip(steps, states, strict=True)), reading, weights, samples.folding)
    if held_out is None:
        return model

    def fold_parts(trial: Trial) -> tuple[Matrix, np.ndarray, Matrix]:
        learned, tested = (as_measured(trial.features[part], steps) for part in (trial.split.train, trial.split.test))
        return learned, trial.labels[trial.split.train], tested

    folds = (fold_parts(on_fold.trials[position]) for on_fold in held_out.tasks)
    novelty = Novelty.fitted(as_measured(features, steps), samples.labels[train], folds)
    alike = _with_final_choice(held_out, record, runner) if record else held_out
    return replace(model, calibration=Calibration.fitted(alike.scores, alike.labels), novelty=novelty)


def _with_final_choice(held_out: CrossValidated, final: Record, runner: Runner) -> CrossValidated:
    """Fit those folds again that chose otherwise than the model, since other weights give scores of another scale."""
    tasks = [
        task if with_choice(task, own).key == with_choice(task, final).key else with_choice(task, final)
        for task, own in zip(held_out.tasks, held_out.records, strict=True)
    ]
    records = records_of(tasks, runner.outcomes_of(tasks))
    return CrossValidated(tasks, records) if len(records) == len(tasks) else held_out


def _expectation(held_out: CrossValidated, metric: str, *, was_chosen: bool) -> str:
    accuracy = expected_accuracy(held_out.scores, held_out.labels, metric)
    interval = "" if np.isnan(accuracy.low) else f" (95% interval: {accuracy.low:.1f} to {accuracy.high:.1f})"
    caution = " They also chose the row, so this may be a little high." if was_chosen else ""
    return (
        f"Expect about {accuracy.estimate:.1f}% {METRICS[metric].title} on new samples of the same kind{interval}, "
        f"as on {len(held_out.labels)} samples that were held out in turn.{caution}"
    )
