"""The leaderboard's protocol: its data sets, and the row that a newcomer's method gets on each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lplc.config.layers import Layer, anchored
from lplc.config.loading import bundled_configs
from lplc.config.schema import Config
from lplc.errors import InputError
from lplc.methods import METHODS
from lplc.plugins.finding import find_method
from lplc.plugins.method import Method
from lplc.plugins.user_code import LoadError
from lplc.sources import module_file

# Raise it with any change to configs/leaderboard/ but a new row. Each version's results have a folder of their own.
PROTOCOL_VERSION = 1
VERSION_FOLDER = f"v{PROTOCOL_VERSION}"
_CONFIGS = "leaderboard/"
_SIZES = ("atoms_per_class", "shared_atoms")


def board_configs() -> dict[str, Path]:
    """Return each data set's config, by the set's name."""
    return {name.removeprefix(_CONFIGS): path for name, path in bundled_configs().items() if name.startswith(_CONFIGS)}


def entrants_of(names: Sequence[str]) -> dict[str, Method]:
    """Find the methods, by the names of their rows. A user's module is sought in the working folder first."""
    methods = list(dict.fromkeys(names))
    short = Counter(method.rpartition(":")[2] for method in methods)
    entrants = {}
    for method in methods:
        module, _, member = method.rpartition(":")
        is_free = short[member] == 1 and member not in METHODS
        try:
            folder = str(Path.cwd()) if module and module_file(Path.cwd(), module) else None
            entrants[member if is_free else method] = find_method(method, folder)
        except LoadError as error:
            problem = str(error).replace("beside the config", "in this folder").partition(" The key `folder`")[0]
            raise InputError(problem) from error
    return entrants


def entry_layer(entrants: Mapping[str, Method], config: Config) -> Layer:
    """Add a row for each method of a user's. Where it takes dictionary sizes, it is held to those of its rivals."""
    sizes = {key: row.params[key] for row in config.methods.values() for key in _SIZES if key in row.params}
    rows: dict[str, Any] = {}
    for row, method in entrants.items():
        if method.user_code is None:
            continue
        try:
            method.user_code.require_unedited()  # or one row would have the results of two versions
            grid = method.default_grid(params := {key: size for key, size in sizes.items() if key in method.defaults})
        except LoadError as error:
            raise InputError(str(error)) from error
        rows[row] = {"method": method.name, "params": params}
        if params.keys() & grid.keys():
            rows[row]["grid"] = {key: list(values) for key, values in grid.items() if key not in params}
    return Layer("the method", anchored({"methods": rows}, Path()))
