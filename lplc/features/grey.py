"""Crop and resize an image to grey levels, which the hand-made image steps start from."""

from typing import Annotated

import numpy as np
from PIL import Image, ImageOps
from pydantic import Field, NonNegativeInt, field_validator

from lplc.errors import InputError
from lplc.features.step import ImageByImage, Matrix

Side = Annotated[int, Field(ge=1, le=512)]


def grey_levels(image: Image.Image, height: int, width: int) -> Matrix:
    """Return (height, width) levels from 0 to 1, resized with bicubic filtering."""
    grey = image.convert("F").resize((width, height), Image.Resampling.BICUBIC)
    return np.clip(np.asarray(grey) / 255, 0, 1)  # the filter overshoots at sharp edges


class Framed(ImageByImage):
    """A step that crops every image, and then brings it to one size."""

    size: list[Side] = Field(default=[32, 32])
    crop: list[NonNegativeInt] | None = None

    @field_validator("size")
    @classmethod
    def _require_two_sides(cls, size: list[int]) -> list[int]:
        if len(size) != 2:
            raise ValueError("must be [height, width]")
        return size

    @field_validator("crop")
    @classmethod
    def _require_box(cls, crop: list[int] | None) -> list[int] | None:
        if crop is not None and (len(crop) != 4 or crop[0] >= crop[2] or crop[1] >= crop[3]):
            raise ValueError("must be [left, top, right, bottom], with left < right and top < bottom")
        return crop

    def grey(self, image: Image.Image) -> Matrix:
        """Return the grey levels of the crop, with the shape ``size``."""
        if self.crop is None:
            return grey_levels(image, *self.size)
        left, top, right, bottom = self.crop
        if right > image.width or bottom > image.height:
            raise InputError(
                f"features: {self.name}.crop {self.crop} reaches outside {image.info.get('file', 'an image')}, "
                f"which is {image.width} wide and {image.height} high. It is [left, top, right, bottom], in pixels."
            )
        return grey_levels(image.crop((left, top, right, bottom)), *self.size)

    def mirrored(self, image: Image.Image) -> Image.Image:
        """Mirror the crop in its place, since the mirrored whole would have something else there."""
        left, top, right, bottom = self.crop or (0, 0, *image.size)
        mirrored = image.copy()
        mirrored.paste(ImageOps.mirror(image.crop((left, top, right, bottom))), (left, top))
        return mirrored

    def describe_frame(self) -> str:
        """Return the crop and the size in words, for a table's note."""
        crop = f"crop {tuple(self.crop)}, " if self.crop else ""
        return f"{crop}{self.size[0]} x {self.size[1]}"
