"""The table of each row's parameters, and of how they were chosen."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lplc.config.sections import spelt_out, value_text
from lplc.errors import counted
from lplc.report.markup import Table
from lplc.report.names import labels_of, method_name, title_of
from lplc.store.manifest import Choice, RunManifest

_MOST_CHOICES = 3
# Each way to choose parameters: its name in the table, and what it means.
_WAYS = {
    "per-split": (
        "per split",
        "chosen per split, by {folds}-fold cross-validation on that split's training part alone",
    ),
    "split-0": (
        "on split 0",
        "chosen by cross-validation on the training part of split 0, some of which the other splits test on",
    ),
    "held-out": ("held out", "chosen on held-out samples from outside the test part"),
    "elsewhere": (
        "elsewhere",
        "chosen for other data, features, splits or scores, perhaps on samples that are test samples here",
    ),
    "given": ("given", "as given, with no search"),
    "itself": ("by itself", "chosen by the method itself, on each training part"),
}


def parameters_table(manifest: RunManifest) -> Table | None:
    """Show the parameters, with the defaults, of each row that lplc ran itself."""
    if not (ways := _ways(manifest)):
        return None
    labels = labels_of(manifest.config)
    columns = {
        "Method": [labels[name] for name in ways],
        "Chosen": [_WAYS[way][0] for way in ways.values()],
        "Values": [_values(name, labels[name], manifest) for name in ways],
    }
    if any(grids := [_grid(name, way, manifest) for name, way in ways.items()]):
        columns["Grid"] = grids
    notes = [
        *(f"{_WAYS[way][0].capitalize()}: {how_chosen(way, manifest)}." for way in _WAYS if way in ways.values()),
        *_search_notes(ways, manifest),
        *(_relabelled(warning, labels) for warning in manifest.search.edges),
    ]
    return Table(
        f"{title_of(manifest)}: the parameters",
        list(columns),
        list(zip(*columns.values(), strict=True)),
        notes,
        n_names=len(columns),
        key=f"{manifest.config.name}-parameters",
        caption="Each method's values, with the defaults of built-in methods, and how they were chosen.",
    )


def parameters_in_short(manifest: RunManifest) -> str:
    """Say how the parameters were chosen, without their values. The text is empty if lplc ran no row itself."""
    counts = Counter(_ways(manifest).values())
    parts = [
        how_chosen(way, manifest) + (f" ({counted(count, 'row')})" if len(counts) > 1 else "")
        for way, count in counts.most_common()
    ]
    return f"Parameters: {'; '.join(parts)}." if parts else ""


def how_chosen(way: str, manifest: RunManifest) -> str:
    """Put a value of a config's ``chosen``, or another key of ``_WAYS``, into words."""
    return _WAYS[_under_protocol(way, manifest)][1].format(folds=manifest.search.folds)


def _under_protocol(way: str, manifest: RunManifest) -> str:
    """Tell split 0 from the only split there is, which no other one tests on."""
    protocol = manifest.config.protocol
    return "held-out" if way == "split-0" and (protocol.split or protocol.first_per_class) else way


def _ways(manifest: RunManifest) -> dict[str, str]:
    """Map each row that has parameters to its key of ``_WAYS``."""
    ways = {}
    for name, outcome in manifest.rows.items():
        row, searched = manifest.config.methods[name], manifest.search.rows.get(name)
        if searched and searched.grid:
            ways[name] = "per-split"
        elif not row.predictions:
            ways[name] = "itself" if outcome.tunes_itself else _under_protocol(row.chosen, manifest)
    return ways


def _values(name: str, label: str, manifest: RunManifest) -> str:
    """List a row's fixed values, and then the chosen ones. Its method comes first, unless the label names that."""
    outcome, search = manifest.rows[name], manifest.search
    values = [spelt_out({key: value for key, value in outcome.params.items() if value is not None})]
    values += _common_choices(outcome.choices, [])
    if name in search.rows:
        values += _common_choices(search.rows[name].choices, search.features if outcome.features is None else [])
    method = method_name(str(manifest.config.methods[name].method))
    return ("" if method == label else f"{method}: ") + ("; ".join(filter(None, values)) or "defaults")


def _common_choices(choices: Sequence[Choice], pipelines: Sequence[str]) -> list[str]:
    """Describe the settings that were chosen on the most splits. ``pipelines`` is the feature_grid in words."""
    counts = Counter(
        spelt_out({**choice.params, "features": f"({pipelines[choice.features]})"} if pipelines else choice.params)
        for choice in choices
    )
    texts = [f"{setting} on {counted(count, 'split')}" for setting, count in counts.most_common(_MOST_CHOICES)]
    if len(counts) > _MOST_CHOICES:
        texts.append(counted(len(counts) - _MOST_CHOICES, "other choice"))
    return texts


def _grid(name: str, way: str, manifest: RunManifest) -> str:
    """Describe the grid of a search in each split, or the one that a tuned row has in place of its method's."""
    grid: Mapping[str, list[Any]] = {}
    if way == "per-split":
        grid = manifest.search.rows[name].grid
    elif way in ("split-0", "held-out"):
        grid = manifest.config.methods[name].grid
    axes = [f"{key} {', '.join(map(value_text, values))}" for key, values in grid.items()]
    return f"searched {'; '.join(axes)}" if axes else ""


def _search_notes(ways: Mapping[str, str], manifest: RunManifest) -> Iterator[str]:
    """Say where the config departs from the default search. That the weights came from it cannot be known here."""
    protocol = manifest.config.protocol
    tuned_once = [name for name, way in ways.items() if way in ("split-0", "held-out")]
    departures = [f"has at most {protocol.folds} folds"] if protocol.folds else []
    if protocol.search == "by-axis":
        departures.append("varies one parameter at a time")
    elif protocol.search == "race":
        departures.append("varies one parameter at a time, in a race that drops settings after the first folds")
    if departures and (tuned_once or "per-split" in ways.values()):
        yield f"The config's search {' and '.join(departures)}, for every tuned row."
    if any(manifest.config.methods[name].grid for name in tuned_once):
        yield "The config keeps the search to the grids that are shown, in place of the methods' default ones."


def _relabelled(warning: str, labels: Mapping[str, str]) -> str:
    """Show the row that a stored warning starts with under its label."""
    name = max((name for name in labels if warning.startswith(f"{name}: ")), key=len, default="")
    return labels.get(name, "") + warning.removeprefix(name)
