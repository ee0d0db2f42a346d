"""The array type, and the bookkeeping of rows that are sorted by class."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def consecutive(sizes: Sequence[int] | Array) -> list[slice]:
    """Slices of the given sizes, laid end to end from 0."""
    return [slice(int(stop - size), int(stop)) for size, stop in zip(sizes, accumulate(sizes), strict=True)]


def sort_by_class(samples: Array, labels: Array) -> tuple[Array, list[slice]]:
    """A copy of the samples in class order, and the rows of each class. Labels run from 0 without gaps."""
    return samples[np.argsort(labels, kind="stable")], consecutive(np.bincount(labels))


def squared_norms(rows: Array) -> Array:
    """The squared length of each row."""
    return np.einsum("ij,ij->i", rows, rows)


def inner(left: Array, right: Array) -> float:
    """The Frobenius inner product. Rows are added up in float64, so float32 errors do not pile up."""
    return float(np.vecdot(left, right).sum(dtype=np.float64))
