"""Grey levels as features."""

from collections.abc import Collection
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import Field, NonNegativeInt, field_validator

from lplc.errors import InputError
from lplc.features.step import Step

_LARGEST_SIDE = 512
_Side = Annotated[int, Field(ge=1, le=_LARGEST_SIDE)]


class Pixels(Step):
    """Crop, then resize with bicubic filtering. Grey levels run from 0 to 1, row by row."""

    name = "pixels"
    takes_images = True

    size: list[_Side] = Field(default=[32, 32])
    crop: list[NonNegativeInt] | None = None

    @field_validator("size")
    @classmethod
    def _two_sides(cls, size: list[int]) -> list[int]:
        if len(size) != 2:
            raise ValueError("must be [height, width]")
        return size

    @field_validator("crop")
    @classmethod
    def _a_box(cls, crop: list[int] | None) -> list[int] | None:
        if crop is not None and (len(crop) != 4 or crop[0] >= crop[2] or crop[1] >= crop[3]):
            raise ValueError("must be [left, top, right, bottom], with left < right and top < bottom")
        return crop

    def apply(self, values: Collection[Image.Image]) -> NDArray[Any]:
        height, width = self.size
        rows = np.empty((len(values), height * width), dtype=np.float32)
        for row, image in zip(rows, values, strict=True):
            grey = self._cropped(image).convert("F").resize((width, height), Image.Resampling.BICUBIC)
            # The filter overshoots at sharp edges.
            row[:] = np.clip(np.asarray(grey).ravel() / 255, 0, 1)
        return rows

    def _cropped(self, image: Image.Image) -> Image.Image:
        if self.crop is None:
            return image
        left, top, right, bottom = self.crop
        if right > image.width or bottom > image.height:
            raise InputError(
                f"features: pixels.crop {self.crop} reaches outside an image that is {image.width} wide "
                f"and {image.height} high. It is [left, top, right, bottom], in pixels."
            )
        return image.crop((left, top, right, bottom))

    def describe(self) -> str:
        crop = f"crop {tuple(self.crop)}, " if self.crop else ""
        return f"{crop}{self.size[0]} x {self.size[1]} grey levels"
