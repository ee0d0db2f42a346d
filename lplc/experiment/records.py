"""What a finished task leaves behind, and the folder that keeps it."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from lplc.errors import InputError, refuse_newer
from lplc.files import write_atomically, writing_to

log = logging.getLogger(__name__)

RECORD_VERSION = 1
FULL_DISK_ADVICE = "Finished tasks are kept. Free some space, or choose another folder with --out."


class Machine(BaseModel, frozen=True):
    system: str
    cpu: str
    blas: list[dict[str, str | None]]


class Record(BaseModel, frozen=True):
    format_version: int = RECORD_VERSION
    method: str
    params: dict[str, Any]
    split: int
    classes: list[str]
    train: list[int]  # positions in the loader's order
    test: list[int]
    labels: list[int]  # of the test samples, as positions in `classes`
    predictions: list[int]
    margins: list[float]  # the true class's score less the best other one; may be empty for a user's own method
    objective: list[float]
    n_iter: int | None
    fit_seconds: float
    predict_seconds: float
    threads: int
    workers: int  # how many tasks ran at once, which bears on the times
    warnings: list[str]
    chosen: dict[str, int | float] = {}  # the parameters that the method chose for itself
    cluster: Machine | None = None  # the worker's, if the task ran on a cluster


def accuracies(*records: Record) -> tuple[float, float]:
    """In percent, over the test samples of all the records: the mean over samples, and that over tested classes."""
    labels = np.concatenate([record.labels for record in records])
    correct = labels == np.concatenate([record.predictions for record in records])
    sizes = np.bincount(labels)
    by_class = np.bincount(labels, weights=correct)[sizes > 0] / sizes[sizes > 0]
    return 100 * int(correct.sum()) / len(correct), 100 * float(by_class.mean())


@dataclass(frozen=True)
class Store:
    """One JSON file for each key. Nothing is ever deleted."""

    folder: Path

    def read(self, key: str) -> Record | None:
        path = self.folder / f"{key}.json"
        try:
            fields = json.loads(path.read_bytes())
            match fields:
                case {"format_version": int(version)}:
                    refuse_newer(path, version, RECORD_VERSION)
            return Record.model_validate(fields)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}. Choose another folder with --out.") from error
        except ValueError:
            log.warning("%s is damaged, so its task counts as not done.", path)
            return None

    def write(self, key: str, record: Record) -> None:
        with writing_to(self.folder, FULL_DISK_ADVICE):
            write_atomically({self.folder / f"{key}.json": record.model_dump_json()})
