"""What a config may say. Mistakes that need no data to find are found here, but for those of sweeps and searches.

The line below each key of a section is that key's entry in the site's reference.
"""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    field_validator,
    model_validator,
)

from lplc.config.class_names import ClassNames, as_section
from lplc.config.dataset import Dataset
from lplc.config.protocol import Protocol
from lplc.config.rows import Chosen, Row, is_run
from lplc.config.sections import (
    MOST_SPLITS,
    MOST_TASKS,
    FieldError,
    KeyPath,
    Section,
    Text,
)
from lplc.config.steps import FeatureStep
from lplc.config.sweep_schema import Sweep
from lplc.errors import InputError, unknown
from lplc.features.class_vectors import projecting
from lplc.features.join import Join
from lplc.features.pixels import Pixels
from lplc.features.step import Learning, Step, parts_of
from lplc.features.transforms import UnitNorm
from lplc.plugins.user_step import UserRowStep


class Config(Section):
    """One table: its data, features, protocol and rows.

    A file may also have ``extends``, the file or bundled config that it starts from. ``lplc tune`` adds ``chosen_on``,
    a digest of the data, features and training rule that it extends. Once those are edited, its choices are dropped.
    """

    name: Text
    """Names the table and its folder below ``results/``. Default: the file's stem, or the bundled name."""
    title: Text | None = None
    """The data's name in captions and figures. Default: the data set's own title."""
    dataset: Dataset
    """Where the samples come from."""
    features: list[FeatureStep] = Field(default=[UnitNorm()])
    """The feature steps, in order."""
    feature_grid: Annotated[list[list[FeatureStep]], Field(min_length=1)] | None = None
    """Lists of steps for a search to choose from, in place of ``features``."""
    features_chosen: Chosen | None = None
    """``split-0``, from ``lplc tune``: it chose ``features``, so ``feature_grid`` is not searched again."""
    class_names: Annotated[ClassNames | None, BeforeValidator(as_section)] = None
    """``true``, or a mapping, gives the methods the classes' names too."""
    protocol: Protocol
    """How to split, score and tune."""
    methods: dict[str, Row]
    """The table's rows, by name and in order."""
    reference: Text | None = None
    """The row that the others are tested against. Default: the first that is not quoted."""
    sweeps: dict[str, Sweep] | None = None
    """The sweeps, by name."""
    published_in: Text | None = None
    """The source of the rows' ``paper`` figures, for the table's note."""
    published_splits: Annotated[int, Field(ge=1, le=MOST_SPLITS)] | None = None
    """How many splits the ``paper`` means average, whatever ``--splits`` says. Default: as many as are run."""
    times_published_in: Text | None = None
    """The source and the machine of the ``paper`` times."""
    not_comparable: Text | None = None
    """Why the ``paper`` figures cannot be compared with yours. The table says so, and shows no differences."""

    @field_validator("name")
    @classmethod
    def _a_folder_name(cls, name: str) -> str:
        path = PureWindowsPath(name)  # the stricter rules: they also see drives and backslashes
        if path.anchor or ".." in path.parts or not path.parts or not name.isprintable():
            raise ValueError(f"names a folder below results/, which {name!r} cannot. --out sets another folder")
        return name

    @field_validator("methods", mode="before")
    @classmethod
    def _method_defaults_to_row_name(cls, rows: Any) -> Any:
        if not isinstance(rows, dict):
            return rows
        named = {}
        for name, row in rows.items():
            if not name.strip():
                raise ValueError("a method has no name")
            row = {} if row is None else row
            unnamed = isinstance(row, dict) and row.get("method") is None and is_run(row)
            named[name] = {**row, "method": name} if unnamed else row
        return named

    @field_validator("feature_grid", mode="before")
    @classmethod
    def _a_list_of_lists(cls, pipelines: Any) -> Any:
        if isinstance(pipelines, list) and not all(isinstance(steps, list) for steps in pipelines):
            raise ValueError("must be a list of lists of steps, as in [[unit_norm], [sqrt, unit_norm]]")
        return pipelines

    @field_validator("sweeps", mode="before")
    @classmethod
    def _without_removed_sweeps(cls, sweeps: Any) -> Any:
        if isinstance(sweeps, dict):
            return {name: sweep for name, sweep in sweeps.items() if sweep is not None}
        return sweeps

    @model_validator(mode="after")
    def _reference_is_measured(self) -> Self:
        if self.reference is not None and self.reference not in self.measured_rows:
            raise FieldError(("reference",), unknown("row", self.reference, self.measured_rows))
        return self

    @model_validator(mode="after")
    def _split_files_count_all_samples(self) -> Self:
        if self.dataset.subset and self.protocol.split_files:
            raise FieldError(("dataset", "subset"), "would shift the positions in protocol.split_files. Keep one")
        return self

    @property
    def measured_rows(self) -> dict[str, Row]:
        """The rows that get a score, and are not only quoted."""
        return {name: row for name, row in self.methods.items() if not row.quoted}

    @property
    def run_rows(self) -> dict[str, Row]:
        """The measured rows that lplc fits itself."""
        return {name: row for name, row in self.measured_rows.items() if row.predictions is None}

    @property
    def imported_rows(self) -> dict[str, Path]:
        """The file of each row that was run elsewhere."""
        return {name: Path(row.predictions) for name, row in self.methods.items() if row.predictions}

    @property
    def searched_rows(self) -> dict[str, Row]:
        """The rows for which a search has something to choose."""
        return {name: row for name, row in self.run_rows.items() if self.grid_of(row) or self.chooses_features(row)}

    def tunes(self, row: Row) -> bool:
        """Tell whether what the row leaves out is searched, and does not stay at its start."""
        return bool(self.protocol.tune and row.method) and row.tune is not False

    def grid_of(self, row: Row) -> dict[str, list[Any]]:
        """Return what a fit of the row searches, by the estimator's names for its parameters."""
        return row.open_grid() if self.tunes(row) else {}

    def chooses_features(self, row: Row) -> bool:
        """Tell whether a search of this row picks from ``feature_grid``."""
        return bool(self.feature_grid and not self.features_chosen) and self.tunes(row) and row.features is None

    def steps_of(self, row: Row) -> list[Step]:
        """Return the row's feature steps: its own, or else the config's."""
        return self.features if row.features is None else row.features

    def names_of(self, row: Row) -> ClassNames | None:
        """Return how the row gets the classes' names, if it does."""
        return None if row.class_names is False else self.class_names

    def can_learn(self, row: Row) -> bool:
        """Tell whether the row gets training samples, or else can do with the names alone."""
        if self.protocol.train_per_class != 0:
            return True
        return self.names_of(row) is not None and row.find_method().takes_class_vectors(row.resolved_params())

    def candidates_of(self, row: Row) -> list[list[Step]]:
        """Return the lists of steps that a search of this row chooses among."""
        return self.feature_grid if self.feature_grid and self.chooses_features(row) else [self.steps_of(row)]

    @property
    def all_steps(self) -> list[Step]:
        """Every step that a row may use, with each join replaced by the steps within it."""
        return parts_of(
            self.features, *(self.feature_grid or []), *(row.features or [] for row in self.methods.values())
        )

    def require_fitted_here(self, names: Iterable[str], prefix: str) -> None:
        """Raise ``InputError`` if one of these rows has its predictions from a file. ``prefix`` starts the message."""
        for name in names:
            if name in self.imported_rows:
                raise InputError(f"{prefix}: {name} was run elsewhere, so lplc has only its predictions")

    def require_packages(self) -> None:
        """Raise ``InputError`` if a feature step needs an extra that is not installed."""
        for step in chain(
            self.features, *(steps for row in self.methods.values() for steps in self.candidates_of(row))
        ):
            step.require_packages()

    @model_validator(mode="after")
    def _something_to_run(self) -> Self:
        if all(row.quoted for row in self.methods.values()):
            raise FieldError(("methods",), "has no method to run. Add one, such as `crc: {}`")
        n_tasks = (self.protocol.splits or 1) * sum(not row.quoted for row in self.methods.values())
        if n_tasks > MOST_TASKS:
            raise FieldError(("protocol", "splits"), f"gives {n_tasks:,} fits in all, and the limit is {MOST_TASKS:,}")
        return self

    @model_validator(mode="after")
    def _steps_fit_the_data(self) -> Self:
        self._complete(self.features, ("features",))
        for number, steps in enumerate(self.feature_grid or []):
            self._complete(steps, ("feature_grid", number))
        for name, row in self.methods.items():
            if row.features is not None:
                self._complete(row.features, ("methods", name, "features"))
        if self.protocol.corrupt and self.protocol.corrupt.kind != "labels" and not self.dataset.holds_images:
            raise FieldError(("protocol", "corrupt"), self._lack_of_images())
        is_cropped = any(getattr(step, "crop", None) for step in self.all_steps)
        if self.protocol.corrupt and self.protocol.corrupt.size and is_cropped:
            problem = "cannot go with a step's crop, which would take another part of the resized images"
            raise FieldError(("protocol", "corrupt", "size"), problem)
        return self

    @model_validator(mode="after")
    def _names_where_they_are_needed(self) -> Self:
        for name, row in self.run_rows.items():
            if not self.names_of(row) and (row.class_names or row.find_method().needs_class_vectors):
                raise FieldError(("methods", name), "needs the classes' names. Set `class_names: true` in the config")
        if self.protocol.train_per_class == 0:
            key = ("protocol", "train_per_class")
            if not self.class_names:
                raise FieldError(key, "is 0, which leaves nothing to learn from without `class_names: true`")
            named = [steps for row in self.run_rows.values() if self.names_of(row) for steps in self.candidates_of(row)]
            for step in parts_of(self.features, *named):
                if isinstance(step, Learning) and step.fit_on == "train":
                    raise FieldError(key, f"is 0, which leaves the step {step.label} nothing to learn from")
        return self

    @model_validator(mode="after")
    def _steps_fit_the_names(self) -> Self:
        if not (names := self.class_names):
            return self
        if names.vectors and (self.dataset.loader != "table" or self.dataset.holds_images):
            raise FieldError(("class_names", "vectors"), "goes only with a table of features. null removes it")
        if not (names.vectors or self.dataset.holds_images):
            raise FieldError(("class_names",), "a table's features need its own vectors, as in {vectors: text}")
        for name, row in self.run_rows.items():
            for number, steps in enumerate(self.candidates_of(row) if self.names_of(row) else []):
                shared: KeyPath = ("feature_grid", number) if self.chooses_features(row) else ("features",)
                names.check_steps(steps, shared if row.features is None else ("methods", name, "features"))
        # The rows without names get the same features, so that a table shows only what the names add.
        for steps in self.features, *(self.feature_grid or []), *(row.features or [] for row in self.methods.values()):
            steps[:] = map(projecting, steps)
        return self

    def _lack_of_images(self) -> str:
        return f"needs images, and {self.dataset.loader} has none. If its rows are images, set dataset.image_shape"

    def _complete(self, steps: list[Step], key: KeyPath, *, is_at_start: bool = True) -> None:
        """Check that only a first step takes images, and add ``pixels`` where images have no such step.

        The same holds for each branch of a join, which ``is_at_start`` if no step comes before the join.
        """
        gets_images = self.dataset.holds_images and is_at_start
        if gets_images and steps and isinstance(steps[0], UserRowStep):
            steps[0] = steps[0].on_images()
        for position, step in enumerate(steps):
            if isinstance(step, Join):
                for number, branch in enumerate(step.branches):
                    is_first = is_at_start and position == 0
                    self._complete(branch, (*key, position, step.name, number), is_at_start=is_first)
            elif step.takes_images and not self.dataset.holds_images:
                raise FieldError((*key, position), f"{step.label} {self._lack_of_images()}")
            elif step.takes_images and not (is_at_start and position == 0):
                raise FieldError((*key, position), f"{step.label} needs images, so it must be the first step")
        if gets_images and not (steps and steps[0].takes_images):
            steps.insert(0, Pixels(size=self.dataset.image_shape) if self.dataset.image_shape else Pixels())
