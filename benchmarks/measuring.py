"""What the parts of bench.py share: the split, the clock, and the form of a result."""

import statistics
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from lplc.config.loading import load_config
from lplc.experiment.inputs import load_inputs
from lplc.methods import METHODS
from lplc.workers import share_cores

CONFIG = str(Path(__file__).resolve().with_name("workload.yaml"))
# In points. lplc is "as accurate" if it is no further than this below the other side.
TOLERANCE = 0.5
RATE = "images/s"  # the one unit in which more is better


@dataclass(frozen=True)
class Figure:
    """Two measurements from one run. The ratio is the baseline's over lplc's, or the reverse for a cost or a rate."""

    what: str
    against: str
    baseline: float
    lplc: float
    unit: str = "s"
    is_cost: bool = False
    target: float | None = None  # the least ratio, or the most for a cost
    quality: str = "accuracy"  # or a worst duality gap, or the least cosine between two sides' features
    baseline_quality: float | None = None
    lplc_quality: float | None = None
    is_as_good: bool = True

    @property
    def ratio(self):
        return self.lplc / self.baseline if self.is_cost or self.unit == RATE else self.baseline / self.lplc

    @property
    def is_met(self):
        if self.target is None:
            return None
        return bool(self.is_as_good and (self.ratio <= self.target if self.is_cost else self.ratio >= self.target))


def accuracies(baseline, lplc, tolerance=TOLERANCE):
    """The fields of a Figure that say whether accuracy was lost."""
    return {"baseline_quality": baseline, "lplc_quality": lplc, "is_as_good": lplc >= baseline - tolerance}


@dataclass(frozen=True)
class Split:
    """Samples are rows in float32, as lplc run has them. The training samples are sorted by class."""

    train: np.ndarray
    train_labels: np.ndarray
    test: np.ndarray
    test_labels: np.ndarray

    def accuracy(self, predictions):
        return 100 * float(np.mean(predictions == self.test_labels))


@cache
def split():
    """Split 0."""
    inputs = load_inputs(load_config(CONFIG), share_cores(1, 1))
    parts, features, labels = inputs.splits[0], inputs.features[0], inputs.samples.labels.astype("<i8")
    train = parts.train[np.argsort(labels[parts.train], kind="stable")]
    return Split(features[train], labels[train], features[parts.test], labels[parts.test])


def estimator(name, **changes):
    """The config's row of this name, or else the method's defaults at the same 570 atoms."""
    rows = load_config(CONFIG).methods
    sizes = {"atoms_per_class": 15} if "atoms_per_class" in METHODS[name].domains else {}
    model = METHODS[name](**{**(rows[name].resolved_params() if name in rows else sizes), **changes})
    return model.set_params(random_state=0) if "random_state" in model.domains else model


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_turns(works, rounds):
    """Each one's median seconds, after an untimed round. Taking turns, all feel a change in the machine's speed."""
    times = [[seconds(work) for work in works] for _ in range(rounds + 1)]
    return [statistics.median(own) for own in zip(*times[1:], strict=True)]
