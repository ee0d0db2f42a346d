"""Unpack one folder or file of a downloaded archive."""

import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from lplc.errors import InputError


def unpack(archive: Path, inside: str, target: Path) -> None:
    """Copy the files below ``inside`` in a zip or tar archive to ``target``, or that file. Links are not made."""
    try:
        for name, source in _files(archive):
            # Windows' rules are the stricter: they also see drives and backslashes.
            if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
                raise InputError(f"refused the archive: its member {name!r} points outside its folder")
            if PurePosixPath(name).is_relative_to(inside):
                path = target / PurePosixPath(name).relative_to(inside)
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    shutil.copyfileobj(source, file)
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError("the download is not a whole zip or tar archive") from error
    if not target.exists():
        raise InputError(f"the archive has no folder or file {inside}")


def _files(archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    with zipped.open(entry) as source:
                        yield entry.filename, source
    else:
        with tarfile.open(archive) as tarred:
            for member in tarred:
                if member.isfile() and (content := tarred.extractfile(member)):
                    yield member.name, content
