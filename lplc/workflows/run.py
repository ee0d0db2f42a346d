"""``lplc run`` and ``lplc.run``."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from lplc.data.manifests import manifest_of
from lplc.errors import InputError, RunError, counted
from lplc.experiment.config import load_config, select_rows
from lplc.experiment.datasets import credit_of, download_samples, find_samples
from lplc.experiment.execution import Results, execute, share_cores, stored_records
from lplc.experiment.inputs import Inputs, prepare
from lplc.experiment.layers import Layer, setting
from lplc.experiment.plan import Task, plan
from lplc.experiment.records import Record
from lplc.experiment.schema import Config
from lplc.features.step import NotCachedError
from lplc.files import user_path
from lplc.report import frames
from lplc.report.folder import claim, held, refuse_foreign, store_of, write_results
from lplc.report.manifest import build_manifest
from lplc.report.markup import aligned, markdown
from lplc.report.table import result_table
from lplc.workers import Cores
from lplc.workflows.bounds import missed_bounds, require_checkable

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """A command whose config and options are known to be sound."""

    config: Config
    folder: Path
    cores: Cores
    check: bool
    force: bool


@dataclass(frozen=True)
class Outcome:
    runs: pd.DataFrame
    table: str  # Markdown
    problems: list[str]

    def raise_for_problems(self) -> None:
        if self.problems:
            raise RunError("; ".join(self.problems))


def run(
    config: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    methods: Sequence[str] | None = None,
    splits: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    threads: int = 1,
    check: bool = False,
    force: bool = False,
) -> pd.DataFrame:
    """Do what ``lplc run`` does, and return the rows of ``runs.csv``.

    ``config`` is a path or the name of a bundled config. ``settings`` is ``--set``, as in
    ``{"protocol.train_per_class": 4}``. The other arguments are the options of the same names.

    Raises ``InputError`` for a wrong config or data. Raises ``RunError``, after the result folder has been
    written, if a fit failed or ``check`` found a bound missed.
    """
    layers = [setting(key, value, "settings") for key, value in (settings or {}).items()]
    outcome = carry_out(
        request(
            config,
            out,
            layers,
            methods=methods,
            splits=splits,
            seed=seed,
            jobs=jobs,
            threads=threads,
            check=check,
            force=force,
        )
    )
    outcome.raise_for_problems()
    return outcome.runs


def request(
    name_or_path: str | PathLike[str],
    out: str | PathLike[str] | None,
    layers: Sequence[Layer],
    *,
    methods: Sequence[str] | None,
    splits: int | None,
    seed: int | None,
    jobs: int | None,
    threads: int,
    check: bool,
    force: bool,
) -> Request:
    options = {"splits": splits, "seed": seed}
    shortcuts = [setting(f"protocol.{key}", value, f"--{key}") for key, value in options.items() if value is not None]
    config = load_config(name_or_path, [*layers, *shortcuts])
    if methods is not None:
        config = select_rows(config, methods.split(",") if isinstance(methods, str) else methods)
    for step in config.features:
        step.require_packages()
    if check:
        require_checkable(config, load_config(name_or_path))
    if out == "":
        raise InputError("--out is empty. Name a folder, or leave the option out.")
    folder = Path("results", config.name) if out is None else user_path(out)
    return Request(config, folder, share_cores(jobs, threads), check, force)


def carry_out(request: Request) -> Outcome:
    config, folder = request.config, request.folder
    samples = find_samples(config.dataset)
    if samples is None or config.dataset.holds_images:
        claim(folder)  # before a download or an extraction, which may be long
    inputs = prepare(config, samples or download_samples(config.dataset), request.cores)
    tasks = plan(config, inputs)
    with held(folder):
        results = execute(tasks, inputs, store_of(folder), force=request.force)
        return _written(request, inputs, tasks, results)


def _written(request: Request, inputs: Inputs, tasks: Sequence[Task], results: Results) -> Outcome:
    config, folder = request.config, request.folder
    finished: dict[str, list[Record]] = {task.row: [] for task in tasks}
    errors: dict[str, list[str]] = {name: [] for name in finished}
    for task in tasks:
        if task.key in results.errors:
            errors[task.row].append(results.errors[task.key])
        else:
            finished[task.row].append(results.records[task.key])

    runs = frames.runs_frame(finished)
    summary = frames.summary_frame(runs, config)
    csvs = {
        "runs.csv": runs,
        "summary.csv": summary,
        "timing.csv": frames.timing_frame(runs),
        "confusion.csv": frames.confusion_frame(finished),
    }
    if len(inputs.splits) == 1:
        csvs["predictions.csv"] = frames.predictions_frame(finished, inputs.samples.names)
    manifest = build_manifest(config, inputs, tasks, finished, errors)
    table = result_table(summary, manifest)
    write_results(folder, manifest, csvs, table)
    log.info("The results are in %s.", folder)

    problems = [f"{name} failed on {counted(len(found), 'split')}" for name, found in errors.items() if found]
    if request.check:
        problems += missed_bounds(summary, config)
    return Outcome(runs, markdown(table), problems)


def describe(request: Request) -> str:
    """What ``carry_out`` would do. Nothing is downloaded, fitted or written."""
    config = request.config
    refuse_foreign(request.folder)
    samples = find_samples(config.dataset)
    rows = [name for name, row in config.methods.items() if not row.quoted]
    if samples is None:
        dataset = manifest_of(config.dataset.loader)
        return (
            f"Would download {dataset.title} from {dataset.mirrors[0].url}\nTerms: {dataset.terms}\n"
            f"Would then run {', '.join(rows)}, and write to {request.folder}."
        )
    title = credit_of(config.dataset).title
    try:
        inputs = prepare(config, samples, request.cores, may_compute=False)
    except NotCachedError:
        return (
            f"{title}: {len(samples.labels)} samples in {len(samples.classes)} classes.\n"
            f"Would compute their features: {', '.join(step.describe() for step in config.features)}.\n"
            f"Would then run what is not yet stored of {', '.join(rows)}, and write to {request.folder}."
        )
    tasks = plan(config, inputs)
    stored = {} if request.force else stored_records(tasks, store_of(request.folder))
    lines = [("row", "method", "splits", "stored", "to fit")]
    for name in rows:
        own = [task for task in tasks if task.row == name]
        n_stored = sum(task.key in stored for task in own)
        lines.append((name, own[0].method, str(len(own)), str(n_stored), str(len(own) - n_stored)))
    first = inputs.splits[0]
    return (
        f"{title}: {len(first.train)} training and {len(first.test)} test samples in split 0, "
        f"with {inputs.features[0].width} features.\n\n{aligned(lines)}\n\n"
        f"Would run {counted(len({task.key for task in tasks} - set(stored)), 'fit')} on "
        f"{counted(inputs.cores.workers, 'worker')}, and write to {request.folder}."
    )
