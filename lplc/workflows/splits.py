"""``lplc splits``: write the features, labels and splits for a method that runs elsewhere."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from lplc.config.layers import Layer
from lplc.config.loading import load_config
from lplc.config.schema import Config
from lplc.errors import InputError, counted
from lplc.experiment.datasets import load_samples, pipeline_of
from lplc.experiment.inputs import prepare
from lplc.files import replacing, user_path, writing_to
from lplc.limits import gigabytes
from lplc.store.exports import FORMATS, Format, share_features
from lplc.workers import share_cores
from lplc.workflows.request import protocol_layers

# MATLAB reads no variable of 2 GiB or more from this format. A variable's own header takes some of that.
_MOST_MAT_BYTES = 2**31 - 256
_ANOTHER_PLACE = "Choose another place with --out."


def export_splits(
    name_or_path: str, layers: Sequence[Layer], *, out: str, splits: int | None, seed: int | None, jobs: int | None
) -> str:
    """Write the config's inputs in the format that the suffix of ``out`` names, and say what was written."""
    path = user_path(out)
    if (file_format := FORMATS.get(path.suffix.lower())) is None:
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
    # Without the rows, no feature steps of theirs are carried out.
    inputs = prepare(config.model_copy(update={"methods": {}}), samples, cores)
    width = inputs.features[0].width
    _require_room(path, n_samples, width)
    with writing_to(path.parent, _ANOTHER_PLACE), replacing(path) as file:
        file_format.write(file, inputs)
        _require_replaceable(path, file_format, config)  # a file may have come meanwhile
    own_features = "" if share_features(inputs) else " Each split has its own features."
    return (
        f"Wrote {path}: {counted(len(inputs.splits), 'split')} of {n_samples} samples in {len(samples.classes)} "
        f"classes, with {counted(width, 'feature')}.{own_features}"
    )


def _require_replaceable(path: Path, file_format: Format, config: Config) -> None:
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
