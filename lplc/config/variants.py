"""Change settings of a finished config by their paths, as a sweep does.

A path is a key of ``--set``, but it can also reach into a list of steps by a step's name, as in
``features.pca.n_components``.
"""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lplc.config.layers import anchored, merge
from lplc.config.protocol import TRAINING_RULES
from lplc.config.schema import Config
from lplc.config.sections import dotted, locate
from lplc.errors import InputError, require_known

SECTIONS = ("dataset", "features", "protocol", "methods")  # with which a path can start


def with_settings(config: Config, changes: Mapping[str, Any], folder: Path) -> Config:
    """Return the changed config, without its sweeps. Files are sought from ``folder``. Raises ``InputError``."""
    settings = config.model_dump(mode="json", exclude_none=True, exclude={"sweeps"})
    for path, value in changes.items():
        section, *keys = path.split(".")
        require_known("section", [section], SECTIONS)
        if section == "methods":
            require_known("row", keys[:1], config.run_rows)
        if section == "features":
            _change_steps([settings, *({"features": steps} for steps in settings.get("feature_grid", []))], keys, value)
            if not keys:
                settings.pop("feature_grid", None)  # or a search would choose from it instead
        elif section == "methods" and keys[1:2] == ["features"]:
            _change_steps([settings["methods"][keys[0]]], keys[2:], value)
        else:
            if section == "protocol" and keys and keys[0] in TRAINING_RULES:
                settings["protocol"] = _without_training_rule(settings["protocol"], keys[0])
            settings = merge(settings, _nested([section, *keys], value))
    try:
        return Config.model_validate(anchored(settings, folder))
    except ValidationError as error:
        key, problem = locate(error)
        raise InputError(f"{dotted(key)}: {problem}") from error


def _nested(keys: list[str], value: Any) -> Any:
    return {keys[0]: _nested(keys[1:], value)} if keys else value


def _without_training_rule(protocol: dict[str, Any], new_rule: str) -> dict[str, Any]:
    """Make room for another rule. One that gives a single split has no use for the number of splits."""
    needless = {*TRAINING_RULES, "use_validation", *(["splits"] if new_rule in ("first_per_class", "split") else [])}
    return {key: value for key, value in protocol.items() if key not in needless}


def _change_steps(holders: list[dict[str, Any]], keys: list[str], value: Any) -> None:
    """Change the ``features`` of each holder: the whole list, or with ``keys`` the options of the step of that name."""
    if not keys:
        # Later paths may reach into these steps. So they are copied, and a bare name gets room for options.
        steps, is_list = deepcopy(value), isinstance(value, list)
        holders[0]["features"] = [{step: {}} if isinstance(step, str) else step for step in steps] if is_list else steps
        return
    lists = [holder.get("features") or [] for holder in holders]
    if not all(isinstance(steps, list) and all(isinstance(step, dict) for step in steps) for steps in lists):
        raise InputError("features: must be a list of steps")
    # The name of a user's step may have dots, before its colon.
    end = next((number for number, key in enumerate(keys, 1) if ":" in key), 1)
    name, option = ".".join(keys[:end]), keys[end:]
    names = (key for steps in lists for within, place in _places(steps) for key in within[place])
    require_known("step", [name], list(dict.fromkeys(names)))
    for steps in lists:
        places = [(within, place) for within, place in _places(steps) if name in within[place]]
        if len(places) > 1:
            raise InputError(f"the features have {name} more than once. Give the whole list as the value of `features`")
        for within, place in places:
            within[place] = merge(within[place], _nested([name, *option], value))


def _places(steps: list[Any]) -> Iterator[tuple[list[Any], int]]:
    """Yield the list that each step lies in, and its place there. The steps within a join count too."""
    for place, step in enumerate(steps):
        if isinstance(step, dict):
            yield steps, place
        match step:
            case {"join": list(branches)}:
                yield from (found for branch in branches if isinstance(branch, list) for found in _places(branch))
