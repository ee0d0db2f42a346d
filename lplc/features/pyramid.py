"""Spatial pyramids of visual words (Lazebnik, Schmid and Ponce, CVPR 2006)."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PrivateAttr, model_validator
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from lplc.errors import InputError
from lplc.features.grey import grey_levels
from lplc.features.sift import LENGTH, Patch, Stride, descriptors, patch_starts
from lplc.features.step import MOST_FEATURES, Extractor, Images, Learning, Matrix, Seed, Shrinking, State
from lplc.files import value_digest

_SOFT_WORDS = 5  # the nearest words that share a descriptor
_SOFT_DECAY = 10
_CODEBOOK_IMAGES = 1000
_DESCRIPTORS_PER_WORD = 100
_MOST_REMEMBERED_BYTES = 2**31  # of descriptors, which take about a megabyte for an image
_MOST_PATCHES = 100_000  # of one image
_BATCH_ENTRIES = 2**17  # distances at a time, so that they stay in the processor's cache


def assign(points: Matrix, codebook: Matrix, n_nearest: int) -> tuple[NDArray[np.intp], Matrix]:
    """Find each point's nearest words, and weights for them that sum to 1 and fall as exp(-10 squared distance).

    ``points`` is (n_points, length) and ``codebook`` is (n_words, length). Both results are (n_points, n_nearest).
    """
    # With a column of ones, one product gives half of the squared distances, negated and less a constant.
    extended_codebook = np.vstack([codebook.T, -np.vecdot(codebook, codebook) / 2])
    points = np.column_stack([points, np.ones(len(points), dtype=np.float32)])
    words = np.empty((len(points), min(n_nearest, len(codebook))), dtype=np.intp)
    nearness = np.empty(words.shape, dtype=np.float32)
    batch_size = max(1, _BATCH_ENTRIES // len(codebook))
    for first in range(0, len(points), batch_size):
        scores = points[first : first + batch_size] @ extended_codebook
        rows = np.arange(len(scores))
        for rank in range(words.shape[1]):  # several times as fast as a partition
            best = scores.argmax(axis=1)
            words[first + rows, rank], nearness[first + rows, rank] = best, scores[rows, best]
            scores[rows, best] = -np.inf
    weights = np.exp(2 * _SOFT_DECAY * (nearness - nearness[:, :1]))
    return words, weights / weights.sum(axis=1, keepdims=True)


def pool(
    words: NDArray[np.intp], weights: Matrix, centers: list[np.ndarray], n_words: int, levels: int, pooling: str
) -> Matrix:
    """Pool words into (cells, n_words) histograms: of the whole image, then of 2 x 2 cells row by row, and so on.

    ``words`` and ``weights`` are (patch rows, patch columns, words of a patch). ``centers`` holds those rows'
    and columns' places, as shares of the image's height and width. Sums are divided by the number of patches, and
    a level counts half as much as the next finer one, except that the two coarsest count alike.
    """
    side = 2 ** (levels - 1)
    rows, columns = ((places * side).astype(np.intp) for places in centers)
    combine = np.maximum if pooling == "max" else np.add
    finest = np.zeros(side * side * n_words, dtype=np.float32)
    combine.at(finest, ((rows[:, None] * side + columns)[..., None] * n_words + words).ravel(), weights.ravel())
    parts = []
    for level in range(levels):
        blocks = finest.reshape(2**level, side // 2**level, 2**level, side // 2**level, n_words)
        scale = 1 if pooling == "max" else 2.0 ** (max(level, 1) - levels) / (len(rows) * len(columns))
        parts.append(scale * combine.reduce(blocks, axis=(1, 3)).reshape(-1, n_words))
    return np.vstack(parts)


def _keep(arrays: tuple[np.ndarray, ...], path: Path) -> None:
    """Write the arrays into one file, whole or not at all. A full disk only costs time."""
    draft = path.with_suffix(f".{os.getpid()}")
    with suppress(OSError):
        with draft.open("wb") as file:
            for array in arrays:
                np.save(file, array)
        draft.replace(path)


class SpatialPyramid(Learning, Shrinking):
    """Histograms of visual words in ever finer grids. The words are a codebook of SIFT descriptors."""

    name = "spatial_pyramid"
    learns = "the codebook"
    libraries = ("numpy", "pillow", "scipy", "scikit-learn")

    words: Annotated[int, Field(ge=1, le=16384)] = 1024
    levels: Annotated[int, Field(ge=1, le=5)] = 3
    assignment: Literal["soft", "hard"] = "soft"
    pooling: Literal["max", "sum"] | None = None
    patch: Patch = 16
    step: Stride = 6
    max_side: Annotated[int, Field(ge=1, le=2048)] = 300
    max_iter: Annotated[int, Field(ge=1)] = 30  # of k-means
    seed: Seed = 0

    _folder: Path | None = PrivateAttr(None)  # where the descriptors are kept from one codebook to the next

    @model_validator(mode="after")
    def _complete_and_check(self) -> Self:
        if self.pooling is None:
            object.__setattr__(self, "pooling", "max" if self.assignment == "soft" else "sum")  # it is frozen
        if self.patch > self.max_side:
            raise ValueError(f"a patch of {self.patch} pixels does not fit into a max_side of {self.max_side}")
        if (n_patches := len(patch_starts(self.max_side, self.patch, self.step)) ** 2) > _MOST_PATCHES:
            raise ValueError(f"gives up to {n_patches} patches an image, and the limit is {_MOST_PATCHES}. Raise step")
        if (width := self.width(None)) > MOST_FEATURES:
            raise ValueError(f"gives {width} features, and the limit is {MOST_FEATURES}. Lower words or levels")
        return self

    def width(self, n_given: int | None) -> int:
        return self.words * (4**self.levels - 1) // 3

    def fit(self, values: Images, labels: np.ndarray | None = None) -> State:
        """Learn the codebook: k-means on an equal number of descriptors from each of up to 1000 random images."""
        rng = np.random.RandomState(self.seed)
        images = values.take(rng.permutation(len(values))[:_CODEBOOK_IMAGES])
        n_per_image = math.ceil(_DESCRIPTORS_PER_WORD * self.words / len(images))
        # Threads would add up in another order, and k-means would grow that rounding into another codebook.
        with threadpool_limits(1):
            drawn = []
            for grid, _ in self._described(images):
                candidates = grid.reshape(-1, LENGTH)
                drawn.append(candidates[rng.permutation(len(candidates))[:n_per_image]])
            points = np.vstack(drawn)
            distinct = list({point.tobytes(): row for row, point in enumerate(points)}.values())
            if len(distinct) < self.words:
                raise InputError(
                    f"features: spatial_pyramid.words is {self.words}, but the images that it is fitted on give only "
                    f"{len(distinct)} distinct descriptors. Lower words or step."
                )
            start = points[rng.choice(distinct, self.words, replace=False)]
            kmeans = KMeans(self.words, init=start, n_init=1, max_iter=self.max_iter).fit(points)
        return {"codebook": kmeans.cluster_centers_}

    def remembering(self, n_images: int, folder: Callable[[], Path]) -> Self:
        n_patches = len(patch_starts(self.max_side, self.patch, self.step)) ** 2
        if self.fit_on == "all" or (1 + self.mirror) * n_images * n_patches * LENGTH * 4 > _MOST_REMEMBERED_BYTES:
            return self
        step = self.model_copy()
        with suppress(OSError):
            step._folder = folder()
        return step

    def extractor(self, state: State) -> Extractor:
        return lambda images: np.array([self.row(*described, state) for described in self._described(images)])

    def row(self, grid: Matrix, shape: np.ndarray, state: State) -> Matrix:
        """Return the features of one image, from its descriptors and its height and width."""
        n_nearest = _SOFT_WORDS if self.assignment == "soft" else 1
        words, weights = assign(grid.reshape(-1, LENGTH), state["codebook"], n_nearest)
        words, weights = words.reshape(*grid.shape[:2], -1), weights.reshape(*grid.shape[:2], -1)
        centers = [(patch_starts(side, self.patch, self.step) + self.patch / 2) / side for side in shape.tolist()]
        return pool(words, weights, centers, self.words, self.levels, str(self.pooling)).ravel()

    def _described(self, images: Images) -> Iterator[tuple[Matrix, np.ndarray]]:
        """Yield what ``_describe`` gives for each image, which is not even decoded if that was kept."""
        for position, digest in enumerate(images.digests):
            name = value_digest([digest, self.patch, self.step, self.max_side, self.fast_jpeg])
            if self._folder and (self._folder / name).exists():
                with (self._folder / name).open("rb") as file:
                    yield np.load(file), np.load(file)
                continue
            described = self._describe(images.take([position]))
            if self._folder:
                _keep(described, self._folder / name)
            yield described

    def _describe(self, one: Images) -> tuple[Matrix, np.ndarray]:
        """Return an image's descriptors, and its shape when shrunk to ``max_side`` but to no less than a patch."""
        (image,) = self.decoded_for(one, self.max_side)
        scale = min(1, self.max_side / max(image.size))
        shape = [max(self.patch, round(scale * side)) for side in (image.height, image.width)]
        return descriptors(grey_levels(image, *shape), self.patch, self.step), np.array(shape)

    def describe_features(self) -> str:
        return (
            f"spatial pyramid of dense SIFT ({self.patch}-pixel patches every {self.step}, {self.words} words, "
            f"{self.levels} levels, {self.assignment} assignment, {self.pooling} pooling)"
        )
