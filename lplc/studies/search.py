"""Which settings a search tries, coarse then fine, and which one wins. Nothing here fits a model."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, product
from operator import mul
from typing import Any

import numpy as np

from lplc.experiment.records import HeldOut, percent_correct

Setting = dict[str, Any]
Step = list[tuple[Setting, int]]  # settings that can be scored side by side, each with the number of a fold

# How many settings the leading axes may have together. The paper's 11 values of lambda and gamma fit in.
_MOST_JOINT = {"staged": 150, "full": math.inf, "by-axis": 1, "race": 1}
_WIDER_STEPS = 2


@dataclass(frozen=True)
class Score:
    """How a setting did on the held-out samples of its folds. Rounding makes equal counts equal figures."""

    accuracy: float
    balanced_accuracy: float
    margin: float | None  # the mean margin over its root mean square, which no scale of the scores changes

    @classmethod
    def of(cls, folds: Sequence[HeldOut], labels: Sequence[np.ndarray]) -> "Score":
        """Join a setting's results on some folds, given the labels of the samples that each holds out."""
        margins, margin = np.concatenate([fold.margins for fold in folds]), None
        if all(fold.margins.size for fold in folds):
            scaled = margins / (np.abs(margins).max() or 1)
            margin = round(float(scaled.mean() / (np.sqrt(np.mean(scaled**2)) or 1)), 4)
        accuracy, balanced = percent_correct(
            np.concatenate(labels), np.concatenate([fold.is_correct for fold in folds])
        )
        return cls(round(accuracy, 6), round(balanced, 6), margin)

    def rank(self, metric: str) -> tuple[float, float]:
        """Return what orders scores: the metric, and then the margin, which breaks ties."""
        return getattr(self, metric), -1 if self.margin is None else self.margin


@dataclass(frozen=True)
class Attempt:
    """A setting that was tried."""

    stage: str
    setting: Setting
    outcome: Score | str  # or the error of a fold
    dropped_after: int | None = None  # the number of folds that its score is from, if a race spared it the others


@dataclass
class Search:
    """The search of one row on one training part. Whoever takes a round adds its attempts before taking the next."""

    axes: dict[str, list[Any]]
    metric: str
    style: str  # the protocol's `search`
    allows: Callable[[Setting], bool]
    integer_axes: set[str]
    may_widen: bool  # whether it may try values beyond the ends of an axis
    fold_labels: Sequence[np.ndarray] = ()  # of the samples that each fold holds out
    attempts: list[Attempt] = field(default_factory=list)
    n_started: int = 0  # the settings of all rounds so far, with the one under way

    @property
    def best(self) -> Attempt | None:
        """The attempt with the best score on all folds. Of equal ones, it is the first that was tried."""
        ranked = [
            (tried.outcome.rank(self.metric), tried)
            for tried in self.attempts
            if isinstance(tried.outcome, Score) and tried.dropped_after is None
        ]
        return max(ranked, key=lambda pair: pair[0])[1] if ranked else None

    @property
    def n_coarse(self) -> int:
        joint, others = self._divided()
        return math.prod(len(self.axes[name]) for name in joint) + sum(len(self.axes[name]) - 1 for name in others)

    @property
    def most_settings(self) -> int:
        return self.n_coarse + len(self._scales()) * (2 + (_WIDER_STEPS if self.may_widen else 0))

    @property
    def n_scores_to_come(self) -> float:
        """An estimate of how many scores of a setting on a fold the later rounds need. Few axes are widened."""
        return max(0, self.n_coarse + 2.5 * len(self._scales()) - self.n_started) * len(self.fold_labels)

    def steps_of_round(self, stage: str, settings: list[Setting]) -> Generator[Step, list[HeldOut | str]]:
        """Yield what to score, be sent its outcomes, and add the settings' attempts. Here all is scored at once."""
        n_folds = len(self.fold_labels)
        outcomes = yield list(product(settings, range(n_folds)))
        for number, setting in enumerate(settings):
            on_folds = outcomes[number * n_folds : (number + 1) * n_folds]
            errors = [outcome for outcome in on_folds if isinstance(outcome, str)]
            scored = [outcome for outcome in on_folds if isinstance(outcome, HeldOut)]
            self.attempts.append(Attempt(stage, setting, errors[0] if errors else Score.of(scored, self.fold_labels)))

    def rounds(self) -> Iterator[tuple[str, list[Setting]]]:
        """Yield the name of each round's stage, and its settings, which may be none."""
        for stage, settings in self._stages():
            self.n_started += len(settings)
            yield stage, settings

    def _stages(self) -> Iterator[tuple[str, list[Setting]]]:
        """The leading axes are tried together, the others one at a time, and then new values around the winner."""
        joint, others = self._divided()
        middle = {name: self._first_value(name) for name in self.axes}
        cells = product(*(self.axes[name] for name in joint))
        yield "coarse", self._untried([middle | dict(zip(joint, cell, strict=True)) for cell in cells])
        for name in others:
            yield "coarse", self._along(name, self.axes[name], middle)
        if self.best is None:
            return
        for name in self._scales() * (_WIDER_STEPS if self.may_widen else 0):
            yield "wider", self._along(name, self._beyond(name), middle)
        for name in self._scales():
            yield "fine", self._along(name, self._between(name), middle)

    def _first_value(self, name: str) -> Any:
        """Return the value that an axis has until it is varied."""
        return self.axes[name][len(self.axes[name]) // 2]

    def edges(self) -> dict[str, str]:
        """Name the axes on which the winner is the lowest or the highest value tried, though it could be more so."""
        if (best := self.best) is None:
            return {}
        beyond = {name: self._along(name, self._beyond(name), best.setting) for name in self._scales()}
        return {
            name: "lowest" if settings[0][name] < best.setting[name] else "highest"
            for name, settings in beyond.items()
            if settings
        }

    def _divided(self) -> tuple[list[str], list[str]]:
        """Return the leading axes, whose every combination is tried, and the others."""
        sizes = accumulate(map(len, self.axes.values()), mul)
        n_joint = max(1, sum(size <= _MOST_JOINT[self.style] for size in sizes))
        return list(self.axes)[:n_joint], list(self.axes)[n_joint:]

    def _scales(self) -> list[str]:
        """Return the numeric axes, which have values between and beyond theirs."""
        return [
            name
            for name, values in self.axes.items()
            if len({value for value in values if _is_number(value) and value > 0}) > 1 and "random_state" not in name
        ]

    def _untried(self, settings: list[Setting]) -> list[Setting]:
        tried = {repr(attempt.setting) for attempt in self.attempts}
        distinct = {repr(setting): setting for setting in settings}
        return [setting for key, setting in distinct.items() if key not in tried]

    def _along(self, name: str, values: Sequence[Any], otherwise: Setting) -> list[Setting]:
        """Return the winner, or ``otherwise`` while there is none, with each of these values on one axis."""
        centre = best.setting if (best := self.best) else otherwise
        return list(filter(self.allows, self._untried([centre | {name: value} for value in values])))

    def _around(self, name: str) -> tuple[Any, list[Any], list[Any]]:
        """Return the winner's value on an axis, and the numbers tried below and above it, the nearest first."""
        value: Any = self.best.setting[name] if self.best else None
        if not _is_number(value) or value <= 0:
            return value, [], []
        tried = sorted(set(filter(_is_number, (attempt.setting[name] for attempt in self.attempts))))
        return value, [other for other in reversed(tried) if other < value], [other for other in tried if other > value]

    def _beyond(self, name: str) -> list[Any]:
        """Return one more step of the same ratio, where the winner is at an end of its axis."""
        value, below, above = self._around(name)
        inner = [] if below and above else [other for other in (*below, *above)[:1] if other > 0]
        return self._tidy(name, [value / other * value for other in inner], value)

    def _between(self, name: str) -> list[Any]:
        """Return the geometric means of the winner and its two neighbours."""
        value, below, above = self._around(name)
        near = [other for other in (*below[:1], *above[:1]) if other > 0]
        middles = self._tidy(name, [math.sqrt(value) * math.sqrt(other) for other in near], value)
        return [middle for middle in middles if min(value, *near) < middle < max(value, *near) and middle not in near]

    def _tidy(self, name: str, numbers: list[float], winner: Any) -> list[Any]:
        """Round new values to one digit where that is within 15%, or else to two. Drop any that equals the winner."""
        pairs = [(exact, float(f"{exact:.0e}")) for exact in numbers if exact > 0 and _is_number(exact)]
        short = [rough if abs(rough / exact - 1) < 0.15 else float(f"{exact:.1e}") for exact, rough in pairs]
        tidy = [max(1, round(number)) for number in short] if name in self.integer_axes else short
        return [number for number in tidy if number != winner]


def _is_number(value: Any) -> Any:
    return type(value) in (int, float) and abs(value) < 1e300
