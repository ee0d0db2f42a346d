"""The loader ``images``: read a folder of images, whose classes are its folders or are in the files' names."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from PIL import Image

from lplc.data.images import FORMATS, quietly
from lplc.data.proposals import class_patterns
from lplc.data.samples import PARTS, Samples, composed, image_files
from lplc.data.tables.options import OptionNeededError
from lplc.errors import InputError, counted, log

# Photos that lplc cannot decode. To skip them would change the data set without a word.
_UNREAD_SUFFIXES = ".jp2 .jxl .dng .cr2 .cr3 .nef .arw .raf .orf .rw2 .pef .srw".split()  # noqa: SIM905
# The folder of a part of a split, also with more words, as in training_set or seg_test.
_PART_FOLDER = re.compile(rf"(?:\w+[_ -])?({'|'.join(PARTS)})(?:[_ -]?(?:set|data|dataset|images|imgs))?")
# Images that their names mark as no samples: backups, and CroppedYale's damaged files and shots with no flash.
_SET_ASIDE = re.compile(r".+(\.\w+(\.bad|\.bak|\.old|\.orig|~)|_P\d\d_Ambient\.pgm)")
# Where lplc's own output has pictures, by a file that it writes beside them.
_OUTPUTS = {
    "counts.csv": ("montage.png", "duplicates.png"),
    "runs.csv": ("sweeps",),
    "report.html": ("figures",),
    "claims.md": ("overview.png",),
}

Route = tuple[str, ...]  # the names of the folders down to a file, and the file's own


def read_folder(folder: Path, class_depth: int | None = None, exclude: Collection[str] | None = None) -> Samples:
    """Read the samples, sorted by class and then by path. A class is named by ``class_depth`` folders, or else by one.

    Classes may lie below ``train``, ``test`` and ``val``, which then give the official split.
    """
    skipped: list[Path] = []
    files = _sample_files(folder, exclude, skipped)
    part_of = _part_folders(files)
    class_level = 1 if part_of else 0  # where in a route the class's folder is
    class_end, found = class_level + (class_depth or 1), []
    for full_route, path in sorted(files.items()):
        # An archive is often unpacked into a folder of its own name, as in train/train/cat/1.jpg.
        is_doubled = part_of and len(full_route) > 3 and full_route[0] == full_route[1]
        route = full_route[1:] if is_doubled else full_route
        if part_of and len(route) > 1 and route[0] not in part_of:
            raise InputError(
                f"{folder} has classes below folders such as train and test, and also images in {route[0]}. "
                "Move that folder away, or point dataset.path at the one folder that holds the classes."
            )
        if len(route) <= class_level + 1:
            skipped.append(path)
        elif len(route) <= class_end:
            raise InputError(f"{path} lies in fewer folders than dataset.class_depth. Move it, or set dataset.exclude")
        else:
            found.append((composed("/".join(route[class_level:class_end])), route, _readable(path)))
    if not found:
        patterns = proposed_patterns(folder) or [r"(.+)_\d+"]
        raise InputError(
            f"{folder} has no images in folders of their class, such as {folder / 'cat' / '1.jpg'}. If the class is in "
            f"a file's name, set dataset.class_pattern to a regular expression such as '{patterns[0]}'. For a file of "
            "features or a list of images, name that file"
        )
    _log_skipped([path.relative_to(folder) for path in skipped], "not images in a class's folder")
    found.sort()
    if class_depth is None:
        _check_class_level(folder, [route[class_level:] for _, route, _ in found])
    parts = [part_of[route[0]] for _, route, _ in found] if part_of else None
    return image_files(folder, [(class_name, path) for class_name, _, path in found], parts)


def read_by_pattern(folder: Path, pattern: str, exclude: Collection[str] | None) -> Samples:
    """Read the images at any depth, sorted by class and then by path. The pattern's group finds a name's class.

    Top folders such as ``train`` and ``test`` give the official split.
    """
    skipped: list[Path] = []
    files = _sample_files(folder, exclude, skipped)
    if not files:
        raise InputError(f"{folder} has no images")
    found = []
    for route, path in sorted(files.items()):
        match = re.search(pattern, _stem(path)) or re.search(pattern, path.name)
        if not (match and match[1]):
            raise InputError(f"dataset.class_pattern '{pattern}' finds no class in {path}. Change it, or move the file")
        found.append((composed(match[1]), route, _readable(path)))
    _log_skipped([path.relative_to(folder) for path in skipped], "not images")
    found.sort()
    parts = [part_named(route[0]) if len(route) > 1 else "" for _, route, _ in found]
    if len(set(parts) - {""}) > 1 and not all(parts):
        raise InputError(f"{folder} has folders such as train and test, and {found[parts.index('')][2]} is in none")
    has_split = all(parts) and len(set(parts)) > 1
    return image_files(folder, [(class_name, path) for class_name, _, path in found], parts if has_split else None)


def proposed_patterns(folder: Path) -> list[str]:
    """Return the class patterns that suit a folder with no folders of classes, the likeliest first."""
    paths = [path for path in _images_below(folder, []) if not _SET_ASIDE.fullmatch(path.name)]
    return [] if has_class_folders(folder) else class_patterns([_stem(path) for path in paths])


def has_images(folder: Path) -> bool:
    return any(_images_below(folder, []))


def has_class_folders(folder: Path) -> bool:
    """Tell whether the images lie in folders of several names, beside those of a split's parts."""
    routes = {path.parent.relative_to(folder).parts for path in _images_below(folder, [])}
    return len({name for route in routes for name in route if not part_named(name)}) > 1


def is_excluded(route: Route, patterns: Collection[str] | None) -> bool:
    """Tell whether a pattern matches the file's path, its name, or that of a folder on the way."""
    names = ["/".join(route), *route, *("/".join(route[:depth]) for depth in range(2, len(route)))] if patterns else []
    return any(
        name == pattern.rstrip("/") or fnmatchcase(name, pattern) for name in names for pattern in patterns or ()
    )


def images_at(path: Path, exclude: Collection[str] | None = None) -> list[Path]:
    """Return a file itself, or the images at any depth below a folder."""
    if not path.is_dir():
        return [path]
    skipped: list[Path] = []
    found = sorted(
        file for file in _images_below(path, skipped) if not is_excluded(file.relative_to(path).parts, exclude)
    )
    if not found:
        raise InputError(f"{path} has no images")
    _log_skipped(skipped, "not images")
    return found


def _sample_files(folder: Path, exclude: Collection[str] | None, skipped: list[Path]) -> dict[Route, Path]:
    """Find the images by their routes, but for those that are set aside. What is no image is added to ``skipped``."""
    images = sorted(_images_below(folder, skipped))
    paths = [path for path in images if not is_excluded(path.relative_to(folder).parts, exclude)]
    if exclude:
        log.info("dataset.exclude leaves out %d of the %d images in %s.", len(images) - len(paths), len(images), folder)
    if set_aside := [path.name for path in paths if _SET_ASIDE.fullmatch(path.name)]:
        log.warning(
            "left out %s whose names mark them as damaged, as backups or as unlit, such as %s. To use one, rename it.",
            counted(len(set_aside), "image"),
            " and ".join({Path(name).suffix: name for name in set_aside}.values()),
        )
    return {path.relative_to(folder).parts: path for path in paths if not _SET_ASIDE.fullmatch(path.name)}


def _readable(path: Path) -> Path:
    if path.suffix.lower() in _UNREAD_SUFFIXES:
        raise InputError(f"{path} has a format that lplc does not read. Convert it to JPEG or PNG")
    return path


def _stem(path: Path) -> str:
    """Return the name without an image's extension. Any other stays, as in subject01.happy."""
    return path.stem if has_image_suffix(path.name) else path.name


def part_named(folder_name: str) -> str:
    """Return the part of a split that a folder is named after, or an empty text."""
    match = _PART_FOLDER.fullmatch(folder_name.lower())
    return PARTS[match[1]] if match else ""


def _log_skipped(skipped: list[Path], reason: str) -> None:
    if skipped:
        log.info("Skipped %s, such as %s: %s.", counted(len(skipped), "item"), min(skipped), reason)


def _part_folders(routes: Collection[Route]) -> dict[str, str]:
    """Map the top folders that are parts of a split to those parts. A `train` with no folders in it is a class."""
    nested = {route[0] for route in routes if len(route) > 2}
    tops = {route[0] for route in routes if len(route) > 1}
    parts = {top: part_named(top) for top in tops if part_named(top)}
    # A name such as seg_test could be a class's, so it counts only if all top folders are parts.
    if nested == parts.keys() == tops and len(set(parts.values())) > 1:
        return parts
    plainly_named = {top: part for top, part in parts.items() if top.lower() in PARTS}
    return plainly_named if nested & plainly_named.keys() else {}


def _check_class_level(folder: Path, routes: list[Route]) -> None:
    """Object if all classes hold the same few folders, which may be the real classes. Routes start at the class."""
    subfolders: dict[str, set[str]] = defaultdict(set)
    for class_name, *folders, _ in routes:
        subfolders[class_name].update(folders[:1])
    common = set.intersection(*subfolders.values())
    if len(common) < 2:
        return
    outer, inner = ", ".join(sorted(subfolders)[:3]), ", ".join(sorted(common)[:3])
    if len(subfolders) == 1:
        raise InputError(f"{folder} has only the class {outer!r}. If {inner} are classes, name {folder / outer}")
    problem = f"the folders {outer} each hold {inner}"
    if all(re.search(r"\d$", name) for name in common):  # a mere number says nothing without the folder above it
        raise OptionNeededError(f"{problem}, which seem to be classes (or else class_depth is 1)", "class_depth", 2)
    raise InputError(
        f"{problem}. If the outer ones are the classes, set dataset.class_depth: 1, and if each inner one is, 2. If "
        "the outer ones are domains or parts, name one in dataset.path and another in dataset.test"
    )


def _images_below(folder: Path, skipped: list[Path], above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield the images at any depth, and add all else to ``skipped``. ``above`` are the folders that led here."""
    if folder.resolve() in above:
        raise InputError(f"{folder} is a link to a folder that holds it")
    clutter = {"__MACOSX", *(name for mark, names in _OUTPUTS.items() if (folder / mark).exists() for name in names)}
    for path in folder.iterdir():
        if path.name.startswith(".") or path.name in clutter:
            skipped.append(path)
        elif os.fsencode(path.name).decode(errors="replace") != path.name:
            raise InputError(f"the name of {os.fspath(path)!a} is not UTF-8 text. Rename it")
        elif path.is_dir():
            yield from _images_below(path, skipped, (*above, folder.resolve()))
        elif is_image(path):
            yield path
        else:
            skipped.append(path)


def has_image_suffix(name: str) -> bool:
    suffix = Path(name).suffix.lower()
    return suffix in _UNREAD_SUFFIXES or Image.registered_extensions().get(suffix) in FORMATS


def is_image(path: Path) -> bool:
    """Judge by the extension, so that a damaged file is reported, or without a known one by the content."""
    if has_image_suffix(path.name):
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file, quietly():
        try:
            Image.open(file, formats=FORMATS)
        except Image.DecompressionBombError:
            return True
        except (OSError, ValueError):
            return False
    return True
