"""Progress bars on standard error."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from tqdm import tqdm

_TICK_SECONDS = 0.5


@contextmanager
def progress_bar(**options: Any) -> "Iterator[tqdm[NoReturn]]":
    """Show a bar whose time left comes from the average rate.

    On a terminal its clock runs on while nothing ends. To a log file it writes seldom, and only when something has.
    """
    is_terminal, has_ended = sys.stderr.isatty(), threading.Event()
    interval = 0.1 if is_terminal else 10
    with tqdm(file=sys.stderr, mininterval=interval, miniters=0, smoothing=0, dynamic_ncols=True, **options) as bar:

        def tick() -> None:
            while is_terminal and not has_ended.wait(_TICK_SECONDS):
                bar.update(0)

        ticker = threading.Thread(target=tick, daemon=True)
        ticker.start()
        try:
            yield bar
        finally:
            has_ended.set()
            ticker.join()


@contextmanager
def running_clock(title: str) -> Iterator[None]:
    """Show on a terminal how long one piece of work has taken, once that is more than a moment."""
    with progress_bar(desc=title, bar_format="{desc}: {elapsed}", delay=2 * _TICK_SECONDS, leave=False):
        yield


def announce(message: str) -> None:
    """Write a line without breaking into a bar."""
    tqdm.write(message, file=sys.stderr)
