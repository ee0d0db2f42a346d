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
from lplc.experiment.own_methods import OwnMethod
from lplc.experiment.records import RECORD_VERSION
from lplc.experiment.schema import Config, Row
from lplc.files import value_digest
from lplc.methods import METHODS, SOURCES
from lplc.sources import source_digest


@dataclass(frozen=True)
class Task:
    row: str
    method: str
    source: str  # the digest of the code that must run it
    own: OwnMethod | None
    params: dict[str, Any]
    seed: int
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
    rows = [(name, row.method, *_resolved(name, row)) for name, row in config.methods.items() if row.method]
    tasks = []
    for number, split in enumerate(inputs.splits):
        seed = task_seed(config.protocol.seed, number)
        setting = value_digest(
            [common, inputs.digests[number], number, seed, split.train.tolist(), split.test.tolist()]
        )
        for name, method, source, own, params in rows:
            if params.get("random_state", seed) is None:
                params = {**params, "random_state": seed}
            key = value_digest([setting, method, params, source])
            tasks.append(Task(name, method, source, own, params, seed, number, split, key))
    return tasks


def _resolved(name: str, row: Row) -> tuple[str, OwnMethod | None, dict[str, Any]]:
    """The digest of a row's code, the user's method if it is one, and its parameters."""
    try:
        own, params = row.own_method(), row.resolved_params()
    except ValueError as error:  # a file was edited since the config was read
        raise InputError(f"methods.{name}: {error}") from error
    if own:
        return own.code.digest(), own, params
    if source_digest(METHODS[method := str(row.method)].__module__) != SOURCES[method]:
        raise InputError(f"the code of {method} was edited after Python loaded it. Restart Python and run again.")
    return SOURCES[method], None, params
