"""What a finished task leaves behind."""

from math import nan
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, model_validator

from lplc.metrics import METRICS

RECORD_VERSION = 2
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
    """The result of one task, from which all tables are made. A time or a metric that is not known is NaN."""

    format_version: int = RECORD_VERSION
    method: str
    params: dict[str, Any]
    split: int
    classes: list[str]
    train: list[int]  # positions in the loader's order
    test: list[int]  # with none, the task only searches
    labels: list[int] = []  # of the test samples, as positions in `classes`
    predictions: list[int] = []
    margins: list[float] = []  # the true class's score less the best other one; empty for a method without scores
    scores: list[list[float]] = []  # of each test sample for each class, if the task keeps them
    metrics: dict[str, float] = {}
    objective: list[float] = []
    n_iter: int | None = None

    chosen: dict[str, Any] = {}  # each value that was left out: searched, the start, or the method's own choice
    features: int = 0  # the chosen list of steps, as a position in `Config.candidates_of`
    cv_results: list[dict[str, Any]] = []  # each setting that the search tried
    edges: dict[str, str] = {}  # the chosen values that are the "lowest" or the "highest" that were tried

    search_seconds: float = nan
    fit_seconds: float = nan  # of the last fit alone
    fit_cpu_seconds: float = nan
    predict_seconds: float = nan
    predict_cpu_seconds: float = nan
    threads: int = 1
    workers: int = 1  # how many tasks ran at once, which bears on the times
    warnings: list[str] = []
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


def metrics_of(labels: ArrayLike, predictions: ArrayLike, scores: np.ndarray | None = None) -> dict[str, float]:
    """Return every metric by its name, in percent."""
    arrays = np.asarray(labels), np.asarray(predictions)
    return {name: float(metric.function(*arrays, scores)) for name, metric in METRICS.items()}
