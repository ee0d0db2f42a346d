"""Whole runs under the conditions of other people's machines and files."""

import ctypes
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import lplc

OUT = Path("results/small")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's affinity and capabilities")


def command(*arguments, before):
    line = [sys.executable, "-m", "lplc", *arguments]
    return subprocess.run(line, preexec_fn=before, capture_output=True, text=True, timeout=120)


@on_linux
@pytest.mark.slow
def test_under_taskset_only_the_allowed_core_is_used(small):
    core = min(os.sched_getaffinity(0))
    result = command("run", small(), "--jobs", "-1", "--threads", "2", before=lambda: os.sched_setaffinity(0, [core]))
    assert result.returncode == 0, result.stderr
    assert pd.read_csv(OUT / "runs.csv")[["workers", "threads"]].to_numpy().tolist() == [[1, 1]] * 6


@on_linux
@pytest.mark.slow
def test_a_read_only_folder_is_named_and_keeps_its_records(small):
    lplc.run(small(), jobs=1)
    before = {path: path.read_bytes() for path in OUT.rglob("*") if path.is_file()}
    for folder in (OUT, OUT / "records"):
        folder.chmod(0o555)
    # Root may write anywhere, unless it drops CAP_DAC_OVERRIDE (1) with PR_CAPBSET_DROP (24).
    result = command("run", small(), "--splits", "4", before=lambda: ctypes.CDLL(None).prctl(24, 1, 0, 0, 0))
    assert result.returncode == 2
    assert all(words in result.stderr for words in (str(OUT), "Permission denied", "--out"))
    assert {path: path.read_bytes() for path in OUT.rglob("*") if path.is_file()} == before


def test_a_config_is_started_from_another_folder(small, digits, monkeypatch):
    (home := Path("mes données/été").absolute()).mkdir(parents=True)
    np.savez(home / "a b.npz", X=digits.X, y=digits.y)
    clean = Path(small(dataset={"loader": "table", "path": str(home / "a b.npz")}))
    expected = lplc.run(clean, jobs=1)["accuracy"]
    text = json.dumps({**json.loads(clean.read_bytes()), "dataset": {"loader": "table", "path": "a b.npz"}}, indent=1)
    (home / "c d.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert lplc.run("../mes données/été/c d.yaml", jobs=1)["accuracy"].equals(expected)


def test_black_and_identical_images_with_one_to_train_on_give_a_table(small):
    rng = np.random.default_rng(0)
    patterns = {"black": np.zeros((8, 8)), "same": rng.integers(256, size=(8, 8)), "bars": np.eye(8) * 200}
    for name, pattern in patterns.items():
        Path("p", name).mkdir(parents=True)
        for i in range(3):
            Image.fromarray((pattern + (name == "bars") * i).astype("u1")).save(f"p/{name}/{i}.png")
    rows = {"lplc-hdl": {"params": {"atoms_per_class": 4}}, "wdsrc": {}}
    config = small(
        dataset={"loader": "images", "path": "p"}, protocol={"train_per_class": 1, "splits": 1}, methods=rows
    )
    lplc.run(config, jobs=1)
    found = pd.read_csv(OUT / "predictions.csv")
    assert np.isfinite(found["margin"]).all()
    assert (found["label"] == found["predicted"])[found["label"] != "black"].tolist() == [True] * 8


def test_a_row_s_name_stays_text_in_every_file_and_names_no_file(small):
    names = ["my_net & <b>co</b> 5%", "=1+1", "../up"]
    lplc.run(small(methods={name: {"method": "crc"} for name in names}), jobs=1)
    assert r"| my_net \& \<b\>co\</b\> 5% |" in (OUT / "table.md").read_text("utf-8")
    assert r"my\_net \& \textless{}b\textgreater{}co" in (OUT / "table.tex").read_text("utf-8")
    for table in ("runs", "summary", "timing", "confusion"):
        assert set(pd.read_csv(OUT / f"{table}.csv")["method"]) == {names[0], "'=1+1", "../up"}
    assert list(json.loads((OUT / "manifest.json").read_bytes())["cases"][0]["rows"]) == names
    assert not [path for path in Path().rglob("*") if any(word in path.name for word in ("my_net", "=1", "up"))]


@on_linux
@pytest.mark.slow
@pytest.mark.parametrize("arguments", [["--version"], ["predict", "model", "t.npz"]])
def test_standard_output_on_a_full_disk_gets_one_message(arguments, digits):
    lplc.save_model(lplc.CRC().fit(digits.X, digits.y), "model")
    np.savez("t.npz", X=np.tile(digits.X, (5, 1)))
    result = command(*arguments, before=lambda: os.dup2(os.open("/dev/full", os.O_WRONLY), 1))
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1), result.stderr
    assert "No space left on device" in result.stderr


def test_a_montage_warns_of_a_class_s_name_that_it_cannot_draw(cli, small):
    np.savez("t.npz", X=np.eye(4, 9), y=["猫", "猫", "кот", "кот"])
    result = cli("data", "show", small(dataset={"loader": "table", "path": "t.npz"}), "--jobs", 1)
    assert "lacks letters of '猫 (2)', which" in result.stderr
