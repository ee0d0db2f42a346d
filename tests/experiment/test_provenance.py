import subprocess
from pathlib import Path

from lplc.experiment import provenance


def test_changed_code_makes_a_commit_dirty_and_changed_results_do_not(monkeypatch, program):
    files = [Path("lplc/code.py"), Path("results/runs.csv"), Path("leaderboard/runs.csv")]
    for file in files:
        file.parent.mkdir()
        file.write_text("old")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Start"]):
        subprocess.run([program("git"), *arguments], check=True, capture_output=True)
    monkeypatch.setattr(provenance, "PACKAGE", Path("lplc").resolve())
    commit = provenance.provenance()["commit"]
    assert len(commit) == 40
    for file, expected in zip(reversed(files), [commit, commit, f"{commit}-dirty"], strict=True):
        file.write_text("new")
        assert provenance.provenance()["commit"] == expected
