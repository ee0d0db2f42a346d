"""``search: race``: score a round's settings fold by fold, and drop those that show no promise."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, product
from typing import Any

import numpy as np

from lplc.experiment.records import HeldOut
from lplc.studies.search import Attempt, Score, Search, Setting, Step

# Held-out samples: nothing is dropped on fewer than the first, and no further fold is used after the second.
_FEWEST_SAMPLES, _ENOUGH_SAMPLES = 30, 400
# A setting stays while its lead, with so many standard errors added, is at least this share of the samples.
_STANDARD_ERRORS, _LEAST_GAIN = 1.0, 0.003
# A margin of this share of the margins' root mean square counts as 88% right.
_SOFTNESS = 0.3


@dataclass(eq=False)
class _Entry:
    """A setting in a race, with its results on the first folds."""

    setting: Setting
    folds: list[HeldOut] = field(default_factory=list)
    error: str | None = None

    def credits(self, n_folds: int, *, soften: bool) -> np.ndarray:
        """Give each held-out sample from 0 to 1: its correctness, with ``soften`` nearer 1/2 for a close call.

        On one fold most settings make the same few mistakes, and this tells them apart all the same.
        """
        folds = self.folds[:n_folds]
        is_correct = np.concatenate([fold.is_correct for fold in folds])
        sizes = np.abs(np.concatenate([fold.margins for fold in folds]))
        if not soften:
            return is_correct.astype(float)
        sizes /= sizes.max()  # so that their squares cannot overflow
        certainty = np.tanh(sizes / (_SOFTNESS * np.sqrt(np.mean(sizes**2))))
        return (1 + np.where(is_correct, certainty, -certainty)) / 2


@dataclass
class Race(Search):
    """A search along one axis at a time. Only settings that have run on all of its folds can win."""

    defaults: Setting = field(default_factory=dict)  # the method's, where they are known
    _entries: dict[str, _Entry] = field(default_factory=dict, init=False)  # by the text of their settings
    # Votes, as of neighbours or trees, take few values. Softening would favour the setting whose votes are unanimous.
    _has_graded_margins: bool = field(default=True, init=False)

    def __post_init__(self) -> None:
        held_out = accumulate(map(len, self.fold_labels))
        self.fold_labels = self.fold_labels[: 1 + sum(count < _ENOUGH_SAMPLES for count in held_out)]

    @property
    def best(self) -> Attempt | None:
        """The finisher with the highest mean credit. On a few hundred samples that varies far less than accuracy."""
        weights = self._weights(len(self.fold_labels))
        finishers = [tried for tried in self.attempts if isinstance(tried.outcome, Score) and not tried.dropped_after]

        def mean_credit(tried: Attempt) -> float:
            credits = self._entries[repr(tried.setting)].credits(len(self.fold_labels), soften=self._has_graded_margins)
            return round(float(weights @ credits), 9)

        return max(finishers, key=mean_credit, default=None)

    @property
    def n_scores_to_come(self) -> float:
        # About every fourth setting goes beyond the first fold, and about every fourth new value is tried.
        n_settings = self.n_coarse + (self.most_settings - self.n_coarse) / 4
        return max(1, n_settings - self.n_started) * (1 + (len(self.fold_labels) - 1) / 4)

    def steps_of_round(self, stage: str, settings: list[Setting]) -> Generator[Step, list[HeldOut | str]]:
        """Race the settings against each other, and against the best of the earlier rounds."""
        holder = self._entries[repr(best.setting)] if (best := self.best) else None
        entries = [_Entry(setting) for setting in settings]
        n_folds, running = len(self.fold_labels), entries
        while running:
            for n_run in self._checkpoints():
                asked = [(entry, fold) for entry in running for fold in range(len(entry.folds), n_run)]
                outcomes = yield [(entry.setting, fold) for entry, fold in asked]
                for (entry, _), outcome in zip(asked, outcomes, strict=True):
                    if isinstance(outcome, str):
                        entry.error = entry.error or outcome
                    else:
                        entry.folds.append(outcome)
                        self._has_graded_margins &= 2 * len(np.unique(outcome.margins)) > max(
                            len(outcome.is_correct), 2
                        )
                sound = [entry for entry in running if entry.error is None]
                has_failure = len(sound) < len(running)
                if has_failure and n_run > self._checkpoints()[0]:
                    break  # others may have been dropped for being behind the one that has now failed
                running = self._promising(sound, holder, n_run) if n_run < n_folds else []
            else:
                break
            running = [entry for entry in entries if entry.error is None]
        for entry in entries:
            self._entries[repr(entry.setting)] = entry
            n_run = len(entry.folds)
            score = entry.error or Score.of(entry.folds, self.fold_labels[:n_run])
            is_dropped = entry.error is None and n_run < n_folds
            self.attempts.append(Attempt(stage, entry.setting, score, n_run if is_dropped else None))

    def _first_value(self, name: str) -> Any:
        """Start near the method's default, since a race keeps a value until another is clearly better."""
        default: Any = self.defaults.get(name)
        values = self.axes[name]
        if not all(type(value) in (int, float) and value > 0 for value in [default, *values]):
            return default if default in values else super()._first_value(name)
        # Of two equally near values the larger is taken: a stronger penalty is the safer one.
        return min(sorted(values, reverse=True), key=lambda value: round(abs(math.log(value / default)), 9))

    def _checkpoints(self) -> list[int]:
        """Return the numbers of folds after which settings are compared. Each is twice the one before."""
        n_folds = len(self.fold_labels)
        counts = [1 + sum(count < _FEWEST_SAMPLES for count in accumulate(map(len, self.fold_labels)))]
        while counts[-1] < n_folds:
            counts.append(2 * counts[-1])
        return [*counts[:-1], n_folds]

    def _promising(self, entries: Sequence[_Entry], holder: _Entry | None, n_folds: int) -> list[_Entry]:
        """Keep those that may yet gain enough, both on the best of the earlier rounds and on the best of their own."""
        if holder is not None:
            entries = [entry for entry in entries if self._may_gain(entry, holder, n_folds)]
        if not entries:
            return []
        leader = max(entries, key=lambda entry: self._lead(entry, entries[0], n_folds)[0])
        return [entry for entry in entries if entry is leader or self._may_gain(entry, leader, n_folds)]

    def _may_gain(self, entry: _Entry, rival: _Entry, n_folds: int) -> bool:
        lead, standard_error = self._lead(entry, rival, n_folds)
        share_unseen = 1 - n_folds / len(self.fold_labels)
        return lead + _STANDARD_ERRORS * standard_error * math.sqrt(share_unseen) >= _LEAST_GAIN

    def _lead(self, entry: _Entry, rival: _Entry, n_folds: int) -> tuple[float, float]:
        """Return the mean by which an entry's credits exceed a rival's on the same samples, and its standard error."""
        differences = np.subtract(*(one.credits(n_folds, soften=self._has_graded_margins) for one in (entry, rival)))
        weights = self._weights(n_folds)
        lead = float(weights @ differences)
        return lead, float(np.linalg.norm(weights * (differences - lead)))

    def _weights(self, n_folds: int) -> np.ndarray:
        """Return each held-out sample's share in the metric over the first folds."""
        labels = np.concatenate(self.fold_labels[:n_folds])
        weights = 1 / np.bincount(labels)[labels] if self.metric == "balanced_accuracy" else np.ones(len(labels))
        return weights / weights.sum()

    def _between(self, name: str) -> list[Any]:
        """Keep a middle value only if the parabola through the winner and its two neighbours promises a gain there."""
        middles = super()._between(name)
        value, below, above = self._around(name)
        falls = [self._fall(name, value, others[0]) for others in (below, above) if others]
        if len(known := [fall for fall in falls if fall is not None]) < 2:
            # Without a parabola, the middle is tried unless the axis is flat.
            return middles if not known or abs(known[0]) >= _LEAST_GAIN else []
        fall_below, fall_above = known
        gains = {True: (fall_above - 3 * fall_below) / 8, False: (fall_below - 3 * fall_above) / 8}
        return [middle for middle in middles if gains[middle < value] >= _LEAST_GAIN]

    def _fall(self, name: str, value: Any, other: Any) -> float | None:
        """Return what was lost by ``other`` in place of ``value``, in the latest two settings that differ only so."""
        sound = [entry for entry in reversed(self._entries.values()) if entry.error is None]
        for entry, rival in product(sound, sound):
            if entry.setting[name] == value and rival.setting == entry.setting | {name: other}:
                return self._lead(entry, rival, min(len(entry.folds), len(rival.folds)))[0]
        return None
