"""Get a record for each task: from the store, or else by having the executor fit it."""

import logging
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import TypeVar

from lplc.errors import counted, log
from lplc.experiment.executor import Executor, Work
from lplc.experiment.fitting import run_group
from lplc.experiment.record_store import RecordStore
from lplc.experiment.records import Outcomes, Record
from lplc.experiment.tasks import Task, TaskGroup
from lplc.progress import progress_bar

T = TypeVar("T")

KILLED = "its worker process was killed, by a crash or for lack of memory"


@dataclass
class Runner:
    """Joins an executor to the stored records for one command, which may bring tasks in several rounds."""

    executor: Executor
    store: RecordStore
    force: bool = False  # ignore the stored records
    _logged: set[tuple[str, str]] = field(default_factory=set)  # rows and messages, so that none is repeated

    def outcomes_of(self, tasks: Sequence[Task]) -> Outcomes:
        """Return each task's record or error message, by its key.

        A new record is stored as it arrives. A failure is logged at once, stops nothing and is not stored.
        """
        outcomes = self.stored_records(tasks)
        missing = {task.key: task for task in tasks if task.key not in outcomes}
        log.info("%s: %d stored, %d to fit.", counted(len(tasks), "task"), len(outcomes), len(missing))
        self.explain(list(missing.values()))
        self.store.remember(tasks)
        if not missing:
            return outcomes

        groups = [[task] for task in missing.values()]
        with (
            progress_bar(total=len(missing), unit="task") as bar,
            closing(self.finished(groups, run_group)) as finished,
        ):
            for (task,), new in finished:
                if isinstance(outcome := new[task.key], Record):
                    outcome = outcome.model_copy(update={"workers": min(self.executor.workers, len(missing))})
                    self.store.write(task.key, outcome)
                outcomes[task.key] = outcome
                self.log_trouble(task, outcome)
                bar.update()
        return outcomes

    def stored_records(self, tasks: Sequence[Task]) -> Outcomes:
        distinct = {} if self.force else {task.key: task for task in tasks}
        return {key: record for key, task in distinct.items() if (record := self.store.read(task))}

    def explain(self, missing: Sequence[Task]) -> None:
        """Say why these tasks have no record, where the folder has those of an earlier command."""
        rows: dict[str, list[str]] = {}  # by reason
        for task in missing:
            reason = "of --force" if self.force else self.store.why_missing(task)
            if reason and self._is_news(task, reason):
                rows.setdefault(reason, []).append(task.row)
        for reason, names in rows.items():
            log.info("To fit because %s: %s.", reason, ", ".join(names))

    def finished(
        self, waiting: list[TaskGroup], work: Work[Mapping[str, T]]
    ) -> Generator[tuple[TaskGroup, dict[str, T | str]]]:
        """Yield each group with its outcomes as it ends. ``Executor.run`` explains the arguments.

        A worker may die of the memory that others use. So each lost group runs again alone, and only then fails.
        """
        while waiting:
            lost = []
            with closing(self.executor.run(waiting, work)) as finished:
                for group, outcomes in finished:
                    if outcomes is None:
                        lost.append(group)
                    else:
                        yield group, {**outcomes}
            if lost:
                log.warning("a worker process was killed. Its unfinished fits start again, one at a time.")
            for group in lost:
                yield group, self._alone(group, work)

    def _alone(self, group: TaskGroup, work: Work[Mapping[str, T]]) -> dict[str, T | str]:
        """Run a group with nothing beside it. If that kills the worker too, find the tasks that do."""
        ((_, outcomes),) = self.executor.run([group], work)
        if outcomes is not None:
            return {**outcomes}
        if len(group) == 1:
            return {group[0].key: KILLED}
        return {task.key: self._alone([task], work)[task.key] for task in group}

    def log_trouble(self, task: Task, outcome: Record | str) -> None:
        """Log a task's error or warnings. A search tries poor settings on purpose, so a fold's error is a warning."""
        number, is_fold = task.trial.split_number, task.trial.is_fold
        if isinstance(outcome, Record):
            for message in outcome.warnings:
                if self._is_news(task, message):
                    log.warning("%s warned on split %d: %s", task.row, number, message)
        elif self._is_news(task, outcome):
            level, place = (logging.WARNING, "in a fold of") if is_fold else (logging.ERROR, "on")
            log.log(level, "%s failed %s split %d: %s", task.row, place, number, outcome)

    def _is_news(self, task: Task, message: str) -> bool:
        is_news = (task.row, message) not in self._logged
        self._logged.add((task.row, message))
        return is_news


def records_of(tasks: Sequence[Task], outcomes: Outcomes) -> list[Record]:
    """Return the records of those tasks that did not fail, in the tasks' order."""
    return [record for task in tasks if isinstance(record := outcomes[task.key], Record)]
