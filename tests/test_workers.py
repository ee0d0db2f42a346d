import _thread
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import BrokenExecutor
from pathlib import Path

import psutil
import pytest
from filelock import FileLock, Timeout

from lplc import workers
from lplc.files import take_lock
from lplc.workers import Cores, call_in_worker, end_workers, finished_calls, in_workers

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _new_workers():
    end_workers()
    yield
    end_workers()


@pytest.fixture
def ctrl_c_of_windows():
    """Interrupts once there is a file `waiting`. As on Windows, no wait is woken: Python must come by of itself."""

    def press():
        while not Path("waiting").exists():
            time.sleep(0.01)
        time.sleep(0.2)
        _thread.interrupt_main()

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    threading.Thread(target=press, daemon=True).start()
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("ctrl_c_of_windows")
@pytest.mark.parametrize("ordered", [True, False])
def test_ctrl_c_is_heard_while_a_worker_works(ordered):
    def work():
        Path("waiting").touch()
        time.sleep(30)
        Path("finished").touch()

    with pytest.raises(KeyboardInterrupt):
        list(finished_calls(work, [()], Cores(1, 1), ordered=ordered))
    assert not Path("finished").exists()


@pytest.mark.usefixtures("ctrl_c_of_windows")
def test_ctrl_c_is_heard_while_another_run_has_the_lock():
    hold = "import filelock, time\nwith filelock.FileLock('lock'): print(flush=True); time.sleep(30)"
    with subprocess.Popen([sys.executable, "-c", hold], stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        Path("waiting").touch()
        with pytest.raises(KeyboardInterrupt):
            take_lock(Path("lock"), "waiting")
        with pytest.raises(Timeout):
            FileLock("lock").acquire(timeout=0)
        other.kill()


@pytest.mark.parametrize("n_calls", [1, 3])
@pytest.mark.parametrize("is_started", [False, True])
def test_workers_end_quietly_just_after_a_call_was_handed_out(capfd, is_started, n_calls):
    before = set(psutil.Process().children(recursive=True))
    if is_started:
        call_in_worker(os.getpid)

    def calls():
        yield from n_calls * [(600,)]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        next(finished_calls(time.sleep, calls(), Cores(2, 1), ordered=False))
    assert set(psutil.Process().children(recursive=True)) <= before
    assert call_in_worker(abs, -1) == 1
    assert capfd.readouterr() == ("", "")


def test_a_worker_that_dies_loses_only_its_own_call():
    calls = [(abs, -1), (os._exit, 1), (abs, -2), (abs, -3)]
    finished = finished_calls(lambda function, number: function(number), calls, Cores(2, 1), ordered=True)
    outcomes = [type(future.exception()) if future.exception() else future.result() for _, future in finished]
    assert outcomes == [1, BrokenExecutor, 2, 3]


def test_an_error_comes_back_with_the_workers_traceback_and_the_worker_stays():
    def divide():
        return 1 / 0

    worker = call_in_worker(os.getpid)
    with pytest.raises(ZeroDivisionError) as caught:
        call_in_worker(divide)
    assert "in divide" in str(caught.value.__cause__)
    with pytest.raises(TypeError, match="pickle"):
        call_in_worker(threading.Lock)
    assert call_in_worker(os.getpid) == worker


def test_workers_start_only_as_needed_and_end_when_they_are_long_idle(monkeypatch):
    (worker,) = in_workers(os.getpid, [()], Cores(2, 1))
    assert len(workers._pool.idle) == 1
    monkeypatch.setattr(workers, "_IDLE_SECONDS", 0)
    assert call_in_worker(os.getpid) == worker
    workers._pool.expiry.join()
    assert not psutil.pid_exists(worker)


def test_workers_have_the_threads_that_are_asked_for():
    for threads in (1, 2, 1):
        assert list(in_workers(os.getenv, [("VECLIB_MAXIMUM_THREADS",)], Cores(2, threads))) == [str(threads)]


def test_neither_a_call_nor_a_sites_start_up_code_can_disturb_the_pipes(monkeypatch):
    Path("sitecustomize.py").write_text("print('welcome', end='', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    assert call_in_worker(lambda: (os.write(1, b"noise"), sys.stdin.read())) == (5, "")


def test_a_script_needs_no_guard_for_its_main_part():
    Path("script.py").write_text("from lplc.workers import call_in_worker\nprint(call_in_worker(lambda: 'once'))")
    done = subprocess.run([sys.executable, "-X", "dev", "script.py"], capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("once\n", "")
