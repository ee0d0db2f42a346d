"""The ways to split a data set. Each is an object that makes all splits of its samples.

To add one, write its class here, and give it a key in ``config.protocol``.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lplc.data.samples import Samples
from lplc.data.splits import (
    Split,
    find_split_files,
    natural_order,
    official_split,
    random_split,
    read_split,
    require_test_samples,
)
from lplc.errors import InputError, counted


class Splitter(ABC):
    """A rule that says which samples train and which are tested."""

    @abstractmethod
    def splits(self, samples: Samples, groups: np.ndarray | None) -> list[Split]:
        """Split the samples. ``groups`` has each one's group of copies, which a rule that is free to keeps whole."""


@dataclass(frozen=True)
class RandomSplits(Splitter):
    """Train on some samples of each class, drawn anew for each split."""

    train_size: Callable[[int], int]  # from the size of a class
    n_splits: int
    seed: int

    def splits(self, samples: Samples, groups: np.ndarray | None) -> list[Split]:
        return [
            random_split(samples.labels, samples.classes, self.train_size, self.seed, number, groups)
            for number in range(self.n_splits)
        ]


@dataclass(frozen=True)
class FirstPerClass(Splitter):
    """Train on the first samples of each class, which gives one split."""

    n_train: int
    by_name: bool  # a folder has no order but that of its names, in which 2.pgm comes before 10.pgm

    def splits(self, samples: Samples, groups: np.ndarray | None) -> list[Split]:
        sizes = np.bincount(samples.labels).tolist()
        require_test_samples(samples.classes, sizes, [self.n_train] * len(sizes), "protocol.first_per_class")
        order = list(range(len(samples.labels)))
        if self.by_name:
            order.sort(key=lambda position: natural_order(samples.names[position]))
        in_training, n_taken = np.zeros(len(order), dtype=bool), [0] * len(sizes)
        for position in order:
            n_taken[samples.labels[position]] += 1
            in_training[position] = n_taken[samples.labels[position]] <= self.n_train
        return [Split(np.flatnonzero(in_training), np.flatnonzero(~in_training))]


@dataclass(frozen=True)
class OfficialSplit(Splitter):
    """Take the one split that comes with the data."""

    use_validation: bool
    source: str  # the data's name, for a message

    def splits(self, samples: Samples, groups: np.ndarray | None) -> list[Split]:
        if samples.parts is None:
            raise InputError(
                f"protocol.split: {self.source} has no official split. "
                "A folder of images has one if its classes lie below train and test, and a table or a list if it has a "
                "training and a test part. Otherwise set train_per_class."
            )
        return [official_split(samples.parts, samples.labels, samples.classes, use_validation=self.use_validation)]


@dataclass(frozen=True)
class SplitFiles(Splitter):
    """Read each split from a file of its own."""

    pattern: str
    folders: Sequence[Path]  # the first that has a match counts
    n_splits: int | None  # None: all that match

    def splits(self, samples: Samples, groups: np.ndarray | None) -> list[Split]:
        paths = find_split_files(self.pattern, self.folders)
        if not paths:
            raise InputError(
                f"protocol.split_files: no file matches {self.pattern!r} beside the config or in "
                f"{', '.join(map(str, self.folders))}. Split files are not downloaded: copy them to one of these "
                "places."
            )
        if (self.n_splits or 0) > len(paths):
            raise InputError(
                f"protocol.splits is {self.n_splits}, but {self.pattern!r} matches {counted(len(paths), 'file')}. "
                "Lower it."
            )
        return [read_split(path, samples.labels, samples.classes) for path in paths[: self.n_splits]]
