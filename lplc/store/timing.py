"""Turn the measurements of ``lplc timing`` into its CSV files and its manifest."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from lplc.config.rows import TIMES, figures
from lplc.config.schema import Config
from lplc.experiment.inputs import Inputs
from lplc.experiment.tasks import Task
from lplc.store.manifest import TIMING, SplitSearch, StoredConfig, TimedOutcome, TimingManifest
from lplc.store.runs import Finished, build_manifest, runs_frame, stamp
from lplc.studies.timing import MOST_OTHER_CORES, Timings
from lplc.workers import Cores

# How summary.csv sums up each column of runs.csv over the splits.
_SUMMED_UP = {
    **dict.fromkeys(["fit_seconds", "n_iter", *TIMES], "median"),
    **dict.fromkeys(["accuracy", "balanced_accuracy"], "mean"),
    **dict.fromkeys(["own_cores", "other_cores"], "max"),
}


@dataclass(frozen=True)
class TimedConfig:
    """A config and the times of its rows. One with no row to run has no inputs."""

    config: Config
    inputs: Inputs | None = None
    tasks: Sequence[Task] = ()  # as the config gives them, also for rows that were searched
    search: SplitSearch | None = None
    rows: Mapping[str, Timings] = field(default_factory=dict)

    @property
    def records(self) -> Finished:
        return {name: [timed.record for timed in row.finished] for name, row in self.rows.items()}


def timed_runs(configs: Sequence[TimedConfig]) -> pd.DataFrame:
    """Make runs.csv, which has a line for each config, row and split that finished."""
    parts = [_runs_of(timed) for timed in configs]
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def _runs_of(timed: TimedConfig) -> pd.DataFrame:
    runs = runs_frame(timed.records).drop(columns=["objective", "workers"])
    tasks = [task for row in timed.rows.values() for task in row.finished]
    iterations = runs["n_iter"].astype(float)
    runs.insert(0, "config", timed.config.name)
    return runs.assign(
        seconds_per_iteration=runs["fit_seconds"] / iterations.where(iterations > 0),
        seconds_per_test_sample=runs["predict_seconds"] / runs["n_test"],
        own_cores=[round(task.use.own, 3) for task in tasks],
        other_cores=[round(task.use.others, 3) for task in tasks],
        attempts=[task.attempts for task in tasks],
        quiet=[int(task.is_quiet) for task in tasks],
    )


def timed_summary(runs: pd.DataFrame, configs: Sequence[TimedConfig]) -> pd.DataFrame:
    """Make summary.csv, which has a line for each config and row. Disturbed splits are left out."""
    lines = []
    for timed in configs:
        for name, row in timed.config.methods.items():
            splits = runs[(runs["config"] == timed.config.name) & (runs["method"] == name)]
            quiet = splits.loc[splits["quiet"] == 1, list(_SUMMED_UP)].astype(float)
            lines.append(
                {"config": timed.config.name, "method": name, "n_splits": len(splits), "n_quiet": len(quiet)}
                | {column: quiet[column].dropna().agg(how) for column, how in _SUMMED_UP.items()}
                | {f"paper_{key}": figures(row.paper, TIMES).get(key, float("nan")) for key in TIMES}
            )
    return pd.DataFrame(lines)


def timing_manifest(configs: Sequence[TimedConfig], methods: Sequence[str], threads: int) -> TimingManifest:
    """Describe the measurements. ``methods`` names the rows in the table's order."""
    return TimingManifest(
        **stamp(),
        command=TIMING,
        methods=list(methods),
        configs=[_outcome(timed) for timed in configs],
        cpu_count=os.cpu_count(),
        threads=threads,
        most_other_cores=MOST_OTHER_CORES,
    )


def _outcome(timed: TimedConfig) -> TimedOutcome:
    """Describe one config as the manifest of a run would."""
    if timed.inputs is None:
        return TimedOutcome(config=StoredConfig.of(timed.config), data=None, rows={})
    errors = {name: row.errors for name, row in timed.rows.items()}
    run = build_manifest(timed.config, timed.inputs, timed.tasks, timed.records, errors, timed.search, Cores(1, 1))
    outcome = TimedOutcome(config=run.config, data=run.data, rows=run.rows)
    return outcome.model_copy(update={"search": timed.search}) if timed.search else outcome
