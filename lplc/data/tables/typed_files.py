"""The files of rows and columns whose cells have types: Parquet, JSON, spreadsheets and Weka's ARFF."""

import json
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lplc.errors import InputError
from lplc.limits import require_within_limit

SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


class Cells(NamedTuple):
    """What such a file holds."""

    frame: pd.DataFrame
    has_titles: bool  # whether the frame's columns are the file's own titles
    labels: str | None = None  # the column that the format marks as the classes


def cell_text(cell: Any) -> str:
    """Write a cell as a text file would have it: a whole number with no point, and a missing value as nothing."""
    if isinstance(cell, str):
        return cell.strip()
    return "" if pd.isna(cell) is True else str(cell).removesuffix(".0")


def _parquet(path: Path) -> Cells:
    from pyarrow.parquet import read_metadata

    about = read_metadata(path)
    groups = map(about.row_group, range(about.num_row_groups))
    n_values = sum(group.column(place).num_values for group in groups for place in range(group.num_columns))
    require_within_limit(str(path), 4 * n_values)
    frame = pd.read_parquet(path)
    return Cells(_plain(path, frame.reset_index(drop=isinstance(frame.index, pd.RangeIndex))), has_titles=True)


def _json_lines(path: Path) -> Cells:
    with path.open(encoding="utf-8-sig") as file:
        return _records(path, [json.loads(line) for line in file if line.strip()])


def _json(path: Path) -> Cells:
    """Read a list of records, or such a list for each part of a split."""
    content = json.loads(path.read_bytes())
    if not isinstance(content, dict):
        return _records(path, content)
    frame = _records(path, [record for records in content.values() for record in records]).frame
    frame.columns = pd.Index([title if isinstance(title, str) else "" for title in frame.columns])
    frame.insert(0, "split", [part for part, records in content.items() for _ in records])
    return Cells(frame, has_titles=True)


def _records(path: Path, records: list[Any]) -> Cells:
    return Cells(_plain(path, pd.DataFrame(records)), has_titles=any(isinstance(item, dict) for item in records))


def _spreadsheet(path: Path) -> Cells:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of how pandas calls calamine
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine")
    filled = [name for name, sheet in sheets.items() if sheet.size]
    filled = [name for name in filled if sheets[name].shape[1] > 1] or filled  # one column beside a table is notes
    if len(filled) > 1:
        raise InputError(f"{path} has the sheets {', '.join(map(repr, filled))}. Save the one that is meant by itself")
    return Cells(sheets[filled[0]].map(cell_text) if filled else pd.DataFrame(), has_titles=False)


def _arff(path: Path) -> Cells:
    """Read the attributes as columns. If only one is nominal, it is marked as the classes."""
    import arff

    with path.open(encoding="utf-8-sig") as file:
        # The library takes a comment only on a line of its own.
        lines = (re.sub(r"""('(?:\\.|[^'])*'|"(?:\\.|[^"])*")|%.*""", r"\1", line) for line in file)
        content = arff.load(lines)
    frame = pd.DataFrame(content["data"], columns=[title for title, _ in content["attributes"]])
    nominal = [title for title, kind in content["attributes"] if isinstance(kind, list)]
    return Cells(_plain(path, frame), has_titles=True, labels=nominal[0] if len(nominal) == 1 else None)


def _is_vector(cell: Any) -> bool:
    return isinstance(cell, list | np.ndarray) and len(cell) > 0 and not isinstance(cell[0], str | dict)


def _plain(path: Path, frame: pd.DataFrame) -> pd.DataFrame:
    """Leave only numbers and texts. A column of vectors called x becomes the columns x.0, x.1 and so on."""

    def columns() -> Iterator[pd.DataFrame]:
        for title, column in frame.items():
            if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
                yield column.to_frame()
            elif len(column) and _is_vector(column.iloc[0]):
                vectors = [np.ravel(list(vector)) if _is_vector(vector) else () for vector in column]
                if (uneven := np.not_equal(list(map(len, vectors)), len(vectors[0]))).any():
                    raise InputError(f"{path}, row {uneven.argmax() + 1}: {title} has another length than in row 1")
                yield pd.DataFrame(np.array(vectors, dtype=np.float32)).add_prefix(f"{title}.")
            else:
                yield column.astype(object).map(cell_text).to_frame()

    return pd.concat(columns(), axis=1) if frame.size else frame


READERS: dict[str, Callable[[Path], Cells]] = {
    **dict.fromkeys([".parquet", ".pq"], _parquet),
    **dict.fromkeys([".jsonl", ".ndjson"], _json_lines),
    ".json": _json,
    **dict.fromkeys(SPREADSHEETS, _spreadsheet),
    ".arff": _arff,
}
