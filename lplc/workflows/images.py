"""What ``lplc report --images`` adds: the reference's atoms, codes and mistakes on split 0, and corrupted images.

Reading a result folder never runs code that it names. So only a built-in row is fitted again. For any other
reference, ``lplc run`` has left its record of split 0 in the folder.
"""

import math
from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from lplc.config.dataset import Dataset
from lplc.config.protocol import Protocol
from lplc.config.schema import Config
from lplc.config.sections import dotted, locate
from lplc.config.steps import BuiltInStep
from lplc.data.samples import Samples
from lplc.data.splits import Split
from lplc.errors import InputError, log
from lplc.experiment.datasets import find_samples
from lplc.experiment.executor import LocalExecutor
from lplc.experiment.fitting import record_of
from lplc.experiment.inputs import prepare
from lplc.experiment.planning import plan
from lplc.experiment.record_files import read_record
from lplc.experiment.records import Record
from lplc.experiment.splitting import as_seen
from lplc.features.join import Join
from lplc.features.pixels import Pixels
from lplc.features.transforms import Center, Sqrt, UnitNorm
from lplc.methods import METHODS
from lplc.plugins.finding import is_user_method
from lplc.report.figures.charts import Chart
from lplc.report.figures.codes import codes_chart
from lplc.report.figures.gallery import atom_charts, mistakes_chart
from lplc.report.names import label_of, title_of
from lplc.store.folder import REFERENCE_RECORD
from lplc.store.manifest import Case, StoredConfig
from lplc.store.reading import StoredFolder, reading
from lplc.workers import share_cores
from lplc.workflows.corrupted import corruption_chart, corruptions_of

Checked = TypeVar("Checked", bound=BaseModel)


class Setup(BaseModel):
    """What one row was given on split 0. Unlike a ``Config``, it is checked without a look at any method."""

    dataset: Dataset
    features: list[BuiltInStep] = []
    protocol: Protocol


def pictures_of(folder: StoredFolder) -> list[Chart]:
    """Make all that ``lplc report --images`` adds for one folder. It needs the data that the run had."""
    return [] if folder.timing else [*_corrupted_examples(folder), *_pictures_of_reference(folder)]


def _corrupted_examples(folder: StoredFolder) -> Iterator[Chart]:
    """Show the corruption of the folder's run, and that of each sweep that varies it."""
    sources: list[tuple[StoredConfig, str, str | None, str]] = []  # with the data's digest, a sweep's name and a title
    if run := folder.run:
        sources.append((run.case.config, run.case.data.digest, None, title_of(run.case)))
    for info in (sweep.info for sweep in folder.sweeps):
        sources.append((info.config, info.data, info.name, info.title))
    for stored, digest, sweep, title in sources:
        with reading(folder.path):
            corruptions = corruptions_of(stored, sweep)
        if corruptions:
            setup, key = _checked(Setup, stored), "-".join(filter(None, [stored.name, sweep, "corrupted"]))
            samples, config = _samples_of(setup, stored, digest), Config.model_construct(**dict(setup))
            if chart := corruption_chart(key, f"Corrupted images of {title}", config, samples, corruptions):
                yield chart


def _pictures_of_reference(folder: StoredFolder) -> list[Chart]:
    if folder.run is None:
        return []
    case = folder.run.case
    record = _saved_record(folder)
    if (row := case.reference if record else _row_to_fit(case)) is None:
        log.warning("%s has no finished method that can be shown, so it gets no images.", folder.path)
        return []
    if row != case.reference:
        log.warning("%s has no fit of %s to show, so its images are those of %s.", folder.path, case.reference, row)
    setup = _checked(Setup, case.config)
    samples = _samples_of(setup, case.config, case.data.digest)
    record = record or _fitted_again(case, row, samples)
    # The data's digest is blind to files that were renamed or moved, which changes what a position stands for.
    with reading(folder.path):
        if (samples.classes, samples.labels[record.test].tolist()) != (record.classes, list(record.labels)):
            raise _changed_data(case.config)
    for problem in record.sketch.problems if record.sketch else []:
        log.warning("%s: %s.", row, problem)

    key, subject = case.config.name, _subject(case, row)
    with reading(folder.path):
        split = Split(np.array(record.train), np.array(record.test))
        seen = as_seen(samples, setup.protocol.corrupt, setup.protocol.seed, 0, split)
        charts = [codes_chart(key, subject, record), mistakes_chart(key, subject, record, seen)]
        return [*_atoms(case, row, record, samples), *filter(None, charts)]


def _saved_record(folder: StoredFolder) -> Record | None:
    path = folder.path / REFERENCE_RECORD
    with reading(folder.path):
        return read_record(path) if path.exists() else None


def _built_in_rows(case: Case) -> list[str]:
    """List the rows that can be fitted again."""
    rows = case.config.methods
    finished = [name for name, outcome in case.rows.items() if rows[name].method in METHODS and not outcome.errors]
    return [name for name in finished if not _has_user_steps(_keys_of_row(case, name)["features"])]


def _has_user_steps(steps: list[dict[str, Any]]) -> bool:
    return any(
        any(map(_has_user_steps, options)) if name == Join.name else is_user_method(name)
        for step in steps
        for name, options in step.items()
    )


def _learners(case: Case) -> list[str]:
    """List those of the built-in rows that learn a dictionary."""
    rows = case.config.methods
    return [name for name in _built_in_rows(case) if "atoms_per_class" in METHODS[str(rows[name].method)].domains]


def _row_to_fit(case: Case) -> str | None:
    """Choose the reference, or else the first row that learns a dictionary, or else the first of all."""
    rows = _built_in_rows(case)
    return case.reference if case.reference in rows else next(iter(_learners(case) or rows), None)


def _atoms(case: Case, row: str, record: Record, samples: Samples) -> list[Chart]:
    """Show the row's atoms. If it learns none, the first built-in row that does stands in."""
    learners = _learners(case)
    has_user_atoms = record.method not in METHODS and record.sketch and record.sketch.atoms
    shown = row if has_user_atoms or row in learners or not learners else learners[0]
    steps = _keys_of_row(case, shown)["features"]
    shape = None if _has_user_steps(steps) else _picture_shape(_checked(Setup, case.config, features=steps), samples)
    if shape is None:
        log.info("The features of %s are not pixels, so no atoms are shown.", shown)
        return []
    if shown != row:
        record = _fitted_again(case, shown, samples)
    return atom_charts(case.config.name, _subject(case, shown), record, shape)


def _subject(case: Case, row: str) -> str:
    return f"{label_of(case.config, row)} on {title_of(case)}"


def _samples_of(setup: Setup, stored: StoredConfig, digest: str) -> Samples:
    samples = find_samples(setup.dataset)
    if samples is None:
        raise InputError(f"--images needs the data. Get it with `lplc data fetch {setup.dataset.loader}`.")
    if samples.digest != digest:
        raise _changed_data(stored)
    return samples


def _changed_data(stored: StoredConfig) -> InputError:
    return InputError(f"--images: the data of {stored.name} has changed since its run. Run it again first.")


def _fitted_again(case: Case, row: str, samples: Samples) -> Record:
    """Fit a built-in row on split 0, and return its record with a sketch."""
    config, cores = _checked(Config, case.config, **_keys_of_row(case, row)), share_cores(None, 1)
    (task,) = plan(config, prepare(config, samples, cores, LocalExecutor(cores)))
    return record_of(task, cores.threads, with_sketch=True)


def _keys_of_row(case: Case, row: str) -> dict[str, Any]:
    """Return a config's ``features`` and ``methods`` for one row, with what it chose on split 0."""
    stored, outcome = case.config, case.rows[row]
    method, params, features = str(stored.methods[row].method), outcome.params, stored.methods[row].features
    for choice in outcome.choices[:1]:
        # What a method chooses for itself need not be a parameter of its own, and it will choose the same again.
        if method in METHODS and not METHODS[method].tunes_itself:
            params = params | choice.params
        if choice.features is not None and stored.feature_grid:
            features = stored.feature_grid[choice.features]
    return {
        "features": stored.features if features is None else features,
        "class_names": None if stored.methods[row].class_names is False else stored.class_names,
        "methods": {row: {"method": method, "params": params, "tune": False}},
    }


def _checked(kind: type[Checked], stored: StoredConfig, **more_keys: Any) -> Checked:
    """Make a ``Config`` or a ``Setup`` for split 0 of a stored config."""
    keys = {"name": stored.name, "dataset": stored.dataset, "protocol": {**stored.protocol.as_dict(), "splits": 1}}
    try:
        return kind.model_validate(keys | more_keys)
    except ValidationError as error:
        key, problem = locate(error)
        raise InputError(f"--images: the stored config of {stored.name} has {dotted(key)}: {problem}") from error


def _picture_shape(setup: Setup, samples: Samples) -> tuple[int, ...] | None:
    """Return the shape of a feature vector as a picture, if it is one. A table's row must fold into a square."""
    steps = setup.features
    if not all(isinstance(step, Pixels | Center | Sqrt | UnitNorm) for step in steps):
        return None
    if steps and isinstance(steps[0], Pixels):
        return tuple(steps[0].size)
    if not isinstance(samples.values, np.ndarray):
        return None
    side = math.isqrt(samples.values.shape[1])
    return (side, side) if side**2 == samples.values.shape[1] else None
