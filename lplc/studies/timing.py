"""Time tasks one after another, and see how busy the machine was meanwhile. No record is read or stored."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
import psutil

from lplc.data.splits import Split
from lplc.errors import counted, log
from lplc.experiment.executor import Executor, LocalExecutor
from lplc.experiment.fitting import run_group
from lplc.experiment.records import Record
from lplc.experiment.runner import KILLED
from lplc.experiment.tasks import Task
from lplc.progress import progress_bar
from lplc.workers import Cores, end_workers

# Well above a machine at rest, and well below one other task.
MOST_OTHER_CORES = 0.25
_ATTEMPTS = 3
_PAUSE_SECONDS = 2.0
_WARM_UP_CLASSES, _WARM_UP_PER_CLASS = 4, 20
T = TypeVar("T")

# The system counts CPU time in ticks of about 10 ms, so it says little about a shorter span.
_LEAST_SECONDS = 0.25
# Stolen time is what a virtual machine lost to its neighbours.
_BUSY = ("user", "nice", "system", "irq", "softirq", "steal")


@dataclass(frozen=True)
class CpuUse:
    """In cores, as a mean over the span."""

    own: float  # this process, and those that it started
    others: float


def watched(work: Callable[[], T]) -> tuple[T, CpuUse]:
    """Do the work, and measure the use of the CPU. The counters are read only before and after, which costs nothing."""
    ours, machine, started = _own_seconds(), _machine_seconds(), time.perf_counter()
    result = work()
    time.sleep(max(0.0, started + _LEAST_SECONDS - time.perf_counter()))
    span, machine, ours = time.perf_counter() - started, _machine_seconds() - machine, _own_seconds() - ours
    return result, CpuUse(max(0.0, ours) / span, max(0.0, machine - ours) / span)


def _machine_seconds() -> float:
    times = psutil.cpu_times()
    return sum(getattr(times, kind, 0.0) for kind in _BUSY)


def _own_seconds() -> float:
    total, this = 0.0, psutil.Process()
    for process in (this, *this.children(recursive=True)):
        with suppress(psutil.Error):  # it ended meanwhile
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


@dataclass(frozen=True)
class Timed:
    """A task's record, and how busy the machine was while it ran."""

    record: Record
    use: CpuUse
    attempts: int

    @property
    def is_quiet(self) -> bool:
        return self.use.others <= MOST_OTHER_CORES


@dataclass
class Timings:
    """Those of one row, in the order of the splits."""

    finished: list[Timed] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def time_tasks(name: str, tasks: Sequence[Task], threads: int) -> Mapping[str, Timings]:
    """Return the times by row. The tasks come split by split, so a drift in the machine's speed reaches all alike."""
    # A row may lack split 0, if its search failed there.
    firsts = [next(task for task in tasks if task.row == row) for row in dict.fromkeys(task.row for task in tasks)]
    log.info("%s: warming up %s, then timing %s.", name, counted(len(firsts), "row"), counted(len(tasks), "task"))
    end_workers()  # idle ones hold memory, and would wake to exit in the midst of a timing
    executor = LocalExecutor(Cores(1, threads))
    with executor.opened([task.method for task in firsts]):
        for task in firsts:
            _warm_up(task, executor)
        return _time_each(name, tasks, executor)


def _time_each(name: str, tasks: Sequence[Task], executor: Executor) -> dict[str, Timings]:
    rows, attempts = {task.row: Timings() for task in tasks}, _ATTEMPTS
    with progress_bar(total=len(tasks), unit="fit") as bar:
        for task in tasks:
            outcome, row = _quietest(task, executor, attempts), rows[task.row]
            if isinstance(outcome, Timed):
                row.finished.append(outcome)
                # On a machine that stays busy, more attempts would only multiply the wait.
                attempts = _ATTEMPTS if outcome.is_quiet else 1
            else:
                if outcome not in row.errors:
                    log.error("%s failed on split %d of %s: %s", task.row, task.trial.split_number, name, outcome)
                row.errors.append(outcome)
            bar.update()
    return rows


def _outcome(task: Task, executor: Executor) -> Record | str:
    ((_, outcomes),) = executor.run([[task]], run_group)
    return outcomes[task.key] if outcomes else KILLED


def _warm_up(task: Task, executor: Executor) -> None:
    """Have imports done and compiled code loaded. A method that cannot work on a few classes gets the whole split."""
    trial = task.trial
    train, test = (
        np.concatenate([part[trial.labels[part] == label][:_WARM_UP_PER_CLASS] for label in range(_WARM_UP_CLASSES)])
        for part in (trial.split.train, trial.split.test)
    )
    small = replace(task, trial=replace(trial, split=Split(np.sort(train), np.sort(test))))
    if not isinstance(_outcome(small, executor), Record):
        _outcome(task, executor)


def _quietest(task: Task, executor: Executor, attempts: int) -> Timed | str:
    """Return the first quiet attempt, or else the least disturbed. The choice never looks at the times themselves."""
    tried: list[Timed] = []
    while len(tried) < attempts and not any(timed.is_quiet for timed in tried):
        if tried:
            log.info("Other processes used %.2f cores, so %s is timed again.", tried[-1].use.others, task.row)
            time.sleep(_PAUSE_SECONDS)
        outcome, use = watched(lambda: _outcome(task, executor))
        if not isinstance(outcome, Record):
            return outcome
        tried.append(Timed(outcome, use, len(tried) + 1))
    return replace(min(tried, key=lambda timed: timed.use.others), attempts=len(tried))
