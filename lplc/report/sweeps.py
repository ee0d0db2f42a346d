"""Show a sweep: as four files once it has finished, and as a table in the terminal and in a report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from lplc.config.protocol import BESIDE_SPLITS
from lplc.config.schema import Config
from lplc.config.sections import spelt_out
from lplc.data.samples import Samples
from lplc.errors import counted
from lplc.experiment.datasets import credit_of
from lplc.experiment.records import Record
from lplc.report.figures.charts import cases_figure, file_of, grid_figure, lines_figure
from lplc.report.markup import Table, signed, spread
from lplc.report.statistics import NOT_TESTABLE, paired_tests
from lplc.report.tables.results import METRICS
from lplc.store import sweeps
from lplc.store.csv_files import csv
from lplc.store.manifest import SWEEP_VERSION, RunManifest, StoredConfig, SweepManifest
from lplc.store.reading import StoredSweep
from lplc.store.runs import Finished, predictions_frame, runs_frame
from lplc.studies.sweeps import Design

_LABELS = {"train_per_class": "training samples per class"}


def sweep_files(
    config: Config, design: Design, samples: Samples, finished: Sequence[Sequence[Record]], n_splits: int
) -> tuple[dict[str, str | bytes], Table]:
    """Return the files by their names, and the CSV file as a table. ``finished`` has the records of each cell."""
    stored, metric = StoredConfig.of(config), config.protocol.metric
    cells = {str(number): records for number, records in enumerate(finished)}
    notes = list(_notes(config, design, cells, n_splits))
    if design.sweep.show == "objective":
        frame, quantity = sweeps.objectives_frame(design, cells), "objective"
    else:
        frame, quantity = sweeps.scores_frame(design, cells, metric), f"{METRICS[metric]}, %"
    if design.sweep.show == "accuracy" and not design.sweep.vary:
        first, *others = cells
        predictions = predictions_frame(cells, samples.names) if n_splits == 1 else None
        tests = paired_tests(runs_frame(cells), predictions, others, first, stored.protocol)
        tests.index += 1  # the frame's first line is the case that the others are tested against
        frame = frame.join(tests[["difference", "low", "high", "p_adjusted", "verdict"]]).fillna({"verdict": ""})
        notes += _test_notes(tests)
    manifest = SweepManifest(
        format=sweeps.FORMAT,
        format_version=SWEEP_VERSION,
        name=design.name,
        title=f"{credit_of(config.dataset).title}: {design.sweep.title or design.name}",
        axes=sweeps.axis_columns(design),
        quantity=quantity,
        notes=notes,
        data=samples.digest,
        config=stored,
    )
    # A table in the report needs its heading even where the figure has none.
    drawn = manifest.model_copy(update={"title": ""}) if design.sweep.title == "" else manifest
    figure = _figure(frame, drawn, sweeps.axis_values(design), n_splits)
    contents: list[str | bytes] = [manifest.as_json(), csv(frame), file_of(figure, "png"), file_of(figure, "pdf")]
    return dict(zip(sweeps.file_names(design.name), contents, strict=True)), sweep_table(frame, manifest)


def sweep_table(frame: pd.DataFrame, sweep: SweepManifest) -> Table:
    """Show the sweep's CSV file."""
    keys, style = ["method", *sweep.axes], ".2f"
    if "iteration" in frame:
        keys, style = [*keys, "iteration"], ".5g"
    columns = {key: [str(value) for value in frame[key]] for key in keys}
    columns[sweep.quantity] = [spread(mean, std, style) or "failed" for mean, std in frame[["mean", "std"]].to_numpy()]
    if "p_adjusted" in frame:
        columns |= {"difference": [signed(gap) for gap in frame["difference"]], "verdict": list(frame["verdict"])}
    return Table.of_columns(sweep.title, columns, sweep.notes)


def differences(sweep: StoredSweep, run: RunManifest) -> list[str]:
    """Name what differs between a sweep and the run in its folder. Each stays until its own command runs again."""
    shared_rows = [name for name in sweep.frame["method"].unique() if name in run.rows]

    def aspects(digest: str, config: StoredConfig) -> dict[str, Any]:
        return {
            "data": digest,
            "features": config.features,
            "splits": {key: value for key, value in config.protocol.as_dict().items() if key not in BESIDE_SPLITS},
            "parameters": [(config.methods[name].method, config.methods[name].params) for name in shared_rows],
        }

    of_sweep, of_run = aspects(sweep.manifest.data, sweep.manifest.config), aspects(run.data.digest, run.config)
    return [name for name in of_sweep if of_sweep[name] != of_run[name]]


def _notes(config: Config, design: Design, cells: Finished, n_splits: int) -> Iterator[str]:
    varied = {*design.axes, *design.sweep.vary}
    fixed = [
        f"{name} ({spelt_out({key: value for key, value in row.params.items() if key not in varied}) or 'defaults'})"
        for name, row in design.rows.items()
    ]
    yield (
        f"Mean ± standard deviation over {counted(n_splits, 'split')}, seed {config.protocol.seed}. "
        f"Held fixed, and not tuned again for each point: {'; '.join(fixed)}."
    )
    if design.sweep.show == "accuracy":
        yield "These are test scores. They describe the method, and a value picked from them is tuned on test data."
    if n_short := sum(len(records) < n_splits for records in cells.values()):
        yield f"{counted(n_short, 'setting')} failed on some splits. The CSV file has the counts."


def _test_notes(tests: pd.DataFrame) -> Iterator[str]:
    for test in filter(None, tests["test"].unique()):
        yield f"Verdicts are against the first row, by the {test} with Holm's adjustment."
    if (tests["verdict"] == NOT_TESTABLE).any():
        yield "A test needs the same splits for both cases: two random ones or more, or one fixed split."


def _figure(frame: pd.DataFrame, sweep: SweepManifest, axes: Mapping[str, list[Any]], n_splits: int) -> Figure:
    """Draw the sweep's CSV file. ``axes`` has each varied parameter's values, of which that file has only the text."""
    quantity = f"{sweep.quantity} (mean ± std, {counted(n_splits, 'split')})"
    if "iteration" in frame:
        return _objective_figure(frame, sweep, quantity)
    points = frame[["mean", "std"]].to_numpy(float)
    labels, values = [_LABELS.get(name, name) for name in axes], list(axes.values())
    if "p_adjusted" in frame:
        return cases_figure(sweep.title, values[0], quantity, points)
    if len(axes) == 2:
        return grid_figure(sweep.title, labels, values, quantity, points.reshape(*map(len, values), 2))
    lines = dict(zip(frame["method"].unique(), points.reshape(-1, len(values[0]), 2), strict=True))
    return lines_figure(sweep.title, labels[0], values[0], quantity, lines)


def _objective_figure(frame: pd.DataFrame, sweep: SweepManifest, quantity: str) -> Figure:
    """Draw a line for each setting. One that stopped sooner than the others ends sooner."""
    iterations, lines = sorted(set(frame["iteration"].tolist())), {}
    for _, history in frame.groupby((frame["iteration"] == 1).cumsum()):
        setting = history.iloc[0]
        name = f"{setting['method']} {spelt_out({axis: setting[axis] for axis in sweep.axes})}".strip()
        lines[name] = history.set_index("iteration").reindex(iterations)[["mean", "std"]].to_numpy(float)
    return lines_figure(sweep.title, "iteration", iterations, quantity, lines)
