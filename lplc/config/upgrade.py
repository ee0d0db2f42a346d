"""Read a ``tuned.yaml`` of format version 1, which the key ``chosen_for`` marks, so that it gives what it gave.

That version took a default for what was left out, and its bundled configs stated weights: see ``version1.yaml``.
"""

from collections.abc import Callable
from functools import reduce
from importlib.resources import files
from pathlib import Path
from typing import Any

from lplc.config.layers import Layer, merge, overlay
from lplc.config.rows import is_run
from lplc.config.yaml_text import parse_yaml


def with_present_base(settings: dict[str, Any]) -> dict[str, Any]:
    """If such a file extends a bundled config that is gone, take in what that config said."""
    if "chosen_for" in settings and (base := _version_1()["gone"].get(settings.get("extends"))):
        return overlay(base, settings) | {"extends": base["extends"]}
    return settings


def upgraded(layers: list[Layer], bundled_name: Callable[[Path], str | None]) -> list[Layer]:
    """Upgrade any such file in a chain of ``extends``."""
    if not (positions := [number for number, layer in enumerate(layers) if "chosen_for" in layer.settings]):
        return layers
    old = _version_1()
    result: list[Layer] = []
    as_it_was: list[dict[str, Any]] = []
    for layer in layers[: positions[-1] + 1]:
        settings = {key: value for key, value in layer.settings.items() if key != "chosen_for"}
        settings = merge(settings, old["configs"].get(bundled_name(Path(layer.source)), {}))
        as_it_was.append(settings)
        if "chosen_for" in layer.settings:
            settings = _with_all_stated(settings, reduce(merge, as_it_was), old["defaults"])
        result.append(Layer(layer.source, settings))
    return [*result, *layers[positions[-1] + 1 :]]


def _version_1() -> dict[str, Any]:
    return parse_yaml((files(__package__) / "version1.yaml").read_bytes(), "version1.yaml")


def _with_all_stated(settings: dict[str, Any], whole: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """State every row's parameters, as they were in the ``whole`` config, and search none of them."""
    rows = dict(settings.get("methods") or {})
    for name, row in whole.get("methods", {}).items():
        if is_run(row := row or {}):
            params = {key: value for key, value in (row.get("params") or {}).items() if value is not None}
            named = {*params, *(["lambda"] if "lam" in params else [])}
            unstated = {
                key: value for key, value in defaults.get(row.get("method") or name, {}).items() if key not in named
            }
            how = {"chosen": "split-0"} if row.get("chosen") == "split-0" else {"tune": False}
            rows[name] = merge(rows.get(name) or {}, {"params": unstated | params, **how})
    # Its `tune: null` ended the search in each split. Stated weights do that now, and leave it on for dropped ones.
    protocol = {key: value for key, value in (settings.get("protocol") or {}).items() if key != "tune"}
    return {**settings, "protocol": protocol, "methods": rows}
