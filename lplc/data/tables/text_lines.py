"""The lines of a delimited text file, cut into cells."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lplc.data.tables.options import OptionNeededError, Options
from lplc.errors import InputError, counted
from lplc.limits import require_within_limit

Line = tuple[int, list[str]]  # its number from 1, and its cells

PROBED_LINES = 30
_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}


def is_number(cell: str) -> bool:
    """Tell whether the cell is a number, with a decimal point or a decimal comma."""
    with suppress(ValueError):
        float(cell.replace(",", "."))
        return True
    return False


def _filled(cells: list[str]) -> int:
    """Count the cells up to the last one that is not empty."""
    return next((len(cells) - back for back, cell in enumerate(reversed(cells)) if cell.strip()), 0)


def _lacks_the_row_names_title(top: list[Line]) -> bool:
    """Tell whether each line but the first starts with its row's name or number, as R's write.table writes it."""
    header, below = top[0][1], [cells for _, cells in top[1:]]
    names = {cells[0] for cells in below if cells[0].isdigit() or not is_number(cells[0])}
    is_short = {_filled(cells) for cells in below} == {len(header) + 1}
    return is_short and len(names) == len(below) > 1 and not any(map(is_number, header))


class Sheet:
    """A text table, which is read line by line, and anew whenever its lines are asked for.

    ``top`` has the cells of its first lines, as many in each, and ``header`` has the first line's cells as titles.
    """

    def __init__(self, path: Path, options: Options) -> None:
        require_within_limit(str(path), path.stat().st_size)
        self.path, self.options = path, options
        self.delimiter = options.delimiter or ("\t" if path.suffix.lower() == ".tsv" else ",")
        self.top = self._first_lines()
        # numpy.savetxt writes its header as a comment.
        self.header = [re.sub(r"^# (?=\S)", "", cell.strip()) for cell in self.top[0]]

    def lines(self, *, strict: bool = True) -> Iterator[Line]:
        """Yield the lines that hold something. With ``strict``, a misplaced quotation mark is an error."""
        skipped = self.options.skip_rows or 0
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            texts = (text.strip() if self.delimiter == " " else text for text in islice(file, skipped, None))
            reader = csv.reader(texts, delimiter=self.delimiter, skipinitialspace=True, strict=strict)
            try:
                yield from ((skipped + reader.line_num, cells) for cells in reader if _filled(cells))
            except UnicodeDecodeError as error:
                raise InputError(f"{self.path} is not text in UTF-8. Save it as CSV UTF-8") from error
            except csv.Error as error:
                delimiter = f"the delimiter {self.delimiter!r}" if self.options.delimiter else "dataset.delimiter"
                raise InputError(
                    f"{self.path}, by line {skipped + reader.line_num}: {error}. Is {delimiter} right, and every "
                    "quotation mark closed?"
                ) from error

    def _first_lines(self) -> list[list[str]]:
        """Return the cells of the first lines, once they are known to be a table's."""
        # With the wrong delimiter, quotation marks seem to be misplaced.
        top = list(islice(self.lines(strict=False), PROBED_LINES))
        if not top:
            raise InputError(f"{self.path} has no samples")
        _, typical = top[len(top) // 2]
        self._require_delimiter(typical)
        # A title fills few cells, even where a spreadsheet has padded it with empty ones.
        first = next(line for line in top if 2 * sum(map(bool, line[1])) > sum(map(bool, typical)))
        if first is not top[0] and not all(is_number(cell) for cell in top[0][1] if cell):
            problem = f"{self.path}: the table seems to start on line {first[0]}, below a title"
            raise OptionNeededError(problem, "skip_rows", first[0] - 1)
        if _lacks_the_row_names_title(top):
            top[0] = top[0][0], ["", *top[0][1]]
        _, header = top[0]
        width = _filled(header) if len(header) < _filled(typical) else max(_filled(typical), _filled(header))
        return [self.cut_to_width(number, cells, width) for number, cells in top]

    def where(self, number: int) -> str:
        """Name line ``number`` for a message."""
        return f"{self.path}, line {number}"

    def cut_to_width(self, number: int, cells: list[str], width: int) -> list[str]:
        """Drop the empty cells of line ``number`` beyond the width. A line that then has another width is an error."""
        if not _filled(cells) <= width <= len(cells):
            skipping = ", and pass over lines above the header with dataset.skip_rows"
            raise InputError(
                f"{self.where(number)}: it has {counted(len(cells), 'cell')}, where the first line has {width}. "
                f"Put quotation marks around a cell that holds {self.delimiter!r}"
                + (skipping if self.options.skip_rows is None else "")
            )
        return cells[:width]

    def numbers(self, number: int, cells: list[str], columns: list[str]) -> NDArray[np.float32]:
        """Convert the cells of line ``number`` to finite numbers. ``columns`` names the cells in a message."""
        comma = self.options.decimal == ","
        # With a decimal comma, a point would separate thousands.
        plain = [cell.replace(".", "?").replace(",", ".") for cell in cells] if comma else cells
        try:
            with np.errstate(over="ignore"):
                row = np.array(plain, dtype=np.float32)
        except ValueError:
            row = np.array([cell if is_number(cell) and "," not in cell else "nan" for cell in plain], dtype=float)
        if np.isfinite(row).all():
            return row
        place = np.isfinite(row).argmin()
        cell = cells[place].strip()
        problem = f"{self.where(number)}, column {columns[place]}: {cell!r:.60} is not a finite number"
        if comma or not re.fullmatch(r"[-+]?\d*,\d+([eE][-+]?\d+)?", cell):
            raise InputError(f"{problem}. Correct it, or name the feature columns in dataset.samples, as FIRST:LAST")
        if all(re.fullmatch(r"[^,]*|[-+]?[1-9]\d{0,2},\d{3}", other.strip()) for other in cells):
            raise InputError(
                f'{problem}. Remove separators of thousands, or for a decimal comma set dataset.decimal: ","'
            )
        raise OptionNeededError(f"{problem}: it has a decimal comma", "decimal", ",")

    def _require_delimiter(self, cells: list[str]) -> None:
        """Refuse a wrong delimiter. Numbers hold none, so one that is frequent within the cells is the real one."""
        text = self.delimiter.join(cells)
        for other, name in _DELIMITERS.items():
            share = 2 if other in "\t;" else 1  # decimal commas cut such a line too
            rival = share * text.count(other) >= len(cells) - 1 if other in "\t;|" else len(cells) == 1
            if other != self.delimiter and other in text and rival and not self.options.delimiter:
                raise OptionNeededError(f"{self.path} seems to have {name} between its cells", "delimiter", other)
