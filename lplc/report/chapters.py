"""Gather a report's tables and figures into chapters, which the page and the LaTeX document both show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lplc.errors import counted, log
from lplc.metrics import METRICS
from lplc.report.figures.charts import Chart, chart_of
from lplc.report.figures.confusion import confusion_chart
from lplc.report.figures.times import time_figure
from lplc.report.markup import Table
from lplc.report.names import label_of, labels_of, listed, title_of
from lplc.report.summary import leaders_of
from lplc.report.tables.comparisons import comparison_table, comparisons_of
from lplc.report.tables.findings import confusion_table, provenance_table
from lplc.report.tables.parameters import parameters_table
from lplc.report.tables.published import verdict_table
from lplc.report.tables.ranks import across_sets
from lplc.report.tables.sets import sets_table
from lplc.report.tables.sweeps import axis_label, differences, sweep_table
from lplc.report.tables.timing import timing_table
from lplc.store.reading import StoredFolder, StoredRun, StoredSweep

# A row this many points below the median would squeeze the others into a line.
_FAR_BELOW = 15
_MOST_POINTS = 40
_MOST_SETTINGS = 20  # a longer table adds nothing to its heat map


@dataclass(frozen=True)
class Exhibit:
    """A table or a figure, and the sentence that refers to it."""

    item: Table | Chart
    # What follows "Table 1" in that sentence. An exhibit without one is for look-up, and only the page has it.
    says: str = ""


@dataclass(frozen=True)
class Chapter:
    title: str
    exhibits: Sequence[Exhibit]


def chapter_of(folder: StoredFolder, pictures: Sequence[Chart]) -> Chapter:
    """Make all tables and figures of one result folder."""
    if folder.timing:
        says = f"gives the times of {counted(folder.timing.summary['method'].nunique(), 'method')} to train and to test"
        return Chapter("Timing", [Exhibit(timing_table(folder.timing.summary, folder.timing.manifest), says)])
    sweeps = [exhibit for sweep in folder.sweeps for exhibit in _sweep_exhibits(sweep, folder)]
    shown = [Exhibit(chart, f"shows {chart.title[0].lower()}{chart.title[1:]}") for chart in pictures]
    if (run := folder.run) is None:
        return Chapter(folder.sweeps[0].info.config.title or folder.name, [*sweeps, *shown])
    exhibits = [*_results(run), *sweeps, *_mistakes(run), *shown]
    return Chapter(title_of(run.case), [*exhibits, Exhibit(provenance_table(run.manifest))])


def sets_chapter(runs: Sequence[StoredRun]) -> Chapter:
    """Put two runs or more side by side."""
    table, titles = sets_table(runs), [title_of(run.case) for run in runs]
    exhibits = [Exhibit(table, f"sets {counted(len(table.rows), 'method')} side by side on {listed(titles)}")]
    match across_sets(runs):
        case [Table() as ranks, tests, diagram]:
            best = [ranks.rows[line][0] for line, _ in sorted(ranks.bold)]
            exhibits += [
                Exhibit(ranks, f"ranks the {len(ranks.rows)} that all sets share, led by {listed(best)}"),
                Exhibit(tests, "tests the gaps over the data sets"),
                Exhibit(diagram, "draws the mean ranks"),
            ]
    return Chapter("Across data sets", exhibits)


def _results(run: StoredRun) -> Iterator[Exhibit]:
    """Yield the result table, the tests, the parameters and the times."""
    case = run.case
    says = f"gives the {METRICS[case.config.protocol.metric].title} of {counted(len(case.rows), 'method')}"
    says += f" on {title_of(case)}"
    if len(run.finished) > 1:
        says += f", which is highest for {listed(leaders_of(run))}"
    yield Exhibit(verdict_table(run), says)
    if len(comparisons := comparisons_of(run, case.reference)):
        says = f"tests each other method against {label_of(case.config, case.reference)}"
        yield Exhibit(comparison_table(comparisons, case), says)
    if parameters := parameters_table(case):
        yield Exhibit(parameters, "lists the parameters, and says how they were chosen")
    yield from _times(run)


def _times(run: StoredRun) -> Iterator[Exhibit]:
    """Yield the chart of the metric against time, unless no row has times."""
    metric, labels = run.case.config.protocol.metric, labels_of(run.case.config)
    timed = run.runs.assign(seconds=run.runs["fit_seconds"] + run.runs["predict_seconds"])
    timed = timed.dropna(subset=["seconds", metric])
    if not len(timed):
        return
    by_row = timed.groupby(timed["method"].map(labels), sort=False)
    scores, seconds = by_row[metric].mean(), by_row["seconds"].median()
    shown = (scores >= scores.median() - _FAR_BELOW) & (scores.rank(ascending=False, method="first") <= _MOST_POINTS)
    figure = time_figure(
        seconds[shown].clip(lower=1e-6), scores[shown], f"{METRICS[metric].title}, %", labels[run.case.reference]
    )
    caption = (
        "Higher and further left is better. The times are those of the stored fits, which may have shared the "
        f"machine with other work; up to {timed['workers'].max():g} ran at once."
    )
    if hidden := [f"{name} ({score:.2f})" for name, score in scores[~shown].items()]:
        caption += f" Below the chart: {listed(hidden)}."
    if imported := [labels[name] for name, row in run.case.config.methods.items() if row.predictions]:
        caption += f" Imported, and so without times: {listed(imported)}."
    title = f"{title_of(run.case)}: {METRICS[metric].title} against time"
    says = f"sets {METRICS[metric].title} against time"
    if shown.sum() > 1:
        says += f", and {seconds[shown].idxmin()} is the quickest there"
    yield Exhibit(chart_of(figure, f"{run.case.config.name}-time", title, caption), says)


def _mistakes(run: StoredRun) -> Iterator[Exhibit]:
    """Yield the heat map and the table of the classes that the reference confuses."""
    if chart := confusion_chart(run):
        yield Exhibit(chart, f"shows which classes {label_of(run.case.config, run.case.reference)} confuses")
    if table := confusion_table(run):
        label, predicted, _ = table.rows[0]
        yield Exhibit(table, f"lists the most frequent mistakes, led by class {label} taken for {predicted}")


def _sweep_exhibits(sweep: StoredSweep, folder: StoredFolder) -> Iterator[Exhibit]:
    """Yield a sweep's figure and its table. Their titles warn if the folder's run was made in another way."""
    info, table = sweep.info, sweep_table(sweep.frame, sweep.info)
    if folder.run and (differing := " and ".join(differences(sweep, folder.run.case))):
        log.warning("the sweep %s and the table of %s differ in their %s.", info.name, folder.path, differing)
        table = replace(table, title=f"{table.title} (with other {differing} than the main table)")
    labels = labels_of(info.config)
    rows = [labels[name] for name in sweep.frame["method"].unique() if not info.config.methods[name].quoted]
    subject = f"the {info.quantity.removesuffix(', %')} of {listed(rows)}"
    key = f"{folder.name}-sweep-{info.name}"
    chart = Chart(key, table.title, " ".join(info.notes), sweep.picture, sweep.pdf)
    varied = listed([axis_label(axis) for axis in info.axes])
    setting = f"in {len(sweep.frame)} cases" if info.has_cases else f"against {varied}"
    if "iteration" in sweep.frame:
        yield from (Exhibit(chart, f"follows {subject} over the iterations"), Exhibit(table))
    elif len(info.axes) > 1 and len(table.rows) > _MOST_SETTINGS:
        yield from (Exhibit(chart, f"shows {subject} {setting}"), Exhibit(table))
    else:
        # The table has all of the notes, so the figure needs only the first, which says what was measured.
        yield Exhibit(replace(chart, caption=" ".join(info.notes[:1])), f"shows {subject} {setting}")
        yield Exhibit(table, "has its numbers")
