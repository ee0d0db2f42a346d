"""Progress bars on standard error."""

import sys
from typing import Any, NoReturn

from tqdm import tqdm


def progress_bar(**options: Any) -> "tqdm[NoReturn]":
    """A bar whose time left comes from the average rate, and which writes seldom to a log file."""
    interval = 0.1 if sys.stderr.isatty() else 10
    return tqdm(file=sys.stderr, mininterval=interval, smoothing=0, dynamic_ncols=True, **options)


def announce(message: str) -> None:
    """Write a line without breaking into a bar."""
    tqdm.write(message, file=sys.stderr)
