"""However lplc or a worker ends, nothing that a user's method started goes on."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="needs signals")]

METHOD = """
import ctypes, joblib, multiprocessing, os, signal, subprocess, sys, time

class Mine:
    def fit(self, X, y):
        {start}
        print("started", flush=True)
        {then}

    def predict(self, X):
        return [0] * len(X)
"""
HOLD_THE_GIL = "ctypes.PyDLL(None).sleep(600)"
FORK = "os.fork() or time.sleep(600)"
STARTS = {
    "nothing": "pass",
    "a program": "subprocess.Popen(['sleep', '600'])",
    "a fork": FORK,
    "a pool": "self.pool = multiprocessing.Pool(2)",
    "joblib": "joblib.Parallel(2)(joblib.delayed(abs)(number) for number in (1, 2))",
    "a stranger": "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'], env={}, process_group=0)",
    "a grandchild": "os.system('sleep 600 &')",
    "the deaf": "signal.signal(signal.SIGTERM, signal.SIG_IGN); subprocess.Popen(['sleep', '600'])",
}


@pytest.fixture
def running(small):
    """Runs lplc up to the midst of a fit. All of its family share the pipe, so ``communicate`` waits for the last."""

    @contextmanager
    def run(start, then):
        Path("mine.py").write_text(METHOD.format(start=start, then=then))
        config = small(methods={"mine": {"method": "mine:Mine"}})
        command = [sys.executable, "-m", "lplc", "run", config, "--splits", "1"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
            try:
                assert any("started" in line for line in process.stderr)
                yield process
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)

    return run


@pytest.mark.parametrize("start", STARTS.values(), ids=STARTS)
def test_a_killed_command_leaves_no_orphans(running, start):
    with running(start, HOLD_THE_GIL) as process:
        process.kill()
        assert "Traceback" not in process.communicate(timeout=60)[1]


@pytest.mark.parametrize(("send", "number"), [("killpg", "SIGKILL"), ("killpg", "SIGHUP"), ("kill", "SIGTERM")])
def test_no_other_end_leaves_a_child_that_has_its_own_session(running, send, number):
    with running("subprocess.Popen(['sleep', '600'], start_new_session=True)", HOLD_THE_GIL) as process:
        getattr(os, send)(process.pid, getattr(signal, number))
        assert "Traceback" not in process.communicate(timeout=60)[1]


def test_a_worker_that_crashes_is_missed_although_its_fork_holds_the_pipes(running):
    with running(FORK, "os._exit(1)") as process:
        assert "mine failed on split 0" in process.communicate(timeout=60)[1]


@pytest.mark.parametrize("start", ["a program", "joblib"])
def test_a_finished_command_leaves_nothing_and_a_methods_open_file_is_written(running, start):
    with running(STARTS[start], "global LOG; LOG = open('log', 'w'); LOG.write('fitted')") as process:
        messages = process.communicate(timeout=60)[1]
    assert (process.returncode, "leaked" in messages, Path("log").read_text()) == (0, False, "fitted")


def test_a_killed_command_frees_a_methods_shared_memory(running):
    start = "from multiprocessing.shared_memory import SharedMemory as M; open('name', 'w').write(M(None, 1, 8).name)"
    with running(start, HOLD_THE_GIL) as process:
        process.kill()
        process.communicate(timeout=60)
    assert not Path("/dev/shm", Path("name").read_text()).exists()
