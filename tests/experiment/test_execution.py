import importlib
import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info

import lplc
from lplc import sources
from lplc.experiment import execution, fitting, plan
from lplc.features.transforms import UnitNorm
from lplc.methods import SOURCES
from lplc.workers import Cores, in_workers

RECORDS = Path("results/small/records")
BOTH = ["LPLCHDL", "CRC"]


def results(runs):
    return runs[["method", "split", "accuracy", "objective"]].reset_index(drop=True)


def test_a_second_run_fits_nothing(small, fits):
    first = lplc.run(small(), jobs=1)
    assert fits == 3 * BOTH
    pd.testing.assert_frame_equal(lplc.run(small(), jobs=1), first)
    assert fits == 3 * BOTH


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"splits": 4}, BOTH),
        ({"force": True}, 3 * BOTH),
        ({"seed": 1}, 3 * BOTH),
        ({"settings": {"protocol.train_per_class": np.int64(4)}}, 3 * BOTH),
        ({"settings": {"features": ()}}, 3 * BOTH),
        ({"settings": {"methods.crc.params.lambda": 0.5}}, 3 * ["CRC"]),
        ({"settings": {"methods.crc.params.lambda": 0.01}}, []),
        ({"settings": {"methods.lplc-hdl.params.lambda": 1000}}, []),
        ({"settings": {"methods.renamed.method": "crc"}}, []),
        ({"settings": {"protocol.metric": "balanced_accuracy"}}, []),
    ],
)
def test_a_rerun_fits_exactly_what_changed(small, fits, options, expected):
    lplc.run(small(), jobs=1)
    fits.clear()
    lplc.run(small(), jobs=1, **options)
    assert fits == expected


@pytest.mark.parametrize(
    ("owner", "name", "value", "expected"),
    [
        (plan.sklearn, "__version__", "99.0", BOTH),
        (UnitNorm, "source", "edited", BOTH),
    ],
    ids=["a library", "the features' code"],
)
def test_changed_code_makes_records_stale(small, fits, monkeypatch, owner, name, value, expected):
    lplc.run(small(), splits=1, jobs=1)
    fits.clear()
    monkeypatch.setattr(owner, name, value)
    lplc.run(small(), splits=1, jobs=1)
    assert fits == expected


def test_a_method_s_edited_code_counts_only_after_a_restart(small, fits, monkeypatch):
    lplc.run(small(), splits=1, jobs=1)
    fits.clear()
    monkeypatch.setattr(plan, "source_digest", lambda name: "new" if "crc" in name else sources.source_digest(name))
    with pytest.raises(lplc.InputError, match="the code of crc was edited after Python loaded it"):
        lplc.run(small(), jobs=1)
    assert fits == []

    monkeypatch.setitem(SOURCES, "crc", "new")
    lplc.run(small(), splits=1, jobs=1)
    assert fits == ["CRC"]


def test_a_worker_with_other_code_stores_nothing(small, monkeypatch):
    monkeypatch.setattr(fitting, "SOURCES", {**SOURCES, "crc": "new"})
    with pytest.raises(lplc.RunError, match="crc failed on 3 splits"):
        lplc.run(small(), methods=["crc"], jobs=1)
    assert not list(RECORDS.glob("*.json"))


@pytest.mark.parametrize(("edited", "matters"), [("method", True), ("near", True), ("far", True), ("other", False)])
def test_a_method_s_source_includes_what_it_imports_and_no_more(monkeypatch, edited, matters):
    files = {
        "__init__": "import toy.method, toy.other",
        "method": "import json\nfrom toy.near import value",
        "near": "import toy.far\nvalue = 1",
        "far": "pass",
        "other": "pass",
    }
    Path("toy").mkdir()
    for name, text in files.items():
        Path(f"toy/{name}.py").write_text(text)
    monkeypatch.syspath_prepend(Path.cwd())
    importlib.import_module("toy")
    try:
        before = sources.source_digest("toy.method")
        Path(f"toy/{edited}.py").write_text(files[edited] + "\nchanged = True")
        assert (sources.source_digest("toy.method") != before) == matters
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]


@pytest.mark.parametrize("damage", [lambda text: text[:200], lambda _: "", lambda _: "{}"])
def test_a_damaged_record_is_done_again(small, fits, caplog, damage):
    first = lplc.run(small(), jobs=1)
    path = next(RECORDS.glob("*.json"))
    path.write_text(damage(path.read_text()))
    pd.testing.assert_frame_equal(results(lplc.run(small(), jobs=1)), results(first))
    assert len(fits) == 7
    assert f"{path} is damaged" in caplog.text


def test_results_depend_neither_on_workers_nor_on_the_other_rows_and_splits(small):
    whole = lplc.run(small(), "whole", jobs=1)
    pd.testing.assert_frame_equal(results(lplc.run(small(), "parallel", jobs=2)), results(whole))
    part = lplc.run(small(), "part", methods=["lplc-hdl"], splits=2, jobs=1)
    pd.testing.assert_frame_equal(results(part), results(whole[:2]))
    assert whole.accuracy.is_unique


def test_every_method_sees_the_same_splits_and_each_split_has_its_own_seed(small):
    lplc.run(small(), jobs=1)
    records = [json.loads(path.read_text()) for path in RECORDS.glob("*.json")]
    assert len({(record["split"], tuple(record["train"])) for record in records}) == 3
    seeds = {record["split"]: record["params"]["random_state"] for record in records if record["method"] == "lplc-hdl"}
    assert seeds == {split: plan.task_seed(0, split) for split in range(3)}


def test_a_fit_uses_one_thread(small, monkeypatch):
    seen, fit = set(), lplc.CRC._fit
    monkeypatch.setattr(
        lplc.CRC, "_fit", lambda *args: seen.update(p["num_threads"] for p in threadpool_info()) or fit(*args)
    )
    lplc.run(small(), jobs=1)
    assert seen == {1}


@pytest.mark.parametrize(
    ("jobs", "threads", "expected"),
    [
        (None, 1, (6, 1)),
        (-1, 1, (6, 1)),
        (2, 1, (2, 1)),
        (64, 1, (6, 1)),
        (None, 4, (1, 4)),
        (6, 2, (3, 2)),
        (2, 9, (1, 6)),
    ],
)
def test_workers_times_threads_stays_within_the_allowed_cores(monkeypatch, jobs, threads, expected):
    monkeypatch.setattr(execution, "cpu_count", lambda: 6)
    assert execution.share_cores(jobs, threads) == Cores(*expected)


def test_a_failure_shows_stops_nothing_and_is_not_stored(cli, small, fits, monkeypatch):
    fit = lplc.CRC._fit

    def fail_first(self, samples, labels):
        if fits.count("CRC") == 1:
            raise MemoryError("too large")
        fit(self, samples, labels)

    monkeypatch.setattr(lplc.CRC, "_fit", fail_first)
    result = cli("run", small(), "--jobs", 1)
    assert result.exit_code == 1
    assert "Error: crc failed on split 0: MemoryError: too large" in result.stderr
    assert "Row crc: Failed on 1 of 3 splits: MemoryError: too large" in result.stdout
    assert pd.read_csv("results/small/summary.csv").n_splits.tolist() == [3, 2]

    assert cli("run", small(), "--jobs", 1).exit_code == 0
    assert fits == [*3 * BOTH, "CRC"]


def test_scores_that_are_not_finite_are_a_failure_and_not_the_first_class(small, monkeypatch):
    monkeypatch.setattr(lplc.CRC, "_scores", lambda self, queries: np.full((len(queries), 10), np.nan))
    with pytest.raises(lplc.RunError, match="crc failed on 3 splits"):
        lplc.run(small(), methods=["crc"], jobs=1)
    assert "| crc    |        |   failed |" in Path("results/small/table.md").read_text("utf-8")


def test_a_method_s_warning_shows_once_and_stays_in_the_table(cli, small, monkeypatch):
    fit = lplc.CRC._fit
    monkeypatch.setattr(lplc.CRC, "_fit", lambda *args: warnings.warn("not converged", stacklevel=1) or fit(*args))
    assert cli("run", small(), "--jobs", 1).stderr.count("not converged") == 1
    assert "Row crc: The method warned: not converged." in cli("run", small(), "--jobs", 1).stdout


def test_workers_follow_a_change_of_folder(tmp_path, monkeypatch):
    for name in ("one", "other"):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        assert list(in_workers(Path.cwd, [()], Cores(2, 1), ordered=True)) == [Path.cwd()]
