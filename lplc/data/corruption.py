"""Damage images as a test of robustness does: replace random pixels, or cover a block.

What is drawn for an image depends on the seed, the split and the sample's position alone. So every row of a table
sees the same pixels, in whatever order and in whichever process the images are read.
"""

import hashlib
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from PIL import Image

from lplc.data.images import Images
from lplc.files import array_digest, value_digest
from lplc.sources import source_digest

Kind = Literal["pixels", "block"]


@dataclass(frozen=True)
class Corruption:
    """Replaces a share of an image's pixels, at the image's own size or after resizing it to ``size``."""

    kind: Kind
    share: float  # of the pixels, from 0 to 1
    fill: Literal["noise", "black"] | Image.Image
    size: Sequence[int] | None = None  # height and width

    def applied(self, image: Image.Image, seed: int) -> Image.Image:
        """Return a corrupted copy, in the same mode. With one seed, a larger share replaces a superset of pixels."""
        rng = np.random.RandomState(seed)  # its stream is frozen, unlike a Generator's
        if self.size:
            image = image.resize((self.size[1], self.size[0]), Image.Resampling.BICUBIC)
        levels = np.array(image)
        if self.kind == "pixels":
            chosen = rng.permutation(image.height * image.width)[: round(self.share * image.height * image.width)]
            rows, columns = np.divmod(chosen, image.width)
            levels[rows, columns] = self._filling(levels.shape, image.mode, rng)[rows, columns]
        else:
            block = levels[self._block(image.height, image.width, rng)]
            if block.size:
                block[...] = self._filling(block.shape, image.mode, rng)
        corrupted = Image.fromarray(levels)
        corrupted.info = image.info
        return corrupted

    def digest(self) -> str:
        """Hash all that decides what ``applied`` does with an image and a seed."""
        fill = self.fill if isinstance(self.fill, str) else array_digest(np.asarray(self.fill))
        return value_digest([self.kind, self.share, fill, self.size, source_digest(__name__, within=__name__)])

    def _block(self, height: int, width: int, rng: np.random.RandomState) -> tuple[slice, slice]:
        """Place a square wholly inside the image. Where the image is too narrow for that, the block is longer."""
        area = self.share * height * width
        short_side = min(round(math.sqrt(area)), height, width)
        long_side = min(round(area / max(short_side, 1)), max(height, width))
        n_rows, n_columns = (long_side, short_side) if height >= width else (short_side, long_side)
        top, left = (rng.random_sample(2) * [height - n_rows + 1, width - n_columns + 1]).astype(int)
        return slice(top, top + n_rows), slice(left, left + n_columns)

    def _filling(self, shape: tuple[int, ...], mode: str, rng: np.random.RandomState) -> np.ndarray:
        """Return the new levels, in an array of this shape."""
        if isinstance(self.fill, Image.Image):
            resized = self.fill.convert(mode).resize((shape[1], shape[0]), Image.Resampling.BICUBIC)
            return np.clip(np.asarray(resized), 0, 255)  # the filter overshoots at sharp edges
        return rng.randint(256, size=shape, dtype=np.uint8) if self.fill == "noise" else np.zeros(shape, np.uint8)


@dataclass(frozen=True)
class CorruptedImages(Images):
    """Images of which some are corrupted as they are read.

    Those have digests of their own, so the cache of features never takes one for its clean original.
    """

    clean: Images
    corruption: Corruption
    seeds: Sequence[int | None]  # None for an image that stays clean

    @classmethod
    def of(cls, clean: Images, corruption: Corruption, positions: np.ndarray, seed: int, split: int) -> Self:
        """Corrupt the images at these positions. Published results depend on the rule for their seeds."""
        seeds: list[int | None] = [None] * len(clean)
        digests, how = list(clean.digests), corruption.digest()
        for position in positions.tolist():
            drawn = hashlib.sha256(f"{seed},{split},corrupt,{position}".encode()).digest()
            seeds[position] = int.from_bytes(drawn[:4], "big")
            digests[position] = value_digest([digests[position], how, seeds[position]])
        return cls(clean.sources, digests, clean, corruption, seeds)

    def __iter__(self) -> Iterator[Image.Image]:
        for image, seed in zip(self.clean, self.seeds, strict=True):
            yield image if seed is None else self.corruption.applied(image, seed)

    def take(self, positions: Collection[int]) -> Self:
        clean = self.clean.take(positions)
        digests, seeds = [self.digests[i] for i in positions], [self.seeds[i] for i in positions]
        return replace(self, sources=clean.sources, digests=digests, clean=clean, seeds=seeds)
