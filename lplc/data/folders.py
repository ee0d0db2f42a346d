"""The loader ``images``: a folder for each class."""

import logging
import os
import warnings
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from lplc.data.images import FORMATS
from lplc.data.samples import PARTS, Samples, image_files
from lplc.errors import InputError, counted

log = logging.getLogger(__name__)

# Photos that lplc cannot decode. To skip them would change the data set without a word.
_UNREAD = {f".{kind}" for kind in "heic heif avif jp2 jxl dng cr2 cr3 nef arw raf orf rw2 pef srw".split()}  # noqa: SIM905


def read_folder(folder: Path) -> Samples:
    """Classes may lie below ``train``, ``test`` and ``val``, which then give the official split."""
    skipped: list[Path] = []
    files = {path.relative_to(folder).parts: path for path in _images_below(folder, skipped, ())}
    # A folder `train` with no folders in it is a class of vehicles.
    depth = int(any(len(steps) > 2 and steps[0].lower() in PARTS for steps in files))
    found = []
    for steps, path in sorted(files.items()):
        if depth and len(steps) > 1 and steps[0].lower() not in PARTS:
            raise InputError(
                f"{folder} has classes below folders such as train and test, and also images in {steps[0]}. "
                "Move that folder away, or point dataset.path at the one folder that holds the classes."
            )
        if len(steps) <= depth + 1:
            skipped.append(path)
        elif path.suffix.lower() in _UNREAD:
            raise InputError(f"{path} has a format that lplc does not read. Convert it to JPEG or PNG")
        else:
            found.append((steps[depth], steps, path))
    if not found:
        raise InputError(f"{folder} has no images in folders of their class, such as {folder / 'cat' / '1.jpg'}")
    if skipped:
        first = min(skipped).relative_to(folder)
        log.info("Skipped %s, such as %s: not images in a class's folder.", counted(len(skipped), "item"), first)
    found.sort()
    parts = [PARTS[steps[0].lower()] for _, steps, _ in found] if depth else None
    return image_files(folder, [(name, path) for name, _, path in found], parts)


def images_at(path: Path) -> list[Path]:
    """A file itself, or the images at any depth below a folder."""
    if not path.is_dir():
        return [path]
    skipped: list[Path] = []
    found = sorted(_images_below(path, skipped, ()))
    if not found:
        raise InputError(f"{path} has no images")
    if skipped:
        log.info("Skipped %s, such as %s: not images.", counted(len(skipped), "item"), min(skipped))
    return found


def _images_below(folder: Path, skipped: list[Path], above: tuple[Path, ...]) -> Iterator[Path]:
    if folder.resolve() in above:
        raise InputError(f"{folder} is a link to a folder that holds it")
    for path in folder.iterdir():
        if path.name.startswith(".") or path.name == "__MACOSX":
            skipped.append(path)
        elif os.fsencode(path.name).decode(errors="replace") != path.name:
            raise InputError(f"the name of {os.fspath(path)!a} is not UTF-8 text. Rename it")
        elif path.is_dir() and any(path.iterdir()):
            yield from _images_below(path, skipped, (*above, folder.resolve()))
        elif _is_image(path):
            yield path
        else:
            skipped.append(path)


def _is_image(path: Path) -> bool:
    """By the extension, so that a damaged file is reported; without a known one, by the content."""
    if path.suffix.lower() in _UNREAD or Image.registered_extensions().get(path.suffix.lower()) in FORMATS:
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            Image.open(file, formats=FORMATS)
        except Image.DecompressionBombError:
            return True
        except (OSError, ValueError):
            return False
    return True
