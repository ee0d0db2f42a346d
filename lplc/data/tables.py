"""The loader ``table``: a matrix of features and its labels, in a NumPy ``.npz`` file."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lplc.data.samples import Samples, numbered
from lplc.errors import InputError
from lplc.files import array_digest, value_digest

log = logging.getLogger(__name__)

_USUAL_NAMES = {"samples": ("X", "x", "features", "fea", "data"), "labels": ("y", "Y", "labels", "gnd", "target")}


def read_table(path: Path, samples: str | None, labels: str | None, layout: str | None) -> Samples:
    """``samples`` and ``labels`` name the arrays, and ``layout`` says whether samples are "rows" or "columns"."""
    if path.suffix.lower() != ".npz":
        raise InputError(f"{path} is not an .npz file. Save the arrays with numpy.savez(file, X=samples, y=labels)")
    with path.open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file) as arrays:
                matrix, targets = _array(arrays, "samples", samples), _array(arrays, "labels", labels)
        except InputError as error:
            raise InputError(f"{path} {error}") from error
        except Exception as error:  # a damaged file makes NumPy and zipfile raise almost any type
            raise InputError(f"{path} is not a readable .npz file ({error})") from error
    targets = _labels(path, targets)
    rows = _rows(path, matrix, len(targets), layout)
    return numbered(rows, targets, value_digest([array_digest(rows), targets.astype(str).tolist()]))


def _array(arrays: Mapping[str, NDArray[Any]], option: str, name: str | None) -> NDArray[Any]:
    names = list(arrays)
    found = [candidate for candidate in ([name] if name else _USUAL_NAMES[option]) if candidate in names]
    if len(found) != 1:
        problem = f"has no array {name!r}" if name else f"has no single array that is named like {option}"
        raise InputError(f"{problem}. It holds {', '.join(names) or 'nothing'}: name one in dataset.{option}")
    try:
        return arrays[found[0]]
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise InputError(
            f"holds Python objects in {found[0]}, and loading those could run code. "
            "Save it with .astype(str) or .astype(float)"
        ) from error


def _labels(path: Path, targets: NDArray[Any]) -> NDArray[Any]:
    if targets.squeeze().ndim != 1 or targets.dtype.kind not in "biufUS":
        raise InputError(
            f"{path}: the labels must be one number or text a sample, not {targets.dtype} of shape {targets.shape}"
        )
    try:
        targets = np.char.decode(targets.ravel()) if targets.dtype.kind == "S" else targets.ravel()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: the label {error.object!r} is not UTF-8. Save the labels as text") from error
    if targets.dtype.kind == "U" and (odd := np.isin(targets, ["nan", "None"])).any():
        # Either may be a real name, and it is also what a missing label becomes as text.
        log.warning("%s: sample %d has the label %s, which counts as a class.", path, odd.argmax() + 1, targets[odd][0])
    missing = np.char.strip(targets) == "" if targets.dtype.kind == "U" else ~np.isfinite(targets)
    if missing.any():
        raise InputError(f"{path}: sample {missing.argmax() + 1} has no label")
    if targets.dtype.kind == "f" and np.all((np.trunc(targets) == targets) & (np.abs(targets, dtype=float) < 2**53)):
        return targets.astype(np.int64)
    return targets


def _rows(path: Path, matrix: NDArray[Any], n_labels: int, layout: str | None) -> NDArray[np.float32]:
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or not matrix.size:
        raise InputError(f"{path}: the samples must be a matrix of numbers, not {matrix.dtype} of shape {matrix.shape}")
    fitting = [
        way
        for way, size in zip(("rows", "columns"), matrix.shape, strict=True)
        if size == n_labels and layout in (None, way)
    ]
    if not fitting:
        where = f"its {layout}" if layout else "its rows or columns"
        raise InputError(f"{path}: the matrix has the shape {matrix.shape}, and {n_labels} labels do not fit {where}")
    if len(fitting) > 1:
        raise InputError(f"{path}: the matrix is square. Set dataset.layout to rows or columns, whichever are samples")
    with np.errstate(over="ignore"):
        rows = np.ascontiguousarray(matrix if fitting == ["rows"] else matrix.T, dtype=np.float32)
    if (wrong := ~np.isfinite(rows).all(axis=1)).any():
        raise InputError(f"{path}: sample {wrong.argmax() + 1} holds NaN, infinity or a number beyond 3e38")
    return rows
