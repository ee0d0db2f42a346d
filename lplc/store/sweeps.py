"""Name the files of a sweep, and turn its finished tasks into its CSV file."""

import re
from typing import Any

import pandas as pd

from lplc.config.sections import value_text
from lplc.files import value_digest
from lplc.store.runs import runs_frame
from lplc.studies.sweep_tasks import Swept
from lplc.studies.sweeps import Design

FOLDER = "sweeps"
FORMAT = "lplc sweep"
TABLE_MARK = "Written by `lplc sweep`"
# The columns of comparisons.csv that a sweep's CSV file has too, where it tests cases or rows.
TEST_COLUMNS = [
    *("difference", "low", "high", "p_adjusted", "verdict", "wins", "ties", "losses"),
    *("pool_low", "pool_high", "pool_p_adjusted", "pool_verdict"),
]
_FIXED_COLUMNS = {"method", "iteration", "n_splits", "mean", "std", "paper_mean"}


def file_names(name: str) -> list[str]:
    """Name the four files that every sweep has."""
    return [f"{FOLDER}/{_stem(name)}.{kind}" for kind in ("json", "csv", "png", "pdf")]


def table_names(name: str) -> list[str]:
    """Name the two more files of a sweep over one setting."""
    return [f"{FOLDER}/{_stem(name)}.{kind}" for kind in ("md", "tex")]


def _stem(name: str) -> str:
    """A name that had to change gets a digest, so that no two sweeps share a file."""
    plain = re.sub(r"[^\w-]+", "_", name.lower())[:50]
    return name if plain == name else f"{plain}-{value_digest(name)[:8]}"


def axis_columns(design: Design) -> list[str]:
    """Name the CSV file's column for each varied setting."""
    taken = {*_FIXED_COLUMNS, *(TEST_COLUMNS if design.sweep.is_curve and len(design.rows) > 1 else [])}
    return [f"params.{name}" if name in taken else name for name in design.axes]


def axis_values(design: Design) -> dict[str, list[Any]]:
    """List the values of each varied setting, in order. They are told apart by ``repr``, since 1 equals true."""
    return {
        name: list({repr(cell.place[name]): cell.place[name] for cell in design.cells}.values()) for name in design.axes
    }


def scores_frame(swept: Swept, metric: str) -> pd.DataFrame:
    """Make the CSV file of a sweep that shows scores. It has a line for each of the design's cells."""
    design, cells = swept.design, {str(number): records for number, records in enumerate(swept.finished)}
    scores = runs_frame(cells).groupby("method")[metric]
    return pd.DataFrame(_places(design), columns=["method", *axis_columns(design)]).assign(
        n_splits=[len(records) for records in cells.values()],
        mean=scores.mean().reindex(list(cells)).to_numpy(),
        std=scores.std().reindex(list(cells)).to_numpy(),
    )


def with_published(frame: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Add a curve's published figures to its CSV file. A row that is only quoted gets lines with no splits."""
    (axis,), paper = axis_columns(design), design.sweep.paper
    values = list(frame[axis][: len(frame) // len(design.rows)])
    lines = frame.to_dict("records")
    lines += [
        {"method": name, axis: value, "n_splits": 0} for name in paper if name not in design.rows for value in values
    ]
    means = [
        (paper.get(line["method"]) or [None] * len(values))[number % len(values)] for number, line in enumerate(lines)
    ]
    whole = pd.DataFrame(lines).fillna({"verdict": "", "pool_verdict": ""})
    whole.insert(list(whole).index("std") + 1, "paper_mean", pd.Series(means, dtype=float))
    return whole


def objectives_frame(swept: Swept) -> pd.DataFrame:
    """Make the CSV file of a sweep that shows the objective. It has a line for each cell and iteration."""
    design, lines = swept.design, []
    for place, records in zip(_places(design), swept.finished, strict=True):
        # A line for each iteration and a column for each split. A fit that stopped early keeps its last value.
        history = pd.DataFrame([record.objective for record in records], dtype=float).T.ffill()
        lines += [
            (*place, iteration, splits.count(), splits.mean(), splits.std())
            for iteration, (_, splits) in enumerate(history.iterrows(), start=1)
        ]
    return pd.DataFrame(lines, columns=["method", *axis_columns(design), "iteration", "n_splits", "mean", "std"])


def _places(design: Design) -> list[list[str]]:
    """Give each cell's row, and its value on each axis, as text."""
    return [[cell.planned.name, *map(value_text, cell.place.values())] for cell in design.cells]
