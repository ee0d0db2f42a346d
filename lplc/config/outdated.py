"""Withdraw what a config claims, once a later layer has made it untrue.

A config says that published figures are comparable, and that its weights were chosen on its own split 0. A file that
extends it, or ``--set``, can change the data or the method that those claims were about. A layer that restates a claim
keeps it.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from lplc.config.layers import Layer
from lplc.config.protocol import BESIDE_SPLITS
from lplc.config.rows import CITED_BY, SCORES, TIMES, Row, figures
from lplc.config.schema import Config
from lplc.features.join import Join
from lplc.features.step import Step
from lplc.files import value_digest

Changes = dict[str, Any]  # to merge into the settings; None removes a key
_MADE_BEFORE = "Its predictions were made with other"  # starts the note of an imported row
# Options that leave a step's features as they are. A network counts by its name, so that pinning the revision that was
# in use changes nothing.
_BESIDE_FEATURES = {"revision", "device", "folder"}


def outdated_claims(before: Config | None, after: Config, layer: Layer) -> Iterator[Changes]:
    """Yield the changes that keep the claims true, now that the layer has turned ``before`` into ``after``."""
    if before is not None:
        yield _withdraw(before, after, layer.settings)
    # The layer is a tuned.yaml, and the config that it extends has changed since its search.
    rows = layer.settings.get("methods", {})
    tuned = [name for name, row in rows.items() if row and row.get("chosen") == "split-0"]
    if layer.settings.get("chosen_for") not in (None, training_digest(after, tuned)):
        yield {"methods": {name: {"chosen": "elsewhere"} for name in tuned}}
        if layer.settings.get("features_chosen"):
            yield {"features_chosen": "elsewhere"}


def training_digest(config: Config, rows: Iterable[str] = ()) -> str:
    """Digest what decides split 0's training part and these rows' scores on it.

    A path counts by its last name, so folders may move.
    """
    protocol = config.protocol.model_dump(exclude=BESIDE_SPLITS - {"metric"}, exclude_defaults=True)
    if corrupt := config.protocol.training_corruption:
        protocol["corrupt"] = corrupt.describe()
    dataset = config.dataset.model_dump(
        include=None if config.dataset.is_user_data else {"loader"}, exclude={"accept"}, exclude_defaults=True
    )
    steps = chain(config.features, *(config.methods[name].features or [] for name in sorted(rows)))
    return f"sha256:{value_digest([_by_names(protocol), _by_names(dataset), list(map(_essence, steps))])[:12]}"


def _essence(step: Step) -> Any:
    if isinstance(step, Join):
        return [list(map(_essence, branch)) for branch in step.branches]
    return _by_names(
        {"step": step.name, **step.model_dump(mode="json", exclude=_BESIDE_FEATURES, exclude_defaults=True)}
    )


def _by_names(section: dict[str, Any]) -> dict[str, Any]:
    """Replace each path with its last part."""
    return section | {
        key: Path(section[key]).name for key in ("path", "test", "folder", "split_files", "model") if key in section
    }


def _withdraw(before: Config, after: Config, stated: dict[str, Any]) -> Changes:
    """``stated`` is what the layer says itself."""
    free = BESIDE_SPLITS | {"seed"}
    aspects = {
        "data": before.dataset.differs_from(after.dataset),
        "features": _pipelines(before) != _pipelines(after),
        "training samples": before.protocol.model_dump(exclude=free) != after.protocol.model_dump(exclude=free),
        "corruptions": before.protocol.corruption != after.protocol.corruption,
        "scores": before.protocol.metric != after.protocol.metric,
    }
    changed = [aspect for aspect, differs in aspects.items() if differs]
    changes: Changes = {"methods": {}}
    if changed and "not_comparable" not in stated:
        reason = f"the {' and '.join(changed)} differ from those that they were quoted for"
        changes["not_comparable"] = "; ".join(filter(None, [after.not_comparable, reason]))
    if "data" in changed and "title" not in stated:
        changes["title"] = None
    # What happens to the test images has no bearing on a search.
    moved = (
        any(aspect != "corruptions" for aspect in changed)
        or before.protocol.training_corruption != after.protocol.training_corruption
        or before.protocol.seed != after.protocol.seed
    )
    if after.features_chosen and moved and "features_chosen" not in stated:
        changes["features_chosen"] = None if "features" in changed else "elsewhere"
    newly_searched = after.searched_rows if after.protocol.tune and not before.protocol.tune else {}
    for name, row in after.methods.items():
        old = before.methods.get(name)
        for source, keys in CITED_BY.items():
            quoted = figures(row.paper, keys)
            if quoted and quoted != figures(old.paper if old else None, keys) and source not in stated:
                changes[source] = None
        if old is not None:
            stated_of_row = stated.get("methods", {}).get(name) or {}
            changes["methods"][name] = _withdraw_from_row(old, row, stated_of_row, moved=moved)
            if name in newly_searched and "note" not in stated_of_row:
                changes["methods"][name]["note"] = None
            # Other splits are refused when the file is read. It cannot show what images or features it was made from.
            unseen = [aspect for aspect in changed if aspect in ("data", "features", "corruptions")]
            if row.predictions and unseen and not stated_of_row.keys() & {"predictions", "note"}:
                changes["methods"][name]["note"] = f"{_MADE_BEFORE} {' and '.join(unseen)}"
            for sweep in _sweeps_with_stale_figures(before, after, name, stated.get("sweeps") or {}):
                changes.setdefault("sweeps", {}).setdefault(sweep, {"paper": {}})["paper"][name] = None
    return changes


def _sweeps_with_stale_figures(before: Config, after: Config, name: str, stated: dict[str, Any]) -> list[str]:
    """List the sweeps whose inherited figures for this row belong to another method or other features."""
    if not _is_another_method(before.methods[name], after.methods[name]):
        return []
    quoting = [key for key, sweep in (after.sweeps or {}).items() if name in sweep.paper]
    return [key for key in quoting if name not in ((stated.get(key) or {}).get("paper") or {})]


def _is_another_method(old: Row, row: Row) -> bool:
    """Tell whether a figure that was published for the old row says nothing of the new one."""
    return bool(old.method and row.method) and (old.method, old.features) != (row.method, row.features)


def _pipelines(config: Config) -> list[Any]:
    """List the pipelines of feature steps that a run may use."""
    return [config.features, *((config.feature_grid or []) if config.protocol.tune else [])]


def _withdraw_from_row(old: Row, row: Row, stated: dict[str, Any], *, moved: bool) -> Changes:
    """``moved`` means that the row now runs on other data or splits."""
    changes: Changes = {}
    if old.method != row.method or (row.method and old != row and old.resolved_params() != row.resolved_params()):
        changes = {"chosen": "given", "note": None}
    elif (moved or old.features != row.features) and row.chosen != "given":
        changes = {"chosen": "elsewhere"}
    if old.predictions != row.predictions and (row.note or "").startswith(_MADE_BEFORE):
        changes["note"] = None
    if old.method and row.method and old.method != row.method:
        changes["label"] = None
    changes = {key: value for key, value in changes.items() if key not in stated}
    if stale := _stale_figures(old, row, stated.get("paper") or {}):
        changes["paper"] = dict.fromkeys(stale) if figures(row.paper, SCORES + TIMES).keys() - stale else None
    return changes


def _stale_figures(old: Row, row: Row, stated: dict[str, Any]) -> set[str]:
    """Return the inherited keys of a row's ``paper`` that belong to another method, other features or another mean."""
    if not (old.paper and row.paper):
        return set()
    stale = {"std"} if old.paper.mean != row.paper.mean else set()
    if _is_another_method(old, row):
        stale.update(TIMES, () if stated.keys() & SCORES else SCORES)
    return stale - stated.keys()
