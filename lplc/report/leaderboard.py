"""The leaderboard's tables and figures: the ranking, a method against each rival, mean ranks, and time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lplc.config.sections import value_text
from lplc.errors import counted
from lplc.report.chapters import Chapter, Exhibit
from lplc.report.figures.charts import Chart, chart_of
from lplc.report.figures.critical_difference import critical_difference_figure
from lplc.report.figures.times import time_figure
from lplc.report.markup import Table, best_cells, sentence, signed
from lplc.report.names import labels_of, listed, title_of
from lplc.report.statistics.paired import LEVEL
from lplc.report.statistics.ranks import critical_difference, groups_within, ranks_of, wilcoxon_pairs
from lplc.report.statistics.verdicts import AHEAD, BEHIND, INCONCLUSIVE, NOT_TESTABLE
from lplc.report.tables.comparisons import p_text
from lplc.store.leaderboard import Board
from lplc.studies.leaderboard import PROTOCOL_VERSION

# A row this many points below the median would squeeze the others into a line.
_FAR_BELOW = 6


class Ranking:
    """A board's rows in the order of their mean ranks. A row that failed on a set comes last there."""

    def __init__(self, board: Board) -> None:
        self.board, accuracies = board, board.accuracies()
        self.mean_ranks = ranks_of(accuracies.fillna(0)).mean(axis=1)
        self.accuracies = accuracies.loc[self.mean_ranks.index]
        runs = [*board.stored.values(), *board.entered.values()]
        self.labels = {row: label for run in runs for row, label in labels_of(run.manifest.config).items()}
        for row in board.entrants:  # a user's class may have the name of a built-in method
            if list(self.labels.values()).count(self.labels[row]) > 1:
                self.labels[row] += " (yours)"
        self.titles = [title_of(run.manifest) for run in board.stored.values()]
        self.subjects = board.entrants or [self.mean_ranks.index[0]]  # the rows that are set against all others

    def frame(self) -> pd.DataFrame:
        """Make leaderboard.csv."""
        return pd.concat([self.mean_ranks.rename("mean_rank"), self.accuracies], axis=1).reset_index(names="method")

    def summary(self) -> str:
        """Say who leads, and where the entrants stand."""
        n_rows, n_sets = self.accuracies.shape
        best = [self.labels[row] for row in self.mean_ranks.index[self._places() == 1]]
        sentences = [
            f"Of {n_rows} methods on {counted(n_sets, 'data set')}, the best mean rank is that of {listed(best)}."
        ]
        sentences += [
            f"{self.labels[row]} is in place {self._places()[row]}, with a mean rank of {self.mean_ranks[row]:.2f}."
            for row in self.board.entrants
        ]
        return " ".join(sentences)

    def table(self) -> Table:
        """Make the wide table."""
        means, places = self.accuracies.mean(axis=1, skipna=False), self._places()
        rows = [
            (
                f"{places[row]}. {self.labels[row]}",
                f"{self.mean_ranks[row]:.2f}",
                "" if np.isnan(means[row]) else f"{means[row]:.2f}",
                *("failed" if np.isnan(score) else f"{score:.2f}" for score in self.accuracies.loc[row]),
            )
            for row in self.mean_ranks.index
        ]
        bold = {(line, 0) for line, row in enumerate(self.mean_ranks.index) if row in self.board.entrants}
        for column, name in enumerate(self.accuracies, 3):
            bold |= best_cells(self.accuracies[name], column)
        return Table(
            f"The leaderboard, protocol {PROTOCOL_VERSION}",
            ["Method", "Mean rank", "Mean", *self.titles],
            rows,
            list(self._notes()),
            key="leaderboard",
            caption="Accuracy in percent, as the mean over the splits. The best of each data set is in bold.",
            bold=bold,
        )

    def chapter(self) -> Chapter:
        """Make all tables and figures."""
        exhibits = [Exhibit(self.table(), f"ranks {len(self.mean_ranks)} methods by their accuracy")]
        exhibits += [
            Exhibit(self._rivals_table(row), f"sets {self.labels[row]} against each rival") for row in self.subjects
        ]
        exhibits += [
            Exhibit(self._diagram(), "draws the mean ranks"),
            Exhibit(self._times(), "sets accuracy against time"),
        ]
        exhibits.append(Exhibit(self._credits(), "credits the makers of the data"))
        return Chapter("The leaderboard", exhibits)

    def _places(self) -> "pd.Series[int]":
        return self.mean_ranks.round(9).rank(method="min").astype(int)

    def _notes(self) -> Iterator[str]:
        manifests = [run.manifest for run in self.board.stored.values()]
        sizes = ", ".join(f"{title_of(manifest)} {manifest.config.protocol.train_per_class}" for manifest in manifests)
        yield (
            f"Every method has the same {manifests[0].data.n_splits} random splits, and a search sees only the "
            f"training part of each. Training samples of a class: {sizes}."
        )
        if self.board.entrants:
            entrants = ", ".join(self.labels[row] for row in self.board.entrants)
            yield f"Run by this command: {entrants}. The other rows are lplc's stored results."
        yield from map(self._treatment, self.board.entrants)
        if self.board.left_out:
            yield f"Left out, since this machine could not get the data: {', '.join(self.board.left_out)}."
        yield from self._failures()
        if outdated := self.board.outdated_rows():
            yield (
                f"The code of {listed([self.labels[row] for row in outdated])} has changed since the stored results "
                f"were made, so they may be out of date. To run one again: lplc leaderboard {outdated[0]}"
            )

    def _treatment(self, row: str) -> str:
        """Say what an entrant was given, what was searched, and what it warned of."""
        manifests = [run.manifest for run in self.board.entered.values()]
        first, label = manifests[0], self.labels[row]
        if row in first.search.rows:
            axes = (f"{key} in {value_text(values)}" for key, values in first.search.rows[row].grid.items())
            sentences = [f"{label} was tuned from the grid {'; '.join(axes)}."]
        elif first.rows[row].tunes_itself:
            sentences = [f"{label} tunes itself."]
        else:
            sentences = [f"{label} has no grid, so it was not tuned, while its rivals were."]
        if given := list(first.config.methods[row].params):
            sentences.append(f"The protocol sets its {listed(given)}.")
        if warnings := [warning for manifest in manifests for warning in manifest.rows[row].warnings]:
            sentences.append(f"It warned: {sentence(warnings[0])}")
        return " ".join(sentences)

    def _credits(self) -> Table:
        sets = [run.manifest.data for run in self.board.stored.values()]
        rows = [(title, data.terms, data.citation) for title, data in zip(self.titles, sets, strict=True)]
        return Table("The data sets' terms and makers", ["Data set", "Terms", "Cite"], rows, n_names=3, key="credits")

    def _failures(self) -> Iterator[str]:
        for row, scores in self.accuracies.iterrows():
            failed = [name for name, score in scores.items() if np.isnan(score)]
            if failed:
                run = self.board.runs_of(str(failed[0])).get(str(row))
                cause = run.manifest.rows[str(row)].errors[0] if run else "it has no stored results there"
                sets = listed([title_of(self.board.stored[str(name)].manifest) for name in failed])
                yield f"{self.labels[str(row)]} ranks last on {sets}, where it failed: {sentence(cause)}"

    def _rivals_table(self, subject: str) -> Table:
        pairs, label = wilcoxon_pairs(self.accuracies.fillna(0), subject).loc[subject], self.labels[subject]
        n_sets, rows = len(self.titles), []
        # A method that wins on all n sets has the p-value 2 / 2**n, which Holm's method multiplies.
        is_testable = len(pairs) * 2 / 2**n_sets <= LEVEL
        for rival in self.mean_ranks.index.drop(subject):
            wins, ties, losses, lead, _, p_adjusted = pairs.loc[rival]
            verdict = INCONCLUSIVE if is_testable else NOT_TESTABLE
            if p_adjusted <= LEVEL:
                verdict = AHEAD if lead > 0 else BEHIND
            gap = signed((self.accuracies.loc[subject] - self.accuracies.loc[rival]).mean(skipna=False))
            rows.append((self.labels[rival], f"{wins:g} : {ties:g} : {losses:g}", gap, p_text(p_adjusted), verdict))
        notes = [
            f"Wilcoxon's signed-rank test on the data sets' mean scores, two-sided, at the {LEVEL:.0%} level after "
            f"Holm's adjustment for the {len(rows)} rivals.",
            "Inconclusive does not mean equal."
            if is_testable
            else "No test of so many rivals can succeed on so few sets.",
        ]
        if self.accuracies.isna().any(axis=None):
            notes.append("A data set on which a method failed counts as 0% for it.")
        if subject not in self.board.entrants:
            notes.append(f"{label} was picked for having the best mean rank, which flatters its verdicts.")
        return Table(
            f"{label} against each rival on {counted(n_sets, 'data set')}",
            ["Rival", "Won, tied, lost", "Mean lead", "Adjusted p", f"{label} is"],
            rows,
            notes,
            key=f"against-{subject}",
            caption=f"The counts are of the data sets on which {label} scores above, level with and below the rival.",
        )

    def _diagram(self) -> Chart:
        distance = critical_difference(*self.accuracies.shape)
        figure = critical_difference_figure(
            self.mean_ranks.rename(self.labels),
            groups_within(self.mean_ranks.to_numpy(), distance),
            self.labels[self.subjects[0]],
            f"A bar: within the critical difference, {distance:.1f} ranks.",
        )
        caption = (
            f"A bar joins methods that Nemenyi's test does not tell apart at the {LEVEL:.0%} level. It does not show "
            "that they are equal: a test of all pairs is far weaker than one of a single method against its rivals."
        )
        return chart_of(
            figure, "critical-difference", f"Mean ranks over {counted(len(self.titles), 'data set')}", caption
        )

    def _times(self) -> Chart:
        scores = self.accuracies.dropna().mean(axis=1)
        is_shown = (scores >= scores.median() - _FAR_BELOW) | scores.index.isin(self.board.entrants)
        logs = self.board.seconds().loc[scores.index].clip(lower=1e-6).map(np.log)
        seconds = logs.mean(axis=1).map(np.exp)
        figure = time_figure(
            seconds[is_shown].rename(self.labels),
            scores[is_shown].rename(self.labels),
            "mean accuracy, %",
            self.labels[self.subjects[0]],
        )
        processors = listed(sorted({run.manifest.cpu for run in self.board.stored.values()}))
        caption = (
            "Higher and further left is better. A time is the median over the splits, as a geometric mean over the "
            "data sets. It is on one thread, and without the search unless a method tunes itself. The stored times "
            f"are from another machine, with the processor {processors}."
        )
        if self.board.entrants:
            caption += " So those of this run are comparable with them only roughly."
        if hidden := [f"{self.labels[str(row)]} ({score:.2f})" for row, score in scores[~is_shown].items()]:
            caption += f" Below the chart: {listed(hidden)}."
        if failed := [self.labels[row] for row in self.accuracies.index.difference(scores.index)]:
            caption += f" Left out for failing on a data set: {listed(failed)}."
        return chart_of(figure, "accuracy-against-time", "Accuracy against time", caption)
