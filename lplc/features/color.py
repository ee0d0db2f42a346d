"""The step ``color_histogram``."""

import math
from typing import Annotated

import numpy as np
from PIL import Image
from pydantic import Field, field_validator
from scipy import ndimage

from lplc.features.step import Extractor, ImageByImage, Matrix, Shrinking, State

_SIDE = 96  # every image is resized to a square of so many pixels
_SMOOTHING = 0.5  # in bins, so that a colour near a bin's edge counts on both sides
_OFFSETS = (np.arange(_SIDE) + 0.5) / _SIDE * 2 - 1
_RADII = np.hypot(_OFFSETS, _OFFSETS[:, None]).ravel()  # of each pixel: 0 at the centre, and 1 at the middle of an edge


class ColorHistogram(Shrinking, ImageByImage):
    """How much of the image has each hue, saturation and brightness, in each of some rings around its centre."""

    name = "color_histogram"
    libraries = ("numpy", "pillow", "scipy")

    bins: list[Annotated[int, Field(ge=1, le=32)]] = Field(default=[16, 4, 4])
    rings: Annotated[int, Field(ge=1, le=8)] = 1

    @field_validator("bins")
    @classmethod
    def _require_three(cls, bins: list[int]) -> list[int]:
        if len(bins) != 3:
            raise ValueError("must be [hues, saturations, brightnesses]")
        return bins

    def width(self, n_given: int | None) -> int:
        return self.rings * math.prod(self.bins)

    def extractor(self, state: State) -> Extractor:
        of_images = super().extractor(state)
        return lambda images: of_images(self.decoded_for(images, _SIDE))

    def row(self, image: Image.Image, state: State) -> Matrix:
        """Return the histograms from the centre outwards. Together they sum to 1, and each has an equal share."""
        small = image.resize((_SIDE, _SIDE), Image.Resampling.BOX).convert("RGB").convert("HSV")
        in_bins = np.asarray(small).reshape(-1, 3) * np.array(self.bins) // 256
        in_rings = np.minimum((_RADII * self.rings).astype(int), self.rings - 1)  # the last ring has the corners
        counts = np.zeros((self.rings, *self.bins))
        np.add.at(counts, (in_rings, *in_bins.T), 1)
        # The hues form a circle.
        counts = ndimage.gaussian_filter(counts, _SMOOTHING, mode=["wrap", "reflect", "reflect"], axes=(1, 2, 3))
        return (counts / counts.sum(axis=(1, 2, 3), keepdims=True) / self.rings).ravel().astype(np.float32)

    def describe_features(self) -> str:
        rings = f" in {self.rings} rings" if self.rings > 1 else ""
        return f"colour histogram ({' x '.join(map(str, self.bins))} HSV bins{rings})"
