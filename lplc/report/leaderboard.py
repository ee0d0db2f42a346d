"""The leaderboard's tables and figures: the ranking, a method against each rival, mean ranks, and time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from lplc.config.sections import value_text
from lplc.errors import counted
from lplc.report.chapters import Exhibit, Report
from lplc.report.figures.charts import Chart, Looks, panels_chart
from lplc.report.figures.rankings import MOST_LINES, ranking_figure, times_chart
from lplc.report.leads import transductive_rows
from lplc.report.markup import APART, Place, Table, best_cells, sentence
from lplc.report.names import labels_of, listed, title_of
from lplc.report.statistics.ranks import ranks_of
from lplc.report.tables.ranks import ranks_diagram, ranks_finding, rivals_table, within_chance
from lplc.store.leaderboard import Board, set_of


class Ranking:
    """A board's rows in the order of their mean ranks. A row that failed on a set comes last there.

    Transductive rows follow the others, and are ranked among themselves.
    """

    def __init__(self, board: Board) -> None:
        self.board, accuracies = board, board.accuracies()
        runs = [*board.stored.values(), *board.entered.values()]
        is_apart = accuracies.index.isin(transductive_rows(run.case for run in runs))
        groups = [ranks_of(group.fillna(0)).mean(axis=1) for _, group in accuracies.groupby(is_apart)]
        self.mean_ranks, self.apart = pd.concat(groups), np.sort(is_apart)
        self.places = pd.concat([means.round(9).rank(method="min").astype(int) for means in groups])
        self.accuracies = accuracies.loc[self.mean_ranks.index]
        self.labels = {row: label for run in runs for row, label in labels_of(run.case.config).items()}
        for row in board.entrants:  # a user's class may have the name of a built-in method
            if list(self.labels.values()).count(self.labels[row]) > 1:
                self.labels[row] += " (yours)"
        self.titles = {name: title_of(case) for name, case in board.sets.items()}
        self.competing = self.accuracies[~self.apart].fillna(0).rename(index=self.labels)
        self.looks = Looks(self.competing.index)

    def frame(self) -> pd.DataFrame:
        """Make leaderboard.csv."""
        return self.mean_ranks.to_frame("mean_rank").join(self.board.by_case()).reset_index(names="method")

    def summary(self) -> str:
        """Say who leads, and where the entrants stand."""
        sentences = [ranks_finding(self.competing)]
        for row in self.board.entrants:
            among = " of the transductive methods" * (self.labels[row] not in self.competing.index)
            place, rank = self.places[row], self.mean_ranks[row]
            sentences.append(f"{self.labels[row]} is in place {place}{among}, with a mean rank of {rank:.2f}.")
        return " ".join(sentences)

    def table(self) -> Table:
        """Make the main table: the means over all cases, at each number of shots, and on each data set."""
        track, shots = self.board.track, self.board.track.shots
        by_shots = {counted(n, "shot"): self.board.with_shots(n).mean(axis=1, skipna=False) for n in shots}
        over = "the splits, and over the data sets or the shots" if shots else "the splits"
        caption = f"Accuracy in percent, as the mean over {over}. The best of each column is in bold."
        caption += f" The methods marked {APART} are ranked among themselves." * bool(self.apart.any())
        ranks = {"Mean rank": self.mean_ranks.map("{:.2f}".format)}
        title = f"The leaderboard: {track.name} track, version {track.version}"
        table = self._table(title, ranks, by_shots, self.accuracies)
        highlighted = self.board.entrants or self.mean_ranks.index[:1]
        bold = {(line, 0) for line, row in enumerate(self.mean_ranks.index) if row in highlighted}
        return replace(
            table,
            notes=list(self._notes()),
            key="leaderboard",
            caption=caption,
            finding=self.summary(),
            brief=[caption, *self._gaps()][:3],
            bold={*bold, *table.bold},
        ).set_apart(self.apart.tolist())

    def report(self) -> Report:
        """Make all tables and figures."""
        is_shown = ~self.apart | self.accuracies.index.isin(self.board.entrants)
        scores = self.accuracies[is_shown].rename(index=self.labels)
        exhibits = [Exhibit(item, "Results") for item in (self._best(), self.table(), self._times())]
        exhibits += [Exhibit(self._with_shots(shots), "Results", "appendix") for shots in self.board.track.shots]
        for row in self.board.entrants or [""]:
            table = rivals_table(scores, self.labels.get(row))
            exhibits.append(Exhibit(table, "Tests", "main" if self.board.entrants else "appendix"))
        exhibits.append(Exhibit(ranks_diagram(self.competing, self.looks), "Tests", "appendix"))
        return Report("The leaderboard", self.summary(), [*exhibits, Exhibit(self._credits(), "Data", "appendix")])

    def _numbered(self, row: str) -> str:
        return f"{self.places[row]}. {self.labels[row]}"

    def _with_shots(self, shots: int) -> Table:
        table = self._table(f"With {counted(shots, 'shot')}", {}, {}, self.board.with_shots(shots))
        caption = "Accuracy in percent, as the mean over the splits. The best of each column is in bold."
        return replace(table, key=f"{shots}-shot", caption=caption).set_apart(self.apart.tolist())

    def _table(
        self, title: str, texts: "dict[str, pd.Series[str]]", means: "dict[str, pd.Series[float]]", by_set: pd.DataFrame
    ) -> Table:
        """Make the columns of texts, then one for the mean over the data sets, each other mean and each set."""
        columns = {"Mean": by_set.mean(axis=1, skipna=False), **means, **by_set.rename(columns=self.titles)}
        scores = pd.DataFrame(columns).loc[self.mean_ranks.index]
        cells = {"Method": [self._numbered(row) for row in scores.index]}
        cells |= {name: column.tolist() for name, column in texts.items()}
        bold = set[Place]()
        for name, column in scores.items():
            bold |= best_cells(column.mask(self.apart), len(cells))
            cells[str(name)] = ["failed" if np.isnan(score) else f"{score:.2f}" for score in column]
        return Table.of_columns(title, cells, [], bold=bold)

    def _best(self) -> Chart:
        """Draw the first methods and the entrants."""
        means = ranks_of(self.competing).mean(axis=1)
        is_close = means.index.isin(within_chance(self.competing))
        lines = pd.DataFrame({"mean": means, "text": means.map("{:.2f}".format), "is_close": is_close})
        is_shown = (np.arange(len(lines)) < MOST_LINES) | lines.index.isin(map(self.labels.get, self.board.entrants))
        numbered = {self.labels[row]: self._numbered(row) for row in self.places.index}
        lines = lines.assign(method=lines.index).rename(index=numbered)
        draw = partial(ranking_figure, {"": lines[is_shown]}, "mean rank (1 is best)", self.looks)
        caption = f"{is_shown.sum()} of {len(lines)} methods. Chance is judged by Wilcoxon's test (Holm, 5%)."
        return panels_chart(draw, "best", "The best methods", caption)

    def _notes(self) -> Iterator[str]:
        cases = list(self.board.sets.values())
        sizes = ", ".join(f"{title_of(case)} {case.config.protocol.train_per_class}" for case in cases)
        yield (
            f"Every method has the same {cases[0].data.n_splits} random splits, and a search sees only the "
            "training part of each. "
            + (
                "The ranks are those of each data set's mean over the shots."
                if self.board.track.shots
                else f"Training samples of a class: {sizes}."
            )
        )
        if self.board.entrants:
            entrants = ", ".join(self.labels[row] for row in self.board.entrants)
            yield f"Run by this command: {entrants}. The other rows are lplc's stored results."
        yield from map(self._treatment, self.board.entrants)
        yield from self._gaps()

    def _gaps(self) -> Iterator[str]:
        """Tell of the results that are missing or old."""
        if self.board.left_out:
            yield f"Left out, since this machine could not get the data: {', '.join(self.board.left_out)}."
        yield from self._failures()
        if outdated := self.board.outdated_rows():
            is_all = len(outdated) + len(self.board.entrants) == len(self.accuracies)
            rows = "" if is_all else f" of {listed([self.labels[row] for row in outdated])}"
            again = f"lplc leaderboard {outdated[0]} --track {self.board.track.name}"
            yield f"The stored results{rows} are from older code. To run one again: {again}"

    def _treatment(self, row: str) -> str:
        """Say what an entrant was given, what was searched, and what it warned of."""
        cases = [run.case for run in self.board.entered.values()]
        first, label = cases[0], self.labels[row]
        if grid := first.rows[row].grid:
            axes = (f"{key} in {value_text(values)}" for key, values in grid.items())
            sentences = [f"{label} was tuned from the grid {'; '.join(axes)}."]
        elif first.rows[row].chosen == "per-split":
            sentences = [f"{label} tunes itself."]
        else:
            sentences = [f"{label} has no grid, so it was not tuned, while its rivals were."]
        if warnings := [warning for case in cases for warning in case.rows[row].warnings]:
            sentences.append(f"It warned: {sentence(warnings[0])}")
        return " ".join(sentences)

    def _credits(self) -> Table:
        rows = [(title_of(case), case.data.terms, case.data.citation) for case in self.board.sets.values()]
        return Table("The data sets' terms and makers", ["Data set", "Terms", "Cite"], rows, n_names=3, key="credits")

    def _failures(self) -> Iterator[str]:
        for row, scores in self.board.by_case().iterrows():
            failed = [name for name, score in scores.items() if np.isnan(score)]
            if failed:
                run = self.board.runs_of(str(failed[0])).get(str(row))
                cause = run.case.rows[str(row)].errors[0] if run else "it has no stored results there"
                sets = listed(list(dict.fromkeys(self.titles[set_of(str(case))] for case in failed)))
                yield f"{self.labels[str(row)]} ranks last on {sets}, where it failed: {sentence(cause)}"

    def _times(self) -> Chart:
        scores = self.accuracies.dropna().mean(axis=1)
        logs = self.board.seconds().loc[scores.index].clip(lower=1e-6).map(np.log)
        seconds = logs.mean(axis=1).map(np.exp)
        processors = listed(sorted({run.manifest.cpu for run in self.board.stored.values()}))
        caption = (
            "A time is CPU time, as the geometric mean over the data sets, and without the search unless a method "
            f"tunes itself. The stored times are from another machine, with the processor {processors}."
        )
        if failed := [self.labels[row] for row in self.accuracies.index.difference(scores.index)]:
            caption += f" Left out for failing on a data set: {listed(failed)}."
        seconds, scores = seconds.rename(self.labels), scores.rename(self.labels)
        return times_chart(seconds, scores, self.looks, "accuracy-against-time", "Accuracy against time", caption)
