"""Where the methods stand across data sets, in a report and on the leaderboard: ranks, tests and a diagram."""

from collections.abc import Sequence

import pandas as pd

from lplc.errors import counted
from lplc.report.figures.charts import Chart, chart_of
from lplc.report.figures.critical_difference import critical_difference_figure
from lplc.report.markup import Table, best_cells, signed
from lplc.report.names import labels_of, title_of
from lplc.report.statistics.paired import LEVEL
from lplc.report.statistics.ranks import (
    against_rivals,
    critical_difference,
    fewest_sets,
    friedman,
    groups_within,
    ranks_of,
)
from lplc.report.statistics.verdicts import AHEAD, BEHIND, INCONCLUSIVE, NOT_TESTABLE
from lplc.report.tables.comparisons import p_text
from lplc.store.reading import StoredRun


def across_sets(runs: Sequence[StoredRun]) -> list[Table | Chart]:
    """Compare the rows that all runs share. Of several runs on one data set, the first counts.

    There is nothing to show for fewer than two data sets or two such rows.
    """
    by_data: dict[str, StoredRun] = {}
    for run in runs:
        by_data.setdefault(run.case.data.digest, run)
    counted_runs = list(by_data.values())
    if len(counted_runs) < 2 or len(scores := _shared_scores(counted_runs)) < 2:
        return []
    first = counted_runs[0].case
    reference, ranks = labels_of(first.config)[first.reference], ranks_of(scores)
    is_picked = reference not in ranks.index
    subject = ranks.index[0] if is_picked else reference
    return [
        _ranks_table(scores, [title_of(run.case) for run in counted_runs]),
        rivals_table(scores.loc[ranks.index], subject, "wilcoxon", is_picked=is_picked),
        ranks_diagram(ranks, subject),
    ]


def _shared_scores(runs: Sequence[StoredRun]) -> pd.DataFrame:
    """Return the means of the rows that finished every run under one name and method, by the first run's labels."""
    config = runs[0].case.config
    means = pd.concat([run.finished["mean"] for run in runs], axis=1, join="inner", ignore_index=True)
    is_one_method = [len({run.case.config.methods[name].method for run in runs}) == 1 for name in means.index]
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


def rivals_table(scores: pd.DataFrame, subject: str, key: str, *, is_picked: bool) -> Table:
    """Test one method against each other. ``scores`` are by the methods' labels, and NaN where one failed.

    ``is_picked`` says that the subject was chosen for its rank, and not beforehand.
    """
    tests, n_sets, rows = against_rivals(scores.fillna(0), subject), scores.shape[1], []
    n_needed, means = fewest_sets(len(tests)), scores.mean(axis=1, skipna=False)
    for rival, (wins, ties, losses, lead, _, p_adjusted) in tests.iterrows():
        verdict = INCONCLUSIVE if n_sets >= n_needed else NOT_TESTABLE
        if p_adjusted <= LEVEL:
            verdict = AHEAD if lead > 0 else BEHIND
        gap = signed(means[subject] - means[str(rival)])
        rows.append((str(rival), f"{wins:g} : {ties:g} : {losses:g}", gap, p_text(p_adjusted), verdict))
    notes = [
        f"Wilcoxon's signed-rank test on the data sets' mean scores, two-sided, at the {LEVEL:.0%} level after "
        f"Holm's adjustment for {counted(len(rows), 'rival')}.",
        "Inconclusive does not mean equal."
        if n_sets >= n_needed
        else f"It cannot reach significance on fewer than {n_needed} data sets, whatever the scores.",
    ]
    if scores.isna().any(axis=None):
        notes.append("A data set on which a method failed counts as 0% for it.")
    if is_picked:
        notes.append(f"{subject} was picked for having the best mean rank, which flatters its verdicts.")
    return Table(
        f"{subject} against each rival on {counted(n_sets, 'data set')}",
        ["Rival", "Won, tied, lost", "Mean lead", "Adjusted p", f"{subject} is"],
        rows,
        notes,
        key=key,
        caption=f"The counts are of the data sets on which {subject} scores above, level with and below the rival.",
    )


def ranks_diagram(ranks: pd.DataFrame, subject: str) -> Chart:
    """Draw the means of ``ranks_of``, which are by the methods' labels, with the subject in colour."""
    (n_methods, n_sets), means = ranks.shape, ranks.mean(axis=1)
    if (distance := critical_difference(n_methods, n_sets)) <= n_methods - 1:
        groups = groups_within(means.to_numpy(), distance)
        footnote = f"A bar: within the critical difference, {distance:.1f} ranks."
        caption = (
            f"A bar joins methods that Nemenyi's test does not tell apart at the {LEVEL:.0%} level. It does not show "
            "that they are equal: a test of all pairs is far weaker than one of a single method against its rivals."
        )
    else:  # one bar would join all methods whatever their scores, and be read as "equal"
        groups, footnote = [], "Ranks only: too few data sets for a test of pairs."
        caption = "On so few data sets, Nemenyi's test cannot reach significance, whatever the scores."
    figure = critical_difference_figure(means, groups, subject, footnote)
    return chart_of(figure, "critical-difference", f"Mean ranks over {counted(n_sets, 'data set')}", caption)
