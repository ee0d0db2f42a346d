"""Progress bars on standard error."""

import sys
import threading
import time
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


@contextmanager
def forecast_bar(title: str) -> "Iterator[Forecast]":
    """Show a bar for work whose amount is only estimated."""
    with progress_bar(desc=title, total=1, bar_format="{l_bar}{bar}| {elapsed}{postfix}") as bar:
        yield Forecast(bar)


class Forecast:
    """Moves a bar, never backwards: a new estimate changes the time left, and the pace over the rest of the bar."""

    def __init__(self, bar: "tqdm[NoReturn]") -> None:
        self._bar, self._started = bar, time.monotonic()
        self._work_done = self._work_shown = 0.0

    def advance(self, work: float, work_left: float | None) -> None:
        """Count some finished work. ``work_left`` is in the same unit, or None while it cannot be estimated."""
        self._work_done += work
        if work_left is None:
            return
        new_work, self._work_shown = self._work_done - self._work_shown, self._work_done
        seconds_left = work_left * (time.monotonic() - self._started) / (self._work_done or 1)
        self._bar.set_postfix_str(
            f"about {tqdm.format_interval(seconds_left)} left" if work_left else "", refresh=False
        )
        self._bar.update((1 - self._bar.n) * (new_work / (new_work + work_left) if work_left else 1))


def announce(message: str) -> None:
    """Write a line without breaking into a bar."""
    tqdm.write(message, file=sys.stderr)
