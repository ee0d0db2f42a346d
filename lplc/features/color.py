"""The step ``color_histogram``."""

from lplc.features.step import ImageByImage, Shrinking

_SIDE = 64  # every image is resized to a square of this side


class ColorHistogram(Shrinking, ImageByImage):
    name = "color_histogram"

    def describe_features(self) -> str:
        return ""

    def row(self, image, state): ...
