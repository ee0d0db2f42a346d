"""Turn the finished tasks of a run into its CSV files and its manifest. Accuracies are in percent."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lplc.config.rows import Row
from lplc.config.schema import Config
from lplc.experiment.datasets import credit_of
from lplc.experiment.inputs import Inputs
from lplc.experiment.provenance import provenance
from lplc.experiment.records import Record, accuracies
from lplc.experiment.tasks import Task
from lplc.features.step import Learning, parts_of
from lplc.files import file_digest, value_digest
from lplc.plugins.finding import code_digest
from lplc.store.manifest import FORMAT_VERSION, Choice, Data, RowOutcome, RunManifest, SplitSearch, StoredConfig
from lplc.workers import Cores

# The finished records of each row, in the order of the splits.
Finished = Mapping[str, Sequence[Record]]

_RUN_COLUMNS = {
    "method": "str",
    "split": "int64",
    "accuracy": "float64",
    "balanced_accuracy": "float64",
    "fit_seconds": "float64",
    "predict_seconds": "float64",
    "n_iter": "Int64",
    "objective": "float64",
    "n_train": "int64",
    "n_test": "int64",
    "threads": "int64",
    "workers": "int64",
}


def runs_frame(finished: Finished) -> pd.DataFrame:
    """Make runs.csv, which has a line for each row and split."""
    lines = [
        (
            name,
            record.split,
            *accuracies(record),
            record.fit_seconds,
            record.predict_seconds,
            record.n_iter,
            record.objective[-1] if record.objective else None,
            len(record.train),
            len(record.test),
            record.threads,
            record.workers,
        )
        for name, records in finished.items()
        for record in records
    ]
    runs = pd.DataFrame(lines, columns=list(_RUN_COLUMNS)).astype(_RUN_COLUMNS)
    on_cluster = [int(record.cluster is not None) for record in chain(*finished.values())]
    return runs.assign(on_cluster=on_cluster) if any(on_cluster) else runs


def summary_frame(runs: pd.DataFrame, config: Config) -> pd.DataFrame:
    """Make summary.csv, which has each row's mean and deviation over the splits, beside the published ones."""
    lines = []
    for name, row in config.methods.items():
        splits = runs[runs["method"] == name]
        scores = splits[config.protocol.metric]
        line = {"method": name, "n_splits": len(scores), "mean": scores.mean(), "std": scores.std()}
        line |= {"paper_mean": row.paper and row.paper.mean, "paper_std": row.paper and row.paper.std}
        if second := config.protocol.second_metric:
            line |= {"second_mean": splits[second].mean(), "second_std": splits[second].std()}
        lines.append(line)
    return pd.DataFrame(lines).astype({"paper_mean": float, "paper_std": float})


def timing_frame(runs: pd.DataFrame) -> pd.DataFrame:
    """Make timing.csv, which has medians over the splits. Of fits with different threads, the largest group counts."""
    lines, on_cluster = [], list(runs.columns.intersection(["on_cluster"]))
    for name, splits in runs.dropna(subset="fit_seconds").groupby("method", sort=False):
        threads = splits["threads"].mode().iloc[0]
        alike = splits[splits["threads"] == threads]
        iterations = alike["n_iter"].astype(float)
        lines.append(
            (
                name,
                alike["fit_seconds"].median(),
                (alike["fit_seconds"] / iterations)[iterations > 0].median(),
                (alike["predict_seconds"] / alike["n_test"]).median(),
                threads,
                alike["workers"].max(),
                len(alike),
                *alike[on_cluster].sum(),
            )
        )
    times = ["fit_seconds", "seconds_per_iteration", "seconds_per_test_sample"]
    return pd.DataFrame(lines, columns=["method", *times, "threads", "workers", "n_splits", *on_cluster])


def confusion_frame(finished: Finished) -> pd.DataFrame:
    """Make confusion.csv, which adds up the mistakes over the splits. Each row's most frequent ones come first."""
    lines = []
    for name, records in finished.items():
        mistakes = Counter(
            (record.classes[label], record.classes[prediction])
            for record in records
            for label, prediction in zip(record.labels, record.predictions, strict=True)
            if label != prediction
        )
        ranked = sorted(mistakes.items(), key=lambda item: (-item[1], item[0]))
        lines += [(name, *pair, count) for pair, count in ranked]
    return pd.DataFrame(lines, columns=["method", "label", "predicted", "count"])


def predictions_frame(finished: Finished, sample_names: Sequence[str]) -> pd.DataFrame:
    """Make predictions.csv, which has a line for each row and test sample."""
    lines = [
        (name, sample_names[position], record.classes[label], record.classes[prediction], margin)
        for name, records in finished.items()
        for record in records
        for position, label, prediction, margin in zip(
            record.test, record.labels, record.predictions, record.margins or [np.nan] * len(record.test), strict=True
        )
    ]
    return pd.DataFrame(lines, columns=["method", "sample", "label", "predicted", "margin"])


def build_manifest(
    config: Config,
    inputs: Inputs,
    tasks: Sequence[Task],
    finished: Finished,
    errors: Mapping[str, Sequence[str]],
    search: SplitSearch | None,
    cores: Cores,
) -> RunManifest:
    """Describe a run.

    ``tasks`` have the config's own parameters, also for rows that were searched. ``errors`` holds, for each row, the
    message of every split that failed. ``cores`` are the workers and threads of the fits.
    """
    first_tasks = {task.row: task for task in tasks if task.trial.split_number == 0}
    grids = {name: row.grid for name, row in search.rows.items()} if search else {}
    rows = {
        name: _row_outcome(config.methods[name], first_tasks[name], grids.get(name, {}), records, errors[name])
        if name in config.run_rows
        else _imported_outcome(config.imported_rows[name])
        for name, records in finished.items()
    }
    optional: dict[str, Any] = {"cluster": _cluster_machines(finished), "search": search}
    return RunManifest(
        **stamp(),
        workers=cores.workers,
        threads=cores.threads,
        config=StoredConfig.of(config),
        data=_data(config, inputs, grids),
        rows=rows,
        **{key: value for key, value in optional.items() if value},
    )


def stamp() -> dict[str, Any]:
    """Return the keys with which every manifest says when, where and with which software it was written."""
    return {
        "format_version": FORMAT_VERSION,
        "written": datetime.now(UTC).isoformat(timespec="seconds"),
        **provenance(),
    }


def _data(config: Config, inputs: Inputs, searched: Collection[str]) -> Data:
    """Describe the inputs. The ``searched`` rows may have used the feature_grid."""
    credit, pipelines = credit_of(config.dataset), []
    for name, row in config.measured_rows.items():
        pipelines += config.candidates_of(row) if name in searched else [config.steps_of(row)]
    fitted = dict.fromkeys((step.learns, step.fit_on) for step in parts_of(*pipelines) if isinstance(step, Learning))
    tested = np.concatenate([inputs.samples.labels[split.test] for split in inputs.splits])
    data = Data(
        title=credit.title,
        digest=inputs.samples.digest,
        classes=len(inputs.samples.classes),
        samples=len(inputs.samples.labels),
        terms=credit.terms,
        citation=credit.citation,
        features=[step.describe() for step in config.features],
        steps=inputs.steps,
        fitted=list(fitted),
        n_features=inputs.features[0].width,
        n_splits=len(inputs.splits),
        train_samples=[len(split.train) for split in inputs.splits],
        test_samples=[len(split.test) for split in inputs.splits],
        test_samples_by_class=dict(
            zip(
                inputs.samples.classes, np.bincount(tested, minlength=len(inputs.samples.classes)).tolist(), strict=True
            )
        ),
        test_copies=inputs.test_copies(),
        left_out=[split.left_out for split in inputs.splits],
        unused_columns=list(inputs.samples.unused_columns),
    )
    corrupt = config.protocol.corruption
    return data.model_copy(update={"corruption": corrupt.describe()}) if corrupt else data


def _imported_outcome(predictions: Path) -> RowOutcome:
    """Describe a row that was run elsewhere. The digest of its file stands for that of its code."""
    return RowOutcome(params={}, source=file_digest(predictions), warnings=[], errors=[], tunes_itself=False)


def _row_outcome(
    row: Row, task: Task, grid: Mapping[str, Any], records: Sequence[Record], errors: Sequence[str]
) -> RowOutcome:
    """Describe one row, with its parameters as a config would spell them. ``task`` is that of its first split."""
    params = {task.method.config_name(key): value for key, value in task.params.items()}
    if "random_state" in params:
        params["random_state"] = row.params.get("random_state")  # not the seed that split 0 was given
    choices = [
        Choice(split=record.split, params={task.method.config_name(key): value for key, value in record.chosen.items()})
        for record in records
        if record.chosen
    ]
    outcome = RowOutcome(
        params={key: value for key, value in params.items() if key not in grid},
        source=value_digest(task.software),
        warnings=sorted({warning for record in records for warning in record.warnings}),
        errors=sorted(set(errors)),
        tunes_itself=task.method.tunes_itself,
    )
    optional: dict[str, Any] = {"choices": choices} if choices else {}
    if task.method.user_code is None:
        optional["code"] = code_digest(task.method.name)
    if row.features is not None:
        optional["features"] = [step.describe() for step in row.features]
    return outcome.model_copy(update=optional)


def _cluster_machines(finished: Finished) -> list[dict[str, Any]]:
    """Count the fits of each kind of cluster worker. It goes by the records, so it covers earlier commands too."""
    machines = Counter(record.cluster.model_dump_json() for record in chain(*finished.values()) if record.cluster)
    return [{**json.loads(machine), "fits": n_fits} for machine, n_fits in machines.most_common()]
