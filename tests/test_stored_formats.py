"""What a released lplc wrote must open in every later one. Add fixtures, and never change one."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.preprocessing import normalize

import lplc
from lplc.experiment.record_store import read_record
from lplc.methods import METHODS
from lplc.report.tables.results import result_table
from lplc.store.manifest import RunManifest, SweepManifest, TimingManifest
from lplc.store.reading import read_folder
from lplc.store.runs import runs_frame

FIXTURES = Path(__file__).parent / "fixtures"
REFERENCE = Path(__file__).parents[1] / "results" / "reference"
SCORES = json.loads((FIXTURES / "models-1" / "scores.json").read_bytes())


@pytest.fixture
def folder():
    """lplc-hdl and crc on one split of digits."""
    return Path(shutil.copytree(FIXTURES / "results-1", "old"))


def test_the_records_give_the_stored_accuracies(folder):
    records = [read_record(path) for path in (folder / "records").glob("*.json")]
    by_method = {record.method: [record] for record in records}
    stored = pd.read_csv(folder / "runs.csv")
    rebuilt = runs_frame({name: by_method[name] for name in stored["method"]})
    pd.testing.assert_frame_equal(rebuilt[stored.columns].astype(stored.dtypes), stored)


def test_the_table_can_be_rebuilt(folder):
    run = read_folder(folder).run
    table = result_table(run.summary, run.manifest)
    stored = [line.split("|")[1:-1] for line in (folder / "table.md").read_text("utf-8").splitlines()[4:6]]
    assert [list(row) for row in table.rows] == [[cell.strip().upper() for cell in row] for row in stored]


@pytest.mark.parametrize(
    "path",
    [FIXTURES / "results-1/manifest.json", *sorted(set(REFERENCE.rglob("*.json")) - set(REFERENCE.rglob("records/*")))],
    ids=lambda path: "/".join(path.parts[-3:]),
)
def test_a_stored_json_file_keeps_every_key_in_its_model(path):
    stored = json.loads(path.read_bytes())
    model = SweepManifest if "format" in stored else TimingManifest if "command" in stored else RunManifest
    for outcome in stored.get("configs", [stored]):
        for row in outcome.get("rows", {}).values():
            row.setdefault("tunes_itself", False)
    assert json.loads(model.model_validate_json(path.read_bytes()).as_json()) == stored


def edit_manifest(folder, edit):
    manifest = json.loads((folder / "manifest.json").read_bytes())
    edit(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_an_older_row_that_has_choices_tunes_itself(folder, cli):
    edit_manifest(folder, lambda keys: keys["rows"]["crc"].update(choices=[{"split": 0, "params": {"lambda": 3}}]))
    assert cli("report", folder).exit_code == 0
    assert re.search(r"CRC +\| by itself .*lambda 3 on 1 split", (folder / "tables.md").read_text("utf-8"))


def test_a_manifest_may_name_keys_and_code_that_this_lplc_lacks(folder, cli):
    def from_a_later_lplc(manifest):
        manifest["config"]["protocol"].update(search="race", corrupt={"share": 0.3})
        manifest["config"]["methods"]["crc"].update(method="gone:Method", label="Ours")
        manifest["config"]["features"].append({"gone:Step": {}})

    Path("gone.py").write_text("raise SystemExit('it was imported')")
    edit_manifest(folder, from_a_later_lplc)
    assert cli("report", folder).exit_code == 0
    assert re.search(r"Ours .*gone:Method: ", (folder / "tables.md").read_text("utf-8"))


def test_a_damaged_manifest_is_named_by_its_key(folder, cli):
    edit_manifest(folder, lambda manifest: manifest["data"].pop("n_splits"))
    result = cli("report", folder)
    assert result.exit_code == 2
    assert "not as lplc wrote it (data.n_splits is missing)" in result.stderr


def test_a_new_run_in_the_folder_keeps_its_records(folder, cli, small):
    before = {path: path.read_bytes() for path in (folder / "records").glob("*.json")}
    assert cli("run", small(), "--out", folder, "--jobs", 1).exit_code == 0
    assert len(before) == 2
    assert {path: path.read_bytes() for path in before} == before


def test_a_newer_record_is_refused_by_name_and_kept(cli, small):
    lplc.run(small(), jobs=1)
    path = min(Path("results/small/records").glob("*.json"))
    path.write_text('{"format_version": 2}')
    result = cli("run", small(), "--jobs", 1)
    assert result.exit_code == 2
    assert path.name in result.stderr
    assert "has format version 2" in result.stderr
    assert path.read_text() == '{"format_version": 2}'


def test_every_method_has_a_stored_model():
    assert set(METHODS) <= SCORES.keys()


@pytest.mark.parametrize("name", SCORES)
def test_a_stored_model_gives_its_scores(name):
    """Each was fitted on the first 12 of the digits 0, 1 and 2, and scored on the next 6."""
    X, y = load_digits(return_X_y=True)
    queries = X[y < 3][12:18]
    if name in METHODS:
        queries = normalize(queries)
    elif name not in ("with-table", "with-kernel"):
        images = [Image.fromarray((row.reshape(8, 8) * 15).astype("u1")) for row in queries]
        queries = [image.resize((24, 24), Image.Resampling.NEAREST) for image in images]
    model, expected = lplc.load_model(FIXTURES / "models-1" / f"{name}.lplc"), pd.DataFrame(SCORES[name])
    assert model.classes_.tolist() == list(expected)
    assert_allclose(model.decision_function(queries), expected, rtol=1e-3, atol=1e-4)
    assert model.predict(queries).tolist() == expected.idxmax(axis=1).tolist()
