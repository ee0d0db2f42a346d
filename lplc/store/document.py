"""Write a report's LaTeX document and its figures, and tell them from a user's files of the same names.

A figure can hold no mark, and the document is there to be edited. So a list beside them has the digest of each as lplc
wrote it. Only a file that still has that digest is replaced or removed.
"""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from lplc.errors import InputError
from lplc.files import file_digest, reading_files, writing_to
from lplc.store.folder import ELSEWHERE, refuse_unmarked, write_files

DOCUMENT, FIGURES, DIGESTS = "experiments.tex", "figures", "experiments.sha256"


def refuse_foreign_document(folder: Path, mark: str) -> None:
    """Raise ``InputError`` if the folder has a document that lplc did not write, or that was edited since."""
    refuse_unmarked(folder, mark, [DOCUMENT, DIGESTS])
    if os.path.lexists(folder / DOCUMENT) and DOCUMENT not in _unchanged(folder):
        raise InputError(
            f"{folder / DOCUMENT} has changed since lplc wrote it, or {DIGESTS} is gone. So it will not be "
            "overwritten. Rename it, or choose another folder with --out."
        )


def write_document(folder: Path, mark: str, files: Mapping[str, str | bytes], beside: Mapping[str, str]) -> None:
    """Write the document's ``files`` and those ``beside`` it, all or none. Remove figures that it no longer uses."""
    digests = {
        name: hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()
        for name, content in files.items()
    }
    ours = _unchanged(folder)
    for name in sorted(digests.keys() - ours - {DOCUMENT}):
        if os.path.lexists(folder / name) and _digest(folder / name) != digests[name]:
            raise InputError(f"{folder / name} is not as lplc wrote it, so it will not be overwritten. {ELSEWHERE}")
    listing = "".join([f"# {mark}\n", *(f"{digest}  {name}\n" for name, digest in digests.items())])
    with writing_to(folder / FIGURES, ELSEWHERE):
        write_files(folder, {**beside, **files, DIGESTS: listing}, outdated=ours - files.keys())


@reading_files()
def _unchanged(folder: Path) -> set[str]:
    """Name the files that are as the folder's list says. The list cannot name one outside the report."""
    if not (folder / DIGESTS).exists():
        return set()
    listed = set((folder / DIGESTS).read_text("utf-8", "replace").splitlines())
    names = {line.partition("  ")[2] for line in listed}
    present = {DOCUMENT, *(f"{FIGURES}/{path.name}" for path in (folder / FIGURES).glob("*"))}
    return {name for name in names & present if f"{_digest(folder / name)}  {name}" in listed}


@reading_files()
def _digest(path: Path) -> str | None:
    return file_digest(path) if path.is_file() else None
