"""Images as a viewer shows them: upright, opaque, and with levels from 0 to 255."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image, ImageOps

from lplc.errors import InputError

FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "TIFF", "WEBP")
# The level of white, in the modes whose own conversion would clip.
_WHITE = {"I": 65535, "F": 1}


def decode(path: Path) -> Image.Image:
    """In the mode L, F or RGB."""
    try:
        # Pillow warns of damaged metadata, and of a size at half of its limit.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as image:
            image.load()
            return _plain(ImageOps.exif_transpose(image))
    except Exception as error:  # a damaged file makes Pillow raise almost any type
        raise InputError(f"{path} is not a readable image ({error})") from error


def _plain(image: Image.Image) -> Image.Image:
    if white := _WHITE.get(image.mode.partition(";")[0]):
        levels = np.asarray(image, dtype=np.float32)
        if not 0 <= levels.min() <= levels.max() <= white:
            raise ValueError(f"its levels run from {levels.min():g} to {levels.max():g}, not within 0 to {white}")
        return Image.fromarray(levels / (white / 255))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode in ("L", "RGB") else image.convert("RGB")


@dataclass(frozen=True)
class Images:
    """Files, which are decoded one at a time as they are used, or images in memory."""

    sources: Sequence[Path | Image.Image]
    digests: Sequence[str]  # of each one's content

    def __len__(self) -> int:
        return len(self.sources)

    def __iter__(self) -> Iterator[Image.Image]:
        return (decode(source) if isinstance(source, Path) else source for source in self.sources)

    def take(self, positions: Iterable[int]) -> Self:
        chosen = list(positions)
        return type(self)([self.sources[i] for i in chosen], [self.digests[i] for i in chosen])
