"""Read the samples and the labels among a file's arrays, whichever way round they lie."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lplc.data.samples import Table
from lplc.data.tables.arrays import ArrayFile, shown
from lplc.data.tables.options import FEATURE, Layout, Options, Reading
from lplc.data.tables.pairing import CUBE, find_pairs, find_queries
from lplc.errors import InputError
from lplc.limits import require_few_features


def labelled_matrix(file: ArrayFile, options: Options) -> Table:
    """Read the samples and their labels. The parts of a file that comes split go one below the other."""
    sample_names, label_names = zip(*find_pairs(file, options), strict=True)
    matrices = [_require_matrix(file, name, file.read(name)) for name in sample_names]
    targets = [file.read(name) for name in label_names]
    counts = [max(target.shape, default=0) for target in targets]
    if targets[0].ndim == 2 and matrices[0].shape[:-1] == targets[0].shape and min(targets[0].shape) > 1:
        raise InputError(f"{file.path} and its labels are {CUBE}")

    def fits(layout: str) -> bool:
        lengths = [matrix.shape[0 if layout == "rows" else -1] for matrix in matrices]
        return lengths == counts and len({matrix.size // n for matrix, n in zip(matrices, counts, strict=True)}) == 1

    misfit = (
        f"{' and '.join(map(str, counts))} labels do not fit the {options.layout or 'rows or columns'} of the samples"
        f"{', with as many features in each part' if len(counts) > 1 else ''}. It holds {file.contents()}"
    )
    layout = _find_layout(file, options, fits, misfit)
    rows = [_rows(file, name, matrix, layout) for name, matrix in zip(sample_names, matrices, strict=True)]
    labels = [
        label
        for name, target in zip(label_names, targets, strict=True)
        for label in _labels(file, name, target, layout)
    ]
    shape = _image_shape(matrices[0], layout)
    if any(_image_shape(matrix, layout) != shape for matrix in matrices):
        raise InputError(f"{file.path}: the parts' samples differ in shape. It holds {file.contents(sample_names)}")
    reading = Reading(
        roles=FEATURE * rows[0].shape[1],
        options=Options(samples=options.samples, layout=layout, exclude=options.exclude),
        shape=shape,
        is_stack=shape is not None,
        pixel_order="columns" if _is_matlab(file) and shape is None else "rows",
    )
    if len(rows) == 1:
        return Table(rows[0], labels, reading)
    parts = np.repeat(["train", "test", "validation"][: len(rows)], counts).tolist()
    return Table(np.vstack(rows), labels, reading, parts=parts)


def matrix_as(file: ArrayFile, options: Options, reading: Reading, *, has_labels: bool) -> Table:
    """Read the features of ``reading``: a test part, which ``has_labels``, or a model's new samples."""
    width = len(reading.roles if reading.is_of_arrays else reading.features)
    if has_labels:
        table = labelled_matrix(file, options)
        rows, shape = table.rows, table.reading.shape
        if rows.shape[1] != width:
            raise InputError(f"{file.path} has {rows.shape[1]} features a sample, and the training file had {width}")
    else:
        name = find_queries(file, options, width, reading.options.samples)
        matrix = _require_matrix(file, name, np.atleast_2d(file.read(name)))
        misfit = f"{name} is {shown(matrix.shape)}, and the training file had {width} features a sample"
        layout = _find_layout(file, options, lambda layout: _as_rows(matrix, layout).shape[1] == width, misfit)
        rows, shape = _rows(file, name, matrix, layout), _image_shape(matrix, layout)
    if shape and reading.shape and shape != reading.shape:
        raise InputError(f"{file.path} has images of {shape}, and the training file's were {reading.shape}")
    if shape and reading.pixel_order == "columns":
        rows = _reordered(rows, shape)
    elif not shape and reading.is_stack and reading.shape and _is_matlab(file):
        rows = _reordered(rows, reading.shape[::-1])
    rows = rows if width == len(reading.features) else rows[:, reading.features]
    return replace(table, rows=rows) if has_labels else Table(rows, [], reading)


def _is_matlab(file: ArrayFile) -> bool:
    """MATLAB counts from 1, and its own way to make a row of an image is column by column."""
    return file.path.suffix.lower() == ".mat"


def _image_shape(matrix: np.ndarray, layout: str) -> list[int] | None:
    """Return the shape of one sample, if the matrix is a stack of images."""
    sides = [side for side in (matrix.shape[1:] if layout == "rows" else matrix.shape[:-1]) if side > 1]
    return sides if len(sides) > 1 else None


def _reordered(rows: NDArray[np.float32], shape: list[int]) -> NDArray[np.float32]:
    """List the pixels of images of this shape column by column, where the rows list them row by row."""
    return rows[:, np.arange(math.prod(shape)).reshape(shape).ravel(order="F")]


def _require_matrix(file: ArrayFile, name: str, matrix: np.ndarray) -> np.ndarray:
    if matrix.ndim < 2 or matrix.dtype.kind not in "biuf" or not matrix.size:
        raise InputError(f"{file.path}: {name} must be a matrix of numbers, not {matrix.dtype} of shape {matrix.shape}")
    return matrix


def _as_rows(matrix: np.ndarray, layout: str) -> np.ndarray:
    """Return (n_samples, n_features). In a stack of images, samples run along the first axis or the last."""
    stack = matrix if layout == "rows" else np.moveaxis(matrix, -1, 0)
    return stack.reshape(len(stack), -1)


def _find_layout(file: ArrayFile, options: Options, fits: Callable[[str], bool], misfit: str) -> Layout:
    """Return "rows" or "columns", whichever ``fits`` as the samples. ``misfit`` is the message if neither does."""
    layouts: list[Layout] = [options.layout] if options.layout else ["rows", "columns"]
    layouts = list(filter(fits, layouts))
    if not layouts:
        raise InputError(f"{file.path}: {misfit}")
    if len(layouts) > 1:
        raise InputError(
            f"{file.path}: the matrix is square. Set dataset.layout to rows or columns, whichever are samples. "
            f"It holds {file.contents()}"
        )
    return layouts[0]


def _rows(file: ArrayFile, name: str, matrix: np.ndarray, layout: str) -> NDArray[np.float32]:
    """Return the (n_samples, n_features) matrix in float32, in which all its numbers must be finite."""
    require_few_features(f"{file.path}: {name}", matrix.size // matrix.shape[0 if layout == "rows" else -1])
    with np.errstate(over="ignore"):
        rows = np.ascontiguousarray(_as_rows(matrix, layout), dtype=np.float32)
    if (wrong := ~np.isfinite(rows).all(axis=1)).any():
        raise InputError(
            f"{file.path}: {layout[:-1]} {wrong.argmax() + 1} of {name}, counted from 1, holds NaN, infinity or a "
            "number beyond 3e38"
        )
    return rows


def _labels(file: ArrayFile, name: str, targets: np.ndarray, layout: str) -> list[str]:
    """Return each sample's label as text, from a vector or a one-hot matrix. Whole numbers have no decimal point."""
    if targets.ndim == 2 and min(targets.shape) > 1 and targets.dtype.kind in "biuf":
        return _from_one_hot(file, name, targets, layout)
    if targets.size != max(targets.shape) or targets.dtype.kind not in "biufUS":
        raise InputError(
            f"{file.path}: {name} must be one number or text a sample, not {targets.dtype} of shape {targets.shape}"
        )
    try:
        targets = np.char.decode(targets.ravel()) if targets.dtype.kind == "S" else targets.ravel()
    except UnicodeDecodeError as error:
        raise InputError(f"{file.path}: the label {error.object!r} is not UTF-8. Save the labels as text") from error
    missing = np.char.strip(targets) == "" if targets.dtype.kind == "U" else ~np.isfinite(targets)
    if missing.any():
        raise InputError(f"{file.path}: row {missing.argmax() + 1} of {name}, counted from 1, has no label")
    if targets.dtype.kind == "f" and np.all((np.trunc(targets) == targets) & (np.abs(targets, dtype=float) < 2**53)):
        targets = targets.astype(np.int64)
    return targets.astype(str).tolist()


def _from_one_hot(file: ArrayFile, name: str, marks: np.ndarray, layout: str) -> list[str]:
    """Name each sample's class by the position of its 1, counted from 1 in a MATLAB file and else from 0."""
    height, width = marks.shape
    marks = marks if height > width or (height == width and layout == "rows") else marks.T
    if (wrong := ((marks == 1).sum(axis=1) != 1) | ~np.isin(marks, (-1, 0, 1)).all(axis=1)).any():
        raise InputError(
            f"{file.path}: {name} is a matrix, so it must mark each sample's class with a single 1. "
            f"It does not for sample {wrong.argmax() + 1}, counted from 1"
        )
    return (marks.argmax(axis=1) + (1 if _is_matlab(file) else 0)).astype(str).tolist()
