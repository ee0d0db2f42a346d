"""Teach threadpoolctl Apple's Accelerate, which is the BLAS of NumPy's and SciPy's wheels for macOS."""

import os
import platform
import threading

from joblib import cpu_count
from threadpoolctl import LibController

_MANY_THREADS, _ONE_THREAD = 0, 1  # BLAS_THREADING, in vecLib's thread_api.h
_this_thread = threading.local()


class Accelerate(LibController):
    """Since macOS 15, each thread can switch between one thread and many. How many is only noted, for lplc's pool."""

    user_api, internal_api = "blas", "accelerate"
    filename_prefixes, check_symbols = ("libblas.dylib",), ("BLASSetThreading",)

    def get_num_threads(self) -> int:
        if self.dynlib.BLASGetThreading() == _ONE_THREAD:
            return 1
        return getattr(_this_thread, "count", 0) or int(os.environ.get("VECLIB_MAXIMUM_THREADS") or cpu_count())

    def set_num_threads(self, num_threads: int) -> None:
        _this_thread.count = num_threads
        self.dynlib.BLASSetThreading(_ONE_THREAD if num_threads == 1 else _MANY_THREADS)

    def get_version(self) -> str:
        return platform.mac_ver()[0]
