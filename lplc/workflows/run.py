"""``lplc run`` and ``lplc.run``: from a config to its table. ``run_request`` has the steps in their order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import pandas as pd

from lplc.config.layers import layer_for_key
from lplc.config.schema import Config
from lplc.errors import counted, log
from lplc.experiment.datasets import download_samples, find_samples
from lplc.experiment.imported import imported_records
from lplc.experiment.inputs import Inputs, prepare
from lplc.experiment.planning import plan
from lplc.experiment.records import Outcomes, Record
from lplc.experiment.scales import suited
from lplc.experiment.tasks import Task
from lplc.features.step import parts_of
from lplc.methods import METHODS
from lplc.report.markup import latex, markdown
from lplc.report.tables.comparisons import comparisons_frame
from lplc.report.tables.results import run_tables
from lplc.store.folder import REFERENCE_RECORD, RESULT_FILES, check_folder, reserve_records, write_results
from lplc.store.manifest import RUN
from lplc.store.runs import (
    Finished,
    build_manifest,
    confusion_frame,
    predictions_frame,
    runs_frame,
    summary_frame,
    timing_frame,
)
from lplc.studies.tuning import per_split_tuning
from lplc.workers import Cores, end_workers_with_user_code
from lplc.workflows.bounds import missed_bounds
from lplc.workflows.request import CommandOutput, Request, make_request
from lplc.workflows.searching import SearchResults, per_split_grids, search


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
    scheduler: str | None = None,
    check: bool = False,
    force: bool = False,
) -> pd.DataFrame:
    """Do what ``lplc run`` does, and return the rows of ``runs.csv``.

    ``config`` is a path or the name of a bundled config. ``settings`` is ``--set``, as in
    ``{"protocol.train_per_class": 4}``. The other arguments are the options of the same names.

    Raises ``InputError`` for a wrong config or data. Raises ``RunError``, after the result folder has been
    written, if a fit failed or ``check`` found a bound missed, and at once if the scheduler is lost.
    """
    layers = [layer_for_key(key, value, "settings") for key, value in (settings or {}).items()]
    try:
        request = make_request(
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
            scheduler=scheduler,
        )
        runs, outcome = run_request(request)
    finally:
        end_workers_with_user_code()
    outcome.raise_for_problems()
    return runs


def run_request(request: Request) -> tuple[pd.DataFrame, CommandOutput]:
    """Load the samples, make splits and features, fit what is not stored, and write the result folder.

    Returns the rows of ``runs.csv``, and the table to print.
    """
    config, executor = request.config, request.executor
    grids = per_split_grids(config)
    check_run(request)
    request.forget_if_forced(config)
    with executor.opened([row.find_method() for row in config.run_rows.values()]):
        samples = find_samples(config.dataset)
        # A folder that cannot serve is refused before a download or an extraction, which may be long. A table takes
        # neither, so its folder is made only once the input is known to be sound.
        if samples is None or config.dataset.holds_images:
            reserve_records(request.folder)
        samples = samples or download_samples(config.dataset)
        request = replace(request, config=(config := suited(config, samples)))
        inputs = prepare(config, samples, request.cores, executor)
        check_run(request, len(inputs.splits))
        imported = {
            name: imported_records(path, inputs.samples, inputs.splits) for name, path in config.imported_rows.items()
        }
        # A task for each row and split, as the config gives it. Those of a searched row only go into the manifest.
        configured = plan(config.run_rows, inputs)
        tuning = per_split_tuning(config, grids, inputs, request.cores)
        with request.runner() as runner:
            searched = search(tuning, runner, inputs) if tuning else SearchResults()
            tasks = searched.in_place_of(configured)
            finished, errors = _by_row(config, tasks, runner.outcomes_of(tasks), searched, imported)
            runs, table = _write_results(request, inputs, configured, finished, errors, searched)
    log.info("The results are in %s.", request.folder)

    problems = [f"{name} failed on {counted(len(found), 'split')}" for name, found in errors.items() if found]
    if request.check:
        problems += missed_bounds(runs, config)
    return runs, CommandOutput(table, problems + searched.problems)


def check_run(request: Request, n_splits: int | None = None) -> None:
    """Raise ``InputError`` if the run would lose a file. Only ``n_splits`` tells how many split files there are."""
    config, names = request.config, [*RESULT_FILES, "timing.csv", "confusion.csv", "comparisons.csv"]
    if (n_splits or config.protocol.splits) == 1 or config.protocol.has_one_split:
        names.append("predictions.csv")
    if config.protocol.tune and config.searched_rows:
        names.append("cv-per-split.csv")
    if not _is_built_in(config, config.reference or next(iter(config.measured_rows))):
        names.append(REFERENCE_RECORD)
    check_folder(request.output(RUN), names)


def _is_built_in(config: Config, name: str) -> bool:
    """Tell whether ``lplc report --images`` can fit the row again. It must not run a user's code."""
    row = config.methods[name]
    steps = parts_of(config.steps_of(row), *config.candidates_of(row))
    return row.method in METHODS and not any(step.runs_user_code for step in steps)


def _by_row(
    config: Config, tasks: Sequence[Task], outcomes: Outcomes, searched: SearchResults, imported: Finished
) -> tuple[dict[str, list[Record]], dict[str, list[str]]]:
    """Return each row's records in the order of the splits, and a message for each of its splits that failed."""
    finished = {name: list(imported.get(name, [])) for name in config.measured_rows}
    errors = {name: [message for row, message in searched.errors if row == name] for name in finished}
    for task in tasks:
        if isinstance(outcome := outcomes[task.key], Record):
            finished[task.row].append(outcome)
        else:
            errors[task.row].append(outcome)
    return finished, errors


def _write_results(
    request: Request,
    inputs: Inputs,
    configured: Sequence[Task],
    finished: dict[str, list[Record]],
    errors: dict[str, list[str]],
    searched: SearchResults,
) -> tuple[pd.DataFrame, str]:
    """Turn the records into the CSV files, the manifest and the table. Returns ``runs.csv`` and the table's text."""
    config = request.config
    runs = runs_frame(finished)
    csvs = {
        "runs.csv": runs,
        "summary.csv": summary_frame(runs, config),
        "timing.csv": timing_frame(runs),
        "confusion.csv": confusion_frame(finished),
        **searched.csvs,
    }
    if len(inputs.splits) == 1:
        csvs["predictions.csv"] = predictions_frame(finished, inputs.samples.names)
    cores = Cores(request.executor.workers, request.executor.threads)
    manifest = build_manifest(config, inputs, configured, finished, errors, searched.manifest, cores)
    csvs["comparisons.csv"] = comparisons_frame(finished, manifest)
    tables = run_tables(csvs["summary.csv"], manifest, csvs["comparisons.csv"])
    first = next((record for record in finished[manifest.reference] if record.split == 0), None)
    kept = None if _is_built_in(config, manifest.reference) else first
    texts = "\n".join(map(markdown, tables)), "\n".join(map(latex, tables))
    write_results(request.output(RUN), manifest, csvs, *texts, kept)
    return runs, markdown(tables[0])
