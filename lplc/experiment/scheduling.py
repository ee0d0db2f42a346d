"""Run many searches side by side. Each takes its next step once its last is scored, so no worker waits for another."""

import math
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from lplc.errors import counted, log
from lplc.experiment.fold_scoring import forget_folds, score_group
from lplc.experiment.fold_store import FoldStore
from lplc.experiment.records import FoldOutcomes, HeldOut
from lplc.experiment.runner import Runner
from lplc.experiment.tasks import Task, TaskGroup
from lplc.progress import forecast_bar

# The fits in a group. More would share more work, but an interruption would lose more, and fewer workers could help.
_MOST_FITS = 12


@dataclass(eq=False)
class Course:
    """The steps of a search, or of several that share their fits, and how far they have come."""

    row: str  # courses of one row are taken to cost alike
    steps: Generator[list[Task], FoldOutcomes]  # it yields the tasks of a step, and is sent their outcomes
    n_tasks_to_come: Callable[[], float]  # an estimate, for the steps after the one under way
    outcomes: FoldOutcomes = field(default_factory=dict)  # of the step under way
    n_unscored: int = 0  # of that step's tasks
    n_later: float = 0


@dataclass
class _Cost:
    """What a row's scored tasks have taken so far."""

    seconds: float = 0
    n_tasks: int = 0


class Scheduler:
    """Takes courses to their ends. Which tasks make a group depends on neither the workers nor the order of events."""

    def __init__(self, runner: Runner, courses: Sequence[Course]) -> None:
        self.runner, self.courses, self.store = runner, courses, FoldStore(runner.store.folder)
        self._waiting: list[TaskGroup] = []  # the executor takes them from the front
        self._course_of: dict[int, Course] = {}  # by the id of each group that is waiting or under way
        self._costs = {course.row: _Cost() for course in courses}
        self._n_stored = 0

    def run(self) -> None:
        """Score what is not stored, under one progress bar."""
        for course in self.courses:
            self._advance(course, None)
        if self._waiting:
            self.runner.explain([task for group in self._waiting for task in group])
            self._sort()
            try:
                self._score_all()
            finally:
                forget_folds()
        n_new = sum(cost.n_tasks for cost in self._costs.values())
        n_scores = counted(self._n_stored + n_new, "score")
        log.info("The search took %s of a setting on a fold: %d stored, %d new.", n_scores, self._n_stored, n_new)

    def _score_all(self) -> None:
        finished = self.runner.finished(self._waiting, score_group)
        with forecast_bar("Searching") as forecast, closing(finished):
            for group, outcomes in finished:
                course = self._course_of.pop(id(group))
                self.store.write(group, outcomes)
                for task in group:
                    if isinstance(outcome := outcomes[task.key], str):
                        self.runner.log_trouble(task, outcome)
                seconds = sum(outcome.seconds for outcome in outcomes.values() if isinstance(outcome, HeldOut))
                cost = self._costs[course.row]
                is_first_of_row = cost.n_tasks == 0
                cost.seconds += seconds
                cost.n_tasks += len(group)
                course.outcomes |= outcomes
                course.n_unscored -= len(group)
                if step_has_ended := course.n_unscored == 0:
                    self._advance(course, course.outcomes)
                if step_has_ended or is_first_of_row:
                    self._sort()
                forecast.advance(seconds, self._seconds_left())

    def _advance(self, course: Course, outcomes: Any) -> None:
        """Hand the course its outcomes, and queue its next step that is not wholly stored."""
        while course.n_unscored == 0:
            try:
                tasks = course.steps.send(outcomes)
            except StopIteration:
                course.outcomes, course.n_later = {}, 0
                return
            outcomes = course.outcomes = {}
            for group in groups_of(tasks):
                stored = {} if self.runner.force else self.store.read(group)
                outcomes.update(stored)
                self._n_stored += len(stored)
                if missing := [task for task in group if task.key not in stored]:
                    self._waiting.append(missing)
                    self._course_of[id(missing)] = course
                    course.n_unscored += len(missing)
            self.runner.store.remember(tasks)
        course.n_later = course.n_tasks_to_come()

    def _sort(self) -> None:
        """Put the costliest rows first, so that short groups fill the gaps at the end.

        Before them comes a group of each row whose cost is unknown, for the sake of the forecast. A row goes split by
        split, so that the workers still have its folds.
        """
        is_measured = {row for row, cost in self._costs.items() if cost.n_tasks}
        waiting_ids = set(map(id, self._waiting))
        is_measured |= {course.row for group_id, course in self._course_of.items() if group_id not in waiting_ids}
        probes = {self._course_of[id(group)].row: group for group in reversed(self._waiting)}

        def urgency(group: TaskGroup) -> tuple[bool, float, int, int]:
            row = self._course_of[id(group)].row
            is_probe, cost = row not in is_measured and group is probes[row], self._costs[row]
            pace = cost.seconds / cost.n_tasks if cost.n_tasks else math.inf
            return not is_probe, -pace, group[0].trial.split_number, -len(group)

        self._waiting.sort(key=urgency)

    def _seconds_left(self) -> float | None:
        """Estimate the work that is left, from each row's own pace. It is None while that of a row is unknown."""
        seconds = 0.0
        for course in self.courses:
            if n_left := course.n_unscored + course.n_later:
                if not (cost := self._costs[course.row]).seconds:  # a failed task has no time
                    return None
                seconds += n_left * cost.seconds / cost.n_tasks
        return seconds


def groups_of(tasks: Sequence[Task]) -> Iterator[TaskGroup]:
    """Divide a step's tasks by their fold, in an order in which neighbours are near. Those of one fit stay together."""
    by_fold: dict[str, list[Task]] = defaultdict(list)
    for task in {task.key: task for task in tasks}.values():
        by_fold[task.fold_key].append(task)
    for on_fold in by_fold.values():
        fits = [list(same) for _, same in groupby(sorted(on_fold, key=_position), key=lambda task: task.fit_key)]
        n_groups = math.ceil(len(fits) / (_MOST_FITS if on_fold[0].method.scores_settings else 1))
        for number in range(n_groups):
            part = fits[number * len(fits) // n_groups : (number + 1) * len(fits) // n_groups]
            yield [task for same in part for task in same]


def _position(task: Task) -> list[tuple[float, str]]:
    """Order settings by their values, with those that only treat a query last."""
    names = sorted(task.params, key=lambda name: name in task.method.query_params)
    values = (task.params[name] for name in names)
    return [(value, "") if isinstance(value, int | float) else (math.inf, repr(value)) for value in values]
