"""Grey levels as features."""

from typing import Annotated

import numpy as np
from PIL import Image
from pydantic import Field, NonNegativeInt, field_validator

from lplc.errors import InputError
from lplc.features.step import ImageByImage, Matrix, State

Side = Annotated[int, Field(ge=1, le=512)]


def grey_levels(image: Image.Image, height: int, width: int) -> Matrix:
    """From 0 to 1, resized with bicubic filtering."""
    grey = image.convert("F").resize((width, height), Image.Resampling.BICUBIC)
    return np.clip(np.asarray(grey) / 255, 0, 1)  # the filter overshoots at sharp edges


class Framed(ImageByImage):
    """A step that crops every image, and then brings it to one size."""

    size: list[Side] = Field(default=[32, 32])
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

    def grey(self, image: Image.Image) -> Matrix:
        return grey_levels(self._cropped(image), *self.size)

    def _cropped(self, image: Image.Image) -> Image.Image:
        if self.crop is None:
            return image
        left, top, right, bottom = self.crop
        if right > image.width or bottom > image.height:
            raise InputError(
                f"features: {self.name}.crop {self.crop} reaches outside {image.info.get('file', 'an image')}, "
                f"which is {image.width} wide and {image.height} high. It is [left, top, right, bottom], in pixels."
            )
        return image.crop((left, top, right, bottom))

    def frame(self) -> str:
        crop = f"crop {tuple(self.crop)}, " if self.crop else ""
        return f"{crop}{self.size[0]} x {self.size[1]}"


class Pixels(Framed):
    """The grey levels, row by row."""

    name = "pixels"

    def width(self, n_given: int | None) -> int:
        return self.size[0] * self.size[1]

    def row(self, image: Image.Image, state: State) -> Matrix:
        return self.grey(image).ravel()

    def describe(self) -> str:
        return f"{self.frame()} grey levels"
