"""Turn a finished search into its CSV file, and into its part of the manifest."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple

import pandas as pd

from lplc.features.step import Step
from lplc.store.manifest import Choice, SearchedRow, SplitSearch
from lplc.studies.search import Attempt, Score
from lplc.studies.tuning import SearchId, Tuning

# The winner of each search that has one.
Choices = Mapping[SearchId, Attempt]
_SCORES = ["accuracy", "balanced_accuracy", "margin"]
COLUMNS = ["method", "split", "features", "stage", "params", *_SCORES, "chosen", "error"]


def described(steps: Sequence[Step]) -> str:
    """Put a feature pipeline into words."""
    return ", ".join(step.describe() for step in steps) or "as loaded"


def cv_frame(tuning: Tuning, choices: Choices) -> pd.DataFrame:
    """Make cv.csv or cv-per-split.csv, which has a line for each setting that was tried.

    A race adds the column ``dropped_after``.
    """
    lines = [
        (
            search_id.row,
            search_id.number,
            described(tuning.steps(search_id)),
            attempt.stage,
            json.dumps(attempt.setting, ensure_ascii=False),
            *(astuple(attempt.outcome) if isinstance(attempt.outcome, Score) else [None] * len(_SCORES)),
            int(choices.get(search_id) is attempt),
            attempt.outcome if isinstance(attempt.outcome, str) else "",
        )
        for search_id, search in tuning.searches.items()
        for attempt in search.attempts
    ]
    frame = pd.DataFrame(lines, columns=COLUMNS).astype(dict.fromkeys(_SCORES, float))
    if tuning.config.protocol.search == "race":
        n_folds = [attempt.dropped_after for search in tuning.searches.values() for attempt in search.attempts]
        frame["dropped_after"] = pd.array(n_folds, dtype="Int64")
    return frame


def edge_warnings(tuning: Tuning, choices: Choices) -> Iterator[str]:
    """Yield a warning for each parameter whose winner is the smallest or the largest value that was tried."""
    counts = Counter(
        (search_id.row, *edge) for search_id in choices for edge in tuning.searches[search_id].edges().items()
    )
    for (row, name, end), count in counts.items():
        share = f" on {count} of {len(tuning.trains)} splits" if len(tuning.trains) > 1 else ""
        yield f"{row}: the best {name} lies at the edge of the grid{share}, as the {end} tried. A wider grid may gain."


def search_manifest(tuning: Tuning, choices: Choices) -> SplitSearch:
    """Describe a search inside each split."""
    rows = {name: SearchedRow(grid=grid.axes, choices=[]) for name, grid in tuning.grids.items()}
    for search_id, attempt in choices.items():
        rows[search_id.row].choices.append(
            Choice(split=search_id.number, features=search_id.pipeline, params=attempt.setting)
        )
    return SplitSearch(
        folds=min(map(len, tuning.folds)),
        features=[described(steps) for steps in tuning.config.feature_grid or []],
        rows=rows,
        edges=list(edge_warnings(tuning, choices)),
    )
