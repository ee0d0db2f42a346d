"""Files of named arrays. The shapes are known before an array is read, so that a huge one is refused quickly."""

import math
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, NoReturn

import numpy as np
from numpy.lib import format as npy

from lplc.errors import InputError
from lplc.limits import require_within_limit

UNREAD_KINDS = (
    "a table, a string or categorical array, or an array with a cell or a struct for each sample. "
    "Save numbers as plain matrices, and texts with cellstr"
)
# The search for samples and labels tries each array with each other one.
MOST_ARRAYS = 500
# A container with more arrays has some for each sample, and none that holds them all.
MOST_ENTRIES = 100


@dataclass(frozen=True)
class Variable:
    """An array in a file, which is read only when ``load`` is called."""

    shape: tuple[int, ...]
    item_size: int
    load: Callable[[], np.ndarray]

    @property
    def n_bytes(self) -> int:
        """Its size as it is read or as float32, whichever is more."""
        return math.prod(self.shape) * max(self.item_size, 4)


Listing = Iterator[tuple[str, Variable]]


@dataclass(frozen=True)
class ArrayFile:
    """An open file of named arrays."""

    path: Path
    variables: dict[str, Variable]

    def read(self, name: str) -> np.ndarray:
        """Read one array, unless it is too large."""
        require_within_limit(f"{self.path}: {name}", self.variables[name].n_bytes)
        with reading(self.path):
            return self.variables[name].load()

    def contents(self, names: Iterable[str] | None = None) -> str:
        """List these arrays, or else all, with their shapes, for a message."""
        listed = [f"{name} ({shown(self.variables[name].shape)})" for name in names or self.variables]
        return ", ".join([*listed[:30], "..."] if len(listed) > 30 else listed) or "nothing"


def array_file(path: Path, listing: Listing) -> ArrayFile:
    """Collect a file's variables, unless there are too many."""
    with reading(path):
        variables = dict(islice(listing, MOST_ARRAYS + 1))
    if len(variables) > MOST_ARRAYS:
        raise InputError(f"{path} holds over {MOST_ARRAYS} arrays, which is the limit. Save the samples as one matrix")
    return ArrayFile(path, variables)


def unread(path: Path, name: str, kind: str = UNREAD_KINDS) -> Variable:
    """Return a variable without a shape, which says what it is if it is asked for."""

    def refuse() -> NoReturn:
        raise InputError(f"{path}: {name} is {kind}")

    return Variable((), 0, refuse)


def shown(shape: tuple[int, ...]) -> str:
    """Write a shape as in ``40 x 30``."""
    return " x ".join(map(str, shape)) or "no array"


@contextmanager
def reading(path: Path, kind: str = "") -> Iterator[None]:
    """Turn any failure to read the file into a message that names it, and its kind or else its extension."""
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"{path} does not fit into the memory that is left") from error
    except Exception as error:  # a damaged file makes its library raise almost any type
        raise InputError(f"{path} is not a readable {kind or path.suffix.lower()} file ({error})") from error


@contextmanager
def open_npz(path: Path) -> Iterator[ArrayFile]:
    """Open a .npz file, and read only the shapes of its arrays."""
    with path.open("rb") as file:
        with reading(path):
            archive = zipfile.ZipFile(file)
        names = [member.removesuffix(".npy") for member in archive.namelist() if member.endswith(".npy")]
        listing = ((name, _npy_variable(path, name, partial(archive.open, f"{name}.npy"))) for name in names)
        yield array_file(path, listing)


@contextmanager
def open_npy(path: Path) -> Iterator[ArrayFile]:
    """Open a .npy file, and read only the shape of its array, which takes the file's name."""
    with reading(path):
        variable = _npy_variable(path, path.stem, lambda: path.open("rb"))
    yield ArrayFile(path, {path.stem: variable})


def _npy_variable(path: Path, name: str, open_bytes: Callable[[], IO[bytes]]) -> Variable:
    """Read the shape of an array in NumPy's format. ``open_bytes`` opens its file, or its member of an archive."""
    with open_bytes() as file:
        read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)

    def load() -> np.ndarray:
        if dtype.hasobject:
            raise InputError(
                f"{path} holds Python objects in {name}, and loading those could run code. "
                "Save it with .astype(str) or .astype(float)"
            )
        with open_bytes() as file:
            return npy.read_array(file, allow_pickle=False)

    return Variable(shape, dtype.itemsize, load)
