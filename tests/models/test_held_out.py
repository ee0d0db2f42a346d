"""What `lplc fit` learns from held-out samples: the best row, the accuracy, the probabilities and the threshold."""

import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.special import softmax
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.preprocessing import normalize

import lplc
from lplc.methods import METHODS
from lplc.models import novelty
from lplc.models.calibration import Calibration
from lplc.models.novelty import Novelty
from lplc.report.statistics.held_out import expected_accuracy


def printed(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout), dtype={"sample": str, "label": str}, keep_default_na=False)


@pytest.fixture
def fitted(cli, small):
    """Fits a config on some digits, and leaves 1,000 others in new.npz."""
    X, y = load_digits(return_X_y=True)
    order = np.random.RandomState(0).permutation(len(y))
    np.savez("new.npz", X=X[order[-1000:]])

    def fit(*arguments, n=300, classes=range(10), **changes):
        train = order[:n][np.isin(y[order[:n]], classes)]
        np.savez("t.npz", X=X[train], y=y[train])
        config = small(dataset={"loader": "table", "path": "t.npz"}, **changes)
        return cli("fit", config, "--out", "m", "--jobs", 1, *arguments)

    fit.truth = y[order[-1000:]].astype(str)
    return fit


def test_the_best_row_is_taken_and_is_as_accurate_as_said(cli, fitted):
    rows = {
        "poor": {"method": "ridge", "params": {"lambda": 1e4}},
        "knn": {},
        "worse": {"method": "crc", "tune": False},
    }
    result = fitted(methods=rows)
    assert "Wrote m: knn, fitted on all 300" in result.stdout
    low, high = map(float, re.search(r"interval: ([\d.]+) to ([\d.]+)\)", result.stdout).groups())
    assert low < 100 * np.mean(printed(cli("predict", "m", "new.npz"))["label"] == fitted.truth) < high < low + 6
    assert "also chose" in result.stdout
    assert "also chose" not in fitted("--method", "knn", methods=rows).stdout


@pytest.mark.slow
def test_rows_are_compared_after_their_searches_and_without_a_users_method(fitted):
    rows = {"ridge": {"grid": {"lambda": [1e4, 0.1]}}, "svc": {"method": "sklearn.svm:SVC"}}
    rows["poor"] = {"method": "ridge", "params": {"lambda": 10}, "tune": False}
    result = fitted(methods=rows)
    assert ("Wrote m: ridge" in result.stdout, "left out svc" in result.stderr) == (True, True)
    assert lplc.load_model("m").estimator.lam < 10


def test_no_held_out_sample_takes_part_in_its_folds_search(fitted, monkeypatch):
    sizes, hook = set(), lplc.CRC.score_settings

    def noting(self, settings, fold):
        sizes.add(len(fold.samples) + len(fold.queries))
        return hook(self, settings, fold)

    monkeypatch.setattr(lplc.CRC, "score_settings", noting)
    assert "also chose" not in fitted(methods={"crc": {}}).stdout
    assert sizes == {240, 300}


def test_probabilities_suit_the_model_even_if_the_folds_chose_other_weights(cli, fitted, monkeypatch):
    def choosy(self, settings, fold, hook=lplc.Ridge.score_settings):
        is_final = len(fold.samples) + len(fold.queries) == 300
        return 1 / 0 if any((setting["lam"] < 1) != is_final for setting in settings) else hook(self, settings, fold)

    monkeypatch.setattr(lplc.Ridge, "score_settings", choosy)
    fitted(methods={"ridge": {"grid": {"lambda": [0.1, 1e3]}}})
    found = printed(cli("predict", "m", "new.npz", "--top", 1))
    assert abs(found["probability"].mean() - np.mean(found["label"] == fitted.truth)) < 0.04


def test_an_interrupted_fit_goes_on_where_it_stopped(fitted, monkeypatch):
    sizes, fit = [], lplc.KNN._fit

    def interrupted(self, samples, labels):
        sizes.append(len(samples))
        if len(sizes) == 4:
            raise KeyboardInterrupt
        fit(self, samples, labels)

    monkeypatch.setattr(lplc.KNN, "_fit", interrupted)
    rows = {"knn": {"tune": False}}
    assert fitted(methods=rows).exit_code == 130
    resumed = fitted(methods=rows)
    assert sizes == [240] * 6 + [300]
    monkeypatch.setenv("LPLC_CACHE", "another")
    assert (fitted(methods=rows).stdout, len(sizes)) == (resumed.stdout, 13)


@pytest.mark.slow
@pytest.mark.parametrize("name", METHODS)
def test_every_methods_top_probability_is_near_its_accuracy(cli, fitted, name):
    """With 750 held-out samples, chance alone moves the difference by up to 2 points (one standard error)."""
    # DSRC breaks down as a class's samples come to span the 64 features, so that no fold is like the final model.
    features = ["unit_norm", "kernel"] if name == "dsrc" else ["unit_norm"]
    assert fitted(methods={name: {"tune": False}}, n=750, features=features).exit_code == 0
    found = printed(cli("predict", "m", "new.npz", "--top", 1))
    assert abs(found["probability"].mean() - np.mean(found["label"] == fitted.truth)) < 0.05


@pytest.mark.parametrize("classes", [range(10), [3, 8]])
def test_top_adds_rows_and_columns_to_the_plain_output(cli, fitted, classes):
    fitted(methods={"crc": {}}, classes=classes)
    plain, top = (printed(cli("predict", "m", "new.npz", *options)) for options in ([], ["--top", 99]))
    assert list(top) == [*plain, "rank", "probability"]
    assert top[top["rank"] == 1][list(plain)].reset_index(drop=True).equals(plain)
    shares = top["probability"].to_numpy().reshape(1000, len(classes))
    assert (np.diff(shares) <= 0).all()
    assert_allclose(shares.sum(axis=1), 1, atol=1e-5)
    assert_allclose(lplc.load_model("m").predict_proba(np.load("new.npz")["X"]).max(axis=1), shares[:, 0], rtol=1e-4)


@pytest.mark.slow
def test_reject_turns_away_its_share_of_known_samples_and_most_others(cli, fitted):
    fitted(methods={"svm": {}}, classes=range(6))
    is_known = fitted.truth < "6"
    plain, found = (printed(cli("predict", "m", "new.npz", *options)) for options in ([], ["--reject", 0.2]))
    is_empty = found["label"] == ""
    assert 0.12 < is_empty[is_known].mean() < 0.26
    assert is_empty[~is_known].mean() > 0.9
    assert found[~is_empty].equals(plain[~is_empty])
    assert_array_equal(lplc.load_model("m").rejects(np.load("new.npz")["X"], 0.2), is_empty)
    assert printed(cli("predict", "m", "new.npz", "--reject", 0)).equals(plain)
    assert "too few for --reject 0.001" in cli("predict", "m", "new.npz", "--reject", 0.001).stderr
    for share in (5, "nan", -0.1):
        assert "such as 0.05 for 5%" in cli("predict", "m", "new.npz", "--reject", share).stderr


def test_behind_a_kernel_a_distant_sample_is_rejected_at_every_share(cli, small):
    X, y = load_breast_cancer(return_X_y=True)
    np.savez("t.npz", X=X[::2], y=y[::2])
    config = small(dataset={"loader": "table", "path": "t.npz"}, features=["standardize", "kernel"])
    assert cli("fit", config, "--method", "crc", "--out", "m", "--jobs", 1).exit_code == 0
    model = lplc.load_model("m")
    assert model.rejects(np.vstack([10 * X[:9], 1000 * X[:9]]), 0.001).all()
    assert 0.05 < model.rejects(X[1::2], 0.1).mean() < 0.15


@pytest.mark.parametrize("option", [["--top", 2], ["--reject", 0.1]])
def test_a_model_with_nothing_held_out_predicts_and_says_what_it_lacks(cli, small, option):
    np.savez("t.npz", X=np.eye(3, 4), y=[0, 1, 2])
    config = small(dataset={"loader": "table", "path": "t.npz"})
    assert "cannot be compared" in cli("fit", config, "--out", "m").stderr
    assert "cannot serve --top or --reject" in cli("fit", config, "--method", "crc", "--out", "m").stderr
    assert printed(cli("predict", "m", "t.npz"))["label"].tolist() == ["0", "1", "2"]
    result = cli("predict", "m", "t.npz", *option)
    assert (result.exit_code, result.stdout, "has no probabilities" in result.stderr) == (2, "", True)


def test_calibration_finds_the_true_probabilities_at_any_scale():
    rng = np.random.RandomState(0)
    logits = 2 * rng.randn(4000, 5)
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    for scores in (logits, 1e-9 * logits + 1, 1e9 * logits):
        found = np.exp(Calibration.fitted(scores, labels).log_probabilities(scores))
        assert np.abs(found - softmax(logits, axis=1)).mean() < 0.01


def test_calibration_stays_short_of_certainty_and_survives_ties():
    scores = np.tile(np.eye(2), (4, 1))
    assert_allclose(np.exp(Calibration.fitted(scores, np.arange(8) % 2).log_probabilities(scores)).max(), 0.9, 1e-3)
    assert_allclose(np.exp(Calibration.fitted(0 * scores, np.arange(8) % 2).log_probabilities(0 * scores)), 0.5)


def test_the_threshold_has_the_right_place_and_the_exemplars_are_bounded(monkeypatch, digits):
    known = Novelty(np.zeros((1, 1), "f4"), np.arange(1.0, 20))
    assert known.is_beyond(np.arange(20, dtype="f4")[:, None] + 0.5, 0.15).sum() == 3
    monkeypatch.setattr(novelty, "_MOST_KEPT_BYTES", digits.X.nbytes // 4)
    assert len(Novelty.fitted(digits.X, digits.y, [(digits.X, digits.y, digits.X_test)]).exemplars) == 50 + 10


def test_a_rare_class_widens_the_interval_of_a_mean_over_classes():
    labels = np.repeat([0, 1], [990, 10])
    scores = np.eye(2)[np.where(np.arange(1000) % 10 == 0, 1 - labels, labels)]
    plain, balanced = (expected_accuracy(scores, labels, metric) for metric in ("accuracy", "balanced_accuracy"))
    assert_allclose(plain, [90, 87.98, 91.71], atol=0.01)
    assert balanced.estimate == pytest.approx(90)
    assert balanced.low < 80


@pytest.fixture
def of_images(cli, small, digits):
    for i, row in enumerate(digits.X[:60]):
        (folder := Path("p", str(digits.y[i]))).mkdir(parents=True, exist_ok=True)
        Image.fromarray((normalize([row], "max").reshape(8, 8) * 255).astype("u1")).save(folder / f"{i}.jpg")
    config = small(dataset={"loader": "images", "path": "p"}, features=[{"pixels": {"size": [8, 8]}}, "unit_norm"])
    assert cli("fit", config, "--method", "crc", "--out", "m", "--jobs", 1).exit_code == 0


@pytest.mark.usefixtures("of_images")
def test_unreadable_files_are_skipped_only_on_request_and_each_is_named(cli):
    expected, first = cli("predict", "m", "p").stdout, next(Path("p").rglob("*.jpg"))
    Path("p/cut.jpg").write_bytes(first.read_bytes()[:-30])
    Path("p/empty.png").touch()
    assert cli("predict", "m", "p").exit_code == 2
    result = cli("predict", "m", "p", "absent.jpg", "--skip-unreadable")
    assert (result.exit_code, result.stdout, result.stderr.count("skipped:")) == (0, expected, 3)
    Path("list.txt").write_text(f"{first}\np/gone.jpg\n")
    assert printed(cli("predict", "m", "list.txt", "--skip-unreadable"))["sample"].tolist() == [str(first)]
    result = cli("predict", "m", "p/empty.png", "--skip-unreadable")
    assert (result.exit_code, "none of the files could be read" in result.stderr) == (2, True)


@pytest.mark.usefixtures("of_images")
@pytest.mark.parametrize("step", ["trap:Step", {"join": [["pixels"], ["trap:Step"]]}, {"join": [["pixels"], ["sqrt"]]}])
def test_a_model_file_with_strange_steps_is_refused_and_imports_nothing(monkeypatch, step):
    Path("trap.py").write_text("open('ran', 'w')")
    monkeypatch.syspath_prepend(Path.cwd())
    with zipfile.ZipFile("m") as sound, zipfile.ZipFile("strange", "w") as strange:
        header = json.loads(sound.read("model.json"))
        header["features"]["steps"][0] = step
        for name in sound.namelist():
            strange.writestr(name, json.dumps(header) if name == "model.json" else sound.read(name))
    with pytest.raises(lplc.InputError, match="not a whole model file"):
        lplc.load_model("strange")
    assert not Path("ran").exists()
