"""Run the tasks that the store lacks, on worker processes."""

import logging
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from joblib import cpu_count

from lplc.errors import InputError, counted
from lplc.experiment.fitting import attempt
from lplc.experiment.inputs import Inputs
from lplc.experiment.plan import Task
from lplc.experiment.records import Record, Store
from lplc.progress import progress_bar
from lplc.workers import Cores, WorkerKilledError, in_workers

log = logging.getLogger(__name__)


@dataclass
class Results:
    """By the tasks' keys."""

    records: dict[str, Record] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)


def share_cores(jobs: int | None, threads: int) -> Cores:
    """Workers times threads stays within the cores that affinity and CPU quotas leave to this process."""
    if threads < 1:
        raise InputError(f"--threads must be 1 or more, not {threads}")
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"--jobs must be 1 or more, or -1 for all cores, not {jobs}")
    allowed = cpu_count()
    most_workers = max(1, allowed // threads)
    wanted = Cores(most_workers if jobs in (None, -1) else jobs, threads)
    cores = Cores(min(wanted.workers, most_workers), min(threads, allowed))
    if cores != wanted:
        using = f"{counted(cores.workers, 'worker')} with {counted(cores.threads, 'thread')}"
        log.warning("this process may use %s, so it runs %s.", counted(allowed, "core"), using)
    return cores


def stored_records(tasks: Sequence[Task], store: Store) -> dict[str, Record]:
    return {key: record for key in {task.key for task in tasks} if (record := store.read(key))}


def execute(tasks: Sequence[Task], inputs: Inputs, store: Store, *, force: bool) -> Results:
    """Store each record as it arrives. A failure shows at once, stops nothing and is not stored."""
    results = Results({} if force else stored_records(tasks, store))
    missing = list({task.key: task for task in tasks if task.key not in results.records}.values())
    log.info("%s: %d stored, %d to fit.", counted(len(tasks), "task"), len(results.records), len(missing))
    if not missing:
        return results

    shown = set()
    cores = Cores(min(inputs.cores.workers, len(missing)), inputs.cores.threads)
    with progress_bar(total=len(missing), unit="fit") as bar, closing(_outcomes(missing, inputs, cores)) as done:
        for task, outcome in done:
            if isinstance(outcome, Record):
                store.write(task.key, outcome)
                results.records[task.key] = outcome
                level, verb, messages = logging.WARNING, "warned", outcome.warnings
            else:
                results.errors[task.key] = outcome
                level, verb, messages = logging.ERROR, "failed", [outcome]
            for message in messages:
                if (task.row, message) not in shown:
                    shown.add((task.row, message))
                    log.log(level, "%s %s on split %d: %s", task.row, verb, task.number, message)
            bar.update()
    return results


def _outcomes(tasks: Sequence[Task], inputs: Inputs, cores: Cores) -> Generator[tuple[Task, Record | str]]:
    """When a worker is killed, the tasks that were under way run again one at a time. One that kills it again fails."""
    waiting, under_way = deque(tasks), {}

    def call(task: Task) -> tuple[Any, ...]:
        return task, inputs.features[task.number], inputs.samples.labels, inputs.samples.classes, cores

    def calls() -> Iterator[tuple[Any, ...]]:
        while waiting:
            task = waiting.popleft()
            under_way[task.key] = task
            yield call(task)

    while waiting:
        try:
            with closing(in_workers(attempt, calls(), cores, ordered=False)) as done:
                for task, outcome in done:
                    del under_way[task.key]
                    yield task, outcome
        except WorkerKilledError:
            log.warning("a worker process was killed. The unfinished fits start again.")
        while under_way:
            task = under_way.popitem()[1]
            try:
                yield from in_workers(attempt, [call(task)], cores, ordered=True)
            except WorkerKilledError:
                yield task, "its worker process was killed, by a crash or for lack of memory"
