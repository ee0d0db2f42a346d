"""Turn a finished sweep into its files: the CSV file, its notes, the figure and, for a curve, the table."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from lplc.config.protocol import Corrupt
from lplc.config.schema import Config
from lplc.config.sections import spelt_out
from lplc.errors import counted
from lplc.experiment.datasets import credit_of
from lplc.report.figures.charts import cases_figure, file_of, grid_figure, lines_figure
from lplc.report.markup import Table, marked_texts, sentence
from lplc.report.names import labels_of
from lplc.report.statistics.rows import paired_tests
from lplc.report.tables.comparisons import notes_on_tests
from lplc.report.tables.results import METRICS
from lplc.report.tables.sweeps import axis_label, sweep_table
from lplc.store import sweeps
from lplc.store.csv_files import csv
from lplc.store.manifest import SWEEP_VERSION, StoredConfig, StoredProtocol, SweepManifest
from lplc.studies.sweep_tasks import Swept
from lplc.studies.sweeps import Design


def sweep_files(config: Config, swept: Swept, data_digest: str) -> tuple[dict[str, str | bytes], Table]:
    """Return the files by their names, and the CSV file as a table."""
    design, stored, metric = swept.design, StoredConfig.of(config), config.protocol.metric
    notes, optional = list(_notes(config, swept, labels_of(stored))), {}
    if design.sweep.show == "objective":
        frame, quantity = sweeps.objectives_frame(swept), "objective"
    else:
        frame, quantity = sweeps.scores_frame(swept, metric), f"{METRICS[metric]}, %"
    if design.sweep.show == "accuracy" and design.sweep.has_cases:
        tests = _tests(swept, list(range(len(design.cells))), 0)
        frame, notes = _with_tests(frame, tests), notes + notes_on_tests(tests)
        # A case on other splits has no pairs to test, but its mean still differs.
        frame["difference"] = frame["difference"].fillna(frame["mean"][1:] - frame["mean"][0])
    if design.sweep.is_curve and len(design.rows) > 1:
        reference = config.reference if config.reference in design.rows else next(iter(design.rows))
        frame, optional = _with_tests(frame, _tests_by_value(swept, str(reference))), {"reference": reference}
    if design.sweep.paper:
        frame = sweeps.with_published(frame, design)
    manifest = SweepManifest(
        format=sweeps.FORMAT,
        format_version=SWEEP_VERSION,
        name=design.name,
        title=_title(config, design),
        axes=sweeps.axis_columns(design),
        quantity=quantity,
        notes=notes,
        data=data_digest,
        config=stored,
        **optional,
    )
    # A table in the report needs its heading even where the figure has none.
    drawn = manifest.model_copy(update={"title": ""}) if design.sweep.title == "" else manifest
    figure, table = _figure(frame, drawn, sweeps.axis_values(design), max(swept.n_splits)), sweep_table(frame, manifest)
    contents: list[str | bytes] = [manifest.as_json(), csv(frame), file_of(figure, "png"), file_of(figure, "pdf")]
    files = dict(zip(sweeps.file_names(design.name), contents, strict=True))
    if design.sweep.is_curve:
        files |= zip(sweeps.table_names(design.name), marked_texts(sweeps.TABLE_MARK, [table]), strict=True)
    return files, table


def _title(config: Config, design: Design) -> str:
    """Name the data and the sweep. Where the cells have other data than the config, only the sweep is named."""
    title = design.sweep.title or design.name
    if any(cell.config.dataset.differs_from(config.dataset) for cell in design.cells):
        return title
    return f"{config.title or credit_of(config.dataset).title}: {title}"


def _tests(swept: Swept, cells: list[int], reference: int) -> pd.DataFrame:
    """Test some cells against one of them. Cells are positions in the design, and so is the result's index."""
    others = [cell for cell in cells if cell != reference]
    protocol = StoredProtocol(**swept.design.cells[reference].config.protocol.model_dump(exclude_none=True))
    finished = {str(cell): swept.finished[cell] for cell in cells}
    return paired_tests(finished, list(map(str, others)), str(reference), protocol).set_axis(others)


def _tests_by_value(swept: Swept, reference: str) -> pd.DataFrame:
    """Test the rows of a curve against one of them. The tests at one value are a family, as those of a table are."""
    n_cells, rows = len(swept.design.cells), list(swept.design.rows)
    n_values = n_cells // len(rows)
    first = rows.index(reference) * n_values
    return pd.concat(_tests(swept, list(range(value, n_cells, n_values)), first + value) for value in range(n_values))


def _with_tests(frame: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    return frame.join(tests[sweeps.TEST_COLUMNS]).fillna({"verdict": "", "pool_verdict": ""})


def _notes(config: Config, swept: Swept, labels: Mapping[str, str]) -> Iterator[str]:
    design = swept.design
    splits = " or ".join(counted(count, "split") for count in sorted(set(swept.n_splits)))
    seeds = " or ".join(map(str, sorted({cell.config.protocol.seed for cell in design.cells})))
    yield f"Mean ± standard deviation over {splits}, seed {seeds}."
    yield from _parameter_notes(swept, labels)
    if design.sweep.params:
        yield f"Set wherever the sweep does not vary it: {spelt_out(design.sweep.params)}."
    if design.sweep.also:
        yield f"The same values go to {', '.join(design.sweep.also)}."
    if own_steps := [labels[name] for name, row in design.rows.items() if row.features is not None]:
        yield f"With feature steps of their own: {', '.join(own_steps)}."
    yield from _corruption_notes([cell.config.protocol.corrupt for cell in design.cells])
    if design.sweep.show == "accuracy":
        yield "These are test scores. They describe the method, and a value picked from them is tuned on test data."
    if design.sweep.paper:
        caveat = (
            f" They are context only and not comparable: {sentence(config.not_comparable)}"
            if config.not_comparable
            else ""
        )
        source = design.sweep.published_in or config.published_in or "the config"
        yield f"Published figures are quoted from {sentence(source)}{caveat}"
    if n_short := sum(len(records) < n for records, n in zip(swept.finished, swept.n_splits, strict=True)):
        yield f"{counted(n_short, 'setting')} failed on some splits. The CSV file has the counts."


def _corruption_notes(corruptions: list[Corrupt | None]) -> set[str]:
    """Describe the cells' corruption, unless more than its share varies. The table's own headings then tell."""
    share = "the stated share" if any(corrupt != corruptions[0] for corrupt in corruptions) else ""
    sentences = {corrupt.describe(share) if corrupt else "" for corrupt in corruptions}
    return sentences - {""} if len(sentences) == 1 else set()


def _parameter_notes(swept: Swept, labels: Mapping[str, str]) -> Iterator[str]:
    """Say where the parameters that the sweep does not vary come from."""
    design = swept.design
    searched = list(dict.fromkeys(cell.planned.name for cell in design.cells if cell.is_searched))
    if searched:
        searches_again = {cell.has_other_inputs for cell in design.cells if cell.is_searched}
        how = {
            False: "those that the table's search chose on each split",
            True: "chosen again on each split's training part, for each setting of the data, features or protocol",
        }
        who = "" if len(searched) == len(design.rows) else f" of {', '.join(labels[name] for name in searched)}"
        yield f"The other parameters{who} are {', or '.join(how[again] for again in sorted(searches_again))}."
    varied = {*design.axes, *design.sweep.vary, *design.sweep.also, *design.sweep.params}
    held = []
    for name, row in design.rows.items():
        params = {key: value for key, value in row.params.items() if not {key, f"methods.{name}.params.{key}"} & varied}
        if any(cell.planned.name == name and not cell.is_searched for cell in design.cells):
            where = " where it has no search" if name in searched else ""
            held.append(f"{labels[name]} ({spelt_out(params) or 'defaults'}){where}")
    if held:
        yield f"Held fixed, and not tuned again for each point: {'; '.join(held)}."


def _figure(frame: pd.DataFrame, sweep: SweepManifest, axes: Mapping[str, list[Any]], n_splits: int) -> Figure:
    """Draw the sweep's CSV file. ``axes`` has each varied setting's values, of which that file has only the text."""
    quantity = f"{sweep.quantity} (mean ± std)" if n_splits > 1 else sweep.quantity
    names = labels_of(sweep.config)
    if "iteration" in frame:
        return _objective_figure(frame.assign(method=frame["method"].map(names)), sweep, quantity)
    points = frame[["mean", "std"]].to_numpy(float)
    labels, values = [axis_label(name) for name in axes], list(axes.values())
    if sweep.has_cases:
        return cases_figure(sweep.title, values[0], quantity, points)
    if len(axes) == 2:
        return grid_figure(sweep.title, labels, values, quantity, points.reshape(*map(len, values), 2))
    lines, published = {}, {}
    for name, row in frame.groupby("method", sort=False):
        if not sweep.config.methods[str(name)].quoted:
            lines[names[str(name)]] = row[["mean", "std"]].to_numpy(float)
        if "paper_mean" in row and row["paper_mean"].notna().any():
            published[names[str(name)]] = row["paper_mean"].to_numpy(float)
    return lines_figure(sweep.title, labels[0], values[0], quantity, lines, published)


def _objective_figure(frame: pd.DataFrame, sweep: SweepManifest, quantity: str) -> Figure:
    """Draw a line for each setting. One that stopped sooner than the others ends sooner."""
    iterations, lines = sorted(set(frame["iteration"].tolist())), {}
    for _, history in frame.groupby((frame["iteration"] == 1).cumsum()):
        setting = history.iloc[0]
        name = f"{setting['method']} {spelt_out({axis: setting[axis] for axis in sweep.axes})}".strip()
        lines[name] = history.set_index("iteration").reindex(iterations)[["mean", "std"]].to_numpy(float)
    return lines_figure(sweep.title, "iteration", iterations, quantity, lines)
