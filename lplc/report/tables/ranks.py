"""Where the methods stand across data sets: their ranks, the tests on those, and a critical-difference diagram."""

from collections.abc import Sequence

import pandas as pd

from lplc.report.figures.charts import Chart, chart_of
from lplc.report.figures.critical_difference import critical_difference_figure
from lplc.report.markup import Table, best_cells
from lplc.report.names import labels_of, title_of
from lplc.report.statistics.paired import LEVEL
from lplc.report.statistics.ranks import fewest_sets, friedman, ranks_of, undecided_groups, wilcoxon_pairs
from lplc.report.statistics.verdicts import AHEAD, BEHIND, INCONCLUSIVE, NOT_TESTABLE
from lplc.report.tables.comparisons import p_text
from lplc.store.reading import StoredRun


def across_sets(runs: Sequence[StoredRun]) -> list[Table | Chart]:
    """Compare the rows that all runs share. Of several runs on one data set, the first counts.

    There is nothing to show for fewer than two data sets or two such rows.
    """
    by_data: dict[str, StoredRun] = {}
    for run in runs:
        by_data.setdefault(run.manifest.data.digest, run)
    counted_runs = list(by_data.values())
    if len(counted_runs) < 2 or len(scores := _shared_scores(counted_runs)) < 2:
        return []
    ranks, pairs = ranks_of(scores), wilcoxon_pairs(scores)
    first = counted_runs[0].manifest
    reference = labels_of(first.config)[first.reference]
    if reference not in ranks.index:
        reference = ranks.index[0]
    return [
        _ranks_table(scores, [title_of(run.manifest) for run in counted_runs]),
        _wilcoxon_table(ranks, pairs, reference),
        _diagram(ranks, pairs, reference),
    ]


def _shared_scores(runs: Sequence[StoredRun]) -> pd.DataFrame:
    """Return the means of the rows that finished every run under one name and method, by the first run's labels."""
    config = runs[0].manifest.config
    means = pd.concat([run.finished["mean"] for run in runs], axis=1, join="inner", ignore_index=True)
    is_one_method = [len({run.manifest.config.methods[name].method for run in runs}) == 1 for name in means.index]
    return means.loc[is_one_method].rename(index=labels_of(config))


def _ranks_table(scores: pd.DataFrame, titles: Sequence[str]) -> Table:
    ranks = ranks_of(scores)
    means = ranks.mean(axis=1)
    rows = [(name, *(f"{rank:g}" for rank in ranks.loc[name]), f"{means[name]:.2f}") for name in ranks.index]
    statistic, p_value = friedman(scores)
    finding = "the methods do not all rank alike" if p_value <= LEVEL else "chance could explain these ranks"
    notes = [
        f"Friedman's test: {finding} (statistic {statistic:.2f}, p-value {p_text(p_value)}, by shuffling the ranks).",
        "Only rows that have one name and method on every data set, and finished there, are ranked. A data set counts "
        "once, by its first table. Ranks ignore the size of a gap.",
    ]
    return Table(
        f"Ranks over {len(titles)} data sets",
        ["Method", *titles, "Mean rank"],
        rows,
        notes,
        key="ranks",
        caption="1 is the best, and equal means share their ranks.",
        bold=best_cells(list(-means), len(titles) + 1),
    )


def _wilcoxon_table(ranks: pd.DataFrame, pairs: pd.DataFrame, reference: str) -> Table:
    too_few, rows = _too_few_sets(ranks), []
    for name in ranks.index.drop(reference):
        wins, ties, losses, lead, p_value, p_adjusted = pairs.loc[name].loc[reference]
        verdict = NOT_TESTABLE if too_few else INCONCLUSIVE
        if p_adjusted <= LEVEL:
            verdict = AHEAD if lead > 0 else BEHIND
        rows.append((name, f"{wins:g} : {ties:g} : {losses:g}", p_text(p_value), p_text(p_adjusted), verdict))
    note = (
        f"Wilcoxon's signed-rank test on the data sets' mean scores, two-sided. Verdicts are at the {LEVEL:.0%} level "
        "after Holm's adjustment for all pairs of methods."
    )
    return Table(
        f"Each method against {reference} over {ranks.shape[1]} data sets",
        ["Method", "Won, tied, lost", "p", "Adjusted p", "Verdict"],
        rows,
        [note, too_few or "Inconclusive does not mean equal."],
        key="wilcoxon",
        caption=f"The counts are of the data sets on which a method scores above, level with and below {reference}.",
    )


def _diagram(ranks: pd.DataFrame, pairs: pd.DataFrame, reference: str) -> Chart:
    # Where no test can succeed, one bar would join all methods whatever their scores, and be read as "equal".
    if caption := _too_few_sets(ranks):
        groups, footnote = [], "Ranks only: too few data sets for a test of pairs."
    else:
        groups, footnote = undecided_groups(list(ranks.index), pairs), "A bar: not shown to differ, nor to be equal."
        caption = (
            "A bar joins neighbours in rank of which no two differ by Wilcoxon's signed-rank test, at the "
            f"{LEVEL:.0%} level with Holm's adjustment. It does not show that they are equal."
        )
    figure = critical_difference_figure(ranks.mean(axis=1), groups, reference, footnote)
    return chart_of(figure, "critical-difference", f"Mean ranks over {ranks.shape[1]} data sets", caption)


def _too_few_sets(ranks: pd.DataFrame) -> str:
    """Say that no pair of methods can differ on so few data sets. The text is empty if one can."""
    n_methods, n_sets = ranks.shape
    if n_sets >= fewest_sets(n_methods):
        return ""
    return (
        f"With {n_sets} data sets, Wilcoxon's test cannot reach significance, whatever the scores: {n_methods} methods "
        f"need at least {fewest_sets(n_methods)}. This says nothing about whether they differ."
    )
