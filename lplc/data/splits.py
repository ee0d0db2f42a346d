"""Divide samples into a training and a test part, and a training part into folds for cross-validation."""

import glob
import hashlib
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path

import numpy as np

from lplc.data.tables.matlab import read_variables
from lplc.errors import InputError, counted


@dataclass(frozen=True)
class Split:
    """The training and the test samples, each as ascending positions in the loader's order."""

    train: np.ndarray
    test: np.ndarray
    left_out: int = 0  # samples that would be tested on, were they not copies of training samples


def share_of(fraction: float) -> Callable[[int], int]:
    """Return the function from a class's size to this share of it, rounded half up and at least 1."""
    return lambda size: max(1, math.floor(Fraction(str(fraction)) * size + Fraction(1, 2)))


def random_split(
    labels: np.ndarray,
    classes: Sequence[str],
    train_size: Callable[[int], int],
    seed: int,
    split: int,
    groups: np.ndarray | None = None,
) -> Split:
    """Train on the first ``train_size(class size)`` samples of each class, in an order drawn from the seed.

    The order is that of the SHA-256 of the text ``"seed,split,position"``, because NumPy does not
    promise stable random streams. Published results depend on this rule: it must never change.

    With ``groups`` of copies, a sample's group comes with it, and is passed over if it does not fit. What
    whole groups cannot fill is filled with single samples, so ``without_copies`` must follow.
    """
    sizes = np.bincount(labels, minlength=len(classes)).tolist()
    still_needed = Counter({label: train_size(size) for label, size in enumerate(sizes)})
    require_test_samples(classes, sizes, still_needed.values(), "protocol.train_per_class or protocol.train_fraction")
    in_training = np.zeros(len(labels), dtype=bool)
    order = sorted(range(len(labels)), key=lambda i: hashlib.sha256(f"{seed},{split},{i}".encode()).digest())
    members = defaultdict(list)
    if groups is not None:
        for position in order:
            members[groups[position]].append(position)
    for group in members.values():
        counts = Counter(labels[group].tolist())
        if all(count <= still_needed[label] for label, count in counts.items()):
            in_training[group] = True
            still_needed.subtract(counts)
    # Single samples fill what is left. They come group by group, so that the fewest groups are broken.
    for position in chain(*members.values()) if members else order:
        if still_needed[labels[position]] and not in_training[position]:
            still_needed[labels[position]] -= 1
            in_training[position] = True
    return Split(np.flatnonzero(in_training), np.flatnonzero(~in_training))


def require_test_samples(classes: Sequence[str], sizes: Iterable[int], train_sizes: Iterable[int], key: str) -> None:
    """Raise ``InputError`` for a class that would train on all its samples. ``key`` is the setting to lower."""
    for name, size, n_train in zip(classes, sizes, train_sizes, strict=True):
        if n_train >= size:
            raise InputError(
                f"class {name!r} has {counted(size, 'sample')}, so training on {n_train} leaves none to test. "
                f"Lower {key}."
            )


def without_copies(split: Split, groups: np.ndarray, labels: np.ndarray, classes: Sequence[str]) -> Split:
    """Leave out the test samples that share a group with a training sample."""
    test = split.test[~np.isin(groups[split.test], groups[split.train])]
    if (absent := np.setdiff1d(labels[split.test], labels[test])).size:
        raise InputError(
            f"protocol.keep_together: all {counted(int(np.sum(labels[split.test] == absent[0])), 'test sample')} of "
            f"class {classes[absent[0]]!r} are copies of training samples. Train on fewer, or remove the option. "
            "`lplc data show` lists the copies."
        )
    return Split(split.train, test, len(split.test) - len(test))


def stratified_folds(
    train: np.ndarray, labels: np.ndarray, groups: np.ndarray, most: int, seed: int, split: int
) -> list[Split]:
    """Return at most ``most`` folds. Each tests on its share of every class, and trains on the rest of ``train``.

    ``train`` holds positions in ``labels`` and ``groups``, which are (n_samples,).
    Samples of one group are copies, and share a fold. There are no more folds than the median class has groups.
    Samples that a fold cannot spare without losing a class are tested in none, so there may be no fold at all.
    Like a split, the order comes from SHA-256, here of the text ``"seed,split,fold,position"``.
    """
    train_labels = labels[train]
    _, firsts, group_of = np.unique(groups[train], return_index=True, return_inverse=True)
    n_folds = int(np.clip(np.median(np.unique(train_labels[firsts], return_counts=True)[1]), 2, most))
    # The groups are dealt out to the folds in turn, class by class and shuffled within a class.
    ranks = [
        (labels[first], hashlib.sha256(f"{seed},{split},fold,{first}".encode()).digest()) for first in train[firsts]
    ]
    fold_of_group = np.empty(len(firsts), dtype=int)
    fold_of_group[sorted(range(len(firsts)), key=ranks.__getitem__)] = np.arange(len(firsts)) % n_folds
    folds = []
    for fold in range(n_folds):
        in_test = fold_of_group[group_of] == fold
        in_lost_class = ~np.isin(train_labels, train_labels[~in_test])
        in_test &= ~np.isin(group_of, group_of[in_lost_class])
        if in_test.any():
            folds.append(Split(train[~in_test], train[in_test]))
    return folds


def official_split(parts: Sequence[str], labels: np.ndarray, classes: Sequence[str], *, use_validation: bool) -> Split:
    """Split by each sample's part. The validation part is trained on or left out, and never tested on."""
    training = ["train", "validation"] if use_validation else ["train"]
    split = Split(np.flatnonzero(np.isin(parts, training)), np.flatnonzero(np.isin(parts, ["test"])))
    if (absent := np.setdiff1d(labels, labels[split.train])).size:
        raise InputError(f"the official split has no training sample of class {classes[absent[0]]!r}")
    if not split.test.size:
        raise InputError("the official split has no test sample. Set dataset.test, or protocol.train_per_class")
    return split


def find_split_files(pattern: str, folders: Iterable[Path]) -> list[Path]:
    """Return the matches in the first folder that has any, with numbers in names counted: 2.mat before 10.mat."""
    for folder in folders:
        if names := glob.glob(pattern, root_dir=folder):  # noqa: PTH207 (Path.glob takes no absolute pattern)
            return [folder / name for name in sorted(names, key=natural_order)]
    return []


def natural_order(name: str) -> list[str | int]:
    """Return a key that sorts names with the numbers in them counted."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", name))]


def read_split(path: Path, labels: np.ndarray, classes: Sequence[str]) -> Split:
    """Read a MATLAB file with ``trainIdx`` and ``testIdx``, counted from 1, as Deng Cai publishes them."""
    parts = []
    for name, numbers in zip(("trainIdx", "testIdx"), read_variables(path, "trainIdx", "testIdx"), strict=True):
        if (wrong := numbers[~np.isin(numbers, np.arange(1, len(labels) + 1))]).size:
            raise InputError(f"{path}: {name} holds {wrong[0]}, but samples are numbered from 1 to {len(labels)}")
        positions = np.sort(numbers.ravel().astype(np.intp) - 1)
        if (absent := np.setdiff1d(labels, labels[positions])).size and (name == "trainIdx" or not positions.size):
            raise InputError(f"{path}: {name} has no sample of class {classes[absent[0]]!r}")
        parts.append(positions)
    repeated = np.flatnonzero(np.bincount(np.concatenate(parts)) > 1)
    if repeated.size:
        raise InputError(f"{path}: sample {repeated[0] + 1} is listed more than once in trainIdx and testIdx")
    return Split(parts[0], parts[1])
