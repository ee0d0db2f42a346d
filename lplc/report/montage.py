"""A sheet of thumbnails, with a titled row for each class or group."""

import io
from collections.abc import Iterable, Sequence

from PIL import Image, ImageDraw, ImageFont, ImageOps

MOST_ROWS = 200
PER_ROW = 8
_CELL = 64
_GAP = 4
_TITLE = 16
_ROWS_IN_A_COLUMN = 20
_MOST_COLUMNS = 4


def montage(rows: Sequence[tuple[str, Iterable[Image.Image]]]) -> bytes:
    """A PNG file. Rows run down, then on in the next column."""
    n_columns = min(_MOST_COLUMNS, -(-len(rows) // _ROWS_IN_A_COLUMN))
    n_down = -(-len(rows) // n_columns)
    width, height = PER_ROW * (_CELL + _GAP) + 3 * _GAP, _TITLE + _CELL + 2 * _GAP
    sheet = Image.new("RGB", (n_columns * width, n_down * height + _GAP), "white")
    font = ImageFont.load_default(12)
    for number, (title, images) in enumerate(rows):
        strip = Image.new("RGB", (width - 2 * _GAP, height), "white")  # it cuts a long title short
        ImageDraw.Draw(strip).text((0, _GAP), " ".join(title.split()), "black", font)
        for place, image in enumerate(images):
            cell = ImageOps.contain(_squarish(image).convert("RGB"), (_CELL, _CELL))
            strip.paste(cell, (place * (_CELL + _GAP) + (_CELL - cell.width) // 2, height - (_CELL + cell.height) // 2))
        sheet.paste(strip, (number // n_down * width + 2 * _GAP, number % n_down * height))
    sheet.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _squarish(image: Image.Image) -> Image.Image:
    """So that no side of its thumbnail vanishes."""
    longest = _CELL * min(image.size)
    return image.resize((min(image.width, longest), min(image.height, longest))) if max(image.size) > longest else image
