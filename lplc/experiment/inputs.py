"""What every method of a run is given: the features and the splits."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lplc.data.copies import data_roots, load_copy, load_local
from lplc.data.download import download
from lplc.data.manifests import Manifest, manifest_of
from lplc.data.samples import Samples
from lplc.data.splits import Split, find_split_files, random_split, read_split, share_of
from lplc.errors import InputError, counted
from lplc.experiment.schema import Config, Dataset
from lplc.features import extract


@dataclass(frozen=True)
class Inputs:
    manifest: Manifest
    samples: Samples
    features: NDArray[np.float32]
    splits: list[Split]

    def digest(self) -> str:
        """Of the features themselves, so it changes with the data, the steps, their code and the decoder."""
        digest = hashlib.sha256(self.features.data)
        digest.update(self.samples.labels.astype("<i8").data)
        return digest.hexdigest()

    def test_copies(self) -> list[int]:
        """For each split, the number of test samples whose features equal a training sample's."""
        keys = np.array([hashlib.sha256(row).hexdigest() for row in self.features])
        return [int(np.isin(keys[split.test], keys[split.train]).sum()) for split in self.splits]


def find_samples(dataset: Dataset) -> Samples | None:
    """The verified samples, or None where they must be downloaded first."""
    manifest = manifest_of(dataset.loader)
    if dataset.path is None:
        found = load_local(manifest)
        return found[1] if found else None
    try:
        return load_copy(manifest, Path(dataset.path))
    except InputError as error:
        raise InputError(
            f"dataset.path {dataset.path} is not a sound copy of {manifest.name}: {error}. "
            "Correct the path, or remove it to have the set found or downloaded."
        ) from error


def prepare(config: Config, samples: Samples | None) -> Inputs:
    """Download the set if ``samples`` is None, then split it and extract the features."""
    manifest = manifest_of(config.dataset.loader)
    samples = samples or load_copy(manifest, download(manifest))
    splits = _splits(config, manifest, samples)
    return Inputs(manifest, samples, extract(config.features, samples.values), splits)


def _splits(config: Config, manifest: Manifest, samples: Samples) -> list[Split]:
    protocol = config.protocol
    if protocol.split_files is not None:
        paths = _split_files(config, manifest, protocol.split_files)
        return [read_split(path, samples.labels, samples.classes) for path in paths]
    assert protocol.splits is not None
    size: Any = share_of(protocol.train_fraction) if protocol.train_fraction else lambda _: protocol.train_per_class
    return [random_split(samples.labels, samples.classes, size, protocol.seed, i) for i in range(protocol.splits)]


def _split_files(config: Config, manifest: Manifest, pattern: str) -> list[Path]:
    folders = [Path(config.dataset.path).parent] if config.dataset.path else []
    folders += [root / Path(manifest.location or "").parent for root in data_roots()]
    paths = find_split_files(pattern, folders)
    if not paths:
        raise InputError(
            f"protocol.split_files: no file matches {pattern!r} beside the config or in "
            f"{', '.join(map(str, folders))}. Split files are not downloaded: copy them to one of these places."
        )
    wanted = config.protocol.splits or len(paths)
    if wanted > len(paths):
        raise InputError(
            f"protocol.splits is {wanted}, but {pattern!r} matches {counted(len(paths), 'file')}. Lower it."
        )
    return paths[:wanted]
