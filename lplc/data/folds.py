"""Divide a training part into folds for cross-validation."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lplc.data.splits import Split


def stratified_folds(
    train: NDArray[Any], labels: NDArray[Any], groups: NDArray[Any], most: int, seed: int, split: int
) -> list[Split]:
    """Each fold tests on its share of every class, and trains on the rest of ``train``.

    Samples of one group are copies, and share a fold. There are no more folds than the median class has groups.
    Samples that a fold cannot spare without losing a class are tested in none, so there may be no fold at all.
    Like a split, the order comes from SHA-256, here of the text ``"seed,split,fold,position"``.
    """
    own = labels[train]
    _, firsts, members = np.unique(groups[train], return_index=True, return_inverse=True)
    n_folds = int(np.clip(np.median(np.unique(own[firsts], return_counts=True)[1]), 2, most))
    ranks = [(own[first], hashlib.sha256(f"{seed},{split},fold,{train[first]}".encode()).digest()) for first in firsts]
    places = np.empty(len(firsts), dtype=int)
    places[sorted(range(len(firsts)), key=ranks.__getitem__)] = np.arange(len(firsts)) % n_folds
    folds = []
    for place in range(n_folds):
        held = places[members] == place
        held &= ~np.isin(members, members[~np.isin(own, own[~held])])
        if held.any():
            folds.append(Split(train[~held], train[held]))
    return folds
