"""``lplc splits``: write the features, labels and splits for a method that runs elsewhere."""

import re
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy
from scipy.io import savemat

from lplc.config.layers import Layer
from lplc.config.loading import load_config
from lplc.config.schema import Config
from lplc.errors import InputError, counted
from lplc.experiment.datasets import load_samples, pipeline_of
from lplc.experiment.inputs import Inputs, prepare
from lplc.features.matrix import Features
from lplc.files import replacing, user_path, writing_to
from lplc.limits import gigabytes
from lplc.store.csv_files import spreadsheet_text
from lplc.workers import share_cores
from lplc.workflows.request import protocol_layers

# The marks by which a file is known as this command's. A program that saves the arrays again does not keep them.
_MAT_DESCRIPTION = b"MATLAB 5.0 MAT-file, written by lplc splits".ljust(116)
_NPZ_COMMENT = b"written by lplc splits"
_CSV_COLUMNS = "split,sample,part,name,label"

# MATLAB reads no variable of 2 GiB or more from this format. A variable's own header takes some of that.
_MOST_MAT_BYTES = 2**31 - 256
_ANOTHER_PLACE = "Choose another place with --out."


def export_splits(
    name_or_path: str, layers: Sequence[Layer], *, out: str, splits: int | None, seed: int | None, jobs: int | None
) -> str:
    """Write the config's inputs in the format that the suffix of ``out`` names, and say what was written."""
    path = user_path(out)
    if (file_format := _FORMATS.get(path.suffix.lower())) is None:
        raise InputError(f"--out must end in .mat, .npz or .csv, which chooses the format, and {out!r} does not")
    config = load_config(name_or_path, [*layers, *protocol_layers(splits=splits, seed=seed)])
    cores = share_cores(jobs)
    for step in config.features:
        step.require_packages()
    with writing_to(path.parent, _ANOTHER_PLACE), tempfile.TemporaryFile(dir=path.parent):
        _require_replaceable(path, file_format, config)

    samples = load_samples(config.dataset)
    n_samples = len(samples.labels)
    # Most steps know their width before the extraction, which may be long.
    _require_room(path, n_samples, pipeline_of(config.features, samples, cores).width or 1)
    inputs = prepare(config, samples, cores)
    width = inputs.features[0].width
    _require_room(path, n_samples, width)
    with writing_to(path.parent, _ANOTHER_PLACE), replacing(path) as file:
        file_format.write(file, inputs)
        _require_replaceable(path, file_format, config)  # a file may have come meanwhile
    own_features = "" if _share_features(inputs) else " Each split has its own features."
    return (
        f"Wrote {path}: {counted(len(inputs.splits), 'split')} of {n_samples} samples in {len(samples.classes)} "
        f"classes, with {counted(width, 'feature')}.{own_features}"
    )


def _require_replaceable(path: Path, file_format: "_Format", config: Config) -> None:
    """Refuse to replace anything but an empty file or an earlier export that is not the config's data."""
    if not path.exists():
        return
    if config.dataset.path and path.resolve() == Path(config.dataset.path).resolve():
        raise InputError(f"{path} is the config's data set, so it will not be replaced. Choose another name.")
    if not path.is_file() or (path.stat().st_size and not file_format.is_export(path)):
        raise InputError(
            f"{path} exists and is not as `lplc splits` wrote it, so it will not be replaced. Choose another name."
        )


def _require_room(path: Path, n_samples: int, width: int) -> None:
    """Refuse a matrix of features that is too large for a .mat file."""
    n_bytes = 4 * n_samples * width
    if path.suffix.lower() == ".mat" and n_bytes > _MOST_MAT_BYTES:
        raise InputError(
            f"{path}: {n_samples} samples of {width} features take {gigabytes(n_bytes)}, and a matrix in a .mat file "
            f"must be under {gigabytes(_MOST_MAT_BYTES)}. Write .npz or .csv, or use fewer features."
        )


def _share_features(inputs: Inputs) -> bool:
    """Tell whether all splits have the same features."""
    return len({trial.digests["the features"] for trial in inputs.trials}) == 1


def _matrices(inputs: Inputs, first: int) -> tuple[list[str], dict[str, Features]]:
    """Return the name of each split's matrix, with the splits counted from ``first``, and the matrices by name."""
    numbers = range(first, first + len(inputs.trials))
    names = ["features"] * len(numbers) if _share_features(inputs) else [f"features_{number}" for number in numbers]
    return names, dict(zip(names, inputs.features, strict=True))


def _write_mat(file: BinaryIO, inputs: Inputs) -> None:
    """Write MATLAB's version 5 format, with all positions counted from 1 and held as doubles."""
    samples, (names, matrices) = inputs.samples, _matrices(inputs, first=1)
    variables = {
        "labels": samples.labels + 1.0,
        "classes": _cell_array(samples.classes),
        "names": _cell_array(samples.names),
        "train": _cell_array([split.train + 1.0 for split in inputs.splits]),
        "test": _cell_array([split.test + 1.0 for split in inputs.splits]),
        "features_of": _cell_array(names),
    }
    savemat(file, variables, oned_as="column")
    for name, features in matrices.items():
        # Further calls append, so only one split's matrix is in memory at a time.
        savemat(file, {name: features[np.arange(len(samples.labels))]})
    file.seek(0)
    file.write(_MAT_DESCRIPTION)


def _cell_array(items: Sequence[object]) -> np.ndarray:
    return np.fromiter(items, dtype=object, count=len(items))


def _is_mat_export(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAT_DESCRIPTION)) == _MAT_DESCRIPTION


def _write_npz(file: BinaryIO, inputs: Inputs) -> None:
    """Write what ``numpy.savez`` would, but with only a block of features in memory at a time."""
    samples, (names, matrices) = inputs.samples, _matrices(inputs, first=0)
    arrays = {"labels": samples.labels, "classes": samples.classes, "names": samples.names, "features_of": names}
    for number, split in enumerate(inputs.splits):
        arrays |= {f"train_{number}": split.train, f"test_{number}": split.test}
    with zipfile.ZipFile(file, "w") as archive:
        archive.comment = _NPZ_COMMENT
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
        for name, features in matrices.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                shape = (len(samples.labels), features.width)
                npy.write_array_header_1_0(member, {"descr": "<f4", "fortran_order": False, "shape": shape})
                for block in features.blocks(np.arange(len(samples.labels))):
                    member.write(block.astype("<f4", copy=False).tobytes())


def _is_npz_export(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment == _NPZ_COMMENT
    except zipfile.BadZipFile:
        return False


def _write_csv(file: BinaryIO, inputs: Inputs) -> None:
    """Write a line for each split and each sample that it trains or tests on."""
    samples, width = inputs.samples, inputs.features[0].width
    file.write((_CSV_COLUMNS + "".join(f",feature_{place}" for place in range(width)) + "\n").encode())
    numbers = ",%.9g" * width  # nine digits tell any two float32 values apart
    for number, trial in enumerate(inputs.trials):
        for part, positions in (("train", trial.split.train), ("test", trial.split.test)):
            rows = (row for block in trial.features.blocks(positions) for row in block)
            for sample, row in zip(positions, rows, strict=True):
                name, label = _quoted(samples.names[sample]), _quoted(samples.classes[samples.labels[sample]])
                file.write(f"{number},{sample},{part},{name},{label}{numbers % tuple(row.tolist())}\n".encode())


def _quoted(text: str) -> str:
    """Make a cell that stays text, whatever it holds."""
    return '"' + spreadsheet_text(text).replace('"', '""') + '"'


def _is_csv_export(path: Path) -> bool:
    """Go by the whole header, so that an export to which the user has added a column is theirs."""
    with path.open("rb") as file:
        start = _CSV_COLUMNS.encode()
        return file.read(len(start)) == start and bool(re.fullmatch(rb"(,feature_\d+)+\n", file.readline()))


@dataclass(frozen=True)
class _Format:
    write: Callable[[BinaryIO, Inputs], None]
    is_export: Callable[[Path], bool]  # whether ``write`` made this file


_FORMATS = {
    ".mat": _Format(_write_mat, _is_mat_export),
    ".npz": _Format(_write_npz, _is_npz_export),
    ".csv": _Format(_write_csv, _is_csv_export),
}
