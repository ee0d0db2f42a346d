"""The JSON files of a result folder: all that a reader needs beside the CSV files to rebuild and judge a table.

These models describe what was done, so they check types and nothing else. In particular they never look up a method
or import a user's module, as ``Config`` does. A field with a default may be absent from a file.
"""

import json
from typing import Any, Self

from pydantic import BaseModel, model_validator

from lplc.config.schema import Config
from lplc.experiment.records import Machine

FORMAT_VERSION = 1
SWEEP_VERSION = 1
# The commands that write a manifest.json. Their files have the same names, so a folder belongs to one of them.
RUN, TIMING = "run", "timing"


class Stored(BaseModel, frozen=True, extra="allow"):
    """A part of a JSON file. It keeps the keys that it has no field for, such as those of a later lplc."""

    def as_dict(self) -> dict[str, Any]:
        """Return the keys that were given, without the defaults of the others."""
        return self.model_dump(exclude_unset=True)

    def as_json(self) -> str:
        return json.dumps(self.as_dict(), indent=2, ensure_ascii=False) + "\n"


class StoredProtocol(Stored, frozen=True):
    train_per_class: int | None = None
    train_fraction: float = 0
    first_per_class: int | None = None
    split_files: str | None = None
    split: str | None = None
    use_validation: bool = True
    keep_together: str | None = None
    seed: int
    metric: str
    second_metric: str | None = None
    folds: int | None = None
    search: str | None = None
    corrupt: dict[str, Any] | None = None

    @property
    def has_fixed_splits(self) -> bool:
        """Whether the splits are given, and not drawn from the seed."""
        return bool(self.split or self.split_files or self.first_per_class)


class StoredRow(Stored, frozen=True):
    method: str | None = None
    label: str | None = None
    features: list[dict[str, Any]] | None = None  # the row's own steps
    predictions: str | None = None  # the file that the row was read from, if it was run elsewhere
    params: dict[str, Any]
    grid: dict[str, list[Any]] = {}
    chosen: str
    paper: dict[str, float] = {}
    quoted: bool
    note: str | None = None


class StoredConfig(Stored, frozen=True):
    """A ``Config`` as it was run. The keys are those of docs/config.md."""

    name: str
    title: str | None = None
    dataset: dict[str, Any]
    features: list[dict[str, Any]]
    feature_grid: list[list[dict[str, Any]]] = []
    features_chosen: str | None = None
    protocol: StoredProtocol
    methods: dict[str, StoredRow]
    reference: str | None = None
    sweeps: dict[str, Any] = {}
    published_in: str = "the config"
    published_splits: int | None = None
    times_published_in: str = "the config, which names no machine"
    not_comparable: str | None = None

    @classmethod
    def of(cls, config: Config) -> Self:
        return cls.model_validate(config.model_dump(mode="json", exclude_none=True))


class Data(Stored, frozen=True):
    """The samples, their features and their splits. Each list of counts has an item for each split."""

    title: str
    digest: str
    classes: int
    samples: int
    terms: str
    citation: str
    features: list[str]  # each step, in words
    steps: list[dict[str, Any]] = []  # each step's options or weights, code and libraries
    fitted: list[tuple[str, str]] = []  # what a step learned, and whether from "all" samples or the "train" part
    n_features: int
    n_splits: int
    train_samples: list[int] = []
    test_samples: list[int]
    test_samples_by_class: dict[str, int] = {}  # in all splits together
    test_copies: list[int]  # test samples that are exact copies of a training sample
    corruption: str | None = None  # what was done to the images, as a sentence
    left_out: list[int] = [0]  # test samples that `keep_together` dropped
    unused_columns: list[str] = []  # a text table's columns that were left out of the features


class Choice(Stored, frozen=True):
    """The parameters that a search, or a method that tunes itself, chose on one split."""

    split: int
    features: int = 0  # a position in the config's feature_grid
    params: dict[str, Any]


class RowOutcome(Stored, frozen=True):
    """How a row was run, and what went wrong."""

    params: dict[str, Any]  # with the defaults, and without those that were searched
    source: str | None = None  # a digest of all code and library versions that the fits depend on
    code: str | None = None  # a digest of a built-in method's code alone
    commit: str | None = None  # only where the row was run apart from the folder's others, as on the leaderboard
    warnings: list[str]
    errors: list[str]
    tunes_itself: bool
    choices: list[Choice] = []  # of a method that tunes itself
    features: list[str] | None = None  # the row's own steps in words, if it has some

    @model_validator(mode="before")
    @classmethod
    def _older_rows_tell_by_their_choices(cls, row: dict[str, Any]) -> dict[str, Any]:
        return {"tunes_itself": "choices" in row, **row}


class SearchedRow(Stored, frozen=True):
    grid: dict[str, list[Any]]
    choices: list[Choice]


class SplitSearch(Stored, frozen=True):
    """The search inside each split. It has no rows where the protocol asks for none."""

    folds: int = 0
    features: list[str] = []  # each pipeline of the feature_grid, in words
    rows: dict[str, SearchedRow] = {}
    edges: list[str] = []  # warnings about winners at the edge of their grid


class ClusterMachine(Stored, Machine, frozen=True):
    fits: int


class Manifest(Stored, Machine, frozen=True):
    """What every manifest.json says: when, where and with which software the command ran."""

    format_version: int
    command: str = RUN
    written: str
    versions: dict[str, str]
    commit: str | None
    threads: int


class RunManifest(Manifest, frozen=True):
    """The manifest.json of ``lplc run``."""

    workers: int
    cluster: list[ClusterMachine] = []
    config: StoredConfig
    data: Data
    rows: dict[str, RowOutcome]  # all of the config's but the quoted ones
    search: SplitSearch = SplitSearch()

    @property
    def reference(self) -> str:
        """The row that the others are tested against."""
        return self.config.reference or next(iter(self.rows))


class TimedOutcome(Stored, frozen=True):
    config: StoredConfig
    data: Data | None  # None if the config has no row to run
    rows: dict[str, RowOutcome]
    search: SplitSearch = SplitSearch()


class TimingManifest(Manifest, frozen=True):
    """The manifest.json of ``lplc timing``."""

    cpu_count: int | None
    most_other_cores: float  # a task is disturbed if other processes used more
    methods: list[str]
    configs: list[TimedOutcome]


class SweepManifest(Stored, frozen=True):
    """The JSON file of one sweep."""

    format: str
    format_version: int
    name: str
    title: str
    axes: list[str]  # the columns of its CSV file that say what was varied
    quantity: str
    notes: list[str]
    data: str  # the digest of the samples
    config: StoredConfig
    reference: str | None = None  # the row that the others are tested against, in a curve of several

    @property
    def has_cases(self) -> bool:
        """Whether it compares named cases. A varied parameter could be called ``case`` too."""
        return self.axes == ["case"] and not self.config.sweeps[self.name].get("vary")
