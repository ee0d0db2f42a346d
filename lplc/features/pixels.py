"""The step ``pixels``."""

from PIL import Image

from lplc.features.grey import Framed
from lplc.features.step import Extractor, Matrix, State


class Pixels(Framed):
    """The grey levels of a cropped and resized image, row by row."""

    name = "pixels"

    def width(self, n_given: int | None) -> int:
        return self.size[0] * self.size[1]

    def row(self, image: Image.Image, state: State) -> Matrix:
        return self.grey(image).ravel()

    def describe_features(self) -> str:
        return f"{self.describe_frame()} grey levels"


class Thumbnails(Pixels):
    """What near copies are found by. It is no step of a config."""

    name = "thumbnails"

    def extractor(self, state: State) -> Extractor:
        of_images = super().extractor(state)
        # To decode a camera's photo in full would take longer than its features do.
        return lambda images: of_images(images.needing_only(8 * max(self.size)))
