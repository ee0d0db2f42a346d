"""Use the caller's threads in a way that never slows a method down.

NumPy and SciPy each bring a pool of BLAS threads, which spin while they wait. A method calls both in turn, on many
small matrices, so the pools fight each other, and beside other work every call waits for its slowest thread. So while a
method works, BLAS has one thread. Large products and independent batches are dealt out to Python threads instead, which
sleep when idle, and of which a slow one simply takes fewer parts.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import cache
from typing import TypeVar

import numpy as np
from scipy import linalg  # noqa: F401 (its BLAS must be loaded before the pools are sought)
from threadpoolctl import ThreadpoolController

from lplc.solvers.arrays import Array, batches

T, Item = TypeVar("T"), TypeVar("Item")

# Multiplications in one thread's part of a product. That is some milliseconds, beside which starting a thread is free.
_LEAST_WORK = 10**8


class _Pools:
    """BLAS's settings belong to the process. So the first method to start lowers them, and the last restores them."""

    lock = threading.Lock()
    n_users = 0
    allowed = 1  # the threads that the caller's settings gave BLAS
    restore = ExitStack()


_this_thread = threading.local()  # has `is_dealt_work` in the threads that `in_parallel` starts


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def own_threads() -> Iterator[None]:
    """Hold BLAS to one thread, and give those that it had to ``in_parallel``. The settings are put back afterwards."""
    with _Pools.lock:
        if _Pools.n_users == 0:
            _Pools.allowed = min((pool.num_threads for pool in _blas().lib_controllers), default=1)
            if any(pool.num_threads > 1 for pool in _blas().lib_controllers):
                _Pools.restore.enter_context(_blas().limit(limits=1))
        _Pools.n_users += 1
    try:
        yield
    finally:
        with _Pools.lock:
            _Pools.n_users -= 1
            if _Pools.n_users == 0:
                _Pools.allowed = 1
                _Pools.restore.close()


def n_threads() -> int:
    """Return how many threads ``in_parallel`` would use here. Work that was dealt out is not dealt out again."""
    return 1 if hasattr(_this_thread, "is_dealt_work") else _Pools.allowed


def in_parallel(function: Callable[[Item], T], items: Sequence[Item]) -> list[T]:
    """Call the function on each item, and return the results in order.

    It pays only where each call spends milliseconds in code that frees Python's lock, as NumPy and compiled loops do.
    """
    if min(n_threads(), len(items)) < 2:
        return [function(item) for item in items]
    context = copy_context()  # it has NumPy's error settings
    pool = ThreadPoolExecutor(
        min(n_threads(), len(items)), initializer=setattr, initargs=(_this_thread, "is_dealt_work", True)
    )
    try:
        return list(pool.map(lambda item: context.copy().run(function, item), items))
    finally:
        pool.shutdown(cancel_futures=True)


def parts(n_rows: int, work_per_row: float) -> list[slice]:
    """Cut rows into parts for ``in_parallel``, given each row's multiplications. Little work makes one part."""
    n_parts = min(2 * n_threads(), int(n_rows * work_per_row / _LEAST_WORK)) if n_threads() > 1 else 1
    return batches(n_rows, 1, -(-n_rows // max(n_parts, 1)))


def product(left: Array, right: Array) -> Array:
    """Return ``left @ right`` for two matrices. A large product is shared among the threads."""
    if len(rows := parts(len(left), right.size)) < 2:
        return left @ right
    result = np.empty((len(left), right.shape[1]), np.result_type(left, right))
    in_parallel(lambda part: np.matmul(left[part], right, out=result[part]), rows)
    return result


def scatter(rows: Array) -> Array:
    """Return ``rows.T @ rows``, (width, width), which takes half the work of another product."""
    if len(strips := parts(len(rows), rows.shape[1] ** 2 / 2)) < 2:
        return rows.T @ rows
    first, *others = in_parallel(lambda part: rows[part].T @ rows[part], strips)
    for other in others:
        first += other
    return first
