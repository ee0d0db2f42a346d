"""Write a table as Markdown or LaTeX. Users' text stays text in each."""

import math
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

# So many overflow the text width of LaTeX's article class at its normal size.
_MANY_COLUMNS = 5
_LONG_NOTES = 3000  # characters; more would push a table of twenty rows off its page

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

    @classmethod
    def of_columns(cls, title: str, columns: Mapping[str, Sequence[str]], notes: Sequence[str]) -> Self:
        return cls(title, list(columns), list(zip(*columns.values(), strict=True)), notes)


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


def marked_texts(mark: str, tables: Sequence[Table]) -> list[str]:
    """Write the tables as Markdown and as LaTeX, each with the mark as a comment at its start."""
    return ["\n".join([f"<!-- {mark} -->\n", *map(markdown, tables)]), "\n".join([f"% {mark}\n", *map(latex, tables)])]


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Write plain columns, for a terminal."""
    widths = _widths(rows)
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def markdown(table: Table) -> str:
    """Write a heading, the rows and a list of the notes."""
    notes = [f"- {markdown_text(note)}" for note in table.notes]
    cells = [[markdown_text(cell) for cell in row] for row in (table.header, *table.rows)]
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


def latex(table: Table) -> str:
    """Write a ``table`` environment, with the notes in small print below the rows."""
    header, *rows = (f"    {' & '.join(map(latex_text, row))} \\\\" for row in (table.header, *table.rows))
    narrowing = [r"  \footnotesize\setlength{\tabcolsep}{2.5pt}"] if len(table.header) >= _MANY_COLUMNS else []
    size = r"\tiny" if sum(map(len, table.notes)) >= _LONG_NOTES else r"\scriptsize"
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table}[htbp]",
        r"  \centering",
        rf"  \caption{{{latex_text(table.title)}}}",
        r"  \smallskip",
        *narrowing,
        rf"  \begin{{tabular}}{{{'l' * table.n_names}{'r' * (len(table.header) - table.n_names)}}}",
        r"    \toprule",
        header,
        r"    \midrule",
        *rows,
        r"    \bottomrule",
        r"  \end{tabular}",
        r"  \par\medskip",
        rf"  \begin{{minipage}}{{\linewidth}}{size}\raggedright\setlength{{\parskip}}{{1pt}}",
        *(rf"    {latex_text(note)}\par" for note in table.notes),
        r"  \end{minipage}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def markdown_text(text: str) -> str:
    """Escape a text for Markdown. An underscore inside a word stays: it is no markup, and names are full of them."""
    return re.sub(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


# The letters that LaTeX has a command for, by their Unicode names.
_GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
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
    "±": r"$\pm$",
    "\N{DAGGER}": r"$^\dagger$",
    "\N{DOUBLE DAGGER}": r"$^\ddagger$",
    "\N{MINUS SIGN}": "$-$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≈": r"$\approx$",
    "≠": r"$\neq$",
    "∞": r"$\infty$",
    "\N{SCRIPT SMALL L}": r"$\ell$",
    **{letter: f"$\\{name}$" for letter, name in _GREEK.items()},
    **{letter: f"$\\{_GREEK[letter.lower()].title()}$" for letter in "ΓΔΘΛΞΠΣΦΨΩ"},
}


def latex_text(text: str) -> str:
    """Escape a text for LaTeX, in which two hyphens would also become a dash."""
    escaped = "".join(_LATEX.get(character, character) for character in one_line(text))
    return re.sub(r"-(?=-)", "-{}", escaped)


def one_line(text: str) -> str:
    """Replace each run of white space and control characters with one space."""
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", unicodedata.normalize("NFC", text)).strip()


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(len, column)) for column in zip(*rows, strict=True)]
