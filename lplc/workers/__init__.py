"""Worker processes on this machine, for fits, for feature extraction and for all code of a user's."""

import atexit
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import psutil
from joblib import cpu_count

from lplc.errors import InputError, RunError, counted, log
from lplc.workers.process import Worker

T = TypeVar("T")
Arguments = tuple[Any, ...]

_IDLE_SECONDS = 300  # after which the workers end, and free their memory
_WAIT_SECONDS = 0.1  # on Windows before Python 3.14, Ctrl-C is heard only between two waits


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


class _Pool:
    """The workers that have no call. They stay, because one takes a second or two to start."""

    def __init__(self) -> None:
        self.idle: list[Worker] = []
        self.expiry = threading.Timer(_IDLE_SECONDS, self.end)

    def take(self, threads: int) -> Worker:
        """Return the worker that was used last, or a new one. Those that cannot serve are ended."""
        with suppress(IndexError):
            while worker := self.idle.pop():
                if (worker.threads, worker.search_path, worker.process.poll()) == (threads, sys.path, None):
                    return worker
                worker.end()
        return Worker(threads)

    def end_unless_used(self) -> None:
        self.expiry.cancel()
        self.expiry = threading.Timer(_IDLE_SECONDS, self.end)
        self.expiry.daemon = True
        self.expiry.start()

    def end(self) -> None:
        """Kill the workers that have no call."""
        with suppress(IndexError):
            while True:
                self.idle.pop().end()

    def close(self) -> None:
        """Give the workers a moment to end by themselves, so that a user's open files are written."""
        for worker in self.idle:
            worker.process.stdin.close()
        psutil.wait_procs([worker.process for worker in self.idle], timeout=2)
        self.end()


_pool = _Pool()
_this_thread = threading.local()  # has `ran_user_code` once it has sent such code to a worker
end_workers = _pool.end
atexit.register(_pool.close)


def finished_calls(
    function: Callable[..., T], calls: Iterable[Arguments], cores: Cores, *, ordered: bool
) -> Generator[tuple[Arguments, Future[T]]]:
    """Call the function in worker processes, and yield each call's arguments with its finished future.

    If a worker is killed, its call ends with ``BrokenExecutor``, and a new worker takes its place.
    Closing the generator, as Ctrl-C does, kills the calls under way.
    """
    waiting = iter(calls)
    under_way: dict[Future[T], Arguments] = {}
    busy: set[Worker] = set()

    def call(arguments: Arguments) -> T:
        busy.add(worker := _pool.take(cores.threads))
        try:
            return worker.call(function, arguments)
        finally:
            busy.remove(worker)
            _pool.idle.append(worker)

    _pool.expiry.cancel()
    callers = ThreadPoolExecutor(cores.workers)
    try:
        while True:
            # With two calls for each worker, none waits while this process stores a result.
            while len(under_way) < 2 * cores.workers and (arguments := next(waiting, None)) is not None:
                under_way[callers.submit(call, arguments)] = arguments
            if not under_way:
                return
            awaited = list(under_way)[:1] if ordered else under_way
            if finished := wait(awaited, _WAIT_SECONDS, FIRST_COMPLETED).done:
                future = finished.pop()
                yield under_way.pop(future), future
    finally:
        callers.shutdown(wait=False, cancel_futures=True)
        while busy or any(future.running() for future in under_way):  # a call may only now be taking its worker
            for worker in busy.copy():
                worker.kill()
        if under_way:
            end_workers()
        _pool.end_unless_used()


def in_workers(
    function: Callable[..., T], calls: Iterable[Arguments], cores: Cores, *, runs_user_code: bool = False
) -> Generator[T]:
    """Yield the function's result for each tuple of arguments, in order.

    This process stands in for a single worker, unless the function runs a user's code.
    """
    if runs_user_code:
        _this_thread.ran_user_code = True
    elif cores.workers == 1:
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
    if vars(_this_thread).pop("ran_user_code", False):
        end_workers()


def call_in_worker(function: Callable[..., T], *arguments: Any) -> T:
    """Run a user's code in any worker process. Raises ``BrokenExecutor`` if the worker does not survive it."""
    _this_thread.ran_user_code = True
    threads = _pool.idle[-1].threads if _pool.idle else 1
    ((_, future),) = finished_calls(function, [arguments], Cores(1, threads), ordered=True)
    return future.result()
