"""What every method of a run is given: the features and the splits."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lplc.data.images import Images
from lplc.data.manifests import manifest_of
from lplc.data.samples import Samples
from lplc.data.splits import Split, find_split_files, official_split, random_split, read_split, share_of
from lplc.errors import InputError, counted
from lplc.experiment.datasets import download_samples, find_samples
from lplc.experiment.schema import Config
from lplc.features.cache import Cache
from lplc.features.pipeline import Features, Pipeline
from lplc.files import array_digest, data_roots, value_digest
from lplc.sources import source_digest
from lplc.workers import Cores

_DECODER = source_digest(Images.__module__, Images.__module__)


@dataclass(frozen=True)
class Inputs:
    samples: Samples
    splits: list[Split]
    features: list[Features]  # for each split; they differ only where a step learns from the training part
    digests: list[str]  # of each split's features, with the labels
    steps: list[dict[str, Any]]  # each one's options or weights, code and libraries

    def test_copies(self) -> list[int]:
        """For each split, the number of test samples whose file or row equals a training sample's."""
        values = self.samples.values
        keys = values.digests if isinstance(values, Images) else [hashlib.sha256(row).hexdigest() for row in values]
        kinds = np.unique(keys, return_inverse=True)[1]
        return [int(np.isin(kinds[split.test], kinds[split.train]).sum()) for split in self.splits]


def prepare(config: Config, samples: Samples, cores: Cores, *, may_compute: bool = True) -> Inputs:
    """Split the samples and extract their features. Without ``may_compute``, raise ``NotCachedError`` instead."""
    splits = _splits(config, samples)
    pipeline = Pipeline(config.features, samples.values, _DECODER, cores, Cache(may_compute))
    features = [pipeline.features(split.train) for split in splits]
    labels = array_digest(samples.labels.astype("<i8"))
    digests = [value_digest([pipeline.digest(own), labels]) for own in features]
    return Inputs(samples, splits, features, digests, pipeline.identities)


def load_inputs(config: Config, cores: Cores) -> Inputs:
    """``prepare``, after finding or downloading the samples."""
    return prepare(config, find_samples(config.dataset) or download_samples(config.dataset), cores)


def _splits(config: Config, samples: Samples) -> list[Split]:
    protocol = config.protocol
    if protocol.split is not None:
        if samples.parts is None:
            raise InputError(
                f"protocol.split: {config.dataset.path or config.dataset.loader} has no official split. "
                "A folder of images has one if its classes lie below train and test. Otherwise set train_per_class."
            )
        return [
            official_split(samples.parts, samples.labels, samples.classes, use_validation=bool(protocol.use_validation))
        ]
    if protocol.split_files is not None:
        paths = _split_files(config, protocol.split_files)
        return [read_split(path, samples.labels, samples.classes) for path in paths]
    assert protocol.splits is not None
    size: Any = share_of(protocol.train_fraction) if protocol.train_fraction else lambda _: protocol.train_per_class
    return [random_split(samples.labels, samples.classes, size, protocol.seed, i) for i in range(protocol.splits)]


def _split_files(config: Config, pattern: str) -> list[Path]:
    folders = [Path(config.dataset.path).parent] if config.dataset.path else []
    if not config.dataset.is_own:
        folders += [root / Path(manifest_of(config.dataset.loader).location or "").parent for root in data_roots()]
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
