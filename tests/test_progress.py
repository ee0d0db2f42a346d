import io
import sys
import time

from lplc import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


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
