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
from pathlib import Path
from typing import Any, TypeVar, cast

from lplc.errors import RunError
from lplc.solvers.arrays import Array

Loop = TypeVar("Loop", bound=Callable[..., Any])

# Sums may be reordered, as BLAS reorders them. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}
_loading, _loading_seconds = threading.Lock(), 0.0
_new_helpers: list[Callable[..., Any]] = []


def working_seconds() -> float:
    """Read a clock that stands still while a loop is loaded or compiled, which is no part of a method's time."""
    with _loading:
        return time.perf_counter() - _loading_seconds


def compiled(loop: Loop) -> Loop:
    """Mark a loop for Numba. Its first argument is an array in the working precision. It may call a ``helper``."""
    by_precision: dict[Any, Any] = {}
    # Numba's cache watches only the loop's own file, and only from the first call on. It would miss an edit of the
    # helpers below, or one made since the import. So the name that it files the loop under has a hash of both files.
    sources = inspect.getsource(sys.modules[loop.__module__]) + inspect.getsource(sys.modules[__name__])
    loop.__qualname__ += "_" + hashlib.sha256(sources.encode()).hexdigest()[:8]

    @wraps(loop)
    def call(*arguments: Any) -> Any:
        global _loading_seconds
        dtype = arguments[0].dtype
        with _loading:
            if dtype not in by_precision:
                started = time.perf_counter()
                by_precision[dtype] = _load(loop, arguments)
                _loading_seconds += time.perf_counter() - started
        return by_precision[dtype](*arguments)

    return cast(Loop, call)


def helper(function: Loop) -> Loop:
    """Mark a function that is compiled into each loop that calls it. It must be in that loop's file or in this one."""
    _new_helpers.append(function)
    return function


def _load(loop: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Return the loop's machine code for these arguments, from Numba's cache if it is there."""
    import numba.extending

    while _new_helpers:
        numba.extending.register_jitable(**_OPTIONS)(_new_helpers.pop())
    dispatcher = numba.njit(loop, nogil=True, **_OPTIONS)
    with suppress(RuntimeError):  # Numba finds no folder that it may write to
        dispatcher.enable_caching()
    folder = dispatcher.stats.cache_path
    try:
        for file in _unsealed(folder, loop):
            with suppress(FileNotFoundError, PermissionError):  # another process is at it
                file.unlink()
        dispatcher.compile(tuple(map(numba.typeof, arguments)))
        for seal in _unsealed(folder, loop).values():
            seal.touch()
    except OSError as error:
        raise RunError(
            f"the cache of compiled loops in {folder} cannot be used ({error}). Set NUMBA_CACHE_DIR to another folder."
        ) from error
    return dispatcher


def _unsealed(folder: str | None, loop: Callable[..., Any]) -> dict[Path, Path]:
    """Return the loop's cached files that are new or damaged, each with the seal that it lacks.

    Numba runs whatever a file holds. So a sound one gets a seal: an empty file that is named after its content.
    """
    seals = {}
    for file in Path(folder).glob(f"*.{loop.__qualname__}-*.nb[ic]") if folder else ():
        with suppress(FileNotFoundError, PermissionError):  # another process is at it
            seals[file] = file.with_suffix(f".{hashlib.sha256(file.read_bytes()).hexdigest()[:12]}")
    return {file: seal for file, seal in seals.items() if not seal.exists()}


@helper
def dot(left: Array, right: Array, length: int) -> Any:
    """Return ``left[:length] @ right[:length]``."""
    total = left.dtype.type(0)
    for i in range(length):
        total += left[i] * right[i]
    return total


@helper
def add_rows(total: Array, weights: Array, matrix: Array, rows: Array, count: int) -> None:
    """Add ``weights[:count] @ matrix[rows[:count]]`` to ``total``. Four rows at a time keep the sum in registers."""
    for j in range(0, count - 3, 4):
        a, b, c, d = weights[j], weights[j + 1], weights[j + 2], weights[j + 3]
        p, q, r, s = matrix[rows[j]], matrix[rows[j + 1]], matrix[rows[j + 2]], matrix[rows[j + 3]]
        for i in range(len(total)):
            total[i] += a * p[i] + b * q[i] + c * r[i] + d * s[i]
    for j in range(count - count % 4, count):
        a, p = weights[j], matrix[rows[j]]
        for i in range(len(total)):
            total[i] += a * p[i]
