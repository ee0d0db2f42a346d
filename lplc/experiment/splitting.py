"""Carry out a config's protocol: make its splits, and corrupt the images that it says."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lplc.config.protocol import FILLS, Corrupt
from lplc.config.schema import Config
from lplc.data.corruption import CorruptedImages, Corruption
from lplc.data.duplicates import exact_groups, near_image_groups, near_row_groups
from lplc.data.images import Images, decode
from lplc.data.named.manifests import manifest_of
from lplc.data.protocols import FirstPerClass, OfficialSplit, RandomSplits, SplitFiles, Splitter
from lplc.data.samples import Samples
from lplc.data.splits import Split, share_of, without_copies
from lplc.errors import InputError
from lplc.experiment.datasets import pipeline_of
from lplc.features.pixels import Pixels
from lplc.files import data_roots
from lplc.workers import Cores


def splits_of(config: Config, samples: Samples, cores: Cores, *, may_compute: bool = True) -> list[Split]:
    """Return the splits. Near copies are found by thumbnails, which ``cores`` and ``may_compute`` are for."""
    groups = None
    if config.protocol.keep_together == "copies":
        groups = exact_groups(samples.values)
    elif config.protocol.keep_together == "near_copies":
        groups = near_groups(samples, cores, may_compute=may_compute)
    splits = _splitter(config).splits(samples, groups)
    if groups is None:
        return splits
    return [without_copies(split, groups, samples.labels, samples.classes) for split in splits]


def near_groups(samples: Samples, cores: Cores, *, may_compute: bool = True) -> NDArray[np.intp]:
    """Return, for each sample, the first of those that it is a near or exact copy of, or itself."""
    if not isinstance(samples.values, Images):
        return near_row_groups(samples.values)
    everything = np.arange(len(samples.labels))
    thumbnails = pipeline_of([Pixels()], samples, cores, may_compute=may_compute).features(everything)
    return near_image_groups(thumbnails[everything])


def as_seen(samples: Samples, corrupt: Corrupt | None, seed: int, number: int, split: Split) -> Samples:
    """Return the samples as the feature steps get them on split ``number``. If none is corrupted, they are the same."""
    if corrupt is None or corrupt.share == 0:
        return samples
    assert isinstance(samples.values, Images)
    try:
        fill: Any = corrupt.fill if corrupt.fill in FILLS else decode(Path(corrupt.fill))
    except InputError as error:
        raise InputError(f"protocol.corrupt.fill must be {', '.join(FILLS)} or an image, and {error}") from error
    positions = {"train": split.train, "test": split.test, "both": np.union1d(split.train, split.test)}[corrupt.part]
    corruption = Corruption(corrupt.kind, corrupt.share, fill, corrupt.size)
    return replace(samples, values=CorruptedImages.of(samples.values, corruption, positions, seed, number))


def _splitter(config: Config) -> Splitter:
    """Make the object for the protocol's one training rule."""
    protocol, dataset = config.protocol, config.dataset
    if protocol.split:
        return OfficialSplit(bool(protocol.use_validation), dataset.path or dataset.loader)
    if protocol.first_per_class:
        return FirstPerClass(protocol.first_per_class, by_name=not (dataset.path and Path(dataset.path).is_file()))
    if protocol.split_files:
        # The files lie beside the data, or in a named set's folder of any data root.
        folders = [Path(dataset.path).parent] if dataset.path else []
        if not dataset.is_user_data:
            folders += [root / Path(manifest_of(dataset.loader).location or "").parent for root in data_roots()]
        return SplitFiles(protocol.split_files, folders, protocol.splits)
    assert protocol.splits is not None
    size: Any = share_of(protocol.train_fraction) if protocol.train_fraction else lambda _: protocol.train_per_class
    return RandomSplits(size, protocol.splits, protocol.seed)
