"""``lplc timing``."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from lplc.config.layers import Layer
from lplc.config.loading import input_files, load_config
from lplc.config.schema import Config
from lplc.errors import InputError, counted, log, require_known
from lplc.experiment.datasets import load_samples
from lplc.experiment.executor import LocalExecutor
from lplc.experiment.inputs import prepare
from lplc.experiment.planning import plan
from lplc.experiment.record_store import RecordStore
from lplc.experiment.runner import Runner
from lplc.experiment.scales import suited
from lplc.experiment.splitting import splits_of
from lplc.outputs.owner import Output
from lplc.report.markup import latex, markdown
from lplc.report.tables.timing import timing_table
from lplc.store.folder import RESULT_FILES, check_folder, locked, store_of, write_results
from lplc.store.manifest import TIMING
from lplc.store.timing import TimedConfig, timed_runs, timed_summary, timing_manifest
from lplc.studies.timing import Timings, time_tasks
from lplc.studies.tuning import grids_of, per_split_tuning
from lplc.workers import Cores, share_cores
from lplc.workflows.request import CommandOutput, out_folder, protocol_layers
from lplc.workflows.searching import SearchResults, search

_SPLITS = 3


def timing(
    names: Sequence[str],
    out: str | None,
    layers: Sequence[Layer],
    *,
    methods: str | None,
    splits: int | None,
    threads: int,
    runs_folder: Path = Path("results"),
) -> CommandOutput:
    """Time the rows of the named configs, one fit at a time, and write the table of times.

    A config that searches in each split is timed with what it chooses. Its run's stored fits, if they are below
    ``runs_folder``, spare the search.
    """
    configs = [_loaded(name, layers, splits) for name in names]
    rows = _row_names(configs, methods)
    configs = [_with_rows(config, rows) for config in configs]
    _require_timeable(configs)
    folder, threads = out_folder(out, Path("results", "timing")), share_cores(1, threads).threads
    output = Output(folder, TIMING, [file for pair in zip(names, configs, strict=True) for file in input_files(*pair)])
    check_folder(output, RESULT_FILES)
    with locked(folder):
        # So that no extraction or search comes between two timings.
        prepared = [_prepared(config, runs_folder, folder) for config in configs]
        timed = [_timed(config, searched, threads) for config, searched in prepared]
        runs = timed_runs(timed)
        summary, manifest = timed_summary(runs, timed), timing_manifest(timed, rows, threads)
        table = timing_table(summary, manifest)
        write_results(output, manifest, {"runs.csv": runs, "summary.csv": summary}, markdown(table), latex(table))

    if n_disturbed := int((runs["quiet"] == 0).sum()):
        log.warning(
            "other processes disturbed %d of %s, as the table says. Run again when the machine is idle.",
            n_disturbed,
            counted(len(runs), "task"),
        )
    log.info("The times are in %s.", folder)
    problems = [
        f"{name} failed on {counted(len(row.errors), 'split')} of {done.config.name}"
        for done in timed
        for name, row in done.rows.items()
        if row.errors
    ]
    problems += [
        f"other processes disturbed every split of {line.method} on {line.config}"
        for line in summary.query("n_splits > 0 and n_quiet == 0").itertuples()
    ]
    return CommandOutput(markdown(table), problems)


def _loaded(name: str, layers: Sequence[Layer], splits: int | None) -> Config:
    """Load a config with the splits to time. Their number stays open where split files must be counted."""
    if splits is not None and splits < 1:
        raise InputError(f"--splits must be 1 or more, not {splits}")
    config = load_config(name, layers)
    protocols = [layer.settings.get("protocol") for layer in layers]
    is_set = any(isinstance(protocol, dict) and protocol.get("splits") for protocol in protocols)
    if splits is None and config.protocol.splits and not is_set:
        splits = min(config.protocol.splits, _SPLITS)
    if splits is None or config.protocol.has_one_split:
        return config
    return load_config(name, [*layers, *protocol_layers(splits=splits)])


def _row_names(configs: Sequence[Config], methods: str | None) -> list[str]:
    """List the rows in the table's order: that of ``--methods``, or else that of the configs."""
    # A row that was run elsewhere has no times.
    known = dict.fromkeys(name for config in configs for name in config.methods if name not in config.imported_rows)
    if methods is None:
        return list(known)
    selected = dict.fromkeys(filter(None, map(str.strip, methods.split(","))))
    for config in configs:
        config.require_fitted_here([name for name in selected if name not in known], "--methods")
    require_known("row", selected, known, "--methods: ")
    return list(selected)


def _with_rows(config: Config, names: Sequence[str]) -> Config:
    rows = {name: config.methods[name] for name in names if name in config.methods and name not in config.imported_rows}
    return config.model_copy(update={"methods": rows, "reference": None})


def _require_timeable(configs: Sequence[Config]) -> None:
    name, count = Counter(config.name for config in configs).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} configs have the name {name}. Give each once, and each a `name` of its own.")
    if not any(config.run_rows for config in configs):
        raise InputError("--methods names no row that can be run")
    for config in (config for config in configs if config.run_rows):
        config.require_packages()


def _prepared(config: Config, runs: Path, own_folder: Path) -> tuple[TimedConfig, SearchResults]:
    """Extract a config's features, plan its tasks, and learn what its search chooses on each split."""
    if not config.run_rows:
        return TimedConfig(config), SearchResults()
    samples, cores = load_samples(config.dataset), share_cores(None)
    config = suited(config, samples)
    if config.protocol.splits is None:
        n_splits = min(len(splits_of(config, samples, cores)), _SPLITS)
        config = config.model_copy(update={"protocol": config.protocol.model_copy(update={"splits": n_splits})})
    inputs = prepare(config, samples, cores, LocalExecutor(Cores(1, 1)))
    searched = SearchResults()
    if tuning := per_split_tuning(config, grids_of(config) if config.protocol.tune else {}, inputs, cores):
        executor = LocalExecutor(cores)
        methods = [grid.planned.method for grid in tuning.grids.values()]
        with _store_of_search(runs / config.name, own_folder) as store, executor.opened(methods):
            searched = search(tuning, Runner(executor, store), inputs)
    return TimedConfig(config, inputs, plan(config.run_rows, inputs), searched.manifest), searched


@contextmanager
def _store_of_search(run_folder: Path, own_folder: Path) -> Iterator[RecordStore]:
    """Yield the stored fits of the config's run, or else an empty store. The search comes to the same either way."""
    # The command holds its own folder's lock already, and would wait for itself.
    if store_of(run_folder).folder.is_dir() and not run_folder.samefile(own_folder):
        with locked(run_folder):
            yield store_of(run_folder)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            yield store_of(Path(scratch))


def _timed(prepared: TimedConfig, searched: SearchResults, threads: int) -> TimedConfig:
    if prepared.inputs is None:
        return prepared
    timings = time_tasks(prepared.config.name, searched.in_place_of(prepared.tasks), threads)
    rows = {name: timings.get(name, Timings()) for name in prepared.config.run_rows}
    for name, message in searched.errors:
        rows[name].errors.append(message)
    return replace(prepared, rows=rows)
