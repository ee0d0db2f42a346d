"""Say what a file is that a reader has failed on, where its first bytes show it."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lplc.data.tables.typed_files import SPREADSHEETS
from lplc.errors import InputError

# How a file starts, the extensions under which a reader takes such a file, and what it is under any other.
_KINDS = [
    (rb"version https://git-lfs", (), "a Git LFS pointer, and not the data. In its repository, run: git lfs pull"),
    (
        rb"# Created by Octave|Octave-1-[LB]",
        (),
        "in Octave's own format. Convert it in Octave: s = load('{text}'); save('-v7', 'data.mat', '-struct', 's')",
    ),
    (rb"(?i)\s*<(!doctype html|html)", (), "a web page, and not the data. Download the raw file that the page shows"),
    (
        rb".*\n((c|d|s|continuous|discrete|string)\t)+(c|d|s|continuous|discrete|string)\r?\n",
        (),
        "in Orange's format, with three header lines. Delete the second and the third",
    ),
    (
        rb"(?s)PK.*(\[Content_Types\]|xl/|opendocument)|\xd0\xcf\x11\xe0",
        SPREADSHEETS,
        "a spreadsheet. Give it its own extension, such as .xlsx",
    ),
    (
        rb"PK\x03\x04",
        (".npz", ".pt", ".pth", *SPREADSHEETS),
        "a zip archive. Unpack it, and name what it holds: python -m zipfile -e {path} {stem}",
    ),
    (rb"(?s).{257}ustar", (), "a tar archive. Unpack it, and name what it holds: tar -xf {path}"),
    (rb"\x1f\x8b", (), "compressed. Unpack it with gunzip {path}, or if it is a tar archive with tar -xf {path}"),
    (rb"BZh\d1AY", (), "compressed. Unpack it with: bunzip2 {path}"),
    (rb"\xfd7zXZ", (), "compressed. Unpack it with: unxz {path}"),
    (rb"MATLAB \d\.\d MAT-file", (".mat",), "a MATLAB file. Give it the extension .mat"),
    (rb"\x93NUMPY", (".npy",), "a NumPy array. Give it the extension .npy"),
    (rb"PAR1", (".parquet", ".pq"), "a Parquet file. Give it the extension .parquet"),
    (
        rb"\x80[\x02-\x05]|\x89HDF",
        (".mat", ".pt", ".pth"),
        "a pickle or an HDF5 file. Save its arrays with numpy.savez(file, X=samples, y=labels)",
    ),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", (), "an image, where a file with features is expected"),
]


@contextmanager
def naming_other_files(path: Path) -> Iterator[None]:
    """Replace a reader's message if the file is of a kind that the reader does not take."""
    try:
        yield
    except InputError as error:
        with path.open("rb") as file:
            start = file.read(1024)
        for signature, suffixes, kind in _KINDS:
            if re.match(signature, start) and path.suffix.lower() not in suffixes:
                advice = kind.format(text=path, path=shlex.quote(str(path)), stem=shlex.quote(path.stem))
                raise InputError(f"{path} is {advice}") from error
        raise
