"""Write a report's page. It has no script, and holds all that it shows."""

import base64
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from lplc import __version__
from lplc.report.chapters import Chapter
from lplc.report.markup import Table


def page_text(mark: str, summary: Sequence[tuple[str, str]], chapters: Sequence[Chapter]) -> str:
    """Fill in page.html."""
    environment = Environment(
        loader=PackageLoader("lplc.report", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["png"] = lambda file: f"data:image/png;base64,{base64.b64encode(file).decode()}"
    environment.tests["table"] = lambda item: isinstance(item, Table)
    template = environment.get_template("page.html")
    return template.render(summary=summary, chapters=chapters, mark=mark, version=__version__)
