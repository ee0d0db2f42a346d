"""Where fits run: the ``Executor`` protocol, and the executor for this machine. ``lplc.cluster`` has the other."""

import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np

from lplc.errors import InputError, counted, log
from lplc.experiment.tasks import TaskGroup, with_matrix
from lplc.files import writing_to
from lplc.limits import gigabytes, process_memory, shared_memory
from lplc.plugins.method import Method, Params, Shape
from lplc.workers import Arguments, Cores, streamed_calls

T = TypeVar("T")
# What a worker does with a group, given its number of threads.
Work = Callable[[TaskGroup, int], T]
# What decides a fit's need for memory: its row's name, its method and its parameters.
RowSetting = tuple[str, Method, Params]


class Executor(Protocol):
    """Runs groups of tasks, here or on a cluster. Making one starts nothing, so that a dry run can describe it."""

    workers: int  # how many fits run at once
    threads: int  # of each fit

    def describe_location(self) -> str:
        """Say where the fits run, as in ``on 2 workers``."""

    def opened(self, methods: Sequence[Method]) -> AbstractContextManager[None]:
        """Get ready to run these methods. ``run`` works inside this context."""

    def limit_to_memory(self, fits: Iterable[RowSetting], shape: Shape) -> None:
        """Raise ``InputError`` for a fit that cannot have its memory, and run no more fits at once than can."""

    def run(self, waiting: list[TaskGroup], work: Work[T]) -> Generator[tuple[TaskGroup, T | None]]:
        """Yield each group as it ends, with what ``work`` gave, or with None if it was lost with a worker process.

        Groups are taken off the front of the list. The caller may add to it between two results.
        """


class LocalExecutor:
    """Runs fits in worker processes. With one worker and only built-in methods, this process does them itself."""

    def __init__(self, cores: Cores) -> None:
        self.workers, self.threads = cores.workers, cores.threads
        self._has_user_code = False
        self._saved_matrix: object = None

    def describe_location(self) -> str:
        return f"on {counted(self.workers, 'worker')}"

    @contextmanager
    def opened(self, methods: Sequence[Method]) -> Iterator[None]:
        self._has_user_code, self._saved_matrix = any(method.user_code for method in methods), None
        with tempfile.TemporaryDirectory(prefix="lplc-", ignore_cleanup_errors=True) as scratch:
            self._file = Path(scratch, "features.npy")
            yield

    def limit_to_memory(self, fits: Iterable[RowSetting], shape: Shape) -> None:
        largest, limit = 1, process_memory()
        for row, method, params in fits:
            if (n_bytes := method.least_memory(params, shape)) > limit:
                raise InputError(
                    f"{row} needs at least {gigabytes(n_bytes)}, and this process may use {gigabytes(limit)}. "
                    f"{_way_to_less_memory(method, params, shape)}, or leave the row out with --methods."
                )
            largest = max(largest, n_bytes)
        if (room := max(1, shared_memory() // largest)) < self.workers:
            self.workers, left = room, counted(room, "worker")
            log.warning("a fit needs %s or more, so there is memory for %s.", gigabytes(largest), left)

    def run(self, waiting: list[TaskGroup], work: Work[T]) -> Generator[tuple[TaskGroup, T | None]]:
        if self.workers == 1 and not self._has_user_code:
            while waiting:
                group = waiting.pop(0)
                yield group, work(group, self.threads)
            return
        originals: dict[int, TaskGroup] = {}  # by the id of the group that was sent in its place

        def next_call() -> Arguments | None:
            if not waiting:
                return None
            sent = self._reading_a_file(group := waiting.pop(0))
            originals[id(sent)] = group
            return sent, self.threads

        with closing(streamed_calls(work, next_call, Cores(self.workers, self.threads), ordered=False)) as finished:
            for (sent, _), future in finished:
                is_lost = isinstance(future.exception(), BrokenExecutor)
                yield originals.pop(id(sent)), None if is_lost else future.result()

    def _reading_a_file(self, group: TaskGroup) -> TaskGroup:
        """Move a matrix from memory to a file that the workers share, so that it is not copied for every fit.

        Only a table's rows as loaded are in memory, so there is one such matrix at a time.
        """
        if isinstance(matrix := group[0].trial.features.source, Path):
            return group
        if matrix is not self._saved_matrix:
            with writing_to(self._file.parent, "Set TMPDIR to a folder with free space."):
                np.save(self._file, matrix)
            self._saved_matrix = matrix
        return with_matrix(group, self._file)


def _way_to_less_memory(method: Method, params: Params, shape: Shape) -> str:
    """Name the size that costs the most, which is found by trying each whole-number parameter at 1."""
    needs = {"Train on fewer samples": method.least_memory(params, shape)}
    for name, value in params.items():
        if type(value) is int and value > 1:
            needs[f"Lower its {method.config_name(name)}"] = method.least_memory({**params, name: 1}, shape)
    return min(needs, key=needs.__getitem__)
