"""Inner loops that Numba compiles. Each is here because NumPy's cost for a call outweighed its arithmetic.

A loop is compiled when it is first called, once for each precision, and the machine code is kept on disk.
So a command that needs no loop never imports Numba, and only the very first use of one waits for the compiler.
"""

import hashlib
import inspect
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar, cast

from lplc.solvers.arrays import Array

Loop = TypeVar("Loop", bound=Callable[..., Any])

# Sums may be reordered, as BLAS reorders them. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}
_loading, _loading_seconds = threading.Lock(), 0.0
_new_helpers: list[Callable[..., Any]] = []


def working_seconds() -> float:
    """A clock that stands still while a loop is loaded or compiled, which is no part of a method's time."""
    with _loading:
        return time.perf_counter() - _loading_seconds


def compiled(loop: Loop) -> Loop:
    """The first argument is an array in the working precision. The loop may call a ``helper``."""
    ready: dict[Any, Any] = {}
    # Numba's cache goes by the loop's own file as it is at the first call. The name ties it to the code as imported.
    sources = "".join(inspect.getsource(sys.modules[name]) for name in (loop.__module__, __name__))
    loop.__qualname__ += "_" + hashlib.sha256(sources.encode()).hexdigest()[:8]

    @wraps(loop)
    def call(*arguments: Any) -> Any:
        global _loading_seconds
        dtype = arguments[0].dtype
        with _loading:
            if dtype not in ready:
                started = time.perf_counter()
                ready[dtype] = _load(loop, arguments)
                _loading_seconds += time.perf_counter() - started
        return ready[dtype](*arguments)

    return cast(Loop, call)


def helper(function: Loop) -> Loop:
    """Compiled into each loop that calls it. It must be in that loop's file or in this one."""
    _new_helpers.append(function)
    return function


def _load(loop: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    import numba.extending

    while _new_helpers:
        numba.extending.register_jitable(**_OPTIONS)(_new_helpers.pop())
    types, dispatcher = tuple(map(numba.typeof, arguments)), numba.njit(loop, nogil=True, **_OPTIONS)
    try:
        dispatcher.enable_caching()
        dispatcher.compile(types)
    except Exception:  # the cache is unwritable, full or damaged; a fault in the loop itself is raised again below
        with suppress(OSError):
            dispatcher.recompile()  # empties the cache, so that the next process can fill it
        dispatcher = numba.njit(loop, nogil=True, **_OPTIONS)
        dispatcher.compile(types)
    return dispatcher


@helper
def dot(left: Array, right: Array, length: int) -> Any:
    """``left[:length] @ right[:length]``."""
    total = left.dtype.type(0)
    for i in range(length):
        total += left[i] * right[i]
    return total


@helper
def add_rows(total: Array, weights: Array, matrix: Array, rows: Array, count: int) -> None:
    """``total += weights[:count] @ matrix[rows[:count]]``. Four rows at a time keep the sum in registers."""
    for j in range(0, count - 3, 4):
        a, b, c, d = weights[j], weights[j + 1], weights[j + 2], weights[j + 3]
        p, q, r, s = matrix[rows[j]], matrix[rows[j + 1]], matrix[rows[j + 2]], matrix[rows[j + 3]]
        for i in range(len(total)):
            total[i] += a * p[i] + b * q[i] + c * r[i] + d * s[i]
    for j in range(count - count % 4, count):
        a, p = weights[j], matrix[rows[j]]
        for i in range(len(total)):
            total[i] += a * p[i]
