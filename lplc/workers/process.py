"""One worker process, from its parent's side and from its own.

No library's pool serves. The standard one runs a user's script again in each worker and cannot kill a call. Loky's
replaces a worker that has grown by 300 MB, as one that keeps a search's folds does.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
import traceback
import uuid
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import psutil

from lplc.sources import PACKAGE
from lplc.workers import guard

T = TypeVar("T")

_THREAD_VARIABLES = [
    *(f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")),
    "VECLIB_MAXIMUM_THREADS",
]
# Only the parent answers Ctrl-C, so that a method cannot swallow it and return half trained.
_PROGRAM = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = {path!a}; "
    "from lplc.workers.process import serve; serve({parent}, {mark!a})"
)
_READY = b"ready for calls\n"


class Worker:
    """A process that makes one call at a time. Calls go to its standard input, and answers come from its output."""

    def __init__(self, threads: int) -> None:
        self.threads, self.search_path = threads, sys.path.copy()
        self._mark = f"LPLC_WORKER_{uuid.uuid4().hex.upper()}"
        self._variables = dict.fromkeys([self._mark, *_THREAD_VARIABLES], str(threads))
        program = _PROGRAM.format(path=[*map(str, sys.path), str(PACKAGE.parent)], parent=os.getpid(), mark=self._mark)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = psutil.Popen([sys.executable, "-P", "-c", program], env=os.environ | self._variables, **pipes)
        self._is_ready = False

    def call(self, function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        """Call the function in this process's present folder and environment. ``BrokenExecutor`` means a death."""
        message = cloudpickle.dumps((Path.cwd(), os.environ | self._variables, function, arguments))
        try:
            # A site's own start-up code may have printed something first.
            self._is_ready = self._is_ready or any(line.endswith(_READY) for line in self.process.stdout)
            self.process.stdin.write(message)
            self.process.stdin.flush()
            answer, trace = pickle.load(self.process.stdout)
        except Exception as error:  # half an answer can cause any type
            self.end()
            raise BrokenExecutor("a worker process ended in the midst of a call") from error
        if trace:
            raise answer from RuntimeError(f"in a worker process:\n{trace}")
        return answer

    def kill(self) -> None:
        guard.end_family(self._mark, {self.process})

    def end(self) -> None:
        """Kill the process, and free what it held here."""
        self.kill()
        with suppress(OSError), self.process:  # this closes the pipes, and waits
            pass


def serve(parent: int, mark: str) -> None:
    """Answer calls until the parent closes the pipe."""
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # Standard output is for the table alone, also where C code or another program prints.
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    faulthandler.enable()
    command = [sys.executable, "-P", guard.__file__, mark, str(os.getpid()), str(parent)]
    _guard = subprocess.Popen(command, start_new_session=True)  # so it outlives a kill of the whole process group
    answer = _READY
    with suppress(EOFError, BrokenPipeError), calls, answers:
        while True:
            answers.write(answer)
            answers.flush()
            answer = _answer(*pickle.load(calls))


def _answer(folder: Path, variables: dict[str, str], function: Callable[..., Any], arguments: tuple[Any, ...]) -> bytes:
    """Pickle the call's result, or its error with the traceback."""
    try:
        os.chdir(folder)
        os.environ.update(variables)
        return cloudpickle.dumps((function(*arguments), None))
    except BaseException as error:
        return cloudpickle.dumps((error, traceback.format_exc()))
