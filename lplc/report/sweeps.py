"""Turn a finished sweep into its files: the CSV file, its notes, the figure and, for a curve, the table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from lplc.config.schema import Config
from lplc.config.sections import spelt_out, value_text
from lplc.errors import counted
from lplc.experiment.cases import Design
from lplc.experiment.datasets import credit_of
from lplc.metrics import METRICS
from lplc.report.figures.charts import cases_figure, file_of, grid_figure, lines_figure
from lplc.report.markup import Table, marked_texts
from lplc.report.names import labels_of, listed
from lplc.report.statistics.rows import paired_tests
from lplc.report.tables.comparisons import notes_on_tests
from lplc.report.tables.results import protocol_notes, published_note
from lplc.report.tables.sweeps import axis_label, sweep_table
from lplc.store import sweeps
from lplc.store.csv_files import csv
from lplc.store.describing import manifest_of
from lplc.store.manifest import SWEEP, Case, StoredConfig, SweepInfo
from lplc.store.results import Results
from lplc.workers import Cores

# Where the parameters that a sweep does not vary come from, by a row's `chosen` in the manifest.
_ORIGINS = {
    "per-split": "The weights that are left out are tuned for each point, on each split's training part",
    "split-0": "The other weights were tuned for the main table on its split 0, and not again for each point",
    "start": "Not tuned, so what is left out has its start",
    "stated": "The other weights are stated, and not tuned for each point",
}


def sweep_files(
    config: Config, data_digest: str, design: Design, cases: Sequence[Results], cores: Cores
) -> tuple[dict[str, str | bytes], Table]:
    """Return the files by their names, and the CSV file as a table. ``config`` is the one that the cases change."""
    stored, metric, reference = StoredConfig.of(config), config.protocol.metric, None
    manifest = manifest_of(SWEEP, cases, cores)
    notes = list(_notes(config, design, manifest.cases, labels_of(stored)))
    if design.sweep.show == "objective":
        frame, quantity = sweeps.objectives_frame(design, cases), "objective"
    else:
        frame, quantity = sweeps.scores_frame(design, cases, metric), f"{METRICS[metric].title}, %"
    if design.sweep.show == "accuracy" and design.sweep.has_cases:
        tests = _tests_of_cases(design, cases, manifest.cases[0])
        frame, notes = _with_tests(frame, tests), notes + notes_on_tests(tests)
        # A case on other splits has no pairs to test, but its mean still differs.
        frame["difference"] = frame["difference"].fillna(frame["mean"][1:] - frame["mean"][0])
    if design.sweep.is_curve and len(design.rows) > 1:
        reference = config.reference if config.reference in design.rows else design.rows[0]
        frame = _with_tests(frame, _tests_of_rows(design, cases, manifest.cases, str(reference)))
    if design.sweep.paper:
        frame = sweeps.with_published(frame, design)
    info = SweepInfo(
        name=design.name,
        title=_title(config, design),
        axes=sweeps.axis_columns(design),
        quantity=quantity,
        notes=notes,
        data=data_digest,
        config=stored,
        reference=reference,
    )
    # A table in the report needs its heading even where the figure has none.
    drawn = info.model_copy(update={"title": ""}) if design.sweep.title == "" else info
    n_splits = max(case.data.n_splits for case in manifest.cases)
    figure, table = _figure(frame, drawn, sweeps.axis_values(design), n_splits), sweep_table(frame, info)
    described = manifest.model_copy(update={"sweep": info}).as_json()
    contents: list[str | bytes] = [described, csv(frame), file_of(figure, "png"), file_of(figure, "pdf")]
    files = dict(zip(sweeps.file_names(design.name), contents, strict=True))
    if design.sweep.is_curve:
        files |= zip(sweeps.table_names(design.name), marked_texts(sweeps.TABLE_MARK, [table]), strict=True)
    return files, table


def _title(config: Config, design: Design) -> str:
    """Name the data and the sweep. Where the cases have other data than the config, only the sweep is named."""
    title = design.sweep.title or design.name
    if any(case.config.dataset.differs_from(config.dataset) for case in design.cases):
        return title
    return f"{config.title or credit_of(config.dataset).title}: {title}"


def _tests_of_cases(design: Design, cases: Sequence[Results], stored: Case) -> pd.DataFrame:
    """Test each case against the first. The result is indexed by the lines of the CSV file."""
    finished = {str(line): case.finished[design.rows[0]] for line, case in enumerate(cases)}
    first, *others = finished
    return paired_tests(finished, others, first, stored).set_axis(range(1, len(cases)))


def _tests_of_rows(design: Design, cases: Sequence[Results], stored: Sequence[Case], reference: str) -> pd.DataFrame:
    """Test the rows of a curve against one of them. The tests at one value are a family, as those of a table are."""
    others, families = [row for row in design.rows if row != reference], []
    for number, case in enumerate(cases):
        tests = paired_tests(case.finished, others, reference, stored[number])
        families.append(tests.set_axis([design.rows.index(row) * len(cases) + number for row in others]))
    return pd.concat(families)


def _with_tests(frame: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    return frame.join(tests[sweeps.TEST_COLUMNS]).fillna(sweeps.NO_TEST)


def _notes(config: Config, design: Design, cases: Sequence[Case], labels: Mapping[str, str]) -> Iterator[str]:
    splits = " or ".join(counted(count, "split") for count in sorted({case.data.n_splits for case in cases}))
    seeds = " or ".join(map(str, sorted({case.config.protocol.seed for case in cases})))
    yield f"Mean ± standard deviation over {splits}, seed {seeds}."
    yield from _parameter_notes(design, cases, labels)
    yield from _common_notes(design, cases)
    if design.sweep.params:
        yield f"Set wherever the sweep does not vary it: {spelt_out(design.sweep.params)}."
    if design.sweep.also:
        yield f"The same values go to {', '.join(design.sweep.also)}."
    if own_steps := [labels[name] for name, row in cases[0].rows.items() if row.features is not None]:
        yield f"With feature steps of their own: {', '.join(own_steps)}."
    if design.sweep.show == "accuracy":
        yield "These are test scores. They describe the method, and a value picked from them is tuned on test data."
    if design.sweep.paper:
        yield published_note(design.sweep.published_in or config.published_in or "the config", config.not_comparable)
    if n_short := sum(bool(row.errors) for case in cases for row in case.rows.values()):
        yield f"{counted(n_short, 'point')} failed on some splits. The CSV file has the counts."


def _common_notes(design: Design, cases: Sequence[Case]) -> Iterator[str]:
    """Say what was done to the samples of every case. Where they differ, the table's own headings tell."""
    first, *others = map(protocol_notes, cases)
    yield from (note for note in first if all(note in notes for notes in others))
    corruptions = [case.config.protocol.corrupt for case in design.cases]
    sentences = {corrupt.describe("the stated share") if corrupt else "" for corrupt in corruptions}
    if len(sentences) == 1 < len(set(map(repr, corruptions))):
        yield from sentences


def _parameter_notes(design: Design, cases: Sequence[Case], labels: Mapping[str, str]) -> Iterator[str]:
    """Say where the parameters that the sweep does not vary come from. A row's points may differ in that."""
    for origin, words in _ORIGINS.items():
        rows = []
        for row in design.rows:
            found = [case.settings.values() for case in cases if case.rows[row].chosen == origin]
            places = [" by ".join(map(value_text, values)) for values in found]
            if places:
                rows.append(labels[row] if len(places) == len(cases) else f"{labels[row]} at {listed(places)}")
        if rows:
            yield f"{words}: {'; '.join(rows)}."
    for row in design.rows:
        first, *others = (case.config.methods[row].params for case in cases)
        if common := {key: value for key, value in first.items() if all(other.get(key) == value for other in others)}:
            yield f"{labels[row]} has {spelt_out(common)} at every point."


def _figure(frame: pd.DataFrame, sweep: SweepInfo, axes: Mapping[str, list[Any]], n_splits: int) -> Figure:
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


def _objective_figure(frame: pd.DataFrame, sweep: SweepInfo, quantity: str) -> Figure:
    """Draw a line for each setting. One that stopped sooner than the others ends sooner."""
    iterations, lines = sorted(set(frame["iteration"].tolist())), {}
    for _, history in frame.groupby((frame["iteration"] == 1).cumsum()):
        setting = history.iloc[0]
        name = f"{setting['method']} {spelt_out({axis: setting[axis] for axis in sweep.axes})}".strip()
        lines[name] = history.set_index("iteration").reindex(iterations)[["mean", "std"]].to_numpy(float)
    return lines_figure(sweep.title, "iteration", iterations, quantity, lines)
