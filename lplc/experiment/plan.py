"""The unit of work: one method with one set of parameters on one split."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
import sklearn

from lplc.data.splits import Split
from lplc.errors import InputError
from lplc.experiment.inputs import Inputs
from lplc.experiment.records import RECORD_VERSION
from lplc.experiment.schema import Config
from lplc.files import value_digest
from lplc.methods import METHODS, SOURCES
from lplc.sources import source_digest


@dataclass(frozen=True)
class Task:
    row: str
    method: str
    source: str  # the digest of the code that must run it
    params: dict[str, Any]
    number: int  # of the split, from 0
    split: Split
    key: str  # a digest of all that the result depends on; rows that differ only in name share it


def task_seed(seed: int, split: int) -> int:
    """The ``random_state`` of every method on a split. Published results depend on this rule."""
    return int.from_bytes(hashlib.sha256(f"{seed},{split}".encode()).digest()[:4], "big")


def plan(config: Config, inputs: Inputs) -> list[Task]:
    """Split by split, so that the pace of the first tasks predicts the time left."""
    common = {
        "record": RECORD_VERSION,
        "classes": inputs.samples.classes,
        "versions": [np.__version__, scipy.__version__, sklearn.__version__],
    }
    rows = [(name, row.method, row.resolved_params()) for name, row in config.methods.items() if row.method]
    for method in {method for _, method, _ in rows}:
        if source_digest(METHODS[method].__module__) != SOURCES[method]:
            raise InputError(f"the code of {method} was edited after Python loaded it. Restart Python and run again.")
    tasks = []
    for number, split in enumerate(inputs.splits):
        seed = task_seed(config.protocol.seed, number)
        setting = value_digest(
            [common, inputs.digests[number], number, seed, split.train.tolist(), split.test.tolist()]
        )
        for name, method, params in rows:
            if params.get("random_state", seed) is None:
                params = {**params, "random_state": seed}
            key = value_digest([setting, method, params, SOURCES[method]])
            tasks.append(Task(name, method, SOURCES[method], params, number, split, key))
    return tasks
