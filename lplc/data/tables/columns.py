"""Tell a sheet's features from its labels, names and row numbers.

Throughout, a ``place`` is a column's position from 0, ``label`` is the place of the labels, and ``headed``
says that the first line is a header.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

import numpy as np

from lplc.data.samples import PARTS, Table
from lplc.data.tables.options import FEATURE, LABEL, ROW_NUMBER, UNUSED, OptionNeededError, Reading
from lplc.data.tables.sheets import Sheet, is_number
from lplc.data.tables.typed_files import cell_text
from lplc.errors import InputError, counted, log, unknown

# The usual titles of columns that are not features. NO in capitals is a gas.
LABEL_TITLES = "label|labels|class|target|gnd|category"
PART_TITLES = "split|part|partition|set|subset"
_LABELS_AGAIN = rf"(?:{LABEL_TITLES})(?:[ _.]?(?:id|idx|index|name|no|number|code))?"
_NAMES = (
    r"(row|sample|image|file)?[ _]?(id|name|number|(?-i:[Nn]o)\.?|nr\.?)|index|idx|level_0|#|row|sample|image|file|path"
)
_UNNAMED = r"|unnamed: \d+(\.\d+)?"
# Among fewer samples, a real feature could count them by chance.
_FEWEST_COUNTED = 8


def read_sheet(sheet: Sheet, *, has_labels: bool) -> Table:
    """Read the samples, and their labels unless those are in another file."""
    given, label = sheet.options.labels, _label_column(sheet) if has_labels else None
    headed = (has_labels and not _is_position(given)) or is_headed(sheet, label)
    table = _read(sheet, _feature_columns(sheet, label, headed=headed), label, headed=headed)
    if not headed:
        _refuse_a_title_as_a_label(sheet, table.labels)
        _refuse_a_header_of_numbers(sheet, table)
    return table if sheet.options.samples else _without_row_numbers(sheet, table)


def read_sheet_as(sheet: Sheet, reading: Reading, classes: Collection[str] | None) -> Table:
    """Read the features of ``reading``: by their titles, or else by their places.

    ``classes`` are a model's. Its new samples need no labels. Without them, the file is a test part, which does.
    """
    given, width = sheet.options, len(reading.features)
    is_by_place = _is_position(given.labels) and not _is_title(sheet, given.labels)
    label = sheet.header.index(str(given.labels)) if _is_title(sheet, given.labels) else _titled_labels(sheet)
    counts = Counter(sheet.header)
    absent = [title for title in reading.titles or () if counts[title] != 1]
    # In a file with no header, a label that is a word may stand above one that is a number.
    end = 0 if reading.roles.startswith(LABEL) else sheet.width - 1
    headed = label is not None or bool(reading.titles and not absent) or is_headed(sheet, end if is_by_place else None)
    # A test part has the training file's options, and its columns may still be in another order.
    is_stated = given.samples and (classes is not None or given.samples != reading.options.samples)
    if is_stated or (headed and not reading.titles):
        features = _feature_columns(sheet, label, headed=headed)
    elif headed and absent:
        raise InputError(f"{sheet.path} has no single column {absent[0]!r}, as the training file had")
    else:
        places = {title: place for place, title in enumerate(sheet.header)}
        features = [places[title] for title in reading.titles or () if headed]
    if len(features) != width and is_stated:
        raise InputError(f"{sheet.path}: dataset.samples names {counted(len(features), 'feature')}, and not {width}")
    if len(features) != width:
        roles = _roles_like(sheet, reading, classes, headed=headed)
        features = [place for place, role in enumerate(roles) if role == FEATURE]
        label = roles.index(LABEL) if LABEL in roles else None
    elif classes is None and (label is None or is_by_place) and (label := _label_column(sheet)) in features:
        raise InputError(f"{sheet.path} has its labels in another place. Give dataset.labels as a title")
    table = _read(sheet, features, label if classes is None else None, headed=headed)
    if not headed:
        _refuse_a_header_of_numbers(sheet, table)
    return table


def _roles_like(sheet: Sheet, reading: Reading, classes: Collection[str] | None, *, headed: bool) -> str:
    """Return the roles of the training file's columns, perhaps without its labels or its unused columns.

    Exactly one of these forms must suit the sheet's width and its first lines.
    """
    columns = list(zip(*sheet.top[headed:], strict=True))

    def suits(role: str, cells: Sequence[str]) -> bool:
        if role == LABEL:
            return classes is None or 2 * sum(cell in classes or not is_number(cell) for cell in cells) > len(cells)
        return role != ROW_NUMBER or all(map(_is_position, cells))

    def may_start_with_ids(form: str) -> bool:
        """Ids rise. Or they only differ, and what passes for labels may be a last feature that is always 0."""
        if form[0] != FEATURE or reading.options.samples or not all(map(_is_position, columns[0])):
            return False
        rises = len(columns[0]) >= _FEWEST_COUNTED and (np.diff(list(map(int, columns[0]))) > 0).all()
        is_constant = form[-1] == LABEL and len(set(columns[-1])) == 1 and is_number(columns[-1][0])
        return bool(rises or (is_constant and len(set(columns[0])) == len(columns[0])))

    without_labels = [reading.roles.replace(LABEL, "")] if classes is not None else []
    forms = {form for roles in (reading.roles, *without_labels) for form in (roles, re.sub("[n-]", "", roles))}
    fitting = [
        form
        for form in forms
        if len(form) == len(columns) and all(map(suits, form, columns)) and not may_start_with_ids(form)
    ]
    if len(fitting) != 1:
        raise InputError(
            f"{sheet.path} has {counted(sheet.width, 'column')}, and the training file had "
            f"{counted(len(reading.features), 'feature')} in {counted(len(reading.roles), 'column')}. It is not clear "
            "which are the features here. Name them in dataset.samples, as FIRST:LAST"
        )
    return fitting[0]


def titled(header: Sequence[str], pattern: str) -> list[int]:
    """Return the places of the titles that match the pattern."""
    return [place for place, title in enumerate(header) if re.fullmatch(pattern, title, re.IGNORECASE)]


def is_headed(sheet: Sheet, label: int | None) -> bool:
    """Tell whether the first line has words above numbers, or is the numbering that pandas gives to columns."""
    pairs = [pair for place, pair in enumerate(zip(sheet.top[0], sheet.top[-1], strict=True)) if place != label]
    has_words = any(cell and not is_number(cell) and is_number(below) for cell, below in pairs)
    return sheet.has_titles or has_words or _is_numbering(sheet.top[0])


def stated_column(sheet: Sheet, column: str, option: str, *, headed: bool) -> int:
    """Return the place of the column that an option gives, by its title or its number from 1 or back from -1."""
    if headed and sheet.header.count(column) == 1:
        return sheet.header.index(column)
    if _is_position(column) and 1 <= abs(int(column)) <= sheet.width:
        return int(column) - 1 if int(column) > 0 else sheet.width + int(column)
    problem = (
        f"{column!r} names several columns" if column in sheet.header else unknown("column", column, sheet.header[:40])
    )
    raise InputError(
        f"{sheet.path}: dataset.{option}: {problem}. A number from 1 to {sheet.width} is a column too, "
        "counted from 1, or back from -1"
    )


def excluded_columns(source: object, titles: Sequence[str], patterns: Sequence[str] | None) -> set[int]:
    """Return the places that ``dataset.exclude`` names: by a title, by a pattern of titles, or by a number from 1."""
    excluded = set()
    for pattern in patterns or ():
        places = {place for place, title in enumerate(titles) if title == pattern or fnmatchcase(title, pattern)}
        if not places and pattern.isdecimal() and 1 <= int(pattern) <= len(titles):
            places = {int(pattern) - 1}
        if not places:
            raise InputError(f"{source}: dataset.exclude: {unknown('column', pattern, filter(None, titles[:40]))}")
        excluded |= places
    return excluded


def part_of(sheet: Sheet, number: int, cell: str) -> str:
    """Return the part of the split that a cell of line ``number`` names."""
    if cell.lower() not in PARTS:
        raise InputError(f"{sheet.where(number)}: the part {cell!r} is none of train, val and test")
    return PARTS[cell.lower()]


def _is_position(column: object) -> bool:
    return isinstance(column, str) and bool(re.fullmatch(r"-?\d{1,18}", column))


def _is_numbering(cells: list[str]) -> bool:
    """Tell whether the cells count 0, 1, 2 and so on, but for at most two, such as the labels' title."""
    numbers = [int(cell) for cell in cells if _is_position(cell)]
    return len(numbers) > 3 and len(numbers) >= len(cells) - 2 and numbers == list(range(len(numbers)))


def _is_title(sheet: Sheet, column: object) -> bool:
    """Tell whether an option gives a column by its title, and not by its number."""
    return column in sheet.header and (not _is_position(column) or _is_numbering(sheet.header))


def _titled_labels(sheet: Sheet) -> int | None:
    """Return the one place whose title means labels. Beside an x or a z, the title y means a coordinate."""
    header = sheet.header
    usual = titled(header, LABEL_TITLES) or ([] if titled(header, "x|z") else titled(header, "y"))
    if not usual and sheet.typed and sheet.typed.labels:
        usual = [header.index(sheet.typed.labels)]
    if len(usual) != 1:
        return None
    # Where the word comes again below, it is a class's name in a file with no header.
    comes_again = any(cells[usual[0]] == header[usual[0]] for cells in sheet.top[1:])
    return usual[0] if is_headed(sheet, usual[0]) or not comes_again else None


def _label_column(sheet: Sheet) -> int:
    """Return the place of the labels: the given column, or the one with a usual title."""
    header, given = sheet.header, sheet.options.labels
    if isinstance(given, str):
        return stated_column(sheet, given, "labels", headed=_is_title(sheet, given))
    if (usual := _titled_labels(sheet)) is not None:
        return usual
    problem, headed = f"{sheet.path} has no single column that is named label or class", is_headed(sheet, None)
    others = {*titled(header, _NAMES), *titled(header, PART_TITLES), *titled(header, _UNNAMED)} if headed else set()
    last = {place: cell for place, cell in enumerate(sheet.top[-1]) if cell and place not in others}
    texts = [place for place, cell in last.items() if not is_number(cell)]
    if len(texts) == 1 and len(sheet.top) > 1:
        title = header[texts[0]]
        column = title if headed and _is_title(sheet, title) else texts[0] + 1
        raise OptionNeededError(f"{problem}, and one that holds text", "labels", column)
    listed = header if len(header) <= 8 else [*header[:4], "...", *header[-3:]]
    raise InputError(
        f"{problem}. Its first line is: {', '.join(listed):.300}. Set dataset.labels to the labels' column: "
        "its name, or in a file with no header its number, where -1 is the last. It may also name a file of labels"
    )


def _part_columns(sheet: Sheet) -> list[int]:
    """Return the places of the columns that say train, val or test."""
    return [place for place in titled(sheet.header, PART_TITLES) if sheet.top[-1][place].lower() in PARTS]


def _feature_columns(sheet: Sheet, label: int | None, *, headed: bool) -> list[int]:
    """Return the places of the features: the given range, or all columns that are neither empty nor of another use."""
    header, given = sheet.header if headed else [""] * sheet.width, sheet.options.samples
    if isinstance(given, str):
        first, _, last = given.partition(":")
        start, stop = (stated_column(sheet, end.strip(), "samples", headed=headed) for end in (first, last or first))
        chosen = set(range(start, stop + 1))
    else:
        _refuse_fractions_as_names(sheet, header)
        # pandas and R write their row numbers first, under no name. Elsewhere such a column may be a feature.
        leading = [place for rank, place in enumerate(titled(header, _UNNAMED)) if rank == place]
        others = {*leading, *titled(header, _NAMES), *_part_columns(sheet), *titled(header, _LABELS_AGAIN)}
        empty = {place for place in range(sheet.width) if not any(cells[place] for cells in sheet.top)}
        if empty:  # a column that is filled further down has gaps, which are errors
            empty -= {place for _, cells in sheet.rows(headed=headed) for place in empty if cells[place] != ""}
        chosen = set(range(sheet.width)) - empty - (others if headed else set())
    if not (features := sorted(chosen - {label} - excluded_columns(sheet.path, header, sheet.options.exclude))):
        raise InputError(f"{sheet.path} has no feature column. Name them in dataset.samples, as FIRST:LAST")
    return features


def _refuse_fractions_as_names(sheet: Sheet, header: list[str]) -> None:
    """Under a vague title such as ``index``, fractions may be a measurement, or a class's and a sample's number."""
    excluded = excluded_columns(sheet.path, header, sheet.options.exclude)
    for place in set(titled(header, _NAMES)) - set(titled(header, ".*(id|name|file|path)")) - excluded:
        if any(re.fullmatch(r"[-+]?\d*[.,]\d*[1-9]\d*", cells[place]) for cells in sheet.top[1:]):
            raise InputError(
                f"{sheet.path}: {header[place]} holds fractions. If they name the samples, set dataset.exclude: "
                f"[{header[place]!r}]. If they are a feature, name the features in dataset.samples, as FIRST:LAST"
            )


def _read(sheet: Sheet, features: list[int], label: int | None, *, headed: bool) -> Table:
    """Read these columns of the whole file, and those with the samples' names and parts if it has any."""
    header = sheet.header if headed else [""] * sheet.width
    titles = [header[place] or str(place + 1) for place in features]
    known = dict.fromkeys(features, FEATURE) | {label: LABEL}
    unread = [place for place in range(sheet.width) if place not in known]
    name = [place for place in titled(header, _NAMES) if place not in known][:1]
    if not name and headed and not header[0] and 0 in unread and not is_number(sheet.top[-1][0] or "0"):
        name = [0]  # the row names of pandas and R
    part = [place for place in _part_columns(sheet) if headed and place not in known][:1]
    numbers, labels, names, parts = bytearray(), [], [], []
    for number, cells in sheet.rows(headed=headed):
        numbers += sheet.numbers(number, [cells[place] for place in features], titles).tobytes()
        labels += [] if label is None else [cell_text(cells[label])]
        names += [cell_text(cells[place]) for place in name]
        parts += [part_of(sheet, number, cells[place]) for place in part]
        if labels[-1:] == [""]:
            raise InputError(f"{sheet.where(number)}: the sample has no label")
    if not numbers:
        raise InputError(f"{sheet.path} has no samples")
    is_named = len({header[place] for place in features} - {""}) == len(features)
    reading = Reading(
        roles="".join(known.get(place, UNUSED) for place in range(sheet.width)),
        titles=titles if is_named else None,
        options=sheet.options.model_copy(update={"decimal": None if sheet.typed else sheet.decimal, "layout": None}),
    )
    filled = [place for place in unread if place not in part and any(cells[place] for cells in sheet.top)]
    left_out = [header[place] or f"column {place + 1}" for place in filled]
    rows = np.frombuffer(numbers, dtype=np.float32).reshape(-1, len(features))
    return Table(rows, labels, reading, names or None, parts or None, left_out)


def is_lone_first(labels: Sequence[str]) -> bool:
    """Tell whether the first label is unlike the others in that no sample shares it, as a title would be."""
    return len(set(labels)) < len(labels) and Counter(labels)[labels[0]] == 1


def _refuse_a_title_as_a_label(sheet: Sheet, labels: list[str]) -> None:
    if is_lone_first(labels) and not is_number(labels[0]):
        problem = f"{sheet.path}: the first line seems to be a header, since no other has the label {labels[0]!r}"
        raise OptionNeededError(problem, "labels", labels[0])


def _refuse_a_header_of_numbers(sheet: Sheet, table: Table) -> None:
    """Refuse a first sample whose features alone count upwards, in whole numbers or even steps, as wavelengths do."""
    top = table.rows[: len(sheet.top)]
    steps = np.diff(top)
    is_even = np.isclose(steps, steps[:, :1], rtol=0.01).all(axis=1) & (top.shape[1] > 3)
    counts_up = (steps > 0).all(axis=1) & (is_even | (top % 1 == 0).all(axis=1))
    is_no_chance = top.shape[1] > 3 or (top.shape[1] > 1 and len(top) >= _FEWEST_COUNTED)
    if sheet.options.skip_rows is None and is_no_chance and counts_up[0] and not counts_up[1:].any():
        raise InputError(
            f"{sheet.path}: the first line may be a header of numbers. If so, set dataset.skip_rows: 1. If it is a "
            "sample, set dataset.skip_rows: 0"
        )


def _numbers_the_rows(column: np.ndarray) -> bool:
    """Tell whether it holds whole numbers that only rise, or each number from 0 or 1 on exactly once."""
    is_rising = (np.diff(column) > 0).all() and not (column % 1).any()
    return bool(is_rising or (column.min() in (0, 1) and (np.diff(np.sort(column)) == 1).all()))


def _without_row_numbers(sheet: Sheet, table: Table) -> Table:
    """Drop the columns that number the rows, which may give the labels away."""
    rows = table.rows
    # Either kind of column spans as many numbers as there are rows, and starts with a whole one.
    suspects = np.flatnonzero((rows.max(axis=0) - (len(rows) - 1.0) >= rows.min(axis=0)) & (rows[0] % 1 == 0))
    counting = [feature for feature in suspects.tolist() if _numbers_the_rows(rows[:, feature])]
    if len(rows) < _FEWEST_COUNTED or len(counting) in (0, rows.shape[1]):
        return table
    table = table.without(counting, ROW_NUMBER)
    titles = " and ".join(table.unused_columns[-len(counting) :])
    log.warning("%s: %s numbers the rows, so it is left out. dataset.samples can keep it.", sheet.path, titles)
    return table
