"""``lplc fit``: search, compare the rows on held-out folds, fit the best on all samples, and save it."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lplc.config.layers import Layer
from lplc.config.loading import input_files, load_config, unknown_row
from lplc.config.rows import Row
from lplc.config.schema import Config
from lplc.config.sections import spelt_out
from lplc.data.samples import Samples, reading_of
from lplc.data.splits import official_split
from lplc.errors import InputError, RunError, counted, log
from lplc.experiment.datasets import load_samples
from lplc.experiment.executor import LocalExecutor
from lplc.experiment.fitting import limited_and_watched
from lplc.experiment.inputs import TrialMaker
from lplc.experiment.record_store import RecordStore
from lplc.experiment.runner import Runner
from lplc.experiment.scales import suited
from lplc.experiment.tasks import Trial, seeded, task_seed
from lplc.features.step import Matrix, parts_of
from lplc.files import user_path
from lplc.methods.base import Classifier
from lplc.models.calibration import Calibration
from lplc.models.model import Model, weights_of
from lplc.models.model_file import require_storable, save_model
from lplc.models.novelty import Novelty, as_measured
from lplc.outputs.owner import Output
from lplc.progress import running_clock
from lplc.report.statistics.held_out import expected_accuracy
from lplc.store.searches import described
from lplc.studies.held_out import HeldOutScores, held_out_scores
from lplc.studies.tuning import Tuning, grids_of
from lplc.workers import Cores, share_cores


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
    train, executor = _training_part(config, samples), LocalExecutor(cores)
    chosen: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as folder, executor.opened([]):
        runner = Runner(executor, RecordStore(Path(folder)))
        if config.protocol.tune and config.searched_rows:
            config, chosen = _tuned(config, samples, train, cores, runner)
        for name, row in config.methods.items():
            width = TrialMaker(config, config.steps_of(row), samples, cores).clean.width
            shape = len(train), width or 1, len(samples.classes)
            executor.limit_to_memory([(name, row.find_method(), row.resolved_params())], shape)
        results = held_out_scores(config, samples, train, cores, runner)
    name = _best_row(results, config.protocol.metric)
    if name in chosen:
        log.info("The search chose: %s.", chosen[name])
    held_out = results[name]
    model = _fitted(config, name, samples, train, cores, held_out if isinstance(held_out, HeldOutScores) else None)
    save_model(model, path)

    part = "all" if len(train) == len(samples.labels) else "the official training part's"
    wrote = f"Wrote {path}: {name}, fitted on {part} {len(train)} samples in {len(samples.classes)} classes."
    if isinstance(held_out, str):
        log.warning("the model has no known accuracy, and cannot serve --top or --reject: %s", held_out)
        return wrote
    was_chosen = len(results) > 1 or name in chosen
    return f"{wrote}\n{_expectation(held_out, config.protocol.metric, was_chosen=was_chosen)}"


def _with_rows(config: Config, rows: Mapping[str, Row]) -> Config:
    return config.model_copy(update={"methods": dict(rows)})


def _named_row(config: Config, name: str) -> Row:
    """Return the row, or refuse one that no model file can hold."""
    config.require_fitted_here([name], "--method")
    if name not in config.run_rows:
        raise InputError(f"--method: {unknown_row(name, config.run_rows)}")
    row = config.run_rows[name]
    row.find_method().apply(require_storable, row.resolved_params())
    for step in parts_of(*(config.candidates_of(row) if config.protocol.tune else [config.steps_of(row)])):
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


def _training_part(config: Config, samples: Samples) -> np.ndarray:
    """Return the positions of all samples, unless the config keeps an official test part."""
    if config.protocol.split is None or samples.parts is None:
        return np.arange(len(samples.labels))
    use_validation = bool(config.protocol.use_validation)
    return official_split(samples.parts, samples.labels, samples.classes, use_validation=use_validation).train


def _tuned(
    config: Config, samples: Samples, train: np.ndarray, cores: Cores, runner: Runner
) -> tuple[Config, dict[str, str]]:
    """Search as a run does inside each split, on the model's training samples.

    Returns the config with each row's winner, and in words what was chosen for each.
    """
    tuning, rows, chosen = Tuning(config, grids_of(config), samples, [train], cores), dict(config.methods), {}
    tuning.run(runner)
    for name in tuning.grids:
        if found := tuning.winner(name, 0):
            steps, setting = tuning.steps(found[0]), found[1].setting
            rows[name] = rows[name].with_params(setting).model_copy(update={"features": steps})
            of_steps = described(steps) if len(tuning.candidates[name]) > 1 else ""
            chosen[name] = ", ".join(filter(None, [spelt_out(setting), of_steps]))
        elif len(rows) == 1:
            raise RunError(f"{name}: {tuning.failure(name, 0)}")
        else:
            log.warning("left out %s: %s", name, tuning.failure(name, 0))
            del rows[name]
    return _with_rows(config, rows), chosen


def _best_row(results: Mapping[str, HeldOutScores | str], metric: str) -> str:
    """Return the most accurate row. Of equal ones, it is that which gives the true classes the most probability."""
    if len(results) == 1:
        return next(iter(results))
    ranks = {}
    for name, result in results.items():
        if isinstance(result, HeldOutScores):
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


def _fitted(
    config: Config, name: str, samples: Samples, train: np.ndarray, cores: Cores, held_out: HeldOutScores | None
) -> Model:
    """Fit the row and its steps on all training samples, with split 0's seed."""
    row, seed = config.methods[name], task_seed(config.protocol.seed, 0)
    steps, labels = config.steps_of(row), samples.labels[train]
    estimator: Classifier = row.find_method().apply(require_storable, seeded(row.resolved_params(), seed), seed)
    states, features = TrialMaker(config, steps, samples, cores).training_pipeline(0, train).fitted(train)
    log.info("Fitting %s on %s.", name, counted(len(train), "sample"))
    with running_clock("Fitting"), limited_and_watched(cores.total) as caught:
        try:
            estimator.fit(features, labels)
        except (ValueError, MemoryError) as error:
            raise RunError(f"{name} failed: {error}") from error
    for message in sorted({str(warning.message) for warning in caught}):
        log.warning("%s warned: %s", name, message)
    if estimator.tunes_itself:
        log.info("It chose: %s.", spelt_out(estimator.best_params_))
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

    novelty = Novelty.fitted(as_measured(features, steps), labels, map(fold_parts, held_out.trials))
    return replace(model, calibration=Calibration.fitted(held_out.scores, held_out.labels), novelty=novelty)


def _expectation(held_out: HeldOutScores, metric: str, *, was_chosen: bool) -> str:
    accuracy = expected_accuracy(held_out.scores, held_out.labels, metric)
    caution = " They also chose the model, so this may be a little high." if was_chosen else ""
    return (
        f"Expect about {accuracy.estimate:.1f}% {metric.replace('_', ' ')} on new samples of the same kind "
        f"(95% interval: {accuracy.low:.1f} to {accuracy.high:.1f}), as on {len(held_out.labels)} samples that were "
        f"held out in turn.{caution}"
    )
