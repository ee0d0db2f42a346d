"""Write ``experiments.tex``, a whole LaTeX document with every table and figure of a report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lplc.errors import log
from lplc.report.chapters import Chapter
from lplc.report.figures.charts import Chart
from lplc.report.layout import Page
from lplc.report.markup import Table, distinct_slugs, joined_floats, latex, latex_prose, sentence, unprintable
from lplc.store.folder import DOCUMENT, FIGURES

# In points: the text block of the preamble's geometry, less the room between floats.
_PAGE = Page(512, 700)
_POINTS_PER_INCH = 72.27
_TALLEST_FIGURE = 0.7 * _PAGE.height
_PREAMBLE = r"""% Run pdflatex twice in this folder: the second run fills in the references.
\documentclass[a4paper]{article}
\usepackage[hmargin=1.5cm,vmargin=2cm]{geometry}
\usepackage{booktabs}
\usepackage{graphicx}
% There is little text, so floats may fill the pages, from the top.
\setcounter{topnumber}{4}
\setcounter{totalnumber}{6}
\renewcommand{\topfraction}{0.95}
\renewcommand{\bottomfraction}{0.95}
\renewcommand{\textfraction}{0.05}
\renewcommand{\floatpagefraction}{0.6}
\makeatletter\setlength{\@fptop}{0pt}\setlength{\@fpsep}{20pt}\makeatother
\sloppy
"""


def document_files(
    mark: str, summary: Sequence[tuple[str, str]], chapters: Sequence[Chapter]
) -> dict[str, str | bytes]:
    """Return the document and the figures that it includes, by their paths from its folder."""
    figures: dict[str, str | bytes] = {}
    parts = [r"\section{Experiments}", *(_paragraph(heading, text) for heading, text in summary)]
    for title, exhibits in _with_distinct_keys(chapters):
        references, floats = [], []
        for item, says in exhibits:
            if isinstance(item, Table):
                references.append(rf"Table~\ref{{tab:{item.key}}} {_ended(says)}")
                floats.append(latex(item, _PAGE))
            else:
                path = f"{FIGURES}/{item.key}.{'png' if item.pdf is None else 'pdf'}"
                figures[path] = item.png if item.pdf is None else item.pdf
                references.append(rf"Figure~\ref{{fig:{item.key}}} {_ended(says)}")
                floats.append(_figure(item, path))
        parts += [rf"\subsection{{{latex_prose(title)}}}", "\n".join(references), joined_floats(floats), r"\clearpage"]
    body = "\n\n".join(part.rstrip() for part in parts)
    preamble = f"% {mark}\n{_PREAMBLE}{_stand_ins(body)}"
    return {DOCUMENT: f"{preamble}\n\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n", **figures}


def _with_distinct_keys(chapters: Sequence[Chapter]) -> Iterator[tuple[str, list[tuple[Table | Chart, str]]]]:
    """Yield each chapter's title and its exhibits for the document, of which no two share a key."""
    chosen = [[exhibit for exhibit in chapter.exhibits if exhibit.says] for chapter in chapters]
    items = [exhibit.item for exhibits in chosen for exhibit in exhibits]
    table_keys = distinct_slugs(item.key or item.title for item in items if isinstance(item, Table))
    chart_keys = distinct_slugs(item.key for item in items if isinstance(item, Chart))

    def keyed(item: Table | Chart) -> Table | Chart:
        return replace(item, key=next(table_keys if isinstance(item, Table) else chart_keys))

    for chapter, exhibits in zip(chapters, chosen, strict=True):
        yield chapter.title, [(keyed(exhibit.item), exhibit.says) for exhibit in exhibits]


def _paragraph(heading: str, text: str) -> str:
    return (rf"\textbf{{{latex_prose(heading)}}} " if heading else "") + latex_prose(text)


def _ended(says: str) -> str:
    return latex_prose(says if says.endswith("?”") else sentence(says))


def _figure(chart: Chart, path: str) -> str:
    """Write a float with the figure at the size at which it was drawn, or smaller if the page is."""
    width, height = (max(inches * _POINTS_PER_INCH, 1) for inches in chart.inches)
    kind = "figure*" if width > 0.6 * _PAGE.width else "figure"
    width *= min(1, _PAGE.width / width, _TALLEST_FIGURE / height)
    lines = [
        rf"\begin{{{kind}}}[htbp]",
        r"  \centering",
        rf"  \includegraphics[width={width:.0f}pt]{{{path}}}",
        rf"  \caption{{{latex_prose(f'{sentence(chart.title)} {chart.caption}')}}}",
        rf"  \label{{fig:{chart.key}}}",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"


def _stand_ins(body: str) -> str:
    """Have pdfLaTeX print the number of each letter that it lacks, where it would stop. Other engines skip this."""
    if not (letters := unprintable(body)):
        return ""
    log.warning(
        "pdfLaTeX lacks letters such as %s, so it prints their Unicode numbers in %s. XeLaTeX can print them, with a "
        "font that has them.",
        letters[0],
        DOCUMENT,
    )
    declared = (rf"  \DeclareUnicodeCharacter{{{ord(letter):04X}}}{{{{[{ord(letter):X}]}}}}" for letter in letters)
    return "\n".join([r"\ifdefined\pdftexversion", *declared, r"\fi", ""])
