"""Group the samples that are copies of each other. A group is named by the position of its first member."""

import hashlib
from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from lplc.data.images import Images

# Between thumbnails of mean 0 and length 1, this is a correlation of 0.995.
_NEAR_IMAGES = 0.1
# As a share of the typical distance between two rows.
_NEAR_ROWS = 0.02
_SKETCH_WIDTH = 16
_SKETCH_SAMPLES = 2000


def exact_groups(values: Images | np.ndarray) -> NDArray[np.intp]:
    """Return each sample's group, (n_samples,), where a group is files with the same content, or equal rows."""
    if isinstance(values, Images):
        return _first_of_each(values.digests)
    return _first_of_each(hashlib.sha256(row + 0).digest() for row in values)  # adding turns -0 into 0


def near_image_groups(thumbnails: NDArray[np.float32]) -> NDArray[np.intp]:
    """Group the images that look the same but for brightness and contrast.

    ``thumbnails`` is (n_images, n_pixels) with grey levels from 0 to 1, and is overwritten.
    """
    means = thumbnails.mean(axis=1, keepdims=True)
    thumbnails -= means
    lengths = np.sqrt(np.vecdot(thumbnails, thumbnails))
    # A flat image has no pattern to compare, so its level stands in, apart from all that have one.
    flat = lengths < 1e-3
    thumbnails /= np.where(flat, 1, lengths)[:, None]
    thumbnails[flat] = 1 + means[flat]
    return _chains(thumbnails, _NEAR_IMAGES)


def near_row_groups(rows: NDArray[np.float32]) -> NDArray[np.intp]:
    """Group the rows that are nearly equal. Features are scaled by their spread, so that none hides the others."""
    # Scaling to the range -1 to 1 first keeps the squares from overflowing.
    scaled = rows / np.maximum(np.maximum(rows.max(axis=0), -rows.min(axis=0)), np.finfo(np.float32).tiny)
    scaled -= scaled.mean(axis=0, dtype=np.float64)
    spreads = np.sqrt(np.einsum("ij,ij->j", scaled, scaled, dtype=np.float64) / len(rows))
    scaled /= np.where(spreads > 0, spreads, 1)
    return _chains(scaled, _NEAR_ROWS * np.sqrt(2 * np.count_nonzero(spreads)))


def chained_classes(near: NDArray[np.intp], exact: NDArray[np.intp], labels: np.ndarray) -> NDArray[np.intp]:
    """Return the classes in which one group of near copies has most of the distinct samples, as a video's frames do."""
    distinct = np.unique(np.column_stack([labels, near, exact]), axis=0)
    pairs, sizes = np.unique(distinct[:, :2], axis=0, return_counts=True)
    return pairs[(sizes > 1) & (2 * sizes > np.bincount(distinct[:, 0])[pairs[:, 0]]), 0]


def _first_of_each(keys: Iterable[Hashable]) -> NDArray[np.intp]:
    """Return, for each key, the position where it first occurs."""
    first: dict[Hashable, int] = {}
    return np.array([first.setdefault(key, position) for position, key in enumerate(keys)])


def _chains(points: NDArray[np.float32], radius: float) -> NDArray[np.intp]:
    """Group the (n_points, n_features) points that are linked by steps of at most ``radius``.

    Pairs are sought in a *sketch*, a projection on a few directions, and then checked in full. A projection cannot
    lengthen a distance, so it loses no pair.
    """
    equal = exact_groups(points)
    distinct = np.unique(equal)
    sample = points[distinct[:: 1 + len(distinct) // _SKETCH_SAMPLES]]
    sample = sample - sample.mean(axis=0)
    # Any orthonormal directions are right, and those of large variance are quick.
    directions = np.linalg.qr(sample.T @ (sample @ sample[:: 1 + len(sample) // _SKETCH_WIDTH].T))[0]
    sketch = (points @ directions)[distinct]
    tree, sets = KDTree(sketch), DisjointSet(distinct.tolist())
    for point, sketched in zip(distinct, sketch, strict=True):
        near = distinct[tree.query_ball_point(sketched, 1.001 * radius)]
        others = [other for other in near.tolist() if other > point and not sets.connected(point, other)]
        for other in np.extract(np.linalg.norm(points[others] - points[point], axis=1) <= radius, others):
            sets.merge(point, other)
    return _first_of_each(sets[first] for first in equal.tolist())
