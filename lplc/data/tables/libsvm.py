"""LIBSVM's text format, in which a line is a label and then ``index:value`` for each feature that is not 0."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lplc.data.samples import Table
from lplc.data.tables.arrays import reading
from lplc.data.tables.options import FEATURE, UNUSED, Options, Reading
from lplc.errors import InputError, log
from lplc.limits import require_few_features, require_within_limit

# Comments and samples of zeros may come before the first pair.
_START = re.compile(rb"(\s*(#.*|[-+.\d]+[ \t\r]*)\n)*+\s*[-+.,\de]+[ \t]+(qid|\d+):[-+.\deE]+\s")
# A wider file has words or hashes for features, most of which a few samples never use.
_MOST_FILLED_IN = 2**16


def is_libsvm(path: Path, options: Options) -> bool:
    """Tell by its first sample whether the file has this format, which has no extension of its own."""
    with path.open("rb") as file:
        return not options.delimiter and bool(_START.match(file.read(4096).removeprefix(BOM_UTF8)))


def read_libsvm(path: Path, options: Options, like: Reading | None = None) -> Table:
    """Read the samples and their labels. A test part or a model's new samples are read ``like`` the training file.

    The features are named by their indices, so that a model knows whether its own file counted from 0 or from 1.
    """
    from sklearn.datasets import load_svmlight_file  # slow to import, and few commands need it

    if options.samples or options.skip_rows or (options.labels and not like):
        raise InputError(f"{path} is a LIBSVM file, for which dataset takes no samples, labels or skip_rows")
    require_within_limit(str(path), path.stat().st_size)
    with reading(path, "LIBSVM"), path.open("rb") as file:
        file.seek(len(BOM_UTF8) if file.read(len(BOM_UTF8)) == BOM_UTF8 else 0)
        matrix, targets = load_svmlight_file(file, dtype=np.float32, zero_based=True)
    indices = _feature_indices(path, matrix, like)
    is_outside = matrix.indices.min() < indices[0] or matrix.indices.max() > indices[-1]
    if is_outside and not (like and UNUSED in like.roles):
        raise InputError(f"{path} has indices outside the training file's, which are {indices[0]} to {indices[-1]}")
    require_within_limit(str(path), 4 * len(targets) * len(indices))
    matrix.resize(len(targets), indices[-1] + 1)
    rows = matrix[:, indices].toarray()
    if (wrong := ~np.isfinite(rows).all(axis=1) | ~np.isfinite(targets)).any():
        raise InputError(f"{path}: sample {wrong.argmax() + 1} holds NaN, infinity or a number beyond 3e38")
    labels = [str(target).removesuffix(".0") for target in targets.tolist()]
    return Table(rows, labels, Reading(roles=FEATURE * len(indices), titles=list(map(str, indices)), options=options))


def _feature_indices(path: Path, matrix: Any, like: Reading | None) -> Sequence[int]:
    """Return the indices to read: the model's, or else all from 0 or 1 on, but for the unused ones of a wide file."""
    titles = like.titles if like else None
    if like and titles and (titles[0] in ("0", "1") or like.roles[0] == UNUSED) and all(map(str.isdecimal, titles)):
        return sorted(map(int, titles))
    width = like and len(like.features)
    first = min(1, int(matrix.indices.min()))
    indices = range(first, first + width if width else matrix.shape[1])
    require_few_features(str(path), len(indices))
    if width or len(indices) <= _MOST_FILLED_IN:
        return indices
    used = np.union1d(matrix.indices, first).tolist()
    log.info("%s: leaves out %d features that no sample has.", path, len(indices) - len(used))
    return used
