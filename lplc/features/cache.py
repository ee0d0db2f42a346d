"""Features and fitted steps on disk. Every file appears whole or not at all, and any may be deleted.

The features of images are kept in pieces: a matrix, and beside it the digests of its images. So any earlier
extraction by the same step, finished or not, saves the work for the images that it reached.
"""

import json
import logging
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock

from lplc.errors import InputError, counted
from lplc.features.step import Images, Matrix, NotCachedError, State
from lplc.files import CACHE_ADVICE, cache_folder, remove_drafts, replacing, value_digest, write_atomically, writing_to
from lplc.progress import progress_bar

log = logging.getLogger(__name__)

CHUNK = 128  # images; the most work that a worker loses in an interruption
_DAMAGE = (OSError, ValueError, EOFError, BadZipFile)


@dataclass(frozen=True)
class Cache:
    """``name`` is a step's, and ``key`` a digest of all that the result depends on."""

    may_compute: bool = True

    def state(self, name: str, key: str, fit: Callable[[], State]) -> State:
        path = _folder(name, key) / "state.npz"
        if (state := _read_state(path)) is None:
            with self._working(path.parent):
                if (state := _read_state(path)) is None:
                    state = fit()
                    with replacing(path) as file:
                        np.savez(file, allow_pickle=False, **state)
        return state

    def matrix(self, name: str, key: str, n_rows: int, blocks: Callable[[], Iterable[Matrix]]) -> Path:
        """The .npy file with the blocks of rows, one below the other."""
        path = _folder(name, key) / "features.npy"
        if _mapped(path) is None:
            with self._working(path.parent):
                if _mapped(path) is None:
                    _write_matrix(path, n_rows, blocks())
        return path

    def image_rows(
        self, name: str, key: str, images: Images, extract: Callable[[Sequence[Images]], Generator[Matrix]]
    ) -> Path:
        """The .npy file with a row for each image. Here the key leaves out the images."""
        path = _folder(name, key) / f"{value_digest(list(images.digests))}.npy"
        if _mapped(path) is None:
            with self._working(path.parent):
                if _mapped(path) is None:
                    _extract_missing(name, path.parent, images, extract)
                    _join(path, images.digests)
        return path

    @contextmanager
    def _working(self, folder: Path) -> Iterator[None]:
        """A second process waits here, and then finds the work done."""
        if not self.may_compute:
            raise NotCachedError
        with writing_to(folder, CACHE_ADVICE), FileLock(folder / ".lock"):
            remove_drafts(folder)
            yield


def _folder(name: str, key: str) -> Path:
    return cache_folder().absolute() / "features" / f"{name}-{key[:32]}"


def _read_state(path: Path) -> State | None:
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            return dict(arrays)
    except _DAMAGE:
        return None


def _mapped(path: Path) -> Matrix | None:
    try:
        return np.load(path, mmap_mode="r")
    except _DAMAGE:
        return None


def _write_matrix(path: Path, n_rows: int, blocks: Iterable[Matrix]) -> None:
    """Not through a map, where a full disk would kill the process."""
    with replacing(path) as file:
        for number, block in enumerate(blocks):
            if number == 0:
                header = {"descr": "<f4", "fortran_order": False, "shape": (n_rows, block.shape[1])}
                np.lib.format.write_array_header_1_0(file, header)
            file.write(np.ascontiguousarray(block, dtype="<f4").data)


def _write_piece(path: Path, digests: Sequence[str], blocks: Iterable[Matrix]) -> None:
    write_atomically({path.with_suffix(".json"): json.dumps(list(digests))})
    _write_matrix(path, len(digests), blocks)


def _index(folder: Path) -> dict[str, tuple[Path, int]]:
    """For each image's digest, a piece and a row that hold its features."""
    index: dict[str, tuple[Path, int]] = {}
    for path in sorted(folder.glob("*.npy")):
        try:
            digests = json.loads(path.with_suffix(".json").read_bytes())
        except _DAMAGE:
            continue
        if _mapped(path) is not None:
            index |= {digest: (path, row) for row, digest in enumerate(digests)}
    return index


def _extract_missing(
    name: str, folder: Path, images: Images, extract: Callable[[Sequence[Images]], Generator[Matrix]]
) -> None:
    known = _index(folder)
    missing = list({digest: i for i, digest in enumerate(images.digests) if digest not in known}.values())
    n_done = sum(digest in known for digest in images.digests)
    log.info("%s of %s: %d cached.", name, counted(len(images), "image"), n_done)
    if not missing:
        return
    chunks = [images.take(missing[first : first + CHUNK]) for first in range(0, len(missing), CHUNK)]
    with progress_bar(total=len(missing), unit="image") as bar, closing(extract(chunks)) as results:
        try:
            for chunk, rows in zip(chunks, results, strict=True):
                _write_piece(folder / f"chunk-{value_digest(list(chunk.digests))}.npy", chunk.digests, [rows])
                n_done += len(chunk)
                bar.update(len(chunk))
        except InputError as error:
            if not n_done:
                raise
            raise InputError(f"{str(error).rstrip('.')}. The features of {n_done} images are kept.") from error


def _join(path: Path, digests: Sequence[str]) -> None:
    """Write the piece that has these images in order, and drop the chunks that then add nothing."""
    index = _index(path.parent)
    piece = lru_cache(16)(lambda source: np.load(source, mmap_mode="r"))  # each map holds a file open
    _write_piece(path, digests, (piece(source)[row : row + 1] for source, row in map(index.__getitem__, digests)))
    piece.cache_clear()
    needed = {index[digest][0] for digest in index.keys() - set(digests)}
    for chunk in set(path.parent.glob("chunk-*.npy")) - needed:
        chunk.unlink()
        chunk.with_suffix(".json").unlink(missing_ok=True)
