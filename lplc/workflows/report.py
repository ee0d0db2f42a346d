"""``lplc report``: a page, tables to paste and a whole LaTeX document, from result folders."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from lplc.files import user_path
from lplc.outputs.owner import Output
from lplc.report.chapters import Chapter, chapter_of, sets_chapter
from lplc.report.document import document_files
from lplc.report.markup import Table, marked_texts
from lplc.report.names import named_together
from lplc.report.page import page_text
from lplc.report.summary import summary_of
from lplc.store.folder import DOCUMENT, FIGURES, REPORT_FILES
from lplc.store.reading import StoredFolder, read_folder, reading
from lplc.workflows.images import pictures_of
from lplc.workflows.request import out_folder


def report(paths: Sequence[str], out: str | None, *, images: bool) -> str:
    """Report on the result folders, and return what to print. A folder that is named twice counts once."""
    distinct = {user_path(path).resolve(): user_path(path) for path in paths}
    folders = [read_folder(path) for path in distinct.values()]
    target = out_folder(out, folders[0].path if len(folders) == 1 else Path("results", "report"))
    write_report(folders, target, images=images)
    return f"Wrote {', '.join(REPORT_FILES[:-1])} and {DOCUMENT} with its figures to {target}.\n"


def write_report(
    folders: Sequence[StoredFolder],
    target: Path,
    *,
    images: bool,
    claims: Chapter | None = None,
    beside: Mapping[str, str | bytes] | None = None,
) -> None:
    """Write the report into ``target``. Only ``images`` needs the data, and fits anything.

    A paper's ``claims`` follow the summary. They have files of their own to paste from, which go ``beside`` it.
    """
    output = Output(target, "report")
    output.check(REPORT_FILES)
    folders, chapters = named_together(folders), []
    for folder in folders:
        pictures = pictures_of(folder) if images else []
        with reading(folder.path):
            chapters.append(chapter_of(folder, pictures))
    if len(runs := [folder.run for folder in folders if folder.run]) > 1:
        chapters.insert(0, sets_chapter(runs))
    write_chapters(output, summary_of(folders), chapters, opening=[claims] if claims else [], beside=beside)


def write_chapters(
    output: Output,
    summary: Sequence[tuple[str, str]],
    chapters: Sequence[Chapter],
    *,
    opening: Sequence[Chapter] = (),
    beside: Mapping[str, str | bytes] | None = None,
) -> None:
    """Write the page, the document and the tables to paste, with the files ``beside`` them.

    The ``opening`` chapters come first, and are not among the tables to paste.
    """
    mark = f"Written by `lplc {output.command}`"
    pasted = [exhibit.item for chapter in chapters for exhibit in chapter.exhibits if exhibit.says]
    tables = marked_texts(mark, [item for item in pasted if isinstance(item, Table)])
    chapters = [*opening, *chapters]
    texts = dict(zip(REPORT_FILES[:-1], [page_text(mark, summary, chapters), *tables], strict=True))
    # Older reports have a list of their figures' digests.
    outdated = output.own_files(f"{FIGURES}/*", "experiments.sha256")
    output.write({**texts, **document_files(mark, summary, chapters), **(beside or {})}, outdated)
