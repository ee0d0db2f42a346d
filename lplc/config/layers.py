"""A layer is what one file or one option says. Later layers change earlier ones."""

import glob
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from lplc.config.protocol import FILLS
from lplc.config.rows import is_run
from lplc.config.sections import locate
from lplc.config.yaml_text import DATASET_PATHS, parse_yaml
from lplc.data.splits import find_split_files
from lplc.errors import InputError
from lplc.files import user_path
from lplc.plugins.finding import is_user_method
from lplc.sources import module_file

# These are always text, and often have signs that mean something in YAML, such as # and [.
_VERBATIM_KEYS = ("dataset.path", "dataset.test", "dataset.folder", "dataset.class_pattern")


@dataclass(frozen=True)
class Layer:
    source: str  # the file or the option, for messages
    settings: dict[str, Any]


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Apply changes to a copy of the base: mappings merge, None removes a key, and all else is replaced.

    A None that has nothing to remove stays, so that validation sees a misspelt key.
    """
    merged = dict(base)
    for key, value in changes.items():
        if value is None and key in merged:
            del merged[key]
        elif isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = merge(merged[key], value)
        else:
            merged[key] = value
    return merged


def overlay(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    """Join two sets of changes into one. Unlike ``merge``, it keeps every None, for the base to see."""
    both = {
        key: overlay(first[key], value)
        for key, value in second.items()
        if isinstance(value, dict) and isinstance(first.get(key), dict)
    }
    return {**first, **second, **both}


def override(assignment: str) -> Layer:
    """Make the layer of ``--set a.b.c=value``."""
    source = f"--set {assignment}"
    dotted, _, text = assignment.partition("=")
    if not text.strip():
        raise InputError(f"{source}: expected KEY=VALUE, as in protocol.train_per_class=4. null removes a key.")
    if dotted.strip() in _VERBATIM_KEYS and text.strip() != "null" and not re.fullmatch(r"\s*(['\"]).*\1\s*", text):
        return layer_for_key(dotted, text.strip(), source)
    value = parse_yaml(text, source)
    # If the value is the same with other words after the sign, YAML took them for a comment.
    if "#" in text and value == parse_yaml(text.replace("#", "#?"), source):
        raise InputError(f"{source}: # starts a comment. Put the text in quotation marks, as in --set 'KEY=\"a #1\"'")
    return layer_for_key(dotted, value, source)


def layer_for_key(dotted: str, value: Any, source: str) -> Layer:
    """Make the layer that gives one key, such as ``protocol.seed``, a value."""
    keys = [key.strip() for key in dotted.split(".")]
    if not all(keys):
        raise InputError(f"{source}: {dotted!r} is not a key such as protocol.train_per_class")
    below_row = keys[2:] if keys[0] == "methods" else []
    if (keys[0] in ("features", "feature_grid") and len(keys) > 1) or (below_row[1:] and below_row[0] == "features"):
        raise InputError(f"{source}: a list is set whole, as in 'features=[pixels: {{size: [16, 16]}}, unit_norm]'")
    value = _plain(value)
    for key in reversed(keys):
        value = {key: value}
    return Layer(source, anchored(value, Path()))


def _plain(value: Any) -> Any:
    """Return a Python caller's value as YAML would have given it."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, type) and issubclass(value, np.generic):
        return np.dtype(value).name
    return value if value is None or isinstance(value, int | float | str) else str(value)


def anchored(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Make paths absolute while it is known which file stated them, and spell ``tune: null`` as what it means."""
    match settings:
        case {"protocol": {"tune": None}}:  # to remove the key would turn tuning on
            settings = merge(settings, {"protocol": {"tune": False}})
    if isinstance(dataset := settings.get("dataset"), dict):
        paths = {key: path for key in DATASET_PATHS if (path := dataset.get(key)) and isinstance(path, str)}
        absolute_paths = {key: str((folder / user_path(path)).resolve()) for key, path in paths.items()}
        settings = {**settings, "dataset": dataset | absolute_paths}
    match settings:
        case {"protocol": {"split_files": str(pattern)}} if find_split_files(str(user_path(pattern)), [folder]):
            absolute = Path(glob.escape(str(folder.resolve()))) / user_path(pattern)
            settings = merge(settings, {"protocol": {"split_files": str(absolute)}})
    match settings:
        case {"protocol": {"corrupt": {"fill": str(fill)}}} if fill and fill not in FILLS:
            settings = merge(settings, {"protocol": {"corrupt": {"fill": str((folder / user_path(fill)).resolve())}}})
    settings = _with_anchored_steps(settings, folder)
    if isinstance(grid := settings.get("feature_grid"), list) and all(isinstance(steps, list) for steps in grid):
        settings = {**settings, "feature_grid": [[_anchored_step(step, folder) for step in steps] for steps in grid]}
    if isinstance(rows := settings.get("methods"), dict):
        settings = {**settings, "methods": {name: _with_anchored_files(row, folder) for name, row in rows.items()}}
    if isinstance(sweeps := settings.get("sweeps"), dict):
        settings = {**settings, "sweeps": {name: _with_folder(sweep, folder) for name, sweep in sweeps.items()}}
    return with_module_folders(settings, folder)


def _with_folder(sweep: Any, folder: Path) -> Any:
    """A sweep's values stay as typed, since they head its columns. So it is told where their files are."""
    if isinstance(sweep, dict) and sweep.keys() & {"vary", "cases", "params"}:
        return {**sweep, "folder": str((folder / user_path(str(sweep.get("folder") or ""))).resolve())}
    return sweep


def _with_anchored_files(row: Any, folder: Path) -> Any:
    match row:
        case {"predictions": str(path)} if path:
            row = {**row, "predictions": str((folder / user_path(path)).resolve())}
    return _with_anchored_steps(row, folder)


def _with_anchored_steps(section: Any, folder: Path) -> Any:
    match section:
        case {"features": list(steps)}:
            return {**section, "features": [_anchored_step(step, folder) for step in steps]}
    return section


def wrong_dataset_option(error: ValidationError) -> InputError:
    """Word the error for a command that has no config, and takes only ``--set dataset.KEY``."""
    key, problem = locate(error)
    return InputError(f"--set {'.'.join(map(str, ('dataset', *key)))}: {problem}")


def with_module_folders(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Tell each row that names a method where its module is: in this folder if it is there, and in no inherited one."""
    if not isinstance(rows := settings.get("methods"), dict):
        return settings
    return {**settings, "methods": {name: _anchored_row(name, row, folder) for name, row in rows.items()}}


def _anchored_row(name: str, row: Any, folder: Path) -> Any:
    match row:
        case {"folder": str(stated)} if stated:
            return {**row, "folder": str((folder / user_path(stated)).resolve())}
        case dict() if not row.get("folder") and is_run(row):
            method = row.get("method") or name
            if is_user_method(method) and module_file(folder, method.partition(":")[0]):
                return {**row, "folder": str(folder.resolve())}
            if "method" in row:
                return {**row, "folder": None}
    return row


def _anchored_step(step: Any, folder: Path) -> Any:
    """Tell a step where its files are.

    A model's name is a path where there is such a folder, or where it starts like one. Any other is the Hub's.
    """
    match {step: None} if is_user_method(step) else step:
        case {"deep": {"model": str(model)}} if model:
            path = folder / user_path(model)
            if os.path.isdir(path) or model.startswith((".", "~")):  # noqa: PTH112 (Path.is_dir can raise)
                return merge(step, {"deep": {"model": str(path.resolve())}})
        case {"join": list(branches)} if all(isinstance(branch, list) for branch in branches):
            return {**step, "join": [[_anchored_step(inner, folder) for inner in branch] for branch in branches]}
        case dict(named) if len(named) == 1 and is_user_method(name := next(iter(named))):
            return {name: _anchored_options(name, named[name] or {}, folder)}
    return step


def _anchored_options(name: str, options: Any, folder: Path) -> Any:
    """Give a user's step the folder of its module: the one that it states, or this one if the module is there."""
    match options:
        case {"folder": str(stated)} if stated:
            return {**options, "folder": str((folder / user_path(stated)).resolve())}
        case dict() if module_file(folder, name.partition(":")[0]):
            return {**options, "folder": str(folder.resolve())}
    return options
