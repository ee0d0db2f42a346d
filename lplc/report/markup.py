"""Write a table as Markdown or LaTeX. Users' text stays text in each."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Self

from lplc.files import value_digest
from lplc.report.layout import (
    ARTICLE,
    MATHEMATICS,
    NORMAL,
    SMALLEST,
    Column,
    Page,
    Type,
    ems,
    has_glyph,
    lines_of,
    pieces,
    plan_of,
)

# LaTeX holds 52 floats that wait for their place, and stops at the next one.
_MOST_FLOATS = 45
# In points: what the rules of a tabular and the space below it add to its lines.
_RULES = 27
_MOST_SPACED = 3  # with more deviations in a row, the spaces around ± would look like those between columns
_LINES_OF_A_PART = 30  # a longer note goes on in a new paragraph, which may be on the next page

# A cell's position in `Table.rows`: its row and its column, both counted from 0.
Place = tuple[int, int]


@dataclass(frozen=True)
class Table:
    """A table with its notes, all as plain text. Each format escapes it in its own way."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = field(default_factory=list)
    n_names: int = 1  # the first so many columns are set left, and the others, which hold figures, right
    key: str = ""  # what its LaTeX label is made of. Without one, the title serves
    caption: str = ""  # the sentences that follow the title in a paper's caption
    bold: Collection[Place] = ()
    marks: Mapping[Place, str] = field(default_factory=dict)  # signs that follow a cell's text, raised
    attached: Collection[int] = ()  # the columns that stay beside the one before, where a wide table is cut

    @classmethod
    def of_columns(cls, title: str, columns: Mapping[str, Sequence[str]], notes: Sequence[str], **fields: Any) -> Self:
        return cls(title, list(columns), list(zip(*columns.values(), strict=True)), notes, **fields)


def best_cells(means: Iterable[float], column: int) -> set[Place]:
    """Find the highest means at two decimals, as printed. NaN does not compete, and a lone mean wins nothing."""
    printed = {row: float(f"{mean:.2f}") for row, mean in enumerate(means) if not math.isnan(mean)}
    return {(row, column) for row, mean in printed.items() if len(printed) > 1 and mean == max(printed.values())}


def spread(mean: float, std: float, style: str = ".2f") -> str:
    """Write ``97.47 ± 1.33``. Here and in the next two functions, a figure that is NaN is left out."""
    return " ± ".join(format(figure, style) for figure in (mean, std) if not math.isnan(figure))


def signed(gap: float) -> str:
    """Write a difference with its sign, as in ``+0.46``."""
    return "" if math.isnan(gap) else f"{gap:+z.2f}".replace("-", "\N{MINUS SIGN}")


def between(low: float, high: float) -> str:
    """Write an interval, as in ``+1.05 to +2.30``."""
    return "" if math.isnan(low) else f"{signed(low)} to {signed(high)}"


def sentence(text: str) -> str:
    """End a user's text with a full stop, unless it has its own mark."""
    return text.rstrip() if text.rstrip().endswith((".", "!", "?")) else f"{text.rstrip()}."


def capitalized(text: str) -> str:
    """Make the first letter a capital, and leave the others as they are."""
    return text[:1].upper() + text[1:]


def slug(key: str) -> str:
    """Make a text safe as a LaTeX label and as a file's name. One that loses letters gets a digest of them."""
    plain = "-".join(re.findall("[a-z0-9]+", key.lower()))
    if len(plain) <= 60 and plain == re.sub("[ /_]", "-", key.lower()):
        return plain
    return f"{plain[:53].rstrip('-')}-{value_digest(key)[:6]}".lstrip("-")  # it is its own slug


def distinct_slugs(keys: Iterable[str]) -> Iterator[str]:
    """Yield each key's ``slug``. One that comes again gets a number."""
    taken: set[str] = set()
    for name in map(slug, keys):
        candidates = (slug(f"{name[:55]}-{number}") if number > 1 else name for number in range(1, len(taken) + 2))
        taken.add(free := next(candidate for candidate in candidates if candidate not in taken))
        yield free


def marked_texts(mark: str, tables: Sequence[Table]) -> list[str]:
    """Write the tables as Markdown and as LaTeX, each with the mark as a comment at its start."""
    keys = distinct_slugs(table.key or table.title for table in tables)
    floats = joined_floats(latex(replace(table, key=key)) for table, key in zip(tables, keys, strict=True))
    return ["\n".join([f"<!-- {mark} -->\n", *map(markdown, tables)]), f"% {mark}\n\n{floats}"]


def joined_floats(texts: Iterable[str]) -> str:
    """Join the LaTeX of tables and figures. Where too many floats could be waiting, a page break places them."""
    numbers = count(1)

    def ended(match: re.Match[str]) -> str:
        return match[0] if next(numbers) % _MOST_FLOATS else f"{match[0]}\n\\clearpage"

    return re.sub(r"^\\end\{(table|figure)\*?\}", ended, "\n".join(texts), flags=re.MULTILINE)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Write plain columns, for a terminal."""
    widths = _widths(rows)
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def markdown(table: Table) -> str:
    """Write a heading, the rows, and a list of the caption and the notes."""
    notes = [f"- {markdown_text(note)}" for note in (table.caption, *table.notes) if note]
    cells = [[markdown_text(cell) for cell in row] for row in (table.header, *table.rows)]
    for row, column in table.bold:
        cells[row + 1][column] = f"**{cells[row + 1][column]}**"
    for (row, column), mark in table.marks.items():
        cells[row + 1][column] += markdown_text(mark)
    parts = [f"## {markdown_text(table.title)}", markdown_grid(cells, table.n_names), "\n".join(notes)]
    return "\n\n".join(parts).rstrip() + "\n"


def markdown_grid(cells: Sequence[Sequence[str]], n_names: int) -> str:
    """Align cells that are Markdown already. The first row is the header, and ``n_names`` columns are set left."""
    widths = [max(width, 3) for width in _widths(cells)]
    left, right = widths[:n_names], widths[n_names:]
    rule = [*("-" * width for width in left), *("-" * (width - 1) + ":" for width in right)]
    return "\n".join(
        f"| {' | '.join([*map(str.ljust, row[:n_names], left), *map(str.rjust, row[n_names:], right)])} |"
        for row in (cells[0], rule, *cells[1:])
    )


def latex(table: Table, page: Page = ARTICLE) -> str:
    """Write a float, with the notes in small print below the rows. A table that is too long goes on in further ones.

    One that is wider than a journal's column is a ``table*``, which spans both.
    """
    if any(sum(" ± " in cell for cell in row) > _MOST_SPACED for row in table.rows):
        table = replace(table, rows=[[cell.replace(" ± ", "±") for cell in row] for row in table.rows])
    columns = [_column(table, place) for place in range(len(table.header))]
    plan = plan_of(columns, table.n_names, table.attached, page)
    label, caption = f"tab:{slug(table.key or table.title)}", f"{sentence(table.title)} {table.caption}"
    width = page.width * (0.7 if plan.fits_a_column else 1)
    room = max(page.height - NORMAL.line * (len(lines_of(caption, width / NORMAL.em)) + 3), page.height / 4)
    parts = [
        part for block in plan.blocks for part in _tabulars(table, columns, block, plan.type, Page(page.width, room))
    ]
    floats, left = [[rf"  \caption{{{latex_prose(caption)}}}", rf"  \label{{{label}}}"]], room
    for height, lines in [*parts, *_notes(table.notes, width)]:
        if height > left and left < room:
            floats.append([rf"  Table~\ref{{{label}}}, continued.\par\smallskip"])
            left = room
        floats[-1] += lines
        left -= height
    kind = "table" if plan.fits_a_column else "table*"
    size = [rf"  {plan.type.command}\setlength{{\tabcolsep}}{{{plan.type.padding}pt}}"] if plan.type.command else []
    written = ([rf"\begin{{{kind}}}[htbp]", r"  \centering", *size, *lines, rf"\end{{{kind}}}"] for lines in floats)
    return "\n".join([r"% Needs \usepackage{booktabs}.", *(line for lines in written for line in lines)]) + "\n"


def _column(table: Table, place: int) -> Column:
    cells = [ems(one_line(row[place]), bold=(number, place) in table.bold) for number, row in enumerate(table.rows)]
    n_signs = max((len(mark) for (_, column), mark in table.marks.items() if column == place), default=0)
    return Column(one_line(table.header[place]), max(cells, default=0), 0.55 * n_signs)


def _tabulars(
    table: Table, columns: Sequence[Column], block: Mapping[int, float], size: Type, page: Page
) -> Iterator[tuple[float, list[str]]]:
    """Write a block of columns as tabulars, of which each fits the page. Yield each one's height and lines."""
    wrapped = {place: width for place, width in block.items() if width < columns[place].widest_cell}
    headings = {place: lines_of(columns[place].heading, width) for place, width in block.items()}
    formats, header = [], []
    for place, width in block.items():
        side = "l" if place < table.n_names or place in wrapped else "r"
        formats.append(rf"p{{{width * size.em / page.width - 0.0005:.3f}\linewidth}}" if place in wrapped else side)
        if columns[place].mark:  # the signs hang out of their cells, so that the figures stay in line
            formats.append(rf"@{{\hspace{{{2 * size.padding + columns[place].mark * size.em:.1f}pt}}}}")
        stack = r"\\".join(map(latex_text, headings[place]))
        header.append(
            rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stack}\end{{tabular}}" if len(headings[place]) > 1 else stack
        )
    start = [r"  \par\medskip", rf"  \begin{{tabular}}{{{''.join(formats)}}}", r"    \toprule"]
    start += [rf"    {' & '.join(header)} \\", r"    \midrule"]
    end = [r"    \bottomrule", r"  \end{tabular}\par\medskip"]
    # In a wrapped cell, \raggedright gives \\ another meaning.
    row_end = r"\tabularnewline" if max(block) in wrapped else r"\\"
    height = empty = _RULES + size.line * max(map(len, headings.values()))
    lines: list[str] = []
    for number, row in enumerate(table.rows):
        n_lines = max((len(lines_of(one_line(row[place]), width)) for place, width in wrapped.items()), default=1)
        if lines and height + size.line * n_lines > page.height:
            yield height, [*start, *lines, *end]
            height, lines = empty, []
        cells = [_latex_cell(table, (number, place), wrapped.get(place)) for place in block]
        lines.append(f"    {' & '.join(cells)} {row_end}")
        height += size.line * n_lines
    yield height, [*start, *lines, *end]


def _latex_cell(table: Table, place: Place, wrap_at: float | None) -> str:
    text = table.rows[place[0]][place[1]]
    cell = latex_prose(text, wrap_at) if wrap_at else latex_text(text)
    if place in table.bold:
        cell = rf"\textbf{{{cell}}}"
    if mark := table.marks.get(place):
        cell += rf"\rlap{{{latex_text(mark)}}}"
    return rf"\raggedright {cell}" if wrap_at else cell


def _notes(notes: Sequence[str], width: float) -> Iterator[tuple[float, list[str]]]:
    """Write each note as a paragraph, and yield its height and lines."""
    for note in notes:
        lines = lines_of(one_line(note), width / SMALLEST.em)
        for start in range(0, len(lines), _LINES_OF_A_PART):
            part = lines[start : start + _LINES_OF_A_PART]
            text = latex_prose(note if len(part) == len(lines) else " ".join(part))
            yield SMALLEST.line * len(part) + 1, [rf"  {{\scriptsize\raggedright {text}\par}}\vspace{{1pt}}"]


def markdown_text(text: str) -> str:
    """Escape a text for Markdown. An underscore inside a word stays: it is no markup, and names are full of them."""
    return re.sub(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # After the line break that ends the row above, these would be read as its arguments.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    **MATHEMATICS,
}


def latex_text(text: str) -> str:
    """Escape a text for LaTeX, in which two hyphens would also become a dash."""
    escaped = "".join(_LATEX.get(character, character) for character in one_line(text))
    return re.sub(r"-(?=-)", "-{}", escaped)


def latex_prose(text: str, longest: float = 16) -> str:
    """Escape a text that LaTeX is to wrap. A word of more than ``longest`` ems, such as a path, may be broken."""
    words = (pieces(word, longest) for word in one_line(text).split())
    # The two kinds of glue cancel, unless the line breaks between them. It then need not be full.
    return " ".join(r"\hfil\allowbreak\hfilneg{}".join(map(latex_text, parts)) for parts in words)


def unprintable(source: str) -> list[str]:
    """List the letters of a LaTeX text at which pdfLaTeX would stop."""
    return sorted(letter for letter in set(source) if not has_glyph(letter))


def one_line(text: str) -> str:
    """Replace each run of white space and control characters with one space."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", unicodedata.normalize("NFC", text)).strip()


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(len, column)) for column in zip(*rows, strict=True)]
