"""When Numba is imported, and when it compiles."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np

from lplc.solvers import compiled

FIT = """
import sys
import numpy as np
import lplc
lplc.{}.fit(np.eye(6), [0, 0, 0, 1, 1, 1]).predict(np.eye(6))
print("numba" in sys.modules)
"""
LLC = FIT.format("LLC()")


def output(program, **environment):
    command = [sys.executable, "-c", program]
    return subprocess.run(command, env={**os.environ, **environment}, capture_output=True, text=True, check=True).stdout


def test_a_method_without_compiled_loops_does_not_import_numba():
    assert output(FIT.format("CRC()")) == "False\n"


def test_only_the_first_process_compiles_and_a_damaged_cache_mends_itself(tmp_path):
    def traffic():
        text = output(LLC, NUMBA_CACHE_DIR=str(tmp_path), NUMBA_DEBUG_CACHE="1")
        return [word for word in ("saved", "loaded") if f"data {word}" in text]

    assert (traffic(), traffic()) == (["saved"], ["loaded"])
    (path,) = tmp_path.rglob("*.nbi")
    path.write_bytes(path.read_bytes()[:40])
    assert (traffic(), traffic()) == ([], ["saved"])


def test_the_clock_stands_still_while_a_loop_is_loaded(monkeypatch):
    now = [0.0]

    def wait(seconds):
        now[0] += seconds

    monkeypatch.setattr(compiled, "time", SimpleNamespace(perf_counter=lambda: now[0]))
    monkeypatch.setattr(compiled, "_loading_seconds", 0.0)
    monkeypatch.setattr(compiled, "_load", lambda loop, _: wait(100) or loop)
    loop = compiled.compiled(lambda _: wait(1))
    loop(np.zeros(1)), loop(np.zeros(2))
    assert (now[0], compiled.working_seconds()) == (102, 2)


def test_a_loop_runs_where_nothing_can_be_written():
    refusing = "import numba.core.caching as c; c._CacheLocator.ensure_cache_path = lambda self: open('')\n"
    assert output(refusing + LLC, NUMBA_DEBUG_CACHE="1") == "True\n"
