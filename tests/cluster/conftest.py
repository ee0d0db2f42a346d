"""Real Dask schedulers and workers, as processes on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest
from distributed import Client

from lplc.sources import PACKAGE

# It runs in each worker, which can then open none of the tests' files, as on another machine.
PRELOAD = """
import os, sys

def refuse(event, arguments):
    if event in ("open", "os.listdir", "os.scandir") and isinstance(arguments[0], (str, os.PathLike)):
        path = os.path.abspath(arguments[0])
        if path.startswith({tests!r}) and not path.startswith({home!r}):
            raise FileNotFoundError(2, "not on this machine", path)

async def dask_setup(worker):
    sys.addaudithook(refuse)
"""
# The nanny's workers start with lplc imported, which saves seconds at each restart.
QUICK_RESTARTS = """
import dask
from multiprocessing import forkserver

dask.config.set({"distributed.worker.multiprocessing-method": "forkserver"})
forkserver.set_forkserver_preload(["distributed", "lplc.experiment.remote"])
forkserver.ensure_running()
"""


def wait_until(condition):
    """The limit only keeps a failing test from hanging."""
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


class Cluster:
    until = staticmethod(wait_until)

    def __init__(self, stack, folders):
        self.stack, self.home = stack, folders.mktemp("cluster")
        preload = PRELOAD.format(tests=str(folders.getbasetemp()), home=str(self.home))
        (self.home / "preload.py").write_text(preload)
        about = self.home / "scheduler.json"
        options = ["--port", "0", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", about]
        self.scheduler = self._start("scheduler", options)
        wait_until(lambda: about.exists() and about.read_text().rstrip().endswith("\n}"))
        self.address = json.loads(about.read_text())["address"]

    def add_workers(self, *options, before=""):
        """``before`` is code that each runs as it starts."""
        preloads = ["--preload", self.home / "preload.py", *(["--preload", f"{before}\n"] if before else [])]
        fixed = ["--dashboard-address", "127.0.0.1:0", "--memory-limit", "0", "--local-directory", self.home]
        return self._start("worker", [self.address, *fixed, *preloads, *options])

    def client(self):
        return Client(self.address, set_as_default=False)

    def _start(self, program, options):
        command = [sys.executable, "-m", "dask", program, "--host", "127.0.0.1", "--no-dashboard", *options]
        places = {"LPLC_CACHE": str(self.home / "cache"), "LPLC_DATA": str(self.home / "data")}
        log = self.stack.enter_context((self.home / f"{program}.log").open("a"))
        search_path = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
        environment = {**os.environ, **places, "PYTHONPATH": search_path}
        process = subprocess.Popen(
            command, cwd=self.home, env=environment, stdout=log, stderr=log, start_new_session=True
        )
        self.stack.callback(self.kill, process)
        return process

    @staticmethod
    def kill(process):
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@contextmanager
def started(folders):
    if os.name != "posix":
        pytest.skip("needs process groups")
    with ExitStack() as stack:
        yield Cluster(stack, folders)


@pytest.fixture
def empty_cluster(tmp_path_factory):
    with started(tmp_path_factory) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def _shared_cluster(tmp_path_factory):
    with started(tmp_path_factory) as cluster:
        cluster.add_workers("--nworkers", "2", "--nthreads", "2", "--preload-nanny", QUICK_RESTARTS)
        yield cluster


@pytest.fixture
def cluster(_shared_cluster):
    """Two workers with two threads each, which a nanny restarts."""
    with _shared_cluster.client() as client:
        client.wait_for_workers(2, timeout=120)
    return _shared_cluster
