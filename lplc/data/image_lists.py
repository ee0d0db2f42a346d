"""The loader ``images`` for a table that lists images, each with its label and perhaps its part."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from lplc.data.folders import has_image_suffix, is_excluded, part_named
from lplc.data.image_index import ImageIndex, route_of
from lplc.data.samples import PARTS, Samples, image_files
from lplc.data.tables.columns import LABEL_TITLES, PART_TITLES, part_of, stated_column, titled
from lplc.data.tables.options import OptionNeededError, Options
from lplc.data.tables.sheets import SUFFIXES, Line, Sheet, is_number
from lplc.data.tables.typed_files import cell_text
from lplc.errors import InputError, log

# A list may say a few things of each image, such as its size. A wider table is likely to hold the image's features.
MOST_COLUMNS = 16
# Where no option names the images' folder, they are sought in so many folders below the list's.
_MOST_FOLDERS = 2000
# More tables than this in a folder of images are a note on each image.
_MOST_LISTS = 20


class ImageList(Sheet):
    """A sheet, and the images that it names. ``column`` is the place of those, or None if it names none.

    Paths count from the list's folder. In a stated ``folder``, an image is found by the end of its path.
    """

    def __init__(self, path: Path, options: Options, folder: Path | None = None) -> None:
        self.folder, self.home = folder, folder or path.parent
        self.part = part_of_list(path)
        super().__init__(path, options)
        self.column = self._image_column()
        first = self.header[self.column or 0]
        self.is_headed = self.has_titles or not (has_image_suffix(first) or self._names_an_image(first))

    def has_its_images(self) -> bool:
        return any(self._names_an_image(cells[self.column or 0]) for cells in self.top)

    def entries(self) -> list[Line]:
        """Return the lines that name an image, as texts, but for those that ``dataset.exclude`` names."""
        if self.column is None:
            raise InputError(
                f"{self.path} lists no images. The loader images takes a folder, or a table with lines such as "
                "photos/1.jpg,cat. If its ids name images, set dataset.folder. For features, set dataset.loader: table"
            )
        lines = [(number, list(map(cell_text, cells))) for number, cells in self.rows(headed=self.is_headed)]
        return [line for line in lines if not is_excluded(route_of(line[1][self.column]), self.options.exclude)]

    def images(self, lines: Sequence[Line], *, may_be_absent: bool = False) -> list[Path]:
        """Return each line's image."""
        cells = {number: cells[self.column or 0] for number, cells in lines}
        paths = {number: self.home / cell.replace("\\", "/") for number, cell in cells.items()}
        absent = {number: cells[number] for number, path in paths.items() if not os.path.isfile(path)}  # noqa: PTH113
        if absent and (self.folder or len(absent) == len(cells)):
            paths |= self._sought(absent)
        for number, cell in absent.items():
            if not (may_be_absent or os.path.isfile(paths[number])):  # noqa: PTH113 (Path.is_file can raise)
                raise InputError(
                    f"{self.where(number)}: there is no image {cell!r} in {self.home}. Paths count from the list's "
                    "folder, or from dataset.folder. If the other columns are features, set dataset.loader: table"
                )
        return list(paths.values())

    def _sought(self, cells: dict[int, str]) -> dict[int, Path]:
        """Find the images of these lines by the ends of their paths. Without ``folder``, only say where they are."""
        # All paths lose as many folders, so that no image stands in for a missing one of its name.
        counts = (self._index.n_foreign(route_of(line[self.column or 0])) for line in self.top)
        n_foreign = min((count for count in counts if count is not None), default=0)
        ends = {number: route_of(cell)[n_foreign:] for number, cell in cells.items()}
        found = {number: routes for number, end in ends.items() if (routes := self._index.matches(end, self.part))}
        for number, routes in found.items():
            if len(routes) > 1:
                raise InputError(
                    f"{self.where(number)}: {cells[number]!r} may be {'/'.join(routes[0])} or {'/'.join(routes[1])}. "
                    "Write more of its path, or set dataset.folder"
                )
        if found and self.folder is None:
            places = [self.home.joinpath(*routes[0][: -len(ends[number])]) for number, routes in found.items()]
            raise OptionNeededError(f"{self.path} has no whole paths", "folder", os.path.commonpath(places) or ".")
        return {number: self.home.joinpath(*routes[0]) for number, routes in found.items()}

    @cached_property
    def _index(self) -> ImageIndex:
        return ImageIndex(self.home, None if self.folder else _MOST_FOLDERS)

    def _names_an_image(self, cell: str) -> bool:
        if not cell or (is_number(cell) and not cell.isdecimal()):
            return False
        return os.path.isfile(self.home / cell) or self._index.n_foreign(route_of(cell)) is not None  # noqa: PTH113

    def _lines(self) -> Iterator[Line]:
        """Where spaces separate the cells, a leading path may have spaces of its own."""
        for number, cells in super()._lines():
            n_words = 1 + next(
                (i for i, cell in enumerate(cells) if self.delimiter == " " and has_image_suffix(cell)), 0
            )
            if n_words > 1 and self._index.matches(route_of(path := " ".join(cells[:n_words]))):
                cells[:n_words] = [path]
            yield number, cells

    def _image_column(self) -> int | None:
        """Choose the stated column, or the one whose cells have an image's extension, or else the first of ids."""
        if isinstance(self.options.samples, str):
            return stated_column(self, self.options.samples, "samples", headed=True)
        columns = dict(enumerate(zip(*(self.top[1:] or self.top), strict=True)))
        found = [place for place, cells in columns.items() if any(map(has_image_suffix, cells))]
        if len(found) > 1:
            raise InputError(
                f"{self.path}: columns {found[0] + 1} and {found[1] + 1} both name images. Set dataset.samples to one"
            )
        return found[0] if found else next((place for place, cells in columns.items() if self._are_ids(cells)), None)

    def _are_ids(self, cells: Sequence[str]) -> bool:
        if len(set(cells)) < len(cells) or not all(map(self._names_an_image, cells)):
            return False
        if self.folder or not (cells[0].isdecimal() and (routes := self._index.matches((cells[0],)))):
            return True
        # Any table may number its rows, and any folder its images. So there must be about as many of each.
        n_images = len(list(self.home.joinpath(*routes[0]).parent.iterdir()))
        return 0.5 <= n_images / sum(1 for _ in self._lines()) <= 2


def list_at(path: Path, options: Options) -> ImageList | None:
    """Return the file as a list, if it is a table with a column of images."""
    with suppress(InputError):
        if path.is_file() and (found := ImageList(path, options)).column is not None:
            return found
    return None


def label_files(folder: Path) -> list[Path]:
    """Return the lists that lie beside a folder's images. Those of the parts of a split come before any other."""
    places = [folder, *(path for path in folder.iterdir() if part_named(path.name) and path.is_dir())]
    paths = sorted(path for place in places for path in place.iterdir() if path.suffix.lower() in SUFFIXES)
    paths = [path for path in paths if path.is_file() and not path.name.startswith(".")]
    lists = list(filter(_lists_labels, paths)) if len(paths) <= _MOST_LISTS else []
    return [path for path in lists if part_of_list(path)] or lists


def part_of_list(path: Path) -> str:
    """Return the part of a split that a list is for by its name or its folder, as train.csv is, or an empty text."""
    return part_named(path.stem) or part_named(path.resolve().parent.name)


def _lists_labels(path: Path) -> bool:
    try:
        found = ImageList(path, Options())
    except InputError:
        # It still counts if it seems to name images, so that its fault is told, and no guess takes its place.
        with path.open(encoding="utf-8", errors="ignore") as file:
            return any(map(has_image_suffix, re.findall(r"\w\.\w+", file.read(4096).replace("\0", ""))))
    is_lplcs = "sample" in found.header and not {"score", "kind", "predicted"}.isdisjoint(found.header)
    return found.column is not None and found.width > 1 and not is_lplcs and found.has_its_images()


def read_lists(root: Path, lists: Sequence[ImageList]) -> Samples:
    """Read the samples in the lists' order, named from ``root`` on. Several lists are the parts of a split."""
    if len(lists) > 1 and len({found.part for found in lists} - {""}) < len(lists):
        names = " and ".join(str(found.path) for found in lists[:3])
        raise InputError(f"{root} has several lists of images, such as {names}. Name one in dataset.path")
    files, parts = [], []
    for found in lists:
        if not (lines := found.entries()):
            raise InputError(f"{found.path} has no samples")
        part, seen = _part_column(found, lines), dict[Path, str]()
        for (number, cells), image, label in zip(lines, found.images(lines), _labels(found, lines, part), strict=True):
            if not label:
                raise InputError(f"{found.where(number)}: it has no label. Add one, or remove the line")
            if seen.setdefault(image, label) != label:
                raise InputError(f"{found.where(number)}: {image.name} is listed as {seen[image]!r} too. Keep one line")
            files.append((label, image))
            parts.append(found.part if len(lists) > 1 else "" if part is None else part_of(found, number, cells[part]))
    return image_files(root, files, parts if all(parts) else None)


def _titles(found: ImageList) -> list[str]:
    return found.header if found.is_headed else [""] * found.width


def _stated_labels(found: ImageList) -> int | None:
    given = found.options.labels
    return None if given is None else stated_column(found, str(given), "labels", headed=found.is_headed)


def _part_column(found: ImageList, lines: Sequence[Line]) -> int | None:
    """Find the column that holds words such as train and test, and is not the labels'."""
    labels, called_parts = (
        {*titled(_titles(found), LABEL_TITLES), _stated_labels(found)},
        titled(_titles(found), PART_TITLES),
    )
    for place in range(found.width):
        holds = any if place in called_parts else all
        if place not in labels and holds(cells[place].lower() in PARTS for _, cells in lines):
            return place
    return None


def _labels(found: ImageList, lines: Sequence[Line], part: int | None) -> list[str]:
    """Take the stated column, the one that is called the labels, the only one, or one for each class."""
    titles, others = _titles(found), [place for place in range(found.width) if place not in (found.column, part)]
    columns = {place: [cells[place] for _, cells in lines] for place in others}
    # A sample whose file is missing, and whose name has no extension, must not pass for a header.
    if any(titles[place] and titles[place] in cells for place, cells in columns.items()) and not found.has_titles:
        raise InputError(
            f"{found.path}: line 1 names no image, as a header does, but a later line repeats one of its cells. "
            "Correct its path, or remove the repeated header"
        )
    if (stated := _stated_labels(found)) is not None:
        return [cells[stated] for _, cells in lines]
    places = titled(titles, LABEL_TITLES) or [place for place in others if any(columns[place])]
    if len(places) > 1 and found.is_headed and all(set(columns[place]) <= {"0", "1", "0.0", "1.0"} for place in places):
        return [_marked_class(found, number, {titles[at]: cells[at] for at in places}) for number, cells in lines]
    if len(places) == 2 and _say_the_same(*(columns[place] for place in places)):
        places = [min(places, key=lambda place: is_number(columns[place][0]))]  # a class's name, not its number
    if not places:
        raise InputError(f"{found.path} has no labels beside its images. Add a column with each image's class")
    if len(places) > 1:
        choices = ", ".join(titles[place] or str(place + 1) for place in places[:MOST_COLUMNS])
        raise InputError(f"{found.path}: several columns may hold the labels. Set dataset.labels to one of {choices}")
    unused = ", ".join([titles[place] or str(place + 1) for place in others if place not in places][:MOST_COLUMNS])
    label = titles[places[0]] or places[0] + 1
    log.info("%s: the labels are in column %s%s.", found.path, label, f", and not used: {unused}" if unused else "")
    return columns[places[0]]


def _say_the_same(first: list[str], second: list[str]) -> bool:
    """Tell whether both columns sort the samples into the same classes."""
    return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True))) < len(first)


def _marked_class(found: ImageList, number: int, marks: dict[str, str]) -> str:
    classes = [title for title, mark in marks.items() if float(mark)]
    if len(classes) != 1:
        raise InputError(
            f"{found.where(number)}: it marks {len(classes)} classes with a 1, and a sample has one. If one column "
            "holds the labels, name it in dataset.labels"
        )
    return classes[0]
