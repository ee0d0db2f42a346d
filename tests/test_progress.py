import io
import sys
import time

from lplc import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_the_bar_never_goes_back_when_the_estimate_grows(capsys):
    shares = []
    with progress.forecast_bar("Searching") as forecast:
        for work, work_left in [(1, None), (1, 2), (1, 99), (99, 0)]:
            forecast.advance(work, work_left)
            shares.append(round(forecast._bar.n, 6))
    assert shares == [0, 0.5, 0.505, 1]
    assert capsys.readouterr().out == ""


def test_a_clock_runs_on_a_terminal_while_nothing_ends(monkeypatch):
    monkeypatch.setattr(progress, "_TICK_SECONDS", 0.01)
    monkeypatch.setattr(sys, "stderr", Terminal())
    deadline = time.monotonic() + 60
    with progress.running_clock("Fitting"):
        while sys.stderr.getvalue().count("Fitting: ") < 2:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_a_pipe_gets_no_clock(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_TICK_SECONDS", 0.01)
    with progress.running_clock("Fitting"):
        time.sleep(0.15)
    assert capsys.readouterr() == ("", "")
