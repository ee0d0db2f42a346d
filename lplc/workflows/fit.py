"""``lplc fit``: a run whose splits are folds, and then one more fit of the best row, which is saved."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from lplc.config.layers import Layer
from lplc.config.loading import input_files, load_config, unknown_row
from lplc.config.rows import Row
from lplc.config.schema import Config
from lplc.config.sections import spelt_out
from lplc.data.samples import Samples, composed, reading_of
from lplc.data.splits import Split
from lplc.errors import InputError, RunError, counted, log
from lplc.experiment.datasets import load_samples
from lplc.experiment.executor import LocalExecutor
from lplc.experiment.fitting import Stopwatch, fitted, limited_and_watched
from lplc.experiment.inputs import Inputs, reserve_memory, training_inputs
from lplc.experiment.planning import plan
from lplc.experiment.record_store import RecordStore
from lplc.experiment.runner import Runner, records_of
from lplc.experiment.scales import suited
from lplc.experiment.splitting import training_pool
from lplc.experiment.tasks import Task
from lplc.features.step import parts_of
from lplc.features.transforms import Center
from lplc.files import CACHE_ADVICE, cache_folder, user_path
from lplc.metrics import BALANCED, METRICS
from lplc.models.calibration import Calibration
from lplc.models.model import Model, weights_of
from lplc.models.model_file import require_storable, save_model
from lplc.models.novelty import fitted_novelty
from lplc.models.offsets import are_uneven
from lplc.outputs.owner import Output
from lplc.progress import running_clock
from lplc.report.names import listed
from lplc.report.statistics.held_out import expected_accuracy
from lplc.search.folds import are_centred, first_folds
from lplc.store.describing import described
from lplc.workers import share_cores
from lplc.workflows.judging import CrossValidated, Judge

# More would narrow the accuracy's interval by under a point, and each further fold is a whole search and fit.
_ENOUGH_HELD_OUT = 2000


def fit(name_or_path: str, layers: Sequence[Layer], *, method: str | None, out: str, jobs: int | None) -> str:
    """Fit the row ``method``, or else the best row, with its feature steps, and save them as a model file."""
    config, cores = load_config(name_or_path, layers, [method] if method else []), share_cores(jobs)
    config = _with_rows(config, _candidates(config) if method is None else {method: _named_row(config, method)})
    path = user_path(out)
    Output(path.parent, "fit", input_files(name_or_path, config)).reserve([path.name])
    for row in config.methods.values():
        for step in config.steps_of(row):
            step.require_packages()

    samples = _with_further_classes(load_samples(config.dataset), config)
    train, executor = training_pool(config, samples), LocalExecutor(cores)
    sizes = np.bincount(samples.labels[train], minlength=len(samples.classes))
    if not sizes.all():
        config = _with_rows(config, _rows_with_names(config, samples.classes[sizes.argmin()]))
    name_only = [repr(label) for label, size in zip(samples.classes, sizes, strict=True) if not size]
    sizes = np.maximum(sizes, sizes[sizes > 0].min())  # no held-out sample could justify an offset for a mere name
    config = _with_metric_for(suited(config, samples), sizes)
    whole = training_inputs(config, samples, train, cores)
    reserve_memory(config, whole, executor)
    store = RecordStore(cache_folder() / "records" / samples.digest[:32], CACHE_ADVICE)
    runner = Runner(executor, store, split_word="fold", is_quiet=True)
    with executor.opened([]):
        results = _cross_validated(config, whole, runner)
        judge = Judge(_comparable(results), config.protocol.metric, sizes, runner)
        name = _best_row(judge) if len(results) > 1 else next(iter(results))
        model = _final_model(config, name, whole, judge)
        save_model(model, path)

        part = "all" if len(train) == len(samples.labels) else "the official training part's"
        wrote = f"Wrote {path}: {name}, fitted on {part} {len(train)} samples in {len(samples.classes)} classes."
        if name_only:
            wrote += f" It knows {listed(name_only)} only by name."
        if judge.rows:
            return "\n".join([wrote, *_expectation(judge, samples.classes)])
    log.warning("lplc cannot promise an accuracy, and the model cannot serve --top or --reject: %s", results[name])
    return wrote


def _with_further_classes(samples: Samples, config: Config) -> Samples:
    further = map(composed, config.class_names.also if config.class_names else [])
    return replace(samples, classes=list(dict.fromkeys([*samples.classes, *further])))


def _rows_with_names(config: Config, absent: str) -> dict[str, Row]:
    """Return the rows that can know a class which has no training sample, or raise ``InputError``."""
    if rows := {name: row for name, row in config.methods.items() if config.names_of(row)}:
        return rows
    way_out = "Take a row with class names" if config.class_names else "To fit on all parts, set protocol.split: pooled"
    raise InputError(f"the training part lacks the class {absent!r}. {way_out}")


def _with_metric_for(config: Config, sizes: np.ndarray) -> Config:
    """On uneven classes, plain accuracy would be content with a model that never finds a rare one."""
    if "metric" in config.protocol.model_fields_set or not are_uneven(sizes):
        return config
    return config.model_copy(update={"protocol": config.protocol.model_copy(update={"metric": BALANCED})})


def _with_rows(config: Config, rows: Mapping[str, Row]) -> Config:
    return config.model_copy(update={"methods": dict(rows)})


def _named_row(config: Config, name: str) -> Row:
    """Return the row, or refuse one that no model file can hold."""
    config.require_fitted_here([name], "--method")
    if name not in config.run_rows:
        raise InputError(f"--method: {unknown_row(name, config.run_rows)}")
    row = config.run_rows[name]
    if row.find_method().apply(require_storable, row.resolved_params()).transductive:
        raise InputError(
            f"{name} is transductive: its label for a sample depends on the samples that come with it, so held-out "
            "samples cannot tell how accurate a model of it will be. Use it in `lplc run`, or from Python."
        )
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
        raise next(iter(refusals.values()), InputError("the config has no method that lplc fits itself"))
    for name, refusal in refusals.items():
        log.warning("left out %s: %s", name, refusal)
    return rows


def _cross_validated(config: Config, whole: Inputs, runner: Runner) -> dict[str, CrossValidated | str]:
    """Run the rows with the folds of the training samples as splits. Returns each row's scores, or why it has none."""
    train, folds = whole.splits[0].train, first_folds(whole.folds_of(0), _ENOUGH_HELD_OUT)
    if not folds:
        return dict.fromkeys(config.methods, "no class has two different samples, so none can be held out")
    inputs = Inputs(whole.config, whole.samples, [Split(train[kept], train[out]) for kept, out in folds], whole.cores)
    if isinstance(whole.samples.values, np.ndarray) and are_centred(whole.samples.values[train]):
        config = _centred_anew(config)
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


def _centred_anew(config: Config) -> Config:
    """Have each fold subtract its own mean first. Rows that add up to zero would betray a held-out one."""
    rows = {
        name: row if row.features is None else row.model_copy(update={"features": [Center(), *row.features]})
        for name, row in config.methods.items()
    }
    grid = config.feature_grid and [[Center(), *steps] for steps in config.feature_grid]
    return config.model_copy(update={"features": [Center(), *config.features], "feature_grid": grid, "methods": rows})


def _comparable(results: Mapping[str, CrossValidated | str]) -> dict[str, CrossValidated]:
    """Return the rows that have held-out scores. A single row can do without."""
    rows = {name: result for name, result in results.items() if isinstance(result, CrossValidated)}
    if len(results) > 1 and not rows:
        cause = str(next(iter(results.values()))).rstrip(".")
        raise InputError(f"the methods cannot be compared: {cause}. --method names one, and needs no comparison.")
    for name in (name for name in results if rows and name not in rows):
        log.warning("left out %s: %s", name, results[name])
    return rows


def _best_row(judge: Judge) -> str:
    ranking = judge.ranking()
    log.info("On held-out samples: %s.", ", ".join(f"{name} {score:.1f}%" for name, score in ranking.items()))
    return next(iter(ranking))


def _final_model(config: Config, name: str, whole: Inputs, judge: Judge) -> Model:
    """Search the row on all training samples, fit it and its steps there, and add what held-out samples teach."""
    row, samples, train = config.methods[name], whole.samples, whole.splits[0].train
    (task,) = plan(_with_rows(config, {name: row}), whole)
    record = judge.runner.outcomes_of([task])[task.key] if task.search else None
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
        log.info("Its settings: %s.", ", ".join(choices))
    states, features = whole.pipeline(steps, 0).fitted(train)
    # It learns from positions, as in a run, so that the classes keep their order.
    estimator.classes_ = np.array(samples.classes, dtype=object)

    weights = weights_of(steps[0]) if config.dataset.holds_images else None
    reading = samples.reading if config.dataset.holds_images else reading_of(samples)
    model = Model(estimator, list(zip(steps, states, strict=True)), reading, weights, samples.folding)
    if name not in judge.rows:
        return model

    folds = [(task.trials[position].features, task.trial.split) for task in judge.rows[name].tasks]
    alike = judge.scored_as(name, record) if record else judge.rows[name]
    offsets = judge.offsets(alike)
    return replace(
        model,
        calibration=Calibration.fitted(alike.scores + offsets, alike.labels, is_balanced=judge.needs_offsets),
        novelty=fitted_novelty(steps, features, train, folds, samples.labels, is_balanced=judge.needs_offsets),
        offsets=offsets.tolist() if judge.needs_offsets else None,
    )


def _expectation(judge: Judge, classes: Sequence[str]) -> Iterator[str]:
    scores, labels = judge.unbiased_scores(), judge.labels
    accuracy = expected_accuracy(scores, labels, judge.metric)
    interval = "" if np.isnan(accuracy.low) else f" (likely range: {accuracy.low:.1f} to {accuracy.high:.1f})"
    yield (
        f"Expect about {accuracy.estimate:.1f}% {METRICS[judge.metric].title} on new samples of the same kind"
        f"{interval}, as on {len(labels)} samples that were held out in turn."
    )
    is_right, tested = scores.argmax(axis=1) == labels, np.unique(labels)
    if not is_right.all():
        least = min(tested, key=lambda label: is_right[labels == label].mean())
        hits = is_right[labels == least]
        yield f"The hardest class is {classes[least]!r}: {hits.sum()} of {len(hits)} samples were right."
    if len(tested) < len(classes):
        yield f"That leaves out {len(classes) - len(tested)} of the classes, which have too few samples to spare one."
