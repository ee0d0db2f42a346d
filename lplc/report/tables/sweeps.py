"""A sweep as a table. It reads only the sweep's CSV and JSON files, so it can be rebuilt from a result folder."""

from dataclasses import replace
from typing import Any

import pandas as pd

from lplc.config.protocol import BESIDE_SPLITS
from lplc.features import STEPS
from lplc.report.markup import Place, Table, best_cells, capitalized, signed, spread
from lplc.report.names import labels_of
from lplc.report.tables.comparisons import marks_legend, marks_of, verdict_columns
from lplc.store.manifest import Case, StoredConfig, SweepInfo
from lplc.store.reading import StoredSweep

_AXES_IN_WORDS = {
    "train_per_class": "training samples per class",
    "protocol.train_per_class": "training samples per class",
    "protocol.first_per_class": "training samples per class (the first ones)",
    "protocol.train_fraction": "share of each class that trains",
    "protocol.corrupt.share": "corrupted share of the image",
    "features.pca.n_components": "dimensions after PCA",
    "features.random_projection.n_components": "dimensions after random projection",
}


def axis_label(name: str) -> str:
    """Name a varied setting for a reader. One that has no such words keeps the name that the config gave it."""
    return _AXES_IN_WORDS.get(name, name)


def sweep_table(frame: pd.DataFrame, sweep: SweepInfo) -> Table:
    """Show the sweep's CSV file, in the form that suits its kind."""
    if "iteration" in frame:
        table = _objective_table(frame, sweep)
    elif len(sweep.axes) == 2:
        table = _grid_table(frame, sweep)
    else:
        table = _cases_table(frame, sweep) if sweep.has_cases else _curve_table(frame, sweep)
    return replace(table, key=f"{sweep.config.name}-{sweep.name}")


def _objective_table(frame: pd.DataFrame, sweep: SweepInfo) -> Table:
    columns = {"Method": list(frame["method"].map(labels_of(sweep.config)))}
    columns |= {key: [str(value) for value in frame[key]] for key in [*sweep.axes, "iteration"]}
    return Table.of_columns(sweep.title, columns | {sweep.quantity: _figures(frame, ".5g")}, sweep.notes)


def _grid_table(frame: pd.DataFrame, sweep: SweepInfo) -> Table:
    """Make a row for each value of the first setting, and a column for each of the second."""
    down, across = sweep.axes
    _, values = sweep.config.sweeps[sweep.name]["vary"].values()
    n_across = len(set(map(repr, values)))  # not by their texts, which are the same for 1 and 1.0
    rows = [frame[first : first + n_across] for first in range(0, len(frame), n_across)]
    row = labels_of(sweep.config)[frame["method"].iloc[0]]
    caption = f"{_quantity(sweep)} of {row}, by {axis_label(down)} (down) and {axis_label(across)} (across)."
    cells = [(str(lines[down].iloc[0]), *_figures(lines)) for lines in rows]
    return Table(sweep.title, [axis_label(down), *map(str, rows[0][across])], cells, sweep.notes, caption=caption)


def _cases_table(frame: pd.DataFrame, sweep: SweepInfo) -> Table:
    columns = {
        "Case": list(frame["case"]),
        "Measured": _figures(frame),
        "Difference": [signed(gap) for gap in frame["difference"]],
        **verdict_columns(frame),
    }
    row = labels_of(sweep.config)[frame["method"].iloc[0]]
    caption = f"{_quantity(sweep)} of {row}. Each case is tested against the first."
    bold = best_cells(_complete_means(frame), 1)
    return Table.of_columns(sweep.title, columns, sweep.notes, caption=caption, bold=bold)


def _curve_table(frame: pd.DataFrame, sweep: SweepInfo) -> Table:
    """Make a row for each method and a column for each value. Published figures get a column beside it."""
    labels, names = labels_of(sweep.config), list(frame["method"].unique())
    header, columns, attached = ["Method"], [[labels[name] for name in names]], []
    bold: set[Place] = set()
    marks: dict[Place, str] = {}
    # Two values can have one text, so a line's place among its row's lines tells its column.
    for _, lines in frame.groupby(frame.groupby("method").cumcount()):
        bold |= best_cells(_complete_means(lines), len(columns))
        if sweep.reference:
            marks |= {(names.index(name), len(columns)): sign for name, sign in marks_of(lines).items()}
        header.append(str(lines[sweep.axes[0]].iloc[0]))
        quoted = [sweep.config.methods[name].quoted for name in names]
        columns.append(
            ["not run" if is_quoted else cell for is_quoted, cell in zip(quoted, _figures(lines), strict=True)]
        )
        if "paper_mean" in lines and lines["paper_mean"].notna().any():
            attached.append(len(columns))
            header.append("Published")
            columns.append([spread(mean, float("nan"), "") for mean in lines["paper_mean"]])
    sentences = [f"{_quantity(sweep)}, by {axis_label(sweep.axes[0])}."]
    if bold:
        sentences.append("The best of each column is bold.")
    if marks:
        sentences.append(marks_legend(labels[str(sweep.reference)]))
    rows = list(zip(*columns, strict=True))
    return Table(
        sweep.title, header, rows, sweep.notes, caption=" ".join(sentences), bold=bold, marks=marks, attached=attached
    )


def _figures(frame: pd.DataFrame, style: str = ".2f") -> list[str]:
    return [spread(mean, std, style) or "failed" for mean, std in frame[["mean", "std"]].to_numpy(float)]


def _complete_means(frame: pd.DataFrame) -> "pd.Series[float]":
    """A mean over fewer splits than the others have cannot be the best."""
    return frame["mean"].where(frame["n_splits"] == frame["n_splits"].max())


def _quantity(sweep: SweepInfo) -> str:
    return capitalized(sweep.quantity).replace(", %", " in percent")


def differences(sweep: StoredSweep, run: Case) -> list[str]:
    """Name what differs between a sweep and the run in its folder. Each stays until its own command runs again."""
    shared_rows = [name for name in sweep.frame["method"].unique() if name in run.rows]

    def aspects(digest: str, config: StoredConfig) -> dict[str, Any]:
        rows, protocol = [config.methods[name] for name in shared_rows], config.protocol.as_dict()
        search = [protocol.get("folds"), protocol.get("search"), config.feature_grid, [row.grid for row in rows]]
        return {
            "data": digest,
            "features": [_stated(config.features if row.features is None else row.features) for row in rows]
            or _stated(config.features),
            "splits": {key: value for key, value in protocol.items() if key not in BESIDE_SPLITS},
            "corruption": config.protocol.corrupt,
            "parameters": [[(row.method, row.params) for row in rows], search if protocol.get("tune") else None],
        }

    of_sweep, of_run = aspects(sweep.info.data, sweep.info.config), aspects(run.data.digest, run.config)
    return [name for name in of_sweep if of_sweep[name] != of_run[name]]


def _stated(steps: list[dict[str, Any]]) -> list[Any]:
    """Leave out the options that have their defaults, since a file from before an option was added lacks it."""
    stated: list[Any] = []
    for name, options in (pair for step in steps for pair in step.items()):
        if isinstance(options, list):  # the branches of a join
            stated.append((name, list(map(_stated, options))))
            continue
        defaults = {key: field.default for key, field in STEPS[name].model_fields.items()} if name in STEPS else {}
        stated.append((name, {key: value for key, value in options.items() if value != defaults.get(key)}))
    return stated
