"""Show samples and atoms as thumbnails, for ``lplc data show`` and ``lplc report --images``."""

import base64
import io
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image, ImageDraw, ImageFont, ImageOps

from lplc.data.images import Images
from lplc.data.samples import Samples
from lplc.errors import counted
from lplc.experiment.records import NO_CLASS, Record
from lplc.experiment.sketches import evenly_spaced, grey_levels
from lplc.report.figures.charts import COLUMN_WIDTH, Chart, chart_of, short, styled
from lplc.report.figures.fonts import FONT_FILE, warn_of_missing_letters
from lplc.report.markup import one_line
from lplc.solvers.arrays import Array

_MOST_MISTAKES, _MISTAKES_ACROSS = 16, 4
# On a sheet: the atoms that fit across it, and the letters. In inches: the space between pictures, and a line of text.
_ATOMS_ACROSS, _LETTERS_ACROSS = 16, 64
_SHEET_GAP, _LINE = 0.06, 0.105
# In pixels, the longer side of an atom and of a sample. The space between two tiles is a share of that.
_ATOM, _SAMPLE, _SIDES_TO_A_GAP = 48, 160, 24
_PER_ROW = 8
_ROWS_IN_A_COLUMN, _MOST_COLUMNS = 20, 4
# In pixels, for a montage: a thumbnail's side, the space between two, and the height of a row's title.
_CELL, _GAP, _TITLE = 64, 4, 16


def atom_charts(key: str, method: str, record: Record, shape: Sequence[int]) -> list[Chart]:
    """Show the atoms of the record's sketch, as pictures of this shape: those without a class, then each class's."""
    if record.sketch is None:
        return []
    atoms = np.array([np.frombuffer(base64.b64decode(atom), np.uint8).reshape(shape) for atom in record.sketch.atoms])
    owners = np.array(record.sketch.atom_classes)
    by_class = {record.classes[label]: atoms[owners == label] for label in np.unique(owners[owners != NO_CLASS])}
    charts, levels = [], "Each is scaled from black to white."
    if len(shared := atoms[owners == NO_CLASS]):
        kind = "shared atoms" if by_class else "atoms"
        figure = _sheet_figure([("", _tiles(map(Image.fromarray, shared), _ATOM, per_row=10))], n_across=1)
        caption = f"On split 0 it has {record.sketch.n_without_class}, and the figure has {len(shared)}. {levels}"
        charts.append(chart_of(figure, f"{key}-{kind.replace(' ', '-')}", f"The {kind} of {method}", caption))
    if by_class:
        most = max(map(len, by_class.values()))
        strips = [
            (one_line(name), _tiles(map(Image.fromarray, block), _ATOM, per_row=most))
            for name, block in by_class.items()
        ]
        figure = _sheet_figure(strips, n_across=min(_ATOMS_ACROSS // most, 6))
        caption = (
            f"At most {counted(most, 'atom')} each, for {len(by_class)} of the {len(record.classes)} classes, "
            f"on split 0. {levels}"
        )
        charts.append(chart_of(figure, f"{key}-class-atoms", f"The class atoms of {method}", caption))
    return charts


def mistakes_chart(key: str, method: str, record: Record, samples: Samples) -> Chart | None:
    """Show the misclassified test samples with the lowest margins. Returns None if there is no mistake."""
    wrong = np.flatnonzero(np.not_equal(record.labels, record.predictions))
    if not len(wrong):
        return None
    if record.margins:
        shown = wrong[np.argsort(np.array(record.margins)[wrong], kind="stable")[:_MOST_MISTAKES]]
        order = "Those with the lowest margins come first."
    else:
        shown = evenly_spaced(wrong, _MOST_MISTAKES)
        order = "It gives no scores, so they are in the data's order."
    positions = np.array(record.test)[shown]
    pairs = [(record.classes[record.labels[place]], record.classes[record.predictions[place]]) for place in shown]
    texts = [f"{one_line(label)}\n→ {one_line(predicted)}" for label, predicted in pairs]
    if max(map(len, texts)) <= _LETTERS_ACROSS // _MISTAKES_ACROSS:
        texts = list(map(one_line, texts))
    cells = list(
        zip(texts, (_thumbnail(image, _SAMPLE) for image in _pictures(samples.values, positions)), strict=True)
    )
    caption = (
        f"It made {counted(len(wrong), 'mistake')} on split 0, and the figure has {len(shown)}. {order} "
        "Above each is its class, and then the class that it was taken for."
    )
    names = [
        f"{samples.names[position]} ({label}, taken for {predicted})"
        for position, (label, predicted) in zip(positions, pairs, strict=True)
    ]
    chart = chart_of(_sheet_figure(cells, _MISTAKES_ACROSS), f"{key}-mistakes", f"Mistakes of {method}", caption)
    return replace(chart, remark=f"The samples, row by row: {'; '.join(names)}.")


def versions_chart(key: str, title: str, caption: str, versions: Mapping[str, Samples], positions: Array) -> Chart:
    """Show the samples at these positions in each named version of the data."""
    strips = [
        (name, _tiles(_pictures(samples.values, positions), _SAMPLE, per_row=len(positions)))
        for name, samples in versions.items()
    ]
    return chart_of(_sheet_figure(strips, n_across=1 if len(strips) <= 2 else 2), key, title, caption)


@styled()
def _sheet_figure(cells: Sequence[tuple[str, Image.Image]], n_across: int) -> Figure:
    """Lay pictures out in rows, as wide as a column. Each has a text above it, whose long lines are cut short."""
    pitch = COLUMN_WIDTH / n_across
    width = pitch - _SHEET_GAP
    # A picture that is much higher than wide is drawn smaller, so that the sheet fits a page.
    height = width * min(1.25, max(image.height / image.width for _, image in cells))
    row_height = _LINE * max(len(text.splitlines()) for text, _ in cells) + height + _SHEET_GAP
    n_down = math.ceil(len(cells) / n_across)
    figure = Figure(figsize=(COLUMN_WIDTH, n_down * row_height))
    figure.set_layout_engine("none")  # as an argument above, it would last only until the first file is saved
    inches = figure.dpi_scale_trans
    for number, (text, image) in enumerate(cells):
        down, across = divmod(number, n_across)
        left, bottom = across * pitch + _SHEET_GAP / 2, (n_down - 1 - down) * row_height + _SHEET_GAP / 2
        axes = figure.add_axes(
            Bbox.from_bounds(left, bottom, width, height).transformed(inches - figure.transFigure).bounds
        )
        axes.imshow(image, interpolation="none")
        axes.set(anchor="NW")
        axes.set_axis_off()
        lines = [short(line, _LETTERS_ACROSS // n_across) for line in text.splitlines()]
        figure.text(left, bottom + height + 0.01, "\n".join(lines), transform=inches, va="bottom", fontsize=6)
    return figure


def montage(samples: Samples, rows: Sequence[tuple[str, Any]]) -> bytes:
    """Make a PNG file of rows, each a title and its samples' positions. They run down, then on in the next column."""
    n_columns = min(_MOST_COLUMNS, math.ceil(len(rows) / _ROWS_IN_A_COLUMN))
    n_down = math.ceil(len(rows) / n_columns)
    width, height = _PER_ROW * (_CELL + _GAP) + 3 * _GAP, _TITLE + _CELL + 2 * _GAP
    sheet = Image.new("RGB", (n_columns * width, n_down * height + _GAP), "white")
    font = ImageFont.truetype(FONT_FILE, 11)
    warn_of_missing_letters(title for title, _ in rows)
    for number, (title, positions) in enumerate(rows):
        strip = Image.new("RGB", (width - 2 * _GAP, height), "white")  # it cuts a long title short
        ImageDraw.Draw(strip).text((0, _GAP), " ".join(title.split()), "black", font)
        for place, image in enumerate(_pictures(samples.values, evenly_spaced(positions, _PER_ROW))):
            cell = _thumbnail(image, _CELL)
            strip.paste(cell, (place * (_CELL + _GAP) + (_CELL - cell.width) // 2, height - (_CELL + cell.height) // 2))
        sheet.paste(strip, (number // n_down * width + 2 * _GAP, number % n_down * height))
    sheet.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _tiles(images: Iterable[Image.Image], side: int, per_row: int) -> Image.Image:
    """Fit each image into a square of so many pixels, and lay them out in rows."""
    tiles = [_thumbnail(image, side) for image in images]
    width, height = np.max([tile.size for tile in tiles], axis=0) + side // _SIDES_TO_A_GAP
    sheet = Image.new("RGB", (per_row * width, math.ceil(len(tiles) / per_row) * height), "white")
    for number, tile in enumerate(tiles):
        down, across = divmod(number, per_row)
        sheet.paste(tile, (across * width, down * height))
    return sheet


def _thumbnail(image: Image.Image, side: int) -> Image.Image:
    """Fit an image into a square. A very narrow one is squeezed first, so that no side vanishes."""
    if max(image.size) > (longest := side * min(image.size)):
        image = image.resize((min(image.width, longest), min(image.height, longest)))
    return ImageOps.contain(image.convert("RGB"), (side, side))


def _pictures(values: Images | Any, positions: Any) -> Iterator[Image.Image]:
    """Yield the samples at these positions as images. A table's row is folded into a square."""
    if isinstance(values, Images):
        yield from values.take(positions)
        return
    side = math.ceil(math.sqrt(values.shape[1]))
    for row in values[positions].astype(float):
        picture = Image.fromarray(np.pad(grey_levels(row), (0, side**2 - len(row))).reshape(side, side))
        yield picture.resize((max(side, _CELL),) * 2, Image.Resampling.NEAREST)
