"""Plan how a table fits a LaTeX page: the size of its type, the columns that wrap, and where it is cut.

LaTeX could do some of this itself, but only with packages that a pasted table cannot load. So lengths are estimated
here, in points, from the widths of Computer Modern's letters. They are rounded up.
"""

import math
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

# In ems. Any other letter of ASCII is at most `_USUAL` wide.
_LETTERS = {
    **dict.fromkeys("il.,:;!'[]|", 0.28),
    **dict.fromkeys(" fj-", 0.34),
    **dict.fromkeys("rstI()", 0.4),
    **dict.fromkeys("0123456789acegoz*/$", 0.5),
    **dict.fromkeys("ABCDEFGHKLNOPQRTUVXYZw&+=<>@±\N{MINUS SIGN}", 0.78),
    **dict.fromkeys("m%#", 0.84),
    **dict.fromkeys("MW", 1.03),
}
_USUAL, _NOT_ASCII, _CODE_POINT, _BOLD = 0.56, 1.0, 4.5, 1.16
# A wrapped column is at least this wide, and a heading may widen its column to this, in ems.
_NARROWEST, _HEADING = 9, 5
_ROUNDING = 1e-6
_COLUMN = 240  # a journal's column
_OTHER_LETTERS = "ßæÆœŒøØłŁ¡¿\N{EN DASH}—\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}“”…°§©"
# The letters that LaTeX has a command for, by their Unicode names.
_GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
MATHEMATICS = {
    "±": r"$\pm$",
    "\N{DAGGER}": r"$^\dagger$",
    "\N{DOUBLE DAGGER}": r"$^\ddagger$",
    "\N{MINUS SIGN}": "$-$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "•": r"$^\bullet$",
    "◦": r"$^\circ$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≈": r"$\approx$",
    "≠": r"$\neq$",
    "∞": r"$\infty$",
    "\N{SCRIPT SMALL L}": r"$\ell$",
    **{letter: f"$\\{name}$" for letter, name in _GREEK.items()},
    **{letter: f"$\\{_GREEK[letter.lower()].title()}$" for letter in "ΓΔΘΛΞΠΣΦΨΩ"},
}


@dataclass(frozen=True)
class Page:
    """The room that one float has."""

    width: float
    height: float


@dataclass(frozen=True)
class Type:
    """A size of type: its command, the width of its em, the height of a line, and the space beside a column."""

    command: str
    em: float
    line: float
    padding: float


# The text block of LaTeX's article class, which is smaller than any journal's.
ARTICLE = Page(345, 530)
NORMAL = Type("", 10, 12, 6)
SMALL = Type(r"\footnotesize", 8.5, 9.5, 3)
SMALLEST = Type(r"\scriptsize", 8, 8, 2.5)


@dataclass(frozen=True)
class Column:
    """What a column holds. Widths are in ems."""

    heading: str
    widest_cell: float
    mark: float  # the room for the signs that follow its cells

    @property
    def natural(self) -> float:
        """The width at which no cell wraps."""
        longest_word = max(map(ems, self.heading.split()), default=0)
        return max(self.widest_cell, min(longest_word, _NARROWEST), min(ems(self.heading), _HEADING))


@dataclass(frozen=True)
class Plan:
    """The type of a table, and its blocks of columns. Each block maps its columns' positions to their ems."""

    type: Type
    blocks: list[dict[int, float]]
    fits_a_column: bool


def has_glyph(letter: str) -> bool:
    """Tell whether pdfLaTeX prints a letter without a package, as it does most accented Latin ones."""
    parts = unicodedata.normalize("NFD", letter)
    is_latin = ord(letter) < 0x180 and parts[0].isascii() and "\N{COMBINING OGONEK}" not in parts
    return is_latin or letter in _OTHER_LETTERS


def ems(text: str, *, bold: bool = False) -> float:
    """Estimate a text's width."""
    return sum(map(_letter_ems, text)) * (_BOLD if bold else 1)


def _letter_ems(letter: str) -> float:
    if letter in _LETTERS or letter.isascii():
        return _LETTERS.get(letter, _USUAL)
    return _NOT_ASCII if letter in MATHEMATICS or has_glyph(letter) else _CODE_POINT


def pieces(word: str, width: float) -> list[str]:
    """Cut a word into parts of at most ``width`` ems."""
    parts, room = [""], width
    for letter in word:
        if _letter_ems(letter) > room and parts[-1]:
            parts, room = [*parts, ""], width
        parts[-1] += letter
        room -= _letter_ems(letter)
    return parts


def lines_of(text: str, width: float) -> list[str]:
    """Wrap a text at ``width`` ems."""
    lines: list[str] = []
    for part in (part for word in text.split() for part in pieces(word, width + _ROUNDING)):
        if lines and ems(f"{lines[-1]} {part}") <= width + _ROUNDING:
            lines[-1] += f" {part}"
        else:
            lines.append(part)
    return lines or [""]


def plan_of(columns: Sequence[Column], n_names: int, attached: Collection[int], page: Page) -> Plan:
    """Take the first that fits of normal type, small type, wrapped cells, the smallest type, and ever more blocks.

    Each block repeats the first ``n_names`` columns. No block starts at one of the ``attached`` columns.
    """
    natural = {place: column.natural for place, column in enumerate(columns)}
    for size, width in ((NORMAL, _COLUMN), (SMALL, _COLUMN), (NORMAL, 0.9 * page.width)):
        if sum(natural.values()) <= _room(columns, natural, size, width):
            return Plan(size, [natural], fits_a_column=width == _COLUMN)
    whole = [list(natural)]
    for size, cut in [
        (SMALL, whole),
        (SMALLEST, whole),
        *((SMALL, cut) for cut in _cuts(len(columns), n_names, attached)),
    ]:
        blocks = [_wrapped(columns, places, size, page) for places in cut]
        if all(sum(block.values()) <= _room(columns, block, size, page.width) + _ROUNDING for block in blocks):
            break
    return Plan(size, blocks, fits_a_column=False)


def _room(columns: Sequence[Column], places: Collection[int], size: Type, width: float) -> float:
    """Return the ems that are left for the cells of these columns."""
    return (width - 2 * size.padding * len(places)) / size.em - sum(columns[place].mark for place in places)


def _cuts(n_columns: int, n_names: int, attached: Collection[int]) -> Iterator[list[list[int]]]:
    """Yield the positions of the columns in two even blocks, then in three, and so on."""
    starts = [place for place in range(n_names, n_columns) if place not in attached]
    for n_blocks in range(2, len(starts) + 1):
        edges = [starts[math.ceil(block * len(starts) / n_blocks)] for block in range(n_blocks)]
        yield [[*range(n_names), *range(start, end)] for start, end in pairwise([*edges, n_columns])]


def _wrapped(columns: Sequence[Column], places: Sequence[int], size: Type, page: Page) -> dict[int, float]:
    """Narrow the wide columns of a block until it fits, each by its share of what is too much."""
    natural = {place: columns[place].natural for place in places}
    least = {place: min(width, _NARROWEST) for place, width in natural.items()}
    spare = max(_room(columns, places, size, page.width) - sum(least.values()), 0)
    wanted = sum(natural.values()) - sum(least.values())
    if wanted <= spare:
        return natural
    return {place: least[place] + (natural[place] - least[place]) * spare / wanted for place in places}
