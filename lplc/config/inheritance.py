"""The one rule for what a layer does not inherit.

Weights with ``chosen: split-0``, published figures and bounds hold only for the data, features and training rule that
they were found for. A layer that changes one of those, or asks for ``tune: per-split``, drops them. What the layer
states itself always stays.
"""

from collections.abc import Mapping
from typing import Any

from lplc.config.protocol import BESIDE_SPLITS, Protocol
from lplc.config.rows import BOUNDS, Row
from lplc.config.schema import Config

Changes = dict[str, Any]  # to merge into the settings; None removes a key
_CITATION = ("published_in", "published_splits", "times_published_in", "not_comparable")
# These allow a leak, which only whoever knows the data can do.
_LENIENT = {"keep_together": "none", "split": "pooled"}
_OTHER_INPUTS = "Its predictions were made with other data, features or corruptions."


def not_inherited(before: Config, after: Config, stated: Mapping[str, Any]) -> Changes:
    """Return the changes that carry out the rule, where a layer that says ``stated`` made ``after`` of ``before``."""
    old, new, stated_protocol = before.protocol, after.protocol, stated.get("protocol") or {}
    has_other_data = before.dataset.differs_from(after.dataset)
    trains_otherwise = has_other_data or _training_rule(old) != _training_rule(new)
    # No search sees a corrupted test image, and weights serve any metric. A figure does not.
    scores_otherwise = (old.metric, old.corruption) != (new.metric, new.corruption)
    asks_for_search = bool(stated_protocol.get("tune"))

    changes: Changes = {"methods": {}}
    if has_other_data:
        lenient = [key for key, value in _LENIENT.items() if getattr(new, key) == value]
        changes |= _removal(["title"], stated) | {"protocol": _removal(lenient, stated_protocol)}
    if "features" in stated and "features_chosen" not in stated:
        changes |= _removal(["feature_grid"], stated)
    if trains_otherwise or asks_for_search or _features(before) != _features(after):
        changes |= _removal(["features_chosen"], stated)

    without_figures = set()
    for name in before.methods.keys() & after.methods.keys():
        was, row, of_row = before.methods[name], after.methods[name], (stated.get("methods") or {}).get(name) or {}
        is_other_method = bool(was.method and row.method and was.method != row.method)
        has_other_features = _features(before, was) != _features(after, row)
        is_searched_anew = bool(asks_for_search or of_row.get("tune")) and _was_not_searched(before, was, row)
        is_outdated = trains_otherwise or has_other_features or is_other_method or is_searched_anew

        of_changes = _weights(was, row, of_row, is_outdated=is_outdated)
        if is_other_method or was.params != row.params or of_changes.get("params"):
            of_changes |= _removal(["note", "label"] if is_other_method else ["note"], of_row)
        if row.predictions and (has_other_data or has_other_features or old.corruption != new.corruption):
            of_changes |= {} if of_row.keys() & {"predictions", "note"} else {"note": _OTHER_INPUTS}
        if is_outdated or scores_otherwise:
            of_changes |= _removal(BOUNDS, of_row)
            # Whoever states `not_comparable`, even as null, has judged whether the figures compare.
            if is_other_method or "not_comparable" not in stated:
                without_figures.add(name)
                of_changes |= {} if of_row.get("quoted") else _removal(["paper"], of_row)
        changes["methods"][name] = None if row.quoted and "paper" in of_changes else of_changes
    return changes | _figures_outside_rows(before, after, stated, without_figures)


def _removal(keys: Any, stated: Mapping[str, Any]) -> Changes:
    return {key: None for key in keys if key not in stated}


def _training_rule(protocol: Protocol) -> list[Any]:
    return [protocol.model_dump(exclude=BESIDE_SPLITS | {"seed"}), protocol.training_corruption]


def _features(config: Config, row: Row | None = None) -> Any:
    return (config.features, config.feature_grid) if row is None or row.features is None else row.features


def _was_not_searched(before: Config, was: Row, row: Row) -> bool:
    """Tell whether the row is one that ``tune: per-split`` searches further than it was."""
    is_fixed = was.chosen == "split-0" or before.features_chosen or not before.protocol.tune or was.tune is False
    return bool(is_fixed and row.method and row.tune is not False)


def _weights(was: Row, row: Row, stated: Mapping[str, Any], *, is_outdated: bool) -> Changes:
    """Drop the row's inherited weights from split 0 that no longer hold, and note which are left."""
    own = stated.get("params") or {}
    inherited = [key for key in was.found_params() if key in row.params and key not in own]
    if stated.get("chosen_params"):  # a new search takes the place of the old one
        return {"params": _removal(inherited, dict.fromkeys(stated["chosen_params"]))}
    if "chosen" in stated:  # the layer vouches for the weights
        found = inherited + [key for key in row.params_in_grid() if key in own]
        return {"chosen_params": found if found and row.chosen == "split-0" else None}
    to_search = row.spelt(stated.get("grid") or {}) if inherited else {}
    kept = [] if is_outdated else [key for key in inherited if key not in to_search]
    changes = {"params": _removal(inherited, dict.fromkeys(kept)), "chosen_params": kept or None}
    return {} if was.chosen == "given" else changes if kept else changes | {"chosen": None}


def _figures_outside_rows(before: Config, after: Config, stated: Mapping[str, Any], rows: set[str]) -> Changes:
    """Drop the figures that sweeps quote for these rows, and the citation once it has no figure left."""
    changes: Changes = {}
    for name, sweep in (after.sweeps or {}).items():
        own = ((stated.get("sweeps") or {}).get(name) or {}).get("paper") or {}
        if removal := _removal(rows & sweep.paper.keys(), own):
            changes.setdefault("sweeps", {})[name] = {"paper": removal}
    quoting = {name for name, row in before.methods.items() if row.paper and name in after.methods}
    return changes | (_removal(_CITATION, stated) if quoting and quoting <= rows else {})
