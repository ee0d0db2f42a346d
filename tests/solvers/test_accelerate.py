"""Apple's Accelerate, imitated by a library with its name and its two functions."""

import ctypes
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

LIBRARY = """
static __thread unsigned threading;
int BLASSetThreading(unsigned wanted) { threading = wanted; return 0; }
unsigned BLASGetThreading(void) { return threading; }
"""
FILE = "./libBLAS.dylib.so"


@pytest.mark.skipif(sys.platform != "linux", reason="on macOS, test_threads.py meets the real one")
def test_accelerate_is_held_to_one_thread_and_lplcs_pool_gets_the_threads(program):
    subprocess.run([program("cc"), "-shared", "-fPIC", "-xc", "-", "-o", FILE], input=LIBRARY, text=True, check=True)
    subprocess.run([sys.executable, __file__], env=os.environ | {"VECLIB_MAXIMUM_THREADS": "3"}, check=True)


def check_in_a_process_that_has_it():
    is_single = ctypes.CDLL(FILE).BLASGetThreading
    from lplc.experiment.fitting import limited_and_watched
    from lplc.experiment.provenance import machine
    from lplc.solvers import threads

    assert "accelerate" in [blas["internal_api"] for blas in machine()["blas"]]
    loaded = threads.ThreadpoolController().select(internal_api=["accelerate", "openmp"])
    threads.ThreadpoolController = lambda: loaded  # on a Mac there is no other BLAS

    def state():
        with threads.own_threads():
            inside = is_single(), threads.n_threads(), threads.in_parallel(lambda _: is_single(), "ab")
        return inside, is_single()

    assert state() == ((1, 3, [1, 1]), 0)
    for count, is_left_single in [(1, 1), (2, 0)]:
        with limited_and_watched(count):
            assert state() == ((1, count, [1, 1]), is_left_single)
    with threads.own_threads(), ThreadPoolExecutor(1) as second_caller:
        assert second_caller.submit(state).result() == ((1, 3, [1, 1]), 0)
        with threads.blas_threads(1e10):
            assert not is_single()
        assert is_single()
    assert not is_single()


if __name__ == "__main__":
    check_in_a_process_that_has_it()
