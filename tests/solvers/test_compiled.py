"""When Numba is imported, and when it compiles. Each case needs a process of its own."""

import os
import subprocess
import sys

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


def test_only_the_first_process_compiles(tmp_path):
    first, second = (output(LLC, NUMBA_CACHE_DIR=str(tmp_path), NUMBA_DEBUG_CACHE="1") for _ in range(2))
    assert ("data saved" in first, "data loaded" in first) == (True, False)
    assert ("data saved" in second, "data loaded" in second) == (False, True)


def test_a_loop_runs_where_nothing_can_be_written():
    refusing = "import numba.core.caching as c; c._CacheLocator.ensure_cache_path = lambda self: open('')\n"
    assert output(refusing + LLC, NUMBA_DEBUG_CACHE="1") == "True\n"
