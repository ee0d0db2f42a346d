"""The step ``pixels``."""

from PIL import Image

from lplc.features.grey import Framed
from lplc.features.step import Matrix, State


class Pixels(Framed):
    """The grey levels of a cropped and resized image, row by row."""

    name = "pixels"

    def width(self, n_given: int | None) -> int:
        return self.size[0] * self.size[1]

    def row(self, image: Image.Image, state: State) -> Matrix:
        return self.grey(image).ravel()

    def describe_features(self) -> str:
        return f"{self.describe_frame()} grey levels"
