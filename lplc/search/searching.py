"""Which settings a search tries, and which one wins. docs/tuning.md describes it for users."""

import math
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import accumulate, product
from operator import mul
from typing import Any

import numpy as np

from lplc.metrics import METRICS
from lplc.search.axes import between, beyond, is_number, is_scale, nearest
from lplc.search.folds import Positions, deal, equal_rows, first_folds, stratified_sample
from lplc.search.validation import Candidate, CrossValidation, FeaturesOf, Hook, Setting
from lplc.solvers.arrays import Array

# How many settings the leading axes may have together. Two axes of 11 values, as papers have, fit in `staged`.
_MOST_JOINT = {"staged": 150, "full": math.inf, "by-axis": 1, "race": 1}
_WIDER_STEPS = 2
_MOST_SAMPLES, _MOST_CLASSES, _ENOUGH_HELD_OUT = 2000, 200, 400
_STANDARD_ERRORS, _LEAST_GAIN = 1.0, 0.003


@dataclass(frozen=True)
class Searched:
    """What a search found."""

    best_params: Setting
    cv_results: list[dict[str, Any]]  # for each setting: stage, params, score, margin, n_folds, chosen, error
    score: float  # the winner's metric on the held-out samples, or NaN if there are none
    edges: dict[str, str]  # "lowest" or "highest", for each axis on which the winner moved to the end of those tried


def search(
    score_settings: Hook,
    grid: Mapping[str, Sequence[Any]],
    start: Mapping[str, Any],
    samples: Array,
    labels: Array,
    *,
    groups: Array | None = None,
    seed: int = 0,
    folds: int | Sequence[Positions] = 5,
    metric: str = "accuracy",
    style: str = "race",
    widen: bool = True,
    features_of: FeaturesOf | None = None,
) -> Searched:
    """Choose a value on each axis of the grid, by cross-validation. Raises ``ValueError`` if every setting fails.

    The search leaves ``start`` only for a gain beyond noise. An axis that ``start`` lacks starts in its middle.
    ``labels`` are whole numbers from 0, and ``groups`` names the copies, which by default are equal rows. With
    ``widen`` the search may go past the ends of the grid. ``features_of`` makes a fold's samples and queries from
    their positions, in place of the rows of ``samples``. ``folds`` is their greatest number, or the folds themselves.
    """
    axes = {name: [_plain(value) for value in values] for name, values in grid.items()}
    first = {name: _first_value(name, values, start, widen) for name, values in axes.items()}
    positions = _positions(samples, labels, groups, folds, seed, bounded=style == "race")
    if not positions:
        return Searched(first, [], math.nan, {})
    features_of = features_of or (lambda train, held_out: (samples[train], samples[held_out]))
    validation = CrossValidation(score_settings, features_of, labels, positions, METRICS[metric], style == "race")
    with closing(validation):
        return _Search(validation, axes, first, style, widen).run()


def _text(error: BaseException | None) -> str:
    return f"{type(error).__name__}: {error}"


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _first_value(name: str, values: list[Any], start: Mapping[str, Any], widen: bool) -> Any:
    """Return where an axis starts. A grid that may not be widened gives one of its own values."""
    if name not in start:
        return values[len(values) // 2]
    wanted = _plain(start[name])
    is_new_number = widen and is_scale(name, values) and is_number(wanted) and wanted not in values
    return wanted if is_new_number else nearest(values, wanted)


def _positions(
    samples: Array, labels: Array, groups: Array | None, folds: int | Sequence[Positions], seed: int, *, bounded: bool
) -> list[Positions]:
    """Return the folds. If ``bounded``, their number and their size do not grow with the number of samples."""
    few = stratified_sample(
        labels, _MOST_SAMPLES if bounded else len(labels), _MOST_CLASSES, np.random.RandomState(seed)
    )
    if isinstance(folds, int):
        dealt = deal(labels[few], equal_rows(samples[few]) if groups is None else groups[few], folds, seed)
        parts = [(few[train], few[held_out]) for train, held_out in dealt]
    else:
        parts = [_within(few, labels, *fold) for fold in folds]
        parts = [(train, held_out) for train, held_out in parts if len(held_out)]
    return first_folds(parts, _ENOUGH_HELD_OUT) if bounded else parts


def _within(few: Array, labels: Array, train: Array, held_out: Array) -> Positions:
    """Cut a fold down to these samples. It then holds out none of a class that it no longer trains on."""
    train = train[np.isin(train, few)]
    return train, held_out[np.isin(held_out, few) & np.isin(labels[held_out], labels[train])]


@dataclass
class _Search:
    validation: CrossValidation
    axes: dict[str, list[Any]]
    start: Setting
    style: str
    widen: bool
    tried: dict[str, Candidate] = field(default_factory=dict)
    best: Candidate | None = None

    def run(self) -> Searched:
        self.round("coarse", [self.start])
        sizes = accumulate(map(len, self.axes.values()), mul)
        n_joint = sum(size <= _MOST_JOINT[self.style] for size in sizes)
        joint, others = list(self.axes)[:n_joint], list(self.axes)[n_joint:]
        cells = product(*(self.axes[name] for name in joint))
        self.round("coarse", [self.start | dict(zip(joint, cell, strict=True)) for cell in cells])
        for name in others:
            self.along("coarse", name, self.axes[name])
        if self.best is None:
            first = next(iter(self.tried.values())).error
            raise ValueError(f"every setting of the search failed. {_text(first)}") from first
        scales = [name for name, values in self.axes.items() if is_scale(name, values)]
        for name in scales * (_WIDER_STEPS if self.widen else 0):
            self.along("wider", name, beyond(self.values(name), self.best.setting[name]))
        for name in scales if self.style != "race" else []:
            self.along("fine", name, between(self.values(name), self.best.setting[name]))
        rows = [
            {
                "stage": one.stage,
                "params": one.setting,
                "score": None if one.error else self.validation.score(one),
                "margin": None if one.error else round(one.margin, 4),
                "n_folds": one.n_folds,
                "chosen": one is self.best,
                "error": one.error and _text(one.error),
            }
            for one in self.tried.values()
        ]
        return Searched(self.best.setting, rows, self.validation.score(self.best), {})

    def values(self, name: str) -> list[Any]:
        return [*self.axes[name], *(one.setting[name] for one in self.tried.values())]

    def along(self, stage: str, name: str, values: list[Any]) -> None:
        centre = self.best.setting if self.best else self.start
        self.round(stage, [centre | {name: value} for value in values])

    def round(self, stage: str, settings: list[Setting]) -> None:
        new = {repr(setting): Candidate(stage, setting) for setting in settings if repr(setting) not in self.tried}
        self.tried |= new
        self.validation.run(list(new.values()), self.validation.n_folds)
        for one in new.values():
            if not one.error:
                lead, error = self.validation.lead(one, self.best) if self.best else (1, 0)
                if lead > max(_LEAST_GAIN, _STANDARD_ERRORS * error):
                    self.best = one
