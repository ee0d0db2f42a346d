"""Stop at image files that would give a wrong result: those that decode blank or in part, and masks of others."""

import glob
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import Image, ImageSequence
from PIL.ExifTags import Base as Tag

from lplc.data.images import FORMATS, Images, as_shown, quietly
from lplc.data.samples import Samples
from lplc.data.tables.options import OptionNeededError
from lplc.errors import InputError, counted

T = TypeVar("T")

_FAINT = 8  # levels of 255: an image that spans fewer looks blank
_MASK_BITS = 3  # the entropy of 8 equally common levels. A mask has less, even with JPEG's noise, and a photo about 7
_MOST_PATTERNS = 20  # that are tried on the files' content
_MASK_WORD = re.compile(r"mask|label|annot|truth|trimap|segm|(?<![a-z])(segs?|gt)(?![a-z])", re.IGNORECASE)


def require_visible(samples: Samples) -> None:
    """Stop if decoding blanks a quarter of a probe of all files, or the whole probe of one class."""
    files = _files(samples)
    by_class = defaultdict(list)
    for position, path in files.items():
        by_class[samples.labels[position]].append(path)
    cause = cache(lambda path: _ask(path, _why_blank, ""))
    probe = _spread(list(files.values()), 24)
    blank = list(filter(cause, probe))
    if 4 * len(blank) < len(probe):
        blank = next((paths for paths in by_class.values() if all(map(cause, _spread(paths, 5)))), [])
    if blank:
        raise InputError(f"images such as {blank[0]} decode blank or nearly so, because {cause(blank[0])}")


def require_whole(samples: Samples) -> None:
    """Stop if any file has frames, pages or bands that decoding drops."""
    dropped = {
        path: part for path in _files(samples).values() if not _is_jpeg(path) and (part := _ask(path, _parts, ""))
    }
    for path, part in dropped.items():
        raise InputError(
            f"only a part of {counted(len(dropped), 'image')} would be read: {path} has {part}. "
            "Save the part that you mean as an image of its own"
        )


def require_no_masks(samples: Samples) -> None:
    """Stop if files are masks of others, and offer the patterns that leave them out."""
    files = _files(samples)
    entropy = cache(lambda position: _ask(files[position], _entropy, np.nan))

    def is_mask(mask: int, photo: int) -> bool:
        sizes = {_ask(files[position], lambda image: tuple(sorted(image.size)), ()) for position in (mask, photo)}
        return len(sizes) == 1 and entropy(mask) < _MASK_BITS and entropy(photo) > 2 * max(entropy(mask), 1)

    photo_of: dict[int, int] = {}
    patterns: list[str] = []
    left_out: set[int] = set()
    for pattern, pairs in _namesakes({position: samples.names[position] for position in files})[:_MOST_PATTERNS]:
        probe = _spread([pair for pair in pairs.items() if pair[0] not in left_out], 5)
        confirmed = dict(pair for pair in probe if is_mask(*pair))
        if 2 * len(confirmed) > len(probe):
            photo_of |= confirmed | pairs
            matched = {position for position in files if _matches(samples.names[position], pattern)}
            # A file with no photo, which the pattern also matches, must be a mask by both its name and its content.
            is_safe = all(_MASK_WORD.search(pattern) and entropy(i) < _MASK_BITS for i in matched - pairs.keys())
            if is_safe and len(confirmed) == len(probe):
                patterns.append(pattern)
                left_out |= matched
    for mask, photo in photo_of.items():
        problem = (
            f"masks of other images would count as samples: {counted(len(photo_of), 'file')}, "
            f"such as {samples.names[mask]}, the mask of {samples.names[photo]}"
        )
        if left_out >= photo_of.keys():
            raise OptionNeededError(problem, "exclude", patterns)
        raise InputError(f"{problem}. No pattern tells their names from the photos', so move them out of the data")


def _files(samples: Samples) -> dict[int, Path]:
    """Return the files by their samples' positions. Images in memory have none."""
    sources = samples.values.sources if isinstance(samples.values, Images) else []
    return {position: source for position, source in enumerate(sources) if isinstance(source, Path)}


def _spread(items: Sequence[T], most: int) -> list[T]:
    return [items[i] for i in np.linspace(0, len(items) - 1, min(most, len(items)), dtype=int)]


def _ask(path: Path, question: Callable[[Any], T], if_damaged: T) -> T:
    """Open an image by its header, and ask about it. It is left to ``decode`` to report a damaged file."""
    with suppress(Exception), quietly(), Image.open(path, formats=FORMATS) as image:
        return question(image)
    return if_damaged


def _is_jpeg(path: Path) -> bool:
    """A JPEG's further frames are a camera's previews. To see that it is one is far quicker than to open it."""
    with path.open("rb", buffering=0) as file:
        return file.read(2) == b"\xff\xd8"


def _parts(image: Any) -> str:
    """Say what an opened file holds beyond the picture that is decoded, if anything."""
    if image.format != "TIFF":
        return counted(image.n_frames, "frame") if getattr(image, "is_animated", False) else ""
    if (n_bands := image.tag_v2.get(Tag.SamplesPerPixel, 1)) > len(image.getbands()):
        return counted(n_bands, "band")
    # The bits 1 and 4 mark a page as a smaller copy of another, or as its transparency.
    is_preview = [image.tag_v2.get(Tag.NewSubfileType, 0) & 5 for _ in ImageSequence.Iterator(image)]
    return "" if all(is_preview[1:]) else counted(len(is_preview), "page")


def _why_blank(image: Any) -> str:
    """Give the cause and the cure if an opened file holds a picture that its 8 bits, as shown, do not."""
    # Pillow drops the low byte of 16-bit colour as it reads. Only its decoder's arguments tell that there is one.
    is_deep_color = len(image.getbands()) > 1 and re.search(r";16[BLN]|, 65535\)", str([t[3] for t in image.tile]))
    is_deep = is_deep_color or image.mode[0] in "IF"
    if not (is_deep or image.has_transparency_data):
        return ""
    counts = np.reshape(as_shown(image).convert("RGB").histogram(), (3, 256))
    shares = counts.cumsum(axis=1) / counts[0].sum()
    # A sensor's few dead or hot pixels are no picture.
    if ((shares > 0.002) & (shares < 0.998)).sum(axis=1).max() >= _FAINT:
        return ""
    n_stored = max(len(np.unique(band)) for band in np.atleast_3d(np.asarray(image)).T)
    if not is_deep_color and n_stored < 2 * np.count_nonzero(counts, axis=1).max():
        return ""
    if is_deep:
        return "their levels fill little of their range. Stretch all images by one scale, and save them with 8 bits"
    return "their pictures are transparent. Save them without transparency"


def _entropy(image: Image.Image) -> float:
    image.draft(None, (256, 256))
    shown = as_shown(image)
    return float(np.nan_to_num((shown if shown.mode == "F" else shown.convert("L")).entropy()))


def _namesakes(names: dict[int, str]) -> list[tuple[str, dict[int, int]]]:
    """Return patterns, the likeliest first, each with the files that may be masks by their names, and their photos.

    A mask's name is its photo's with another extension, or with a further part: a folder, a prefix or a suffix. If that
    part has a word for a mask, it may also replace one, as in masks/1.png and images/1.png.
    """
    whole: dict[str, list[int]] = defaultdict(list)
    for position, name in names.items():
        whole[_without_extension(name)].append(position)
    shortened = [(position, *cut) for position, name in names.items() for cut in _cuts(name)]
    is_marked = cache(_MASK_WORD.search)
    unmarked = {rest: [position] for position, _, part, rest in shortened if not is_marked(part)}
    pairs: dict[str, dict[int, int]] = defaultdict(dict)
    for position, form, part, rest in shortened:
        others = whole.get(rest) or (unmarked.get(rest, []) if is_marked(part) else [])
        if photos := [other for other in others[:2] if other != position]:
            literal = glob.escape(part)
            pattern = form.format(literal if form in ("{}", "*{}") else re.sub(r"\d", "[0-9]", literal))
            pairs[pattern].setdefault(position, photos[0])
    return sorted(pairs.items(), key=lambda kind: (not is_marked(kind[0]), -len(kind[1]), len(kind[0])))


def _cuts(name: str) -> Iterator[tuple[str, str, str]]:
    """Yield each part that a name can lose: the form of a pattern for it, the part, and the rest with no extension."""
    path = _without_extension(name)
    *folders, stem = path.split("/")
    cuts = [("*{}", name.removeprefix(path), stem)]
    for gap in re.finditer(r"[-_. ]+", stem):
        cuts += [("*{}.*", stem[gap.start() :], stem[: gap.start()]), ("{}*", stem[: gap.end()], stem[gap.end() :])]
    for form, part, rest in cuts:
        yield form, part, path.removesuffix(stem) + rest
    for level, folder in enumerate(folders):
        for _, _, rest in cuts if _MASK_WORD.search(folder) else cuts[:1]:
            yield "{}", folder, "/".join([*folders[:level], *folders[level + 1 :], rest])


def _without_extension(name: str) -> str:
    """Any other ending than an image's stays, as in subject01.happy."""
    path, _, ending = name.rpartition(".")
    return path if f".{ending.lower()}" in Image.registered_extensions() else name


def _matches(name: str, pattern: str) -> bool:
    return any(fnmatchcase(text, pattern) for text in (name, *name.split("/")))
