"""What a released lplc wrote must open in every later one. Add fixtures, and never change one."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from lplc.report.folder import store_of
from lplc.report.frames import runs_frame
from lplc.report.table import result_table


@pytest.fixture
def folder():
    """lplc-hdl and crc on one split of digits."""
    return Path(shutil.copytree(Path(__file__).parent / "fixtures" / "results-1", "old"))


def test_the_records_give_the_stored_accuracies(folder):
    records = [store_of(folder).read(path.stem) for path in (folder / "records").glob("*.json")]
    by_method = {record.method: [record] for record in records}
    stored = pd.read_csv(folder / "runs.csv")
    rebuilt = runs_frame({name: by_method[name] for name in stored["method"]})
    pd.testing.assert_frame_equal(rebuilt[stored.columns].astype(stored.dtypes), stored)


def test_the_table_can_be_rebuilt(folder):
    table = result_table(pd.read_csv(folder / "summary.csv"), json.loads((folder / "manifest.json").read_bytes()))
    stored = [line.split("|")[1:-1] for line in (folder / "table.md").read_text("utf-8").splitlines()[4:6]]
    assert [list(row) for row in table.rows] == [[cell.strip() for cell in row] for row in stored]


def test_a_new_run_in_the_folder_keeps_its_records(folder, cli, small):
    before = {path: path.read_bytes() for path in (folder / "records").glob("*.json")}
    assert cli("run", small(), "--out", folder, "--jobs", 1).exit_code == 0
    assert len(before) == 2
    assert {path: path.read_bytes() for path in before} == before
