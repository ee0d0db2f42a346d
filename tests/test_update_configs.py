"""The script that writes the winners and the bounds into the bundled configs."""

import json
from pathlib import Path

import pandas as pd
import pytest
import update_configs

from lplc.config.loading import load_config

CONFIG = Path("configs/own.yaml")
FOLDER = Path("results/reference/own")
TEXT = """\
# A comment that must stay.
dataset: {loader: digits}
features: [unit_norm]
protocol: {train_per_class: 6, splits: 2, folds: 2}
methods:
  lplc-hdl:
    params: {atoms_per_class: 2, max_iter: 2, gamma: 7, lambda: 10, eta: 1}
    grid: {gamma: [1e-2, 0.1]}
    chosen: split-0
  crc:
    params: {lambda: 1}
    grid: {lambda: [1e-3]}
    chosen: split-0
"""


@pytest.fixture
def update(monkeypatch):
    CONFIG.parent.mkdir()
    CONFIG.write_text(TEXT)
    monkeypatch.setattr(update_configs, "ROOT", Path.cwd())

    def run(what):
        monkeypatch.setattr("sys.argv", ["update_configs.py", what, "own"])
        update_configs.main()

    return run


@pytest.mark.slow
def test_the_config_gets_the_winners_and_then_bounds_that_its_run_meets(update, cli):
    assert cli("tune", CONFIG, "--out", FOLDER, "--jobs", 1).exit_code == 0
    update("weights")
    winner = json.loads(pd.read_csv(FOLDER / "cv.csv").query("chosen == 1")["params"].iloc[0])
    assert load_config(CONFIG).methods["lplc-hdl"].params == {
        "atoms_per_class": 2,
        "max_iter": 2,
        "lambda": 10,
        "eta": 1,
        **winner,
    }
    assert "params: {lambda: 1e-3}\n" in CONFIG.read_text()

    cli("run", CONFIG, "--out", FOLDER, "--jobs", 1)
    update("bounds")
    mean = pd.read_csv(FOLDER / "summary.csv", index_col="method")["mean"]["crc"]
    assert load_config(CONFIG).methods["crc"].bounds == pytest.approx((mean - 0.55, mean + 0.55), abs=0.05)
    assert load_config(CONFIG).methods["lplc-hdl"].objective_bounds
    assert cli("run", CONFIG, "--out", FOLDER, "--jobs", 1, "--check").exit_code == 0
    assert CONFIG.read_text().startswith("# A comment that must stay.\n")


@pytest.mark.parametrize("option", [("--methods", "crc"), ("--splits", 1), ("--set", "methods.crc.params.lambda=5")])
def test_bounds_come_only_from_a_whole_run_of_the_config(update, cli, capsys, option):
    assert cli("run", CONFIG, "--out", FOLDER, "--jobs", 1, *option).exit_code == 0
    with pytest.raises(SystemExit):
        update("bounds")
    assert "is not a whole run of the config" in capsys.readouterr().err
    assert CONFIG.read_text() == TEXT
