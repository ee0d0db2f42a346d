"""``lplc fit``."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lplc.config.layers import Layer
from lplc.config.loading import load_config, unknown_row
from lplc.config.schema import Config
from lplc.config.sections import spelt_out
from lplc.data.samples import Samples
from lplc.data.splits import official_split
from lplc.errors import InputError, RunError, counted, log
from lplc.experiment.datasets import load_samples
from lplc.experiment.executor import LocalExecutor
from lplc.experiment.fitting import limited_and_watched
from lplc.experiment.inputs import TrialMaker
from lplc.experiment.record_store import RecordStore
from lplc.experiment.runner import Runner
from lplc.experiment.tasks import seeded, task_seed
from lplc.files import user_path, writing_to
from lplc.methods.base import Classifier
from lplc.models.model import Model, weights_of
from lplc.models.model_file import require_replaceable, require_storable, save_model
from lplc.progress import running_clock
from lplc.store.searches import described
from lplc.studies.tuning import Tuning, grids_of
from lplc.workers import Cores, share_cores


def fit(name_or_path: str, layers: Sequence[Layer], *, method: str, out: str, jobs: int | None) -> str:
    """Fit the row ``method`` and its feature steps, and save them as a model file."""
    config, cores = load_config(name_or_path, layers), share_cores(jobs)
    estimator = _estimator(config, method)
    path = user_path(out)
    with writing_to(path.parent, "Choose another place with --out."), tempfile.TemporaryFile(dir=path.parent):
        require_replaceable(path)
    row = config.methods[method]
    config = config.model_copy(update={"methods": {method: row}, "features": config.steps_of(row)})
    config.require_packages()

    samples = load_samples(config.dataset)
    train = _training_part(config, samples)
    if config.protocol.tune and config.searched_rows:
        config = _tuned(config, method, samples, train, cores)
        estimator = _estimator(config, method)
    pipeline = TrialMaker(config, config.features, samples, cores).training_pipeline(0, train)
    row, shape = config.methods[method], (len(train), pipeline.width or 1, len(samples.classes))
    LocalExecutor(Cores(1, 1)).limit_to_memory([(method, row.find_method(), row.resolved_params())], shape)
    states, features = pipeline.fitted(train)
    log.info("Fitting %s on %s.", method, counted(len(train), "sample"))
    with running_clock("Fitting"), limited_and_watched(cores.total) as caught:
        try:
            estimator.fit(features, samples.labels[train])
        except (ValueError, MemoryError) as error:
            raise RunError(f"{method} failed: {error}") from error
    for message in sorted({str(warning.message) for warning in caught}):
        log.warning("%s warned: %s", method, message)
    if estimator.tunes_itself:
        log.info("It chose: %s.", spelt_out(estimator.best_params_))
    # It learns from positions, as in a run, so that the classes keep their order.
    estimator.classes_ = np.array(samples.classes, dtype=object)

    n_inputs = None if config.dataset.holds_images else samples.values.shape[1]  # type: ignore[union-attr]
    weights = weights_of(config.features[0]) if n_inputs is None else None
    steps = list(zip(config.features, states, strict=True))
    save_model(Model(estimator, steps, n_inputs, samples.columns, config.dataset, weights, samples.folding), path)
    part = "all" if len(train) == len(samples.labels) else "the official training part's"
    return f"Wrote {path}: {method}, fitted on {part} {len(train)} samples in {len(samples.classes)} classes."


def _estimator(config: Config, name: str) -> Classifier:
    """Build the row's estimator with split 0's seed, or refuse one that no model file can hold."""
    rows, seed = config.run_rows, task_seed(config.protocol.seed, 0)
    config.require_fitted_here([name], "--method")
    if name not in rows:
        raise InputError(f"--method: {unknown_row(name, rows)}")
    return rows[name].find_method().apply(require_storable, seeded(rows[name].resolved_params(), seed), seed)


def _tuned(config: Config, name: str, samples: Samples, train: np.ndarray, cores: Cores) -> Config:
    """Search as a run does inside each split, on the model's training samples. Returns the config with the winner."""
    tuning, executor = Tuning(config, grids_of(config), samples, [train], cores), LocalExecutor(cores)
    with tempfile.TemporaryDirectory() as folder, executor.opened([config.methods[name].find_method()]):
        tuning.run(Runner(executor, RecordStore(Path(folder))))
    if not (found := tuning.winner(name, 0)):
        raise RunError(f"{name}: {tuning.failure(name, 0)}")
    search_id, best = found
    log.info(
        "The search chose: %s.",
        ", ".join(filter(None, [spelt_out(best.setting), described(tuning.steps(search_id))])),
    )
    row = config.methods[name].with_params(best.setting)
    return config.model_copy(update={"methods": {name: row}, "features": tuning.steps(search_id)})


def _training_part(config: Config, samples: Samples) -> np.ndarray:
    """Return the positions of all samples, unless the config keeps an official test part."""
    if config.protocol.split is None or samples.parts is None:
        return np.arange(len(samples.labels))
    use_validation = bool(config.protocol.use_validation)
    return official_split(samples.parts, samples.labels, samples.classes, use_validation=use_validation).train
