"""Worker processes, for fits and for feature extraction."""

import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from joblib.externals.loky.process_executor import TerminatedWorkerError
from threadpoolctl import ThreadpoolController

from lplc.errors import RunError

T = TypeVar("T")


class WorkerKilledError(RunError):
    """The work of all workers is cut off with it."""


@dataclass(frozen=True)
class Cores:
    workers: int
    threads: int  # of each worker

    @property
    def total(self) -> int:
        return self.workers * self.threads


def thread_limit(threads: int) -> Any:
    """A context in which BLAS and OpenMP use so many threads."""
    return _thread_pools(len(sys.modules)).limit(limits=threads)


@lru_cache(1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import can bring a new one."""
    return ThreadpoolController()


def in_workers(
    function: Callable[..., T], calls: Iterable[tuple[Any, ...]], cores: Cores, *, ordered: bool
) -> Generator[T]:
    """The result for each tuple of arguments. An array that is mapped from a file is passed by the file's name."""
    # joblib keeps its workers for as long as these arguments stay the same.
    start = {"initializer": _start_worker, "initargs": (os.getpid(), Path.cwd())}
    with parallel_config("loky", inner_max_num_threads=cores.threads, **start), warnings.catch_warnings():
        # joblib would warn of the tasks that an interruption leaves undone.
        warnings.filterwarnings("ignore", r"\d+ tasks", UserWarning)
        parallel = Parallel(cores.workers, return_as="generator" if ordered else "generator_unordered", batch_size=1)
        try:
            yield from parallel(delayed(function)(*arguments) for arguments in calls)
        except TerminatedWorkerError as error:
            raise WorkerKilledError(
                "a worker process was killed, most often for lack of memory. What was finished is kept: "
                "run the command again, with a lower --jobs if this repeats."
            ) from error


def _start_worker(parent: int, folder: Path) -> None:
    os.chdir(folder)
    # Only the parent answers Ctrl-C, and then ends its workers. One that is killed outright cannot.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    while os.name != "posix" or os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
