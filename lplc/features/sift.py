"""SIFT descriptors (Lowe, IJCV 60(2), 2004) of upright patches of one size, on a regular grid."""

from functools import lru_cache
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import Field, model_validator
from scipy import ndimage, sparse

from lplc.features.pixels import Framed, Side
from lplc.features.step import MOST_FEATURES, Matrix, State

_ANGLES = 8
_CELLS = 4  # along each side of a patch
LENGTH = _CELLS**2 * _ANGLES
_SMOOTHING = 0.8  # pixels
_CLIP = 0.2

Patch = Annotated[int, Field(ge=_CELLS, le=256)]
Stride = Annotated[int, Field(ge=1)]


def patch_starts(side: int, patch: int, step: int) -> NDArray[np.intp]:
    """The first pixel of each patch along one side. The pixels that are left over go to both ends."""
    return np.arange((side - patch) % step // 2, side - patch + 1, step)


def descriptors(grey: Matrix, patch: int, step: int) -> Matrix:
    """(patch rows, patch columns, 128) for grey levels from 0 to 1.

    A descriptor runs over the cell rows, the cell columns and the angles. Angle 0 is brighter to the right, and
    angle 2 brighter below.
    """
    height, width = grey.shape
    by_rows = _cell_weights(height, patch, step) @ _angle_maps(grey).reshape(height, -1)
    by_columns = by_rows.reshape(-1, width, _ANGLES).transpose(1, 0, 2).reshape(width, -1)
    cells = (_cell_weights(width, patch, step) @ by_columns).reshape(
        -1, _CELLS, len(by_rows) // _CELLS, _CELLS, _ANGLES
    )
    histograms = cells.transpose(2, 0, 3, 1, 4).reshape(cells.shape[2], -1, LENGTH)
    return _normalized(histograms * np.float32((16 / patch) ** 2))


def _angle_maps(grey: Matrix) -> Matrix:
    """(height, width, angles): each gradient's length, shared linearly between the two nearest angles."""
    down, right = np.gradient(ndimage.gaussian_filter(grey, _SMOOTHING, mode="nearest"))
    lengths = np.sqrt(down * down + right * right).ravel()
    angles = np.arctan2(down, right).ravel() * np.float32(_ANGLES / (2 * np.pi))
    below = np.floor(angles)
    upper = lengths * (angles - below)
    maps, firsts = np.zeros(grey.size * _ANGLES, dtype=np.float32), np.arange(0, grey.size * _ANGLES, _ANGLES)
    bins = below.astype(np.int8)
    maps[firsts + bins % _ANGLES] = lengths - upper
    maps[firsts + (bins + 1) % _ANGLES] = upper
    return maps.reshape(*grey.shape, _ANGLES)


@lru_cache(512)
def _cell_weights(side: int, patch: int, step: int) -> Any:
    """Sparse, with a row for each patch and cell: a triangle around the cell's centre, cut at the patch's edge."""
    size = patch / _CELLS
    centers = (np.arange(_CELLS) + 0.5) * size
    within = np.maximum(1 - np.abs(np.arange(patch) + 0.5 - centers[:, None]) / size, 0)
    starts = patch_starts(side, patch, step)
    weights = np.zeros((len(starts), _CELLS, side), dtype=np.float32)
    for own, start in zip(weights, starts, strict=True):
        own[:, start : start + patch] = within
    return sparse.csr_array(weights.reshape(-1, side))


def _normalized(histograms: Matrix) -> Matrix:
    """Unit length, with no entry dominant. A nearly flat patch, of length below 1, stays short: it is mostly noise."""
    lengths = np.sqrt(np.vecdot(histograms, histograms))[..., None]
    clipped = np.minimum(histograms, _CLIP * lengths)
    clipped_lengths = np.sqrt(np.vecdot(clipped, clipped))[..., None]
    return clipped * (np.minimum(lengths, 1) / np.maximum(clipped_lengths, np.float32(1e-12)))


class DenseSift(Framed):
    """All descriptors of a cropped and resized image, end to end. It suits images that are aligned."""

    name = "dense_sift"
    libraries = ("numpy", "pillow", "scipy")

    size: list[Side] = Field(default=[64, 64])
    patch: Patch = 16
    step: Stride = 8

    @model_validator(mode="after")
    def _patches_fit(self) -> Self:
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

    def describe(self) -> str:
        return f"dense SIFT ({self.patch}-pixel patches every {self.step}) of {self.frame()} pixels"
