"""The step ``dense_sift``."""

from typing import Self

from PIL import Image
from pydantic import Field, model_validator

from lplc.features.grey import Framed, Side
from lplc.features.sift import LENGTH, Patch, Stride, descriptors, patch_starts
from lplc.features.step import MOST_FEATURES, Matrix, State


class DenseSift(Framed):
    """All descriptors of a cropped and resized image, end to end. It suits images that are aligned."""

    name = "dense_sift"
    libraries = ("numpy", "pillow", "scipy")

    size: list[Side] = Field(default=[64, 64])
    patch: Patch = 16
    step: Stride = 8

    @model_validator(mode="after")
    def _require_fitting_sizes(self) -> Self:
        if self.patch > min(self.size):
            raise ValueError(f"a patch of {self.patch} pixels does not fit into the size {self.size}")
        if (width := self.width(None)) > MOST_FEATURES:
            raise ValueError(f"gives {width} features, and the limit is {MOST_FEATURES}. Raise step, or lower size")
        return self

    def width(self, n_given: int | None) -> int:
        rows, columns = (len(patch_starts(side, self.patch, self.step)) for side in self.size)
        return rows * columns * LENGTH

    def row(self, image: Image.Image, state: State) -> Matrix:
        return descriptors(self.grey(image), self.patch, self.step).ravel()

    def describe_features(self) -> str:
        return f"dense SIFT ({self.patch}-pixel patches every {self.step}) of {self.describe_frame()} pixels"
