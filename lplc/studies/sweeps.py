"""From a config's ``sweeps`` to their cells, each checked before any fit. ``sweep_tasks`` carries them out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from lplc.config.rows import Row
from lplc.config.schema import Config
from lplc.config.sections import MOST_TASKS, spelt_out
from lplc.config.sweep_schema import Sweep
from lplc.config.variants import SECTIONS, with_settings
from lplc.errors import InputError, log, require_known, shown
from lplc.experiment.planning import PlannedRow
from lplc.methods.base import ParameterError
from lplc.plugins.finding import is_user_method
from lplc.plugins.method import Params

WHOLE = "as configured"  # the title of the case that the others are compared with
ALL_ROWS = "all"
_SIZE, _SIZE_NAME = "protocol.train_per_class", "train_per_class"  # `vary` and `cases` may use either
# These would give the cells of one figure other splits to count, or another quantity.
_FIXED_PATHS = ("protocol.splits", "protocol.metric", "protocol.second_metric")
# What one figure can show.
_MOST_ON_AXIS = 100
_MOST_LINES = 20


@dataclass(frozen=True)
class Cell:
    """One point of a figure: a row with one setting."""

    planned: PlannedRow
    place: dict[str, Any]  # its value on each axis, or its case
    config: Config  # with the sweep's rows and splits, and the data, features and protocol of this cell
    changes: Params  # to the row's parameters
    removed_part: str | None  # one that the method names in its `ablations`
    has_other_inputs: bool  # whether more than parameters were changed, so that a search must start again
    where: str  # starts a message about it

    @property
    def is_searched(self) -> bool:
        """Whether a search chooses its other parameters on each split."""
        return bool(self.config.protocol.tune) and self.planned.name in self.config.searched_rows

    @property
    def params(self) -> Params:
        """All its parameters, where no search chooses any."""
        return self.params_with({})

    def params_with(self, chosen: Params) -> Params:
        """Return all its parameters, where the sweep's changes come on top of what a search has chosen."""
        changes = {**chosen, **self.changes}
        if self.removed_part:
            # What it takes to remove a part can depend on the other weights.
            changes |= self.planned.method.ablations(self.planned.params(changes, self.where))[self.removed_part][1]
        return self.planned.params(changes, self.where)


@dataclass(frozen=True)
class Design:
    """A sweep whose every cell is known to be sound."""

    name: str
    sweep: Sweep
    rows: dict[str, Row]  # with the sweep's fixed parameters
    cells: list[Cell]  # row by row

    @property
    def axes(self) -> list[str]:
        return list(self.cells[0].place)


@dataclass(frozen=True)
class _Setting:
    """What one place in the figure changes, for all rows."""

    place: dict[str, Any]
    changes: dict[str, Any]  # by a parameter's name or a path
    removed_part: str | None = None


def designs_of(config: Config, names: Sequence[str], splits: int | None) -> list[Design]:
    """Check the named sweeps, or all. ``splits`` takes the place of each one's number of splits."""
    if not config.sweeps:
        raise InputError(
            f"{config.name} has no sweeps. Add one, such as `sweeps: {{gamma: {{vary: {{gamma: [0.1, 1]}}}}}}`."
        )
    require_known("sweep", names, config.sweeps)
    return [_design(config, name, config.sweeps[name], splits) for name in dict.fromkeys(names or config.sweeps)]


def _design(config: Config, name: str, sweep: Sweep, splits: int | None) -> Design:
    key, rows = f"sweeps.{name}", _rows(config, f"sweeps.{name}", sweep)
    n_splits = splits or min(filter(None, [sweep.splits, config.protocol.splits]), default=None)
    _check_size(key, sweep, len(rows), n_splits or 1)
    require_known(
        "row", sweep.paper, [*rows, *(name for name, row in config.methods.items() if row.quoted)], f"{key}.paper: "
    )
    if _SIZE_NAME in sweep.params:
        raise InputError(f"{key}.params: {_SIZE_NAME} belongs in `vary` or in a case. Here, write {_SIZE}")
    first = PlannedRow(*next(iter(rows.items())))
    config = config.model_copy(update={"protocol": config.protocol.model_copy(update={"splits": n_splits})})
    by_setting = [_cells(config, key, sweep, list(rows), setting) for setting in _settings(key, sweep, first)]
    by_row = list(zip(*by_setting, strict=True))
    for cells in by_row:
        row = cells[0].planned
        if sweep.show == "objective" and not row.method.has_objective:
            raise InputError(f"{key}.show: {row.name} has no objective to show")
        distinct = {(repr(cell.params), _inputs_of(cell)) for cell in cells}  # this also checks the parameters
        if len(distinct) == 1 < len(cells):
            log.warning("%s changes nothing for %s, so that row has the same result everywhere.", key, row.name)
    return Design(name, sweep, rows, [cell for cells in by_row for cell in cells])


def _rows(config: Config, key: str, sweep: Sweep) -> dict[str, Row]:
    """Return the sweep's rows, with its fixed parameters."""
    if not config.run_rows:
        raise InputError(f"{key}: the config has no row that lplc fits")
    names = sweep.row or [config.reference if config.reference in config.run_rows else next(iter(config.run_rows))]
    if names == [ALL_ROWS] and ALL_ROWS not in config.methods:
        names = list(config.run_rows)
    for name in names:
        config.require_fitted_here([str(name)], f"{key}.row")
        require_known("row", [str(name)], config.run_rows, f"{key}.row: ")
    if len(set(names)) > 1 and not sweep.takes_several_rows:
        raise InputError(f"{key}.row: must be one row. Several go only with one varied setting")
    rows = {str(name): config.methods[str(name)] for name in names}
    return {
        name: row.with_params({key: value for key, value in sweep.params.items() if not _path_of(key, row)})
        for name, row in rows.items()
    }


def _check_size(key: str, sweep: Sweep, n_rows: int, n_splits: int) -> None:
    sizes = [len(values) for values in sweep.vary.values()] or [1 + len(sweep.cases) + len(sweep.without)]
    n_lines = n_rows * (math.prod(sizes) if sweep.show == "objective" else 1)
    if max(sizes) > _MOST_ON_AXIS or n_lines > _MOST_LINES or n_rows * math.prod(sizes) * n_splits > MOST_TASKS:
        raise InputError(
            f"{key} is too large. The limits are {_MOST_ON_AXIS} values on an axis, {_MOST_LINES} lines in a figure "
            f"and {MOST_TASKS:,} fits."
        )


def _settings(key: str, sweep: Sweep, first: PlannedRow) -> list[_Setting]:
    """List the places in the figure. Cases have one row, which is the ``first``."""
    automatic = [_Setting({"case": WHOLE}, {}), *_ablations(key, sweep, first)]
    if taken := sweep.cases.keys() & {setting.place["case"] for setting in automatic}:
        raise InputError(f"{key}.cases: the sweep has a case {min(taken)!r} of its own. Choose another name")
    cases = [*automatic, *(_Setting({"case": name}, case) for name, case in sweep.cases.items() if case is not None)]
    if len(cases) > 1:
        return cases
    names = [first.method.config_name(name) for name in sweep.vary]
    axes = [{repr(value): value for value in values}.values() for values in sweep.vary.values()]
    settings = []
    for values in product(*axes):
        changes = dict(zip(sweep.vary, values, strict=True)) | dict(product(sweep.also, values))
        settings.append(_Setting(dict(zip(names, values, strict=True)), changes))
    return settings


def _ablations(key: str, sweep: Sweep, planned: PlannedRow) -> list[_Setting]:
    """Ask the method for the title of each part in ``without``."""
    parts = planned.method.ablations(planned.params({}, f"{key}.params"))
    if sweep.without and not parts:
        raise InputError(f"{key}.without: {planned.method.name} names no parts. List the changes in `cases`.")
    require_known("part", sweep.without, parts, f"{key}.without: ")
    return [_Setting({"case": parts[part][0]}, {}, part) for part in dict.fromkeys(sweep.without)]


def _cells(config: Config, key: str, sweep: Sweep, rows: list[str], setting: _Setting) -> list[Cell]:
    """Make each row's cell for one setting."""
    where = f"{key}, with {spelt_out(setting.place)}" if setting.place else key
    changes: dict[str, Params] = {row: {} for row in rows}
    by_path, varies_inputs = {}, False
    for name, value in (sweep.params | setting.changes).items():
        path = _path_of(name, config.methods[rows[0]])
        if path is None:
            for row in rows:
                changes[row][name] = value
        elif owner := next((row for row in config.run_rows if path.startswith(f"methods.{row}.params.")), None):
            changes.setdefault(owner, {})[path.removeprefix(f"methods.{owner}.params.")] = value
        else:
            _check_path(config, key, name, path, value)
            by_path[path] = value
            varies_inputs |= name in setting.changes
    if by_path:
        try:
            config = with_settings(config, by_path, Path(sweep.folder or ""))
        except InputError as error:
            raise InputError(f"{where}: {error}") from error
    methods = {row: config.methods[row] for row in rows}
    if varies_inputs and config.protocol.tune:
        methods = {name: _holding(row, changes[name]) for name, row in methods.items()}
    config = config.model_copy(update={"methods": methods, "reference": None})
    return [
        Cell(PlannedRow(name, row), setting.place, config, changes[name], setting.removed_part, bool(by_path), where)
        for name, row in methods.items()
    ]


def _path_of(name: str, row: Row) -> str | None:
    """Return the path that a sweep's key stands for, or None if it is a parameter of the rows."""
    if name == _SIZE_NAME:
        return _SIZE
    if name != "features":
        return name if "." in name and (name.partition(".")[0] in SECTIONS or not is_user_method(row.method)) else None
    try:
        row.find_method().check_axis(name, [])
    except ParameterError:
        return name
    return None  # a user's method has an argument of that name


def _check_path(config: Config, key: str, name: str, path: str, value: Any) -> None:
    if path in _FIXED_PATHS:
        raise InputError(f"{key}: {name} must be the same in the whole sweep")
    if path in (_SIZE, "protocol.train_fraction") and (config.protocol.has_one_split or config.protocol.split_files):
        raise InputError(f"{key}: {name} needs random splits, and the protocol has fixed ones")
    if path == _SIZE and (type(value) is not int or value < 1):
        raise InputError(f"{key}: {name} must be a whole number from 1, not {shown(value)}")


def _holding(row: Row, changes: Params) -> Row:
    """Return the row with these parameters set, and taken out of what its search varies."""
    fixed, axes = {row.find_method().config_name(name) for name in changes}, row.axes()
    if fixed & axes.keys():
        row = row.model_copy(update={"grid": {name: values for name, values in axes.items() if name not in fixed}})
    return row.with_params(changes)


def _inputs_of(cell: Cell) -> str:
    """Describe all but the parameters that decides a cell's result."""
    config, row = cell.config, cell.planned.row
    return repr(
        [config.dataset, config.protocol, config.steps_of(row), config.candidates_of(row), row.method, row.grid]
    )
