"""Decode images as a viewer shows them: upright, opaque, and with levels from 0 to 255."""

import hashlib
import io
import logging
import threading
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pi_heif import register_heif_opener
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.ExifTags import Base as Tag

from lplc.errors import InputError, counted
from lplc.files import array_digest

PixelOrder = Literal["rows", "columns"]  # in which a table's row lists an image's pixels

FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "TIFF", "WEBP", "AVIF", "HEIF")
register_heif_opener()
# The level of white, in the modes whose own conversion would clip.
_WHITE = {"I": 65535, "F": 1}
_PALE = 235  # a picture with no darker level cannot be seen on white
_USUAL_RANGES = ((0.0, 1.0), (-1.0, 1.0), (0.0, 255.0))
MOST_PIXELS = 2**28
# Pillow refuses twice this number, and by default that excludes the 200 megapixels of some phones.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MOST_PIXELS // 2)
# Pillow logs some faults before it raises them, and Python prints what no handler takes.
logging.getLogger("PIL").addHandler(logging.NullHandler())
_lock, _filter, _n_reading = threading.Lock(), ExitStack(), 0


@contextmanager
def quietly() -> Iterator[None]:
    """Ignore warnings. Threads share one ``catch_warnings``, since several that overlap leave their filter behind."""
    global _n_reading
    with _lock:
        if not _n_reading:
            _filter.enter_context(warnings.catch_warnings(action="ignore"))
        _n_reading += 1
    try:
        yield
    finally:
        with _lock:
            _n_reading -= 1
            if not _n_reading:
                _filter.close()


def decode(path: Path, digest: str | None = None, least_side: int | None = None) -> Image.Image:
    """Read an image ``as_shown``, with its path as ``info["file"]``. The file must still have the given digest.

    With ``least_side``, a JPEG is decoded at 1/2, 1/4 or 1/8 of its size, as long as both sides keep that many pixels.
    """
    try:
        content = path.read_bytes()
        if digest not in (None, hashlib.sha256(content).hexdigest()):
            raise ValueError("it changed during this run; run the command again")
        # Pillow warns of damaged metadata, and of a size at half of its limit.
        with quietly(), Image.open(io.BytesIO(content), formats=FORMATS) as image:
            if least_side:
                image.draft(None, (least_side, least_side))
            shown = as_shown(image)
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} has over {MOST_PIXELS:,} pixels, which is the limit. Shrink it") from error
    except Exception as error:  # a damaged file makes Pillow raise almost any type
        cause = _why_unidentified(content) if isinstance(error, UnidentifiedImageError) else error
        raise InputError(f"{path} is not a readable image ({cause})") from error
    shown.info["file"] = str(path)
    return shown


def _why_unidentified(content: bytes) -> str:
    with suppress(Exception), quietly():
        tags = Image.Exif()  # which has the form of a TIFF file
        tags.load(content)
        return (
            f"it is a TIFF of {counted(tags[Tag.SamplesPerPixel], 'band')} in a form that lplc does not read; "
            "save one or three bands with 8 bits, or the pixels as features in an .npz file"
        )
    return "its format is unknown"


def as_shown(image: Image.Image) -> Image.Image:
    """Return a new image that is upright and opaque, in the mode L, F or RGB, with levels from 0 to 255."""
    tiff_tags = getattr(image, "tag_v2", {})
    if tiff_tags and (image.mode == "I" or 2 in tiff_tags.get(Tag.SampleFormat, ())):
        raise ValueError("its signed or 32-bit levels have no known range; save it with 8 or 16 bits")
    image = _upright(image)
    if white := _WHITE.get(image.mode.partition(";")[0]):
        # Above 8 bits, Pillow gives a TIFF's numbers as they are stored.
        if tiff_tags.get(Tag.BitsPerSample) == (12,):
            white = 4095
        levels = np.asarray(image, dtype=np.float32)
        if not 0 <= levels.min() <= levels.max() <= white:
            raise ValueError(f"its levels run from {levels.min():g} to {levels.max():g}, not within 0 to {white}")
        if tiff_tags.get(Tag.PhotometricInterpretation) == 0:
            levels = white - levels
        return Image.fromarray(levels / (white / 255))
    if image.has_transparency_data:
        return _opaque(image.convert("RGBA"))
    return image if image.mode in ("L", "RGB") else image.convert("RGB")


def _upright(image: Image.Image) -> Image.Image:
    """Return a rotated copy without metadata, which Pillow would write anew, and fail at any mistyped tag."""
    bare = image.copy()
    bare.info = {key: value for key, value in image.info.items() if key == "transparency"}
    bare.getexif()[Tag.Orientation] = image.getexif().get(Tag.Orientation, 1)
    ImageOps.exif_transpose(bare, in_place=True)
    return bare


def _opaque(image: Image.Image) -> Image.Image:
    """Put an RGBA image on white, or on black if only that shows it, as with a white icon."""

    def on(color: str) -> Image.Image:
        return Image.alpha_composite(Image.new("RGBA", image.size, color), image).convert("RGB")

    on_white = on("white")
    is_pale = np.min(on_white.getextrema()) >= _PALE
    return on("black") if is_pale and np.ptp(on("black").getextrema()) > 255 - _PALE else on_white


@dataclass(frozen=True)
class Images:
    """Files, which are decoded one at a time as they are used, or images in memory."""

    sources: Sequence[Path | Image.Image]
    digests: Sequence[str]  # of each one's content
    least_side: int | None = field(default=None, kw_only=True)  # see `decode`

    def __len__(self) -> int:
        return len(self.sources)

    def __iter__(self) -> Iterator[Image.Image]:
        for source, digest in zip(self.sources, self.digests, strict=True):
            yield decode(source, digest, self.least_side) if isinstance(source, Path) else source

    def take(self, positions: Collection[int]) -> Self:
        """Return the images at these positions, still undecoded."""
        sources, digests = [self.sources[i] for i in positions], [self.digests[i] for i in positions]
        return replace(self, sources=sources, digests=digests)

    def needing_only(self, side: int) -> Self:
        """Return the same images, of which large JPEG files are decoded smaller, with no side below ``side``."""
        return replace(self, least_side=side)


@dataclass(frozen=True)
class Folding:
    """How a table's row becomes a grey image."""

    shape: tuple[int, int]  # height and width
    order: PixelOrder
    black: float
    white: float

    @property
    def n_pixels(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def has_usual_levels(self) -> bool:
        """Whether the rows seem to be an image file's own levels, and not standardised or normalised ones."""
        return (self.black, self.white) in _USUAL_RANGES

    def images(self, rows: np.ndarray) -> Images:
        """Fold (n_samples, height * width) rows. Numbers beyond black and white are clipped."""
        # Adding 0 turns -0 into 0, so that equal images have equal digests.
        levels = np.clip((rows.astype(float) - self.black) * (255 / (self.white - self.black)), 0, 255) + 0
        order: Literal["C", "F"] = "F" if self.order == "columns" else "C"
        arrays = [np.ascontiguousarray(row.reshape(self.shape, order=order), dtype=np.float32) for row in levels]
        return Images([Image.fromarray(array) for array in arrays], [array_digest(array) for array in arrays])


def black_and_white(rows: np.ndarray) -> tuple[float, float]:
    """Return the numbers that stand for black and for white, in a table of pixels.

    They are the ends of a usual range, if the table keeps within it and spans over half of it. Otherwise white is the
    table's highest number, and black is 0, or its lowest number if that is negative.
    """
    lowest, highest = min(0.0, float(rows.min())), float(rows.max())
    for black, white in _USUAL_RANGES:
        if black <= lowest and highest <= white and highest - lowest > (white - black) / 2:
            return black, white
    return lowest, highest if highest > lowest else lowest + 1
