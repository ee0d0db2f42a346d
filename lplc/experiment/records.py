"""What a finished task leaves behind."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, model_validator

RECORD_VERSION = 1
NO_CLASS = -1  # of a shared atom, and of one whose method does not say


class Machine(BaseModel, frozen=True):
    system: str
    cpu: str
    blas: list[dict[str, str | None]]


class Sketch(BaseModel, frozen=True):
    """What a report draws of a fitted model. Classes are positions in the record's ``classes``."""

    atoms: list[str] = []  # some of them, each as a byte for each feature, from black to white, in Base64
    atom_classes: list[int] = []
    n_without_class: int = 0  # of all the model's atoms
    codes: list[list[float]] = []  # of some test samples, centred, scaled and cut to their principal components
    code_classes: list[int] = []
    problems: list[str] = []  # why the atoms or the codes are missing, where the method has some


class Record(BaseModel, frozen=True, ser_json_inf_nan="strings"):
    """The result of one task, from which all tables are made. The times of an imported one are NaN."""

    format_version: int = RECORD_VERSION
    method: str
    params: dict[str, Any]
    split: int
    classes: list[str]
    train: list[int]  # positions in the loader's order
    test: list[int]
    labels: list[int]  # of the test samples, as positions in `classes`
    predictions: list[int]
    margins: list[float]  # the true class's score less the best other one; empty for a method that has no scores
    objective: list[float]
    n_iter: int | None
    fit_seconds: float
    predict_seconds: float
    threads: int
    workers: int  # how many tasks ran at once, which bears on the times
    warnings: list[str]
    chosen: dict[str, int | float | str | None] = {}  # the parameters that the method chose for itself
    cluster: Machine | None = None  # the worker's, if the task ran on a cluster
    sketch: Sketch | None = None  # on split 0 of a user's method, which a report may not fit again

    @model_validator(mode="after")
    def _a_class_for_each_test_sample(self) -> Self:
        if {len(self.labels), len(self.predictions), len(self.margins or self.test)} != {len(self.test)}:
            raise ValueError("it does not have one answer for each test sample")
        if not {*self.labels, *self.predictions} <= set(range(len(self.classes))):
            raise ValueError("it names a class that there is not")
        return self


# By each task's key: its record, or the message of the error that stopped it.
Outcomes = dict[str, Record | str]


@dataclass(frozen=True, eq=False)
class HeldOut:
    """How one setting of a search did on the held-out samples of one fold."""

    is_correct: np.ndarray  # (n_held_out,)
    margins: np.ndarray  # as in a record
    seconds: float


FoldOutcomes = dict[str, HeldOut | str]


def accuracies(*records: Record) -> tuple[float, float]:
    """Score the test samples of all the records, in percent: the mean over samples, and that over tested classes."""
    labels = np.concatenate([record.labels for record in records])
    return percent_correct(labels, labels == np.concatenate([record.predictions for record in records]))


def percent_correct(labels: np.ndarray, correct: np.ndarray) -> tuple[float, float]:
    """Return the mean of ``correct`` over the samples, and that over the classes in ``labels``, in percent."""
    sizes = np.bincount(labels)
    by_class = np.bincount(labels, weights=correct)[sizes > 0] / sizes[sizes > 0]
    return 100 * int(correct.sum()) / len(correct), 100 * float(by_class.mean())
