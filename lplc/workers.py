"""Worker processes on this machine, for fits, for feature extraction and for all code of a user's."""

import math
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Future, as_completed
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty
from typing import Any, TypeVar

from joblib.externals.loky import ProcessPoolExecutor, cpu_count, process_executor

from lplc.errors import InputError, RunError, counted, log

T = TypeVar("T")
Arguments = tuple[Any, ...]

_IDLE_SECONDS = 300  # after which a worker ends, and frees its memory
_THREAD_VARIABLES = [
    *(f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")),
    "VECLIB_MAXIMUM_THREADS",
]


@dataclass(frozen=True)
class Cores:
    """How this machine's cores are divided."""

    workers: int
    threads: int  # of each worker

    @property
    def total(self) -> int:
        return self.workers * self.threads


def share_cores(jobs: int | None, threads: int = 1) -> Cores:
    """Turn ``--jobs`` and ``--threads`` into a division of the cores that affinity and CPU quotas allow."""
    if threads < 1:
        raise InputError(f"--threads must be 1 or more, not {threads}")
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"--jobs must be 1 or more, or -1 for all cores, not {jobs}")
    allowed = cpu_count()
    most_workers = max(1, allowed // threads)
    requested = Cores(most_workers if jobs in (None, -1) else jobs, threads)
    cores = Cores(min(requested.workers, most_workers), min(threads, allowed))
    if cores != requested:
        using = f"{counted(cores.workers, 'worker')} with {counted(cores.threads, 'thread')}"
        log.warning("this process may use %s, so it runs %s.", counted(allowed, "core"), using)
    return cores


class _Pool(threading.local):
    """This thread's worker processes. They stay between calls, because one takes a second or two to start."""

    processes: Any = None
    cores = Cores(1, 1)
    has_user_code = False
    search_path: list[str] | None = None  # a worker copies Python's when it starts

    def submit(self, function: Callable[..., T], arguments: Arguments, cores: Cores, n_calls: int) -> Future[T]:
        """Start a call. The workers at hand are kept if they have the right threads, and are enough for ``n_calls``."""
        needed = Cores(min(cores.workers, n_calls), cores.threads)
        limits = dict.fromkeys(_THREAD_VARIABLES, str(cores.threads))
        call = (_call_as_parent_would, Path.cwd(), os.environ | limits, function, arguments)
        if needed.workers <= self.cores.workers and (self.cores.threads, self.search_path) == (cores.threads, sys.path):
            with suppress(BrokenExecutor):  # a worker was killed
                return self.processes.submit(*call)
        self.end()
        self.cores, self.search_path = needed, sys.path.copy()
        self.processes = ProcessPoolExecutor(
            needed.workers, timeout=_IDLE_SECONDS, initializer=_start_worker, initargs=(os.getpid(),), env=limits
        )
        return self.processes.submit(*call)

    def queue_length(self, cores: Cores) -> int:
        """Return how many calls to hand out at a time.

        With two for each worker, none waits while this process stores a result. But a pool that is larger than
        ``cores`` allows would run them all at once, so it gets only as many as may run.
        """
        return cores.workers if self.cores.workers > cores.workers else 2 * cores.workers

    def end(self) -> None:
        """Kill the workers, whatever they are doing."""
        if self.processes is not None:
            # The pool's thread crashes on a call that it has not yet passed to the workers, so take those back.
            with suppress(Empty):
                while True:
                    self.processes._work_ids.get_nowait()
            self.processes.shutdown(kill_workers=True)
        self.processes = self.search_path = None


_pool = _Pool()
end_workers = _pool.end


def finished_calls(
    function: Callable[..., T], calls: Iterable[Arguments], cores: Cores, *, ordered: bool
) -> Generator[tuple[Arguments, Future[T]]]:
    """Call the function in worker processes, and yield each call's arguments with its finished future.

    If a worker is killed, all calls under way end with ``BrokenExecutor``, and the others get new workers.
    Closing the generator, as Ctrl-C does, kills the calls under way.
    """
    waiting = deque(calls)
    return streamed_calls(
        function, lambda: waiting.popleft() if waiting else None, cores, len(waiting), ordered=ordered
    )


def streamed_calls(
    function: Callable[..., T], next_call: Callable[[], Arguments | None], cores: Cores, n_calls: int, *, ordered: bool
) -> Generator[tuple[Arguments, Future[T]]]:
    """Do the same for calls that may depend on earlier results. No more workers start than ``n_calls``.

    ``next_call`` is asked whenever there is room, and gives None if it has no call for now.
    """
    under_way: dict[Future[T], Arguments] = {}
    try:
        while True:
            while len(under_way) < _pool.queue_length(cores) and (arguments := next_call()) is not None:
                under_way[_pool.submit(function, arguments, cores, n_calls)] = arguments
            if not under_way:
                return
            future = next(as_completed(list(under_way)[:1] if ordered else under_way))
            yield under_way.pop(future), future
    finally:
        if under_way:
            end_workers()


def in_workers(
    function: Callable[..., T], calls: Iterable[Arguments], cores: Cores, *, runs_user_code: bool = False
) -> Generator[T]:
    """Yield the function's result for each tuple of arguments, in order.

    This process stands in for a single worker, unless the function runs a user's code.
    """
    _pool.has_user_code |= runs_user_code
    if cores.workers == 1 and not runs_user_code:
        yield from (function(*arguments) for arguments in calls)
        return
    try:
        with closing(finished_calls(function, calls, cores, ordered=True)) as finished:
            yield from (future.result() for _, future in finished)
    except BrokenExecutor as error:
        cause = "by a crash in your code or" if runs_user_code else "most often"
        raise RunError(
            f"a worker process was killed, {cause} for lack of memory. What was finished is kept: "
            "run the command again, with a lower --jobs if this repeats."
        ) from error


def end_workers_with_user_code() -> None:
    """End the workers if a user's code has run in them, since its files and packages may change before the next run."""
    if _pool.has_user_code:
        _pool.has_user_code = False
        end_workers()


def call_in_worker(function: Callable[..., T], *arguments: Any) -> T:
    """Run a user's code in any worker process. Raises ``BrokenExecutor`` if the worker does not survive it."""
    _pool.has_user_code = True
    ((_, future),) = finished_calls(function, [arguments], _pool.cores, ordered=True)
    return future.result()


def _call_as_parent_would(
    folder: Path, variables: dict[str, str], function: Callable[..., T], arguments: Arguments
) -> T:
    """Call the function in the parent's folder and environment, which may have changed since this worker started."""
    os.chdir(folder)
    os.environ.update(variables)
    return function(*arguments)


def _start_worker(parent: int) -> None:
    # Standard output is for the table alone, also where C code or another program prints.
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    # The pool takes 300 MB of growth for a leak, replaces the worker and warns. A search keeps that much on purpose.
    process_executor._MAX_MEMORY_LEAK_SIZE = math.inf
    # Only the parent answers Ctrl-C, so that a method cannot swallow it and return half trained.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """End this worker if its parent is killed outright, or if only a user's threads keep it from ending."""
    while (os.name != "posix" or os.getppid() == parent) and threading.main_thread().is_alive():
        time.sleep(0.5)
    os._exit(1)
