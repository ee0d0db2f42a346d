from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lplc
from lplc.experiment import fold_scoring
from lplc.methods.base import Classifier

OUT = Path("results/small")
CRC = {"crc": {"grid": {"lambda": [1e-3, 0.1, 10]}}}
RACE = {"train_per_class": 15, "search": "race"}


@pytest.fixture
def tune(cli, small):
    def run(**changes):
        result = cli("tune", small(**{"methods": CRC, **changes}), "--jobs", 1)
        return result, pd.read_csv(OUT / "cv.csv") if (OUT / "cv.csv").exists() else None

    return run


@pytest.fixture
def calls(monkeypatch):
    """The values of lambda and the fold of each call of CRC's hook."""
    seen, hook = [], lplc.CRC.score_settings

    def recording(self, settings, fold):
        seen.append(([setting.get("lam", self.lam) for setting in settings], fold))
        return hook(self, settings, fold)

    monkeypatch.setattr(lplc.CRC, "score_settings", recording)
    return seen


def test_a_round_is_one_sorted_call_for_each_fold_and_later_rounds_get_the_same_fold(tune, calls):
    tune(methods={"crc": {"grid": {"lambda": [10, 1e-3, 0.1]}}})
    assert [values for values, _ in calls[:5]] == 5 * [[1e-3, 0.1, 10]]
    assert (len(calls), len({fold for _, fold in calls})) == (10, 5)
    assert not fold_scoring._recent_folds


def test_folds_beyond_the_bound_on_memory_are_made_again_to_the_same_effect(tune, calls, monkeypatch):
    monkeypatch.setattr(fold_scoring, "_MOST_KEPT_BYTES", 1000)
    _, cv = tune()
    assert len({fold for _, fold in calls}) == 10
    monkeypatch.setattr(fold_scoring, "_MOST_KEPT_BYTES", 10**9)
    tune(name="other")
    pd.testing.assert_frame_equal(pd.read_csv("results/other/cv.csv"), cv)


def test_a_setting_fails_alone_even_if_the_hook_works_ahead(tune, monkeypatch):
    def all_at_once(self, settings, fold):
        if any(setting.get("lam", self.lam) == 10 for setting in settings):
            raise ValueError("too large")
        return Classifier.score_settings(self, settings, fold)

    monkeypatch.setattr(lplc.CRC, "score_settings", all_at_once)
    result, cv = tune()
    assert (result.exit_code, cv["error"].fillna("").tolist()[:3]) == (1, ["", "", "ValueError: too large"])


@pytest.mark.parametrize(
    ("scores", "words"),
    [([], "gave none"), ([np.ones((10, 3))], "shape (10, 10)"), ([np.full((10, 10), np.nan)], "not finite")],
)
def test_unsound_scores_are_a_failure(tune, monkeypatch, scores, words):
    monkeypatch.setattr(lplc.CRC, "score_settings", lambda *_: scores)
    assert words in tune()[1]["error"][0]


def test_rough_and_exact_scores_are_stored_apart(tune, calls):
    _, raced = tune(protocol=RACE)
    assert {fold.rough for _, fold in calls} == {True}
    assert (raced["dropped_after"].min(), raced.query("chosen == 1")["dropped_after"].count()) == (1, 0)
    calls.clear()
    result, exact = tune(protocol={**RACE, "search": "by-axis"})
    assert ({fold.rough for _, fold in calls}, ": 0 stored" in result.stderr) == ({False}, True)
    assert raced.columns.tolist() == [*exact.columns, "dropped_after"]


def test_an_interrupted_race_goes_on_though_its_last_line_was_cut_short(tune, calls, monkeypatch):
    with monkeypatch.context() as patch:
        hook = lplc.CRC.score_settings

        def interrupted(*arguments):
            if len(calls) == 2:
                raise KeyboardInterrupt
            return hook(*arguments)

        patch.setattr(lplc.CRC, "score_settings", interrupted)
        assert tune(protocol=RACE)[0].exit_code == 130
    path = min((OUT / "records").glob("*.jsonl"), key=lambda path: path.stat().st_size)
    path.write_bytes(path.read_bytes()[:-20])
    result, resumed = tune(protocol=RACE)
    assert ": 3 stored" in result.stderr
    tune(protocol=RACE, name="afresh")
    pd.testing.assert_frame_equal(pd.read_csv("results/afresh/cv.csv"), resumed)


def test_rows_that_differ_only_for_queries_are_scored_in_one_call(tune, monkeypatch):
    seen, hook = [], lplc.LPLCHDL.score_settings
    monkeypatch.setattr(lplc.LPLCHDL, "score_settings", lambda *given: seen.append(given[1]) or hook(*given))
    rows = {
        rule: {"method": "lplc-hdl", "params": {"max_iter": 1, "rule": rule}, "grid": {"atoms_per_class": [1, 2]}}
        for rule in ("residual", "normalized")
    }
    tune(methods=rows, protocol={"train_per_class": 4, "folds": 2})
    assert seen == 2 * [[{"atoms_per_class": size, "rule": rule} for size in (1, 2) for rule in sorted(rows)]]
