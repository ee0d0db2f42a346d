"""The loader ``images``: a folder for each class."""

import logging
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from PIL import Image

from lplc.data.images import FORMATS
from lplc.data.samples import PARTS, Samples, image_files
from lplc.errors import InputError, counted

log = logging.getLogger(__name__)

# Photos that lplc cannot decode. To skip them would change the data set without a word.
_UNREAD = {f".{kind}" for kind in "heic heif avif jp2 jxl dng cr2 cr3 nef arw raf orf rw2 pef srw".split()}  # noqa: SIM905
# As in training_set or seg_test.
_WORDY_PART = re.compile(rf"(?:\w+[_ -])?({'|'.join(PARTS)})(?:[_ -]?(?:set|data|dataset|images|imgs))?")
# The files by which lplc knows its own output.
_OUTPUTS = ({"counts.csv", "montage.png"}, {"manifest.json", "runs.csv"})

Steps = tuple[str, ...]  # of a path below the data's folder


def read_folder(folder: Path) -> Samples:
    """Classes may lie below ``train``, ``test`` and ``val``, which then give the official split."""
    skipped: list[Path] = []
    files = {path.relative_to(folder).parts: path for path in _images_below(folder, skipped, ())}
    part_of = _parts(files)
    depth = int(bool(part_of))
    found = []
    for whole, path in sorted(files.items()):
        # An archive is often unpacked into a folder of its own name.
        steps = whole[1:] if depth and len(whole) > 3 and whole[0] == whole[1] else whole
        if depth and len(steps) > 1 and steps[0] not in part_of:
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
    _check_the_level(folder, [steps[depth:] for _, steps, _ in found])
    parts = [part_of[steps[0]] for _, steps, _ in found] if depth else None
    return image_files(folder, [(name, path) for name, _, path in found], parts)


def _parts(files: Mapping[Steps, Path]) -> dict[str, str]:
    """The top folders that are parts of a split. A folder `train` with no folders in it is a class of vehicles."""
    nested = {steps[0] for steps in files if len(steps) > 2}
    tops = {steps[0] for steps in files if len(steps) > 1}
    parts = {top: PARTS[match[1]] for top in tops if (match := _WORDY_PART.fullmatch(top.lower()))}
    if nested == parts.keys() == tops and len(set(parts.values())) > 1:
        return parts
    plain = {top: part for top, part in parts.items() if top.lower() in PARTS}
    return plain if nested & plain.keys() else {}


def _check_the_level(folder: Path, samples: list[Steps]) -> None:
    """The real classes may lie one folder deeper."""
    inner: dict[str, set[str]] = defaultdict(set)
    for steps in samples:
        inner[steps[0]].update(steps[1:-1][:1])
    if len(common := sorted(set.intersection(*inner.values()))) < 2:
        return
    classes, names = (", ".join(sorted(own)[:3]) for own in (inner, common))
    if len(inner) == 1:
        raise InputError(f"{folder} has only the class {classes!r}. If {names} are classes, name {folder / classes}")
    log.warning(
        "the classes are %s and so on, and each holds the folders %s. If those are the classes, name the outer ones "
        "train and test.",
        classes,
        names,
    )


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
        elif path.is_dir() and _may_hold_samples(path):
            yield from _images_below(path, skipped, (*above, folder.resolve()))
        elif _is_image(path):
            yield path
        else:
            skipped.append(path)


def _may_hold_samples(folder: Path) -> bool:
    names = {path.name for path in folder.iterdir()}
    return bool(names) and not any(output <= names for output in _OUTPUTS)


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
