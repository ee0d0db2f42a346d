"""Digests, atomic writes, locks, and the folders that lplc knows."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from lplc.errors import InputError, log
from lplc.sources import PACKAGE

CACHE_ADVICE = "Set LPLC_CACHE to a writable folder with free space."


def bundled(name: str) -> Path:
    """``configs``, ``datasets`` or ``leaderboard``: the folder in an installed package, or beside it in a checkout."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parent / name


def user_path(text: str | os.PathLike[str]) -> Path:
    """With a leading ``~`` expanded as a shell does it: ``~name`` stays as it is where there is no such user."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def path_from(folder: Path, path: Path) -> str:
    """Write the path as a config in the folder names it: relative, unless it is on another drive."""
    start, end = folder.resolve(), path.resolve()
    return (Path(os.path.relpath(end, start)) if start.anchor == end.anchor else end).as_posix()


def cache_folder() -> Path:
    return user_path(os.environ.get("LPLC_CACHE") or user_cache_path("lplc"))


def download_root() -> Path:
    return cache_folder() / "data"


def data_roots() -> list[Path]:
    """The folders of ``LPLC_DATA`` in order, then the downloads."""
    listed = os.environ.get("LPLC_DATA", "").split(os.pathsep)
    return [user_path(folder) for folder in listed if folder] + [download_root()]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_digest(file_digests: Iterable[str]) -> str:
    """The SHA-256 of the files' sorted digests, one a line. It depends on no name and no folder layout."""
    return hashlib.sha256("".join(sorted(f"{digest}\n" for digest in file_digests)).encode()).hexdigest()


def array_digest(array: np.ndarray) -> str:
    digest = hashlib.sha256(f"{array.dtype.str}{array.shape}".encode())
    digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def value_digest(value: Any) -> str:
    """The SHA-256 of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@contextmanager
def reading_files(prefix: str = "") -> Iterator[None]:
    """Turn a failure to read a file into a message that starts with ``prefix``. It also serves as a decorator."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{prefix}cannot read {error.filename}: {error.strerror}") from error


@contextmanager
def writing_to(folder: Path, way_out: str) -> Iterator[None]:
    """Create the folder, and turn a failure to write in it into a message."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror or error}. {way_out}") from error


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Yield an unused, hidden name beside the path. A file that is left under that name is deleted."""
    draft = path.with_name(f".lplc-{secrets.token_hex(8)}.tmp")
    try:
        yield draft
    finally:
        with suppress(OSError):  # it must not hide why the draft could not be written
            draft.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of ``path`` once it is whole and on the disk."""
    with draft_of(path) as draft:
        with draft.open("xb") as file:
            yield file
            to_disk(file)
        draft.replace(path)


def remove_drafts(folder: Path) -> None:
    """Those that a killed process left. The caller must hold the folder's lock."""
    for draft in folder.glob(".lplc-*.tmp"):
        draft.unlink()


def write_atomically(texts: Mapping[Path, str | bytes]) -> None:
    """Write each text to its file, so that none is ever partial. The user's files go through ``outputs`` instead."""
    for path, text in texts.items():
        with replacing(path) as file:
            file.write(text.encode() if isinstance(text, str) else text)


def to_disk(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())


def take_lock(path: Path, waiting_message: str) -> AbstractContextManager[object]:
    """Lock the file, and log the message if that means waiting. Leaving ``with`` on the result releases the lock."""
    lock = FileLock(path)
    try:
        return lock.acquire(timeout=0)
    except Timeout:
        log.info(waiting_message)
    return lock.acquire()
