"""The loader ``images`` for a text file that lists images, each with its label and perhaps its part."""

import csv
import io
import os
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from lplc.data.folders import has_image_suffix
from lplc.data.samples import PARTS, Samples, image_files
from lplc.data.tables.feature_files import warn_of_odd_names
from lplc.data.tables.options import OptionNeededError, Options
from lplc.data.tables.text_columns import LABEL_TITLES, PART_TITLES
from lplc.data.tables.text_lines import PROBED_LINES, Line
from lplc.errors import InputError, counted, log, unknown

_PROBED_CHARACTERS = 2**18
# A list may say a few things of each image, such as its size. A wider table is likely to hold the image's features.
_MOST_COLUMNS = 16


@dataclass(frozen=True)
class Glimpse:
    """What the first line that names an image says of a text file."""

    delimiter: str
    image: str
    image_exists: bool
    is_narrow: bool


def glimpse_of(path: Path, options: Options) -> Glimpse | None:
    """Look at the start of a file. Returns None unless it may be a list of images."""
    if not path.is_file():
        return None
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(_PROBED_CHARACTERS)
    if "\0" in text:
        return None
    glimpses = []
    for line in text.split("\n")[options.skip_rows or 0 :][:PROBED_LINES]:
        for delimiter in options.delimiter or "\t;,| ":
            cells = [cell.strip(' "') for cell in line.strip().split(delimiter)]
            for cell in filter(has_image_suffix, cells):
                exists = os.path.isfile(_image_path(path, cell))  # noqa: PTH113 (Path.is_file can raise)
                # The wrong delimiter leaves the whole line as one cell, which is then no file.
                if exists or len(cells) > 1:
                    glimpses.append(Glimpse(delimiter, cell, exists, len(cells) <= _MOST_COLUMNS))
        if glimpses:
            best = max(glimpses, key=lambda glimpse: glimpse.image_exists)
            return best if best.image_exists or best.is_narrow else None
    return None


def read_list(path: Path, options: Options) -> Samples:
    """Read the samples in the list's order. Their paths count from the list's folder."""
    titles, lines, path_column = _table(path, options)
    others = [column for column in range(len(titles)) if column != path_column]
    part_column = _part_column(path, titles, lines, others)
    label_column = _label_column(path, titles, [column for column in others if column != part_column], options)
    if titles[label_column] and titles[label_column].lower() not in LABEL_TITLES and not options.labels:
        log.warning("%s: the column %r is read as the labels, since there is no other.", path, titles[label_column])
    if ignored := [titles[column] or str(column + 1) for column in others if column not in (label_column, part_column)]:
        is_doubtful = any(title.lower() in PART_TITLES or "train" in title.lower() for title in ignored)
        (log.warning if is_doubtful else log.info)(
            "%s: not used: %s. An official split needs the words train, val and test.", path, ", ".join(ignored)
        )
    labels: dict[Path, str] = {}
    files = []
    for number, cells in lines:
        image = _existing_image(path, number, cells[path_column])
        label = unicodedata.normalize("NFC", cells[label_column])  # an accent can be stored in two ways
        if not label:
            raise InputError(f"{path}, line {number}: it has no label. Add one, or remove the line")
        if labels.setdefault(image, label) != label:
            raise InputError(f"{path}, line {number}: {image.name} is listed as {labels[image]!r} too. Keep one line")
        files.append((label, image))
    warn_of_odd_names(path, list(dict.fromkeys(labels.values())), [label for label, _ in files])
    if part_column in (None, label_column):
        return image_files(path.parent, files)
    return image_files(path.parent, files, [PARTS[cells[part_column].lower()] for _, cells in lines])


def listed_images(path: Path, *, may_be_absent: bool = False) -> list[Path]:
    """Return the images of a list, which needs no labels."""
    _, lines, path_column = _table(path, Options())
    if may_be_absent:
        return [_image_path(path, cells[path_column]) for _, cells in lines]
    return [_existing_image(path, number, cells[path_column]) for number, cells in lines]


def _table(path: Path, options: Options) -> tuple[list[str], list[Line], int]:
    """Return the columns' titles, the lines below them, and the paths' column. With no header, titles are empty."""
    lines = _lines(path, options)
    first = next((place for place, (_, cells) in enumerate(lines) if _image_columns(path, cells)), None)
    if first is None:
        raise InputError(
            f"{path} lists no images. The loader images takes a folder, or a text file with lines such as "
            "photos/1.jpg,cat. For a file of features, set dataset.loader: table"
        )
    if first > 1:
        problem = f"{path}: the list seems to start on line {lines[first - 1][0]}, below a title"
        raise OptionNeededError(problem, "skip_rows", lines[first - 1][0] - 1)
    width = max(len(lines[0][1]), len(lines[first][1]))
    titles = lines[0][1] if first else [""] * width
    for number, cells in lines:
        if len(cells) > len(titles):
            raise InputError(
                f"{path}, line {number}: it has {counted(len(cells), 'cell')}, where the first line has {len(titles)}. "
                "Put quotation marks around a cell that holds the delimiter, and pass over a title with "
                "dataset.skip_rows"
            )
    padded = [(number, cells + [""] * (width - len(cells))) for number, cells in lines[first:]]
    # A sample whose file is missing, and whose name has no extension, must not pass for a header.
    if any(title and cells[column] == title for _, cells in padded for column, title in enumerate(titles)):
        raise InputError(
            f"{path}: line {lines[0][0]} names no image, as a header does, but a later line repeats one of its cells. "
            "Correct its path, or remove the repeated header"
        )
    if options.samples:
        return titles, padded, _stated_column(path, titles, "samples", options.samples)
    column, *more = _image_columns(path, lines[first][1])
    if more:
        raise InputError(f"{path}: columns {column + 1} and {more[0] + 1} both name images. Set dataset.samples to one")
    return titles, padded, column


def _lines(path: Path, options: Options) -> list[Line]:
    """Cut the file into cells. Empty lines, and empty cells at the end of a line, are dropped."""
    glimpse, skipped = glimpse_of(path, options), options.skip_rows or 0
    delimiter = options.delimiter or (glimpse.delimiter if glimpse else ",")
    try:
        texts = io.StringIO(path.read_text("utf-8-sig")).readlines()[skipped:]
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not text in UTF-8. The loader images takes a folder, or a list of images saved as CSV UTF-8"
        ) from error
    if delimiter == " ":
        texts = [text.strip() for text in texts]
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)
    lines = []
    try:
        for raw_cells in reader:
            cells = [cell.strip() for cell in raw_cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                lines.append((skipped + reader.line_num, cells))
    except csv.Error as error:
        raise InputError(f"{path}, line {skipped + reader.line_num}: {error}. Check its quotation marks") from error
    return lines


def _image_columns(path: Path, cells: list[str]) -> list[int]:
    """Return the cells that name an image: by its extension, or because there is such a file."""
    return [
        column
        for column, cell in enumerate(cells)
        if has_image_suffix(cell) or os.path.isfile(_image_path(path, cell))  # noqa: PTH113
    ]


def _part_column(path: Path, titles: list[str], lines: list[Line], columns: list[int]) -> int | None:
    """Find the column that holds only words such as train and test, and is not called the labels."""
    for column in columns:
        title = titles[column].lower()
        odd = [(number, cells[column]) for number, cells in lines if cells[column].lower() not in PARTS]
        if not odd and title not in LABEL_TITLES:
            return column
        if title in PART_TITLES and len(odd) < len(lines):
            raise InputError(f"{path}, line {odd[0][0]}: the part {odd[0][1]!r} is none of train, val and test")
    return None


def _label_column(path: Path, titles: list[str], columns: list[int], options: Options) -> int:
    """Choose among ``columns``: the stated one, the one that is called the labels, or the only one."""
    if options.labels:
        return _stated_column(path, titles, "labels", options.labels)
    candidates = [column for column in columns if titles[column].lower() in LABEL_TITLES] or columns
    if not candidates:
        raise InputError(f"{path} has no labels beside its images. Add a column with each image's class")
    if len(candidates) > 1:
        choices = ", ".join(titles[column] or str(column + 1) for column in candidates[:_MOST_COLUMNS])
        raise InputError(f"{path}: several columns may hold the labels. Set dataset.labels to one of {choices}")
    return candidates[0]


def _stated_column(path: Path, titles: list[str], option: str, name: str | list[str]) -> int:
    """Find a column by its title, by its number from 1, or by its number back from -1."""
    width = len(titles)
    by_name = {str(number): column for column in range(width) for number in (column + 1, column - width)}
    by_name |= {title: column for column, title in enumerate(titles) if title}
    if str(name) not in by_name:
        choices = [title or str(column + 1) for column, title in enumerate(titles)]
        raise InputError(f"dataset.{option}: {path} has an {unknown('column', str(name), choices)}")
    return by_name[str(name)]


def _image_path(path: Path, cell: str) -> Path:
    return path.parent / cell.replace("\\", "/")  # lists that were made on Windows travel with their images


def _existing_image(path: Path, number: int, cell: str) -> Path:
    image = _image_path(path, cell)
    if not os.path.isfile(image):  # noqa: PTH113
        raise InputError(
            f"{path}, line {number}: there is no image {cell!r} in {path.parent}. Paths count from the list's folder. "
            "If the other columns are features, set dataset.loader: table"
        )
    return image
