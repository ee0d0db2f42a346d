"""The loader ``table``: features and labels in a .mat, .npz or .csv file."""

import logging
from pathlib import Path

import numpy as np

from lplc.data.arrays import open_npz
from lplc.data.delimited import read_labelled, read_unlabelled
from lplc.data.matlab import open_mat
from lplc.data.matrices import labelled_matrix, unlabelled_matrix
from lplc.data.samples import Samples, row_numbers
from lplc.data.table import Options, Table
from lplc.errors import InputError
from lplc.files import array_digest, value_digest

log = logging.getLogger(__name__)

_ARRAYS = {".mat": open_mat, ".npz": open_npz}
_TEXTS = (".csv", ".tsv", ".txt", ".data")


def is_text(path: Path) -> bool:
    return path.suffix.lower() in _TEXTS


def read_table(path: Path, options: Options) -> Samples:
    """Classes are ordered by their first samples, so that no result depends on how they are named."""
    _require_known_kind(path, options)
    if is_text(path):
        table = read_labelled(path, options)
    else:
        with _ARRAYS[path.suffix.lower()](path) as file:
            table = labelled_matrix(file, options)
    positions = {label: position for position, label in enumerate(dict.fromkeys(table.labels))}
    for label in sorted(positions.keys() & {"nan", "NaN", "None", "#N/A", "?"}):
        # It may be a real name, and it is also what a missing label becomes as text.
        log.warning(
            "%s: sample %d has the label %s, which counts as a class.", path, table.labels.index(label) + 1, label
        )
    return Samples(
        table.rows,
        table.names or row_numbers(len(table.rows)),
        np.array([positions[label] for label in table.labels]),
        list(positions),
        value_digest([array_digest(table.rows), table.labels]),
        parts=table.parts,
        columns=table.columns,
    )


def read_queries(path: Path, options: Options, width: int, columns: list[str] | None) -> Table:
    """Samples for a model that takes ``width`` features, which may have names. The file needs no labels."""
    _require_known_kind(path, options)
    if is_text(path):
        return read_unlabelled(path, options, width, columns)
    with _ARRAYS[path.suffix.lower()](path) as file:
        return unlabelled_matrix(file, options, width)


def _require_known_kind(path: Path, options: Options) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder, where a .mat, .npz or .csv file with features is expected")
    if not is_text(path) and path.suffix.lower() not in _ARRAYS:
        raise InputError(
            f"{path} is not a .mat, .npz or .csv file. Save a spreadsheet as CSV UTF-8, and arrays with "
            "numpy.savez(file, X=samples, y=labels)"
        )
    if not is_text(path):
        for option in ("delimiter", "decimal", "skip_rows"):
            if getattr(options, option) is not None:
                raise InputError(f"dataset.{option} is for text files, and {path} is none. Remove it")
    elif options.layout == "columns":
        raise InputError(f"{path}: a text file must have a sample on each line. Remove dataset.layout")
    elif isinstance(options.samples, list) or isinstance(options.labels, list):
        raise InputError(f"{path}: for a text file, dataset.labels is one column and dataset.samples is FIRST:LAST")
