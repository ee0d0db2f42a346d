"""When Numba is imported, and when it compiles."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from lplc.solvers import compiled

FIT = """
import sys
import numpy as np
import lplc
lplc.{}.fit(np.eye(6), [0, 0, 0, 1, 1, 1]).predict(np.eye(6))
print("numba" in sys.modules)
"""
LLC = FIT.format("LLC()")
LOOP = """
from decorators import compiled, dot

@compiled
def total(values):
    return 2 * dot(values, values, len(values))
"""


def python(program, **environment):
    command = [sys.executable, "-c", program]
    return subprocess.run(command, env={**os.environ, **environment}, capture_output=True, text=True, check=False)


@pytest.mark.slow
def test_a_method_without_compiled_loops_does_not_import_numba():
    assert python(FIT.format("CRC()")).stdout == "False\n"


@pytest.mark.slow
def test_only_the_first_process_compiles_and_the_next_after_any_damage(tmp_path):
    shutil.copy(compiled.__file__, "decorators.py")
    Path("loops.py").write_text(LOOP)

    def traffic():
        program = "import loops, numpy; print(loops.total(numpy.ones(3)), loops.total(numpy.ones(3, 'f4')))"
        done = python(program, NUMBA_CACHE_DIR=str(tmp_path), NUMBA_DEBUG_CACHE="1")
        assert done.stdout.endswith("6.0 6.0\n"), done.stderr
        return [done.stdout.count(f"data {word}") for word in ("saved", "loaded")]

    assert (traffic(), traffic()) == ([2, 0], [0, 2])
    damages = [
        ("*.1.nbc", lambda content: content[:4096] + bytes(4096) + content[8192:], [1, 1]),
        ("*.2.nbc", lambda content: content[:999] + bytes([content[999] ^ 1]) + content[1000:], [1, 1]),
        ("*.nbi", lambda content: content[:40], [2, 0]),
    ]
    for pattern, damage, expected in damages:
        (path,) = tmp_path.rglob(pattern)
        path.write_bytes(damage(path.read_bytes()))
        assert (traffic(), traffic()) == (expected, [0, 2])


@pytest.mark.slow
def test_a_full_disk_under_the_cache_is_named(tmp_path):
    full = "import os\ndef full(*_): raise OSError(28, 'No space left')\nos.replace = full\n"
    last_line = python(full + LLC, NUMBA_CACHE_DIR=str(tmp_path)).stderr.splitlines()[-1]
    assert all(part in last_line for part in ("RunError", str(tmp_path), "NUMBA_CACHE_DIR"))


@pytest.mark.slow
def test_an_edit_never_runs_stale_machine_code(tmp_path):
    shutil.copy(compiled.__file__, "decorators.py")
    Path("loops.py").write_text(LOOP)

    def result(after_import=""):
        program = f"import loops, numpy, pathlib\n{after_import}\nprint(loops.total(numpy.ones(3)))"
        return float(python(program, NUMBA_CACHE_DIR=str(tmp_path), PYTHONDONTWRITEBYTECODE="1").stdout)

    # This process runs the old loop, and must not store it as the new one.
    edit = "file = pathlib.Path('loops.py'); file.write_text(file.read_text().replace('2 *', '5 *'))"
    assert (result(after_import=edit), result()) == (6, 15)
    helpers = Path("decorators.py")
    helpers.write_text(helpers.read_text().replace("total += left[i]", "total -= left[i]"))
    assert result() == -15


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


@pytest.mark.slow
def test_a_loop_runs_where_nothing_can_be_written():
    refusing = "import numba.core.caching as c; c._CacheLocator.ensure_cache_path = lambda self: open('')\n"
    assert python(refusing + LLC, NUMBA_DEBUG_CACHE="1").stdout == "True\n"
