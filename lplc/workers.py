"""Worker processes, for fits and for feature extraction."""

import signal
import warnings
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from joblib.externals.loky.process_executor import TerminatedWorkerError

from lplc.errors import RunError

T = TypeVar("T")


@dataclass(frozen=True)
class Cores:
    workers: int
    threads: int  # of each worker

    @property
    def total(self) -> int:
        return self.workers * self.threads


def in_workers(
    function: Callable[..., T], calls: Iterable[tuple[Any, ...]], cores: Cores, *, ordered: bool
) -> Generator[T]:
    """The result for each tuple of arguments. An array that is mapped from a file is passed by the file's name."""
    # Workers ignore Ctrl-C, so that only this process answers it; it then ends them.
    deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    with parallel_config("loky", inner_max_num_threads=cores.threads, **deaf), warnings.catch_warnings():
        # joblib would warn of the tasks that an interruption leaves undone.
        warnings.filterwarnings("ignore", r"\d+ tasks", UserWarning)
        parallel = Parallel(cores.workers, return_as="generator" if ordered else "generator_unordered", batch_size=1)
        try:
            yield from parallel(delayed(function)(*arguments) for arguments in calls)
        except TerminatedWorkerError as error:
            raise RunError(
                "a worker process was killed, most often for lack of memory. Finished tasks are kept: "
                "run the command again, with a lower --jobs if this repeats."
            ) from error
