from pathlib import Path

import pandas as pd
import pytest
from sklearn.svm import SVC

import lplc
from lplc.plugins.user_method import _has_sound_hook

MODULE = """
import sys
import lplc

class Same(lplc.CRC):
    pass

class Wrong(lplc.CRC):
    def predict(self, X):
        return (super().predict(X) + 1) % 10

class Hooked(lplc.CRC):
    def predict(self, X):
        raise NotImplementedError
    def score_settings(self, settings, fold):
        for setting in settings:
            if (lam := setting.get("lam", self.lam)) == 1000:
                sys.exit(1)
            yield lplc.CRC(lam=lam).fit(fold.samples, fold.labels).decision_function(fold.queries)
"""


def heir(*bases, **members):
    return type("Heir", bases, {"__module__": "mine", **members})


def method(*_):
    pass


@pytest.mark.parametrize("name", ["fit", "_fit", "predict", "_scores", "decision_function", "__init__"])
def test_an_inherited_hook_does_not_bypass_what_a_subclass_replaces(name):
    replacing = heir(lplc.CRC, **{name: method})
    mixed = heir(heir(**{name: method}), lplc.CRC)
    assert not any(map(_has_sound_hook, [replacing, heir(replacing), mixed]))
    assert _has_sound_hook(heir(replacing, score_settings=method))
    assert not _has_sound_hook(heir(heir(replacing, score_settings=method), **{name: method}))


def test_a_subclass_that_only_adds_keeps_the_hook_and_a_function_has_none():
    assert _has_sound_hook(heir(lplc.LPLCHDL, grid={"gamma": [1, 2]}, describe=method))
    assert not any(map(_has_sound_hook, [SVC, lambda: lplc.CRC()]))


@pytest.mark.slow
def test_a_search_follows_the_users_code_and_an_error_fails_one_setting(cli, small):
    Path("mine.py").write_text(MODULE)
    grid = {"grid": {"lam": [0.5, 1.0]}}
    rows = {"crc": grid, "same": {"method": "mine:Same", **grid}, "wrong": {"method": "mine:Wrong", **grid}}
    rows["hooked"] = {"method": "mine:Hooked", "grid": {"lam": [0.5, 1.0, 1000.0]}}
    cli("tune", small(methods=rows, protocol={"train_per_class": 6, "folds": 2, "search": "staged"}), "--jobs", 1)
    cv = pd.read_csv("results/small/cv.csv").query("stage == 'coarse'")
    accuracies = cv.sort_values("params").groupby("method")["score"].agg(list)
    assert accuracies["crc"] == accuracies["same"] == accuracies["hooked"][:2]
    assert max(accuracies["wrong"]) < 20 < min(accuracies["crc"])
    assert cv["error"].dropna().str.contains("SystemExit").tolist() == [True]
