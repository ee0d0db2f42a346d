"""``tuned.yaml``: a config that extends the tuned one with what the search chose."""

from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from lplc.config.layers import Layer, overlay, with_module_folders
from lplc.config.loading import bundled_name, config_files, load_config
from lplc.config.outdated import training_digest
from lplc.config.schema import Config
from lplc.config.yaml_text import dump_yaml
from lplc.errors import InputError
from lplc.files import path_from
from lplc.studies.search import Setting

HEADING = "# Written by `lplc tune`, which replaces this file when it runs again, unless you have changed it."


def base_of(name_or_path: str, layers: Sequence[Layer], target: Path) -> dict[str, Any]:
    """Return what ``target`` must say to be the config as the command line changed it."""
    files = config_files(name_or_path)
    changes: dict[str, Any] = reduce(overlay, (layer.settings for layer in layers), {})
    together, apart = load_config(name_or_path, [Layer("--set", changes)]), load_config(name_or_path, layers)
    if _decisive_parts(together) != _decisive_parts(apart):
        raise InputError("--set removes a key and then sets it again, which one file cannot say. Put that in a config.")
    relative = path_from(target.resolve().parent, files[-1])
    return {"extends": bundled_name(files[-1]) or relative, **with_module_folders(changes, files[-1].parent)}


def tuned_text(base: dict[str, Any], config: Config, chosen: Mapping[str, Setting], pipeline: int) -> str:
    """Write the file, from ``base_of``, each row's winning setting and the winning position in ``feature_grid``."""
    changes: dict[str, Any] = {"name": f"{config.name}-tuned"}
    if config.protocol.tune:
        changes["protocol"] = {"tune": None}
    if config.feature_grid and any(config.chooses_features(config.methods[name]) for name in chosen):
        steps = config.model_dump(mode="json", include={"feature_grid"})["feature_grid"][pipeline]
        changes |= {"features": steps, "feature_grid": None, "features_chosen": "split-0"}
        config = config.model_copy(update={"features": config.feature_grid[pipeline]})
    tuned = {name: setting for name, setting in chosen.items() if setting}
    changes["chosen_for"] = training_digest(config, tuned)
    changes["methods"] = {
        name: {"params": config.methods[name].spelt(setting), "chosen": "split-0"} for name, setting in tuned.items()
    }
    return f"{HEADING}\n{dump_yaml(overlay(base, changes))}"


def _decisive_parts(config: Config) -> list[Any]:
    rows = {name: (row.method, row.params, row.grid, row.features) for name, row in config.methods.items()}
    return [config.dataset, config.features, config.protocol, rows]
