"""The leaderboard's tracks and results: a result folder for each case, which ships with lplc, and new runs.

A case is named after its folder below the track's: ``yale``, or with a number of shots ``omniglot/4-shot``.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from lplc.config.layers import Layer, layer_for_key
from lplc.config.schema import Config
from lplc.errors import InputError
from lplc.files import bundled
from lplc.methods import METHODS
from lplc.plugins.finding import code_digest
from lplc.store.manifest import Case
from lplc.store.reading import StoredRun, read_folder


@dataclass(frozen=True)
class Track:
    """Data sets on which all methods are ranked together."""

    name: str
    version: int  # raise it with any change to the configs but a new row
    subfolder: str = ""  # of configs/leaderboard/, with a config for each set, and of leaderboard/
    shots: Sequence[int] = ()  # each gives a case of every set; without any, a set's config is its one case

    @property
    def results(self) -> Path:
        """The folder of its cases' results, below that of the leaderboard."""
        return Path(self.subfolder, f"v{self.version}")

    def configs(self) -> dict[str, Path]:
        """Return each data set's config, by the set's name."""
        paths = (bundled("configs") / "leaderboard" / self.subfolder).glob("*.yaml")
        return {path.stem: path for path in sorted(paths)}

    def cases(self, name: str) -> dict[str, list[Layer]]:
        """Return the cases of one data set, each with what it changes in the set's config."""
        by_shots = {f"{name}/{n}-shot": [layer_for_key("protocol.train_per_class", n, "the track")] for n in self.shots}
        return by_shots or {name: []}

    def board(self, sets: Sequence[str] | None = None) -> "Board":
        """Read the shipped results on these data sets, or on all."""
        names = [name for name in self.configs() if sets is None or name in sets]
        folders = {case: bundled("leaderboard") / self.results / case for name in names for case in self.cases(name)}
        runs = {case: read_folder(folder).run for case, folder in folders.items()}
        return Board(self, {case: run for case, run in runs.items() if run})


TRACKS = {track.name: track for track in [Track("classic", 2), Track("few-shot", 1, "few-shot", shots=(1, 4, 16))]}


def set_of(case: str) -> str:
    return case.partition("/")[0]


@dataclass(frozen=True)
class Board:
    """A track's results by the names of their cases. A row that was ``entered`` replaces a stored one of its name."""

    track: Track
    stored: Mapping[str, StoredRun]
    entered: Mapping[str, StoredRun] = field(default_factory=dict)  # in all of the same cases, or in none
    left_out: Sequence[str] = ()  # the titles of the sets that this machine could not get

    @property
    def sets(self) -> dict[str, Case]:
        """One stored case of each data set, by the set's name."""
        return {set_of(case): run.case for case, run in self.stored.items()}

    @property
    def entrants(self) -> list[str]:
        """The rows that were run on this machine."""
        return list(dict.fromkeys(row for run in self.entered.values() for row in run.case.rows))

    def runs_of(self, case: str) -> dict[str, StoredRun]:
        """Return, for each row, the run that has its results in this case."""
        runs = [self.stored[case], *([self.entered[case]] if self.entered else [])]
        return {row: run for run in runs for row in run.case.rows}

    def by_case(self) -> pd.DataFrame:
        """Return the mean accuracies over the splits, rows by cases. One that lacks a split is NaN."""
        means = {
            case: {row: run.finished["mean"].get(row) for row, run in self.runs_of(case).items()}
            for case in self.stored
        }
        return pd.DataFrame(means, dtype=float)

    def accuracies(self) -> pd.DataFrame:
        """Return the means over each set's cases, rows by sets. Only sets are independent, so these are ranked."""
        means = self.by_case()
        return pd.DataFrame(
            {name: means[list(self.track.cases(name))].mean(axis=1, skipna=False) for name in self.sets}
        )

    def with_shots(self, shots: int) -> pd.DataFrame:
        """Return the mean accuracies at one number of shots, rows by sets."""
        return self.by_case().filter(like=f"/{shots}-shot").rename(columns=set_of)

    def seconds(self) -> pd.DataFrame:
        """Return the median CPU times to fit and test one split, rows by cases."""

        def median(row: str, run: StoredRun) -> float:
            splits = run.runs[run.runs["method"] == row]
            return (splits["fit_cpu_seconds"] + splits["predict_cpu_seconds"]).median()

        return pd.DataFrame(
            {case: {row: median(row, run) for row, run in self.runs_of(case).items()} for case in self.stored}
        )

    def outdated_rows(self) -> list[str]:
        """List the stored rows whose method's code is no longer that which made them."""
        digests = {name: code_digest(name) for name in METHODS}
        rows = (pair for run in self.stored.values() for pair in run.case.rows.items())
        outdated = [row for row, outcome in rows if row not in self.entrants and outcome.code != digests.get(row)]
        return list(dict.fromkeys(outdated))


def require_same_protocol(stored: Case, config: Config) -> None:
    """Refuse to run a config whose results could not be ranked with the stored ones. It may have new rows."""
    then = Config.model_validate(stored.config.as_dict())  # so that it has the defaults of options that are newer
    rows = [name for name in then.methods if name in config.methods]
    aspects = [
        [one.dataset, one.features, one.protocol, [one.methods[name] for name in rows]] for one in (config, then)
    ]
    if repr(aspects[0]) != repr(aspects[1]):
        raise InputError(
            f"{config.name} is not the config that the stored results were made with, so its results cannot be ranked "
            "with them. Restore configs/leaderboard/."
        )
