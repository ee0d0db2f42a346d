"""A paper's file: which configs make its tables, what they cost, and which of its claims to check."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from lplc.config.loading import bundled_configs, load_config
from lplc.config.schema import Config
from lplc.config.sections import FieldError, Section, Text, dotted, locate, refuse_unknown
from lplc.config.yaml_text import parse_yaml
from lplc.errors import InputError, unknown
from lplc.files import bundled, user_path

CLAIMS = ("published", "rival", "ablation", "speed")


def _find_config(name: Any, info: ValidationInfo) -> Path:
    """Look beside the paper's file, whose folder is the context, and then among the bundled configs."""
    path, configs = Path(str(info.context), user_path(str(name))), bundled_configs()
    if not path.is_file() and str(name) not in configs:
        raise ValueError(f"there is no file {path}, and it is an {unknown('bundled config', str(name), configs)}")
    return path if path.is_file() else configs[name]


class Minutes(Section):
    """How long each part of a table's work takes on one core."""

    features: NonNegativeFloat = 0
    fits: NonNegativeFloat = 0
    sweeps: NonNegativeFloat = 0
    timing: NonNegativeFloat = 0


class PaperTable(Section):
    config: Annotated[Path, BeforeValidator(_find_config)]
    number: Text | None = None
    megabytes: PositiveInt | None = None  # of the data's download
    minutes: Minutes = Minutes()
    quick: bool = False  # whether --quick runs it without being asked to
    quick_splits: PositiveInt = 1
    timed: bool = False

    @cached_property
    def loaded(self) -> Config:
        return load_config(self.config)

    @property
    def name(self) -> str:
        """The config's name, which is also that of the table's result folder."""
        return self.loaded.name


class Timing(Section):
    number: Text | None = None
    rows: Annotated[list[Text], Field(min_length=1)]


class Claim(Section):
    question: Text
    note: Text | None = None


class Paper(Section):
    title: Text
    row: Text  # of the paper's own method, in every table
    label: Text = "the method"  # what the answers' notes call that row
    tables: Annotated[list[PaperTable], Field(min_length=1)]
    timing: Timing | None = None
    ablation_sweep: Text = "ablation"
    claims: dict[str, Claim] = Field(default={})

    @model_validator(mode="after")
    def _tables_suit_the_paper(self) -> Self:
        taken = {"report", "timing"}  # the other folders that `lplc reproduce` writes
        for position, table in enumerate(self.tables):
            if table.name.lower() in taken:
                raise FieldError(("tables", position), f"the name {table.name} is taken. Give the config another")
            taken.add(table.name.lower())
            if self.row not in (measured := table.loaded.measured_rows):
                raise FieldError(("row",), f"in {table.name}: {unknown('row', self.row, measured)}")
        timed = [table.loaded for table in self.tables if table.timed]
        if bool(timed) != bool(self.timing):
            raise FieldError(("timing",), "and tables with `timed: true` go together. Give both or neither")
        if self.timing:
            rows = dict.fromkeys(row for config in timed for row in config.methods if row not in config.imported_rows)
            refuse_unknown("row", self.timing.rows, rows, below=("timing", "rows"))
        return self

    @model_validator(mode="after")
    def _claims_can_be_answered(self) -> Self:
        refuse_unknown("claim", self.claims, CLAIMS, below=("claims",))
        if "speed" in self.claims and not (self.timing and self.row in self.timing.rows):
            raise FieldError(("claims", "speed"), f"needs `timing`, with {self.row} among its rows")
        sweeps = [sweep for table in self.tables if (sweep := (table.loaded.sweeps or {}).get(self.ablation_sweep))]
        compare_cases = all(not sweep.vary and sweep.show == "accuracy" for sweep in sweeps)
        if "ablation" in self.claims and not (sweeps and compare_cases):
            problem = f"must name a sweep of the tables that has `cases` or `without`, not {self.ablation_sweep!r}"
            raise FieldError(("ablation_sweep",), problem)
        return self


def load_paper(name_or_path: str) -> Paper:
    """Load a bundled paper or a user's file, with the configs of its tables."""
    papers = {path.stem: path for path in sorted((bundled("configs") / "papers").glob("*.yaml"))}
    path = papers.get(name_or_path, user_path(name_or_path))
    try:
        return Paper.model_validate(parse_yaml(path.read_bytes(), str(path)), context=path.parent)
    except OSError as error:
        problem = unknown("bundled paper", name_or_path, papers)
        raise InputError(f"--paper: cannot read {path} ({error.strerror}), and it is an {problem}") from error
    except ValidationError as error:
        key, problem = locate(error)
        raise InputError(": ".join(filter(None, [str(path), dotted(key), problem]))) from error
