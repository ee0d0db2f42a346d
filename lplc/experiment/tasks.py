"""The unit of work: one method with one set of parameters on one split."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lplc.features.matrix import Features
from lplc.plugins.method import Method, Params

if TYPE_CHECKING:
    from lplc.data.splits import Split


@dataclass(frozen=True)
class Trial:
    """The samples that a task learns from and is tested on: a split, or a fold of a split's training part."""

    split_number: int  # from 0; a fold has that of its split
    split: "Split"  # the positions of the training and the test samples
    features: Features  # of all samples
    labels: np.ndarray  # of all samples, as positions in `classes`
    classes: list[str]
    seed: int
    digests: dict[str, str]  # of the fields above, under the words that tell a user what changed, as in "the labels"
    is_fold: bool
    is_rough: bool = False  # whether a method may estimate its scores, as in a race


@dataclass(frozen=True)
class Task:
    """All that a worker needs to make one record."""

    row: str  # the name that the config gives it
    method: Method
    params: Params
    trial: Trial
    software: dict[str, str]  # the code and the versions that decide the result
    key: str  # a digest of all that the result depends on; rows that differ only in name share it
    fit_key: str  # tasks that agree in this may use one fitted model
    fold_key: str  # tasks that agree in this have the same method, code and trial


# Tasks that a worker does together: in a search, settings of one method on one fold. Elsewhere it is one task.
TaskGroup = list[Task]


def with_matrix(group: TaskGroup, matrix: Path | np.ndarray) -> TaskGroup:
    """Return the same tasks, with their matrix of features in another place."""
    trial = replace(group[0].trial, features=replace(group[0].trial.features, source=matrix))
    return [replace(task, trial=trial) for task in group]


def task_seed(seed: int, split: int) -> int:
    """Return the ``random_state`` of every method on a split. Published results depend on this rule."""
    return int.from_bytes(hashlib.sha256(f"{seed},{split}".encode()).digest()[:4], "big")


def seeded(params: Params, seed: int) -> Params:
    """Give the seed to a ``random_state`` that is unset."""
    return {**params, "random_state": seed} if params.get("random_state", seed) is None else params
