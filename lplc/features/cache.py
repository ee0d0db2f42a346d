"""Keep features and fitted steps on disk, and never hand out a file that is damaged.

Every file appears whole or not at all, and any may be deleted. Beside each lies a *receipt* with its checksum.

The features of images are kept in *pieces*: matrices whose receipts also list the digest of each row's image.
An extraction writes a small piece, a *chunk*, for every few images, and at the end joins them into one piece. So any
earlier extraction by the same step, finished or not, saves the work for the images that it reached.
"""

import hashlib
import io
import shutil
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

import numpy as np

from lplc.errors import InputError, counted, log
from lplc.features.step import Images, Matrix, NotCachedError, State
from lplc.files import (
    CACHE_ADVICE,
    cache_folder,
    file_digest,
    remove_drafts,
    replacing,
    take_lock,
    value_digest,
    writing_to,
)
from lplc.progress import progress_bar

Extraction = Callable[[Images], Generator[Matrix]]  # yields the images' features in order, a chunk at a time


@dataclass(frozen=True)
class Cache:
    """The cached results of feature steps. Below, ``name`` is a step's, and ``key`` a digest of all that decides one.

    Without ``may_compute``, a result that is absent or damaged raises ``NotCachedError``, and nothing is written.
    ``checksums`` collects the SHA-256 of each file that was found sound, so that no file is read twice for that.
    It must not outlive one command.
    """

    may_compute: bool = True
    checksums: dict[Path, str] = field(default_factory=dict)

    def state(self, name: str, key: str, fit: Callable[[], State]) -> State:
        """Return what a step has learned, and call ``fit`` for it if it is not cached."""
        path = _folder(name, key) / "state.npz"
        self._provide(path, lambda: _write(path, [_npz_bytes(fit())]))
        with np.load(path) as arrays:
            return dict(arrays)

    def matrix(self, name: str, key: str, n_rows: int, blocks: Callable[[], Iterable[Matrix]]) -> Path:
        """Return the .npy file that holds the blocks of rows, one below the other."""
        path = _folder(name, key) / "features.npy"
        return self._provide(path, lambda: _write(path, _npy_bytes(n_rows, blocks())))

    def image_rows(self, name: str, key: str, images: Images, extract: Extraction, title: str) -> Path:
        """Return the .npy file with a row for each image. The key leaves out the images, so sets share their work.

        ``title`` names the work in the log.
        """
        path = _folder(name, key) / f"{value_digest(list(images.digests))}.npy"
        return self._provide(path, partial(self._join_pieces, title, path, images, extract))

    def _provide(self, path: Path, write: Callable[[], str]) -> Path:
        """See to it that the file is there and sound. ``write`` makes it, and returns its checksum."""
        if self._is_sound(path):
            return path
        if not self.may_compute:
            raise NotCachedError
        waiting = f"Another process is computing the features in {path.parent}. Waiting for it to end."
        with writing_to(path.parent, CACHE_ADVICE), take_lock(path.parent / ".lock", waiting):
            remove_drafts(path.parent)
            if not self._keep_if_sound(path):  # the other process may have made it
                self.checksums[path] = write()
        return path

    def _is_sound(self, path: Path) -> bool:
        """Tell whether the file is there, and has the checksum that its receipt gives."""
        if path not in self.checksums:
            with suppress(OSError):
                if (checksum := file_digest(path)) == _read_receipt(path)[0]:
                    self.checksums[path] = checksum
        return path in self.checksums and path.exists()

    def _keep_if_sound(self, path: Path) -> bool:
        """Do as ``_is_sound``, and also remove a damaged file with a warning. The caller must hold the lock."""
        if path.exists() and not self._is_sound(path):
            log.warning("the cached file %s is damaged, so its content is computed again.", path)
            self._remove(path)
        return path.exists()

    def _remove(self, path: Path) -> None:
        self.checksums.pop(path, None)
        path.unlink()
        path.with_suffix(".receipt").unlink(missing_ok=True)

    def _join_pieces(self, title: str, path: Path, images: Images, extract: Extraction) -> str:
        """Extract the images that no piece has, and write the piece that has them all in order. Return its checksum."""
        folder, digests = path.parent, set(images.digests)
        _extract_missing(title, folder, images, extract, known=set(self._find_rows(folder, digests)))
        # This reads the new chunks back, because damage that is copied from one would get a valid receipt.
        places = self._find_rows(folder, digests)
        if places.keys() != digests:
            raise OSError("a file was damaged or deleted soon after it was written")
        mapped = lru_cache(16)(partial(np.load, mmap_mode="r"))  # few at a time, since each map holds a file open
        rows = (mapped(piece)[[row]] for piece, row in (places[digest] for digest in images.digests))
        checksum = _write(path, _npy_bytes(len(images), rows), images.digests)
        mapped.cache_clear()  # Windows removes no file that is mapped
        for chunk in folder.glob("chunk-*.npy"):
            if digests.issuperset(_read_receipt(chunk)[1]):
                self._remove(chunk)
        return checksum

    def _find_rows(self, folder: Path, digests: set[str]) -> dict[str, tuple[Path, int]]:
        """Return, for as many of these images as possible, a sound piece and the row in it that has their features."""
        places: dict[str, tuple[Path, int]] = {}
        for piece in sorted(folder.glob("*.npy")):
            _, listed = _read_receipt(piece)
            new = {
                digest: (piece, row) for row, digest in enumerate(listed) if digest in digests and digest not in places
            }
            # A piece that adds nothing is not worth reading. One that lists nothing has a damaged receipt.
            if (new or not listed) and self._keep_if_sound(piece):
                places |= new
        return places


def forget(name: str) -> None:
    """Delete all results of the step of this name, whatever its options and inputs were."""
    for folder in (cache_folder() / "features").glob(f"{name}-*"):
        with writing_to(folder, CACHE_ADVICE):
            shutil.rmtree(folder)


def _folder(name: str, key: str) -> Path:
    return cache_folder().absolute() / "features" / f"{name}-{key[:32]}"


def _extract_missing(title: str, folder: Path, images: Images, extract: Extraction, known: set[str]) -> None:
    """Write chunks for the images whose digests are not ``known``. Of equal images, one is extracted."""
    missing = list({digest: i for i, digest in enumerate(images.digests) if digest not in known}.values())
    n_done = sum(digest in known for digest in images.digests)
    log.info("%s of %s: %d cached.", title, counted(len(images), "image"), n_done)
    if not missing:
        return
    missing_images = images.take(missing)
    digests = iter(missing_images.digests)
    with progress_bar(total=len(missing), unit="image") as bar, closing(extract(missing_images)) as chunks:
        try:
            for rows in chunks:
                of_chunk = list(islice(digests, len(rows)))
                _write(folder / f"chunk-{value_digest(of_chunk)}.npy", _npy_bytes(len(rows), [rows]), of_chunk)
                n_done += len(rows)
                bar.update(len(rows))
        except InputError as error:
            if not n_done:
                raise
            raise InputError(f"{str(error).rstrip('.')}. The features of {n_done} images are kept.") from error


def _npz_bytes(state: State) -> bytes:
    # Before NumPy 2.2, savez would store `allow_pickle=False` as one more array. Loading refuses pickles anyway.
    np.savez(buffer := io.BytesIO(), **state)  # type: ignore[arg-type]
    return buffer.getvalue()


def _npy_bytes(n_rows: int, blocks: Iterable[Matrix]) -> Iterator[bytes]:
    """Yield a .npy file in parts. It is not written through a map, where a full disk would kill the process."""
    for number, block in enumerate(blocks):
        if number == 0:
            header = {"descr": "<f4", "fortran_order": False, "shape": (n_rows, block.shape[1])}
            np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
            yield buffer.getvalue()
        yield np.asarray(block, dtype="<f4").tobytes()


def _write(path: Path, parts: Iterable[bytes], image_digests: Sequence[str] = ()) -> str:
    """Write a file and its receipt, and return its checksum.

    The receipt's lines are a seal over the other lines, the checksum, and the digest of each row's image.
    It is in place before the file is, so an interruption never leaves a file that seems damaged.
    """
    checksum = hashlib.sha256()
    with replacing(path) as file, replacing(path.with_suffix(".receipt")) as receipt:
        for part in parts:
            checksum.update(part)
            file.write(part)
        lines = [checksum.hexdigest(), *image_digests]
        receipt.write("\n".join([_seal(path, lines), *lines]).encode())
    return checksum.hexdigest()


def _read_receipt(path: Path) -> tuple[str | None, list[str]]:
    """Return the file's checksum and its images' digests, or ``None, []`` if the receipt is absent or damaged."""
    with suppress(OSError, ValueError):
        seal, *lines = path.with_suffix(".receipt").read_bytes().decode().split("\n")
        if seal == _seal(path, lines):
            return lines[0], lines[1:]
    return None, []


def _seal(path: Path, lines: list[str]) -> str:
    """Hash a receipt's lines with the file's place in the cache, so that they vouch for no other file."""
    return value_digest([path.parent.name, path.name, lines])
