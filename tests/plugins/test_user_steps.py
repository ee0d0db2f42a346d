"""A user's scikit-learn transformer among the feature steps."""

import contextlib
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import lplc
from lplc.config.loading import load_config
from lplc.config.variants import with_settings
from lplc.experiment.inputs import load_inputs
from lplc.workers import Cores

pytestmark = pytest.mark.slow

MODULE = """
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.preprocessing import FunctionTransformer

class Columns(BaseEstimator):
    def __init__(self, power=1):
        self.power = power
    def fit(self, X, y=None):
        open("log", "a").write(f"fit {len(X)} {y is not None}\\n")
        return self
    def transform(self, X):
        open("log", "a").write("image\\n" * (len(X) if len(X) > 1 else 0))
        return np.array([np.asarray(image).mean(axis=0) ** self.power for image in X])

def made(how):
    return FunctionTransformer(lambda X: eval(how))
"""


@pytest.fixture
def pictures(small):
    """Writes a config, in a folder of its own, that applies the given steps to 12 images."""
    levels = np.random.RandomState(0).randint(256, size=(12, 5, 6), dtype=np.uint8)
    for number, image in enumerate(levels):
        Path(f"photos/{number // 6}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(f"photos/{number // 6}/{number:02}.png")
    Path("away").mkdir()
    Path("away/mine.py").write_text(MODULE)

    def write(*steps):
        dataset, protocol = {"loader": "images", "path": "../photos"}, {"train_per_class": 3, "splits": 3}
        return Path(small(dataset=dataset, features=list(steps), protocol=protocol)).replace("away/c.yaml")

    write.levels = levels
    return write


def features_of(path):
    inputs = load_inputs(load_config(path), Cores(1, 1))
    return inputs, [features[np.arange(len(inputs.samples.labels))] for features in inputs.features]


def logged():
    lines = Path("log").read_text().splitlines()
    Path("log").write_text("")
    return lines


def test_on_images_it_is_cached_until_its_code_or_a_parameter_changes(pictures):
    path = pictures({"mine:Columns": {"power": 2}})
    _, features = features_of(path)
    assert_allclose(features[2], pictures.levels.mean(axis=1) ** 2, rtol=1e-6)
    # It learns nothing, so the three splits share one extraction.
    assert sorted(logged()) == ["fit 6 True"] * 3 + ["image"] * 12
    Path("away/mine.py").write_text(f"{MODULE}# a comment")
    features_of(path)
    assert logged() == []
    Path("away/mine.py").write_text(MODULE.replace("** self.power", "* self.power"))
    assert_allclose(features_of(path)[1][0], pictures.levels.mean(axis=1) * 2, rtol=1e-6)
    assert_allclose(features_of(pictures("mine:Columns"))[1][0], pictures.levels.mean(axis=1), rtol=1e-6)
    assert "mine" not in sys.modules


def test_it_is_mirrored_and_joined_and_gets_no_label_with_the_test_samples(pictures):
    path = pictures({"join": [[{"mine:Columns": {"mirror": True, "fit_on": "all"}}], ["pixels"]]})
    means = pictures.levels.mean(axis=1)
    means += means[:, ::-1]
    assert_allclose(features_of(path)[1][0][:, :6], means / np.linalg.norm(means, axis=1)[:, None] / 2**0.5, rtol=1e-5)
    assert [line for line in logged() if line != "image"] == ["fit 12 False"]
    assert len(lplc.run(path, methods=["crc"], jobs=1)) == 3


def test_on_rows_it_learns_from_each_training_part_and_its_labels(small):
    name = "sklearn.discriminant_analysis:LinearDiscriminantAnalysis"
    path = small(features=[{name: {"n_components": 4}}])
    inputs, features = features_of(path)
    X, y = inputs.samples.values, inputs.samples.labels
    for split, found in zip(inputs.splits, features, strict=True):
        expected = LinearDiscriminantAnalysis(n_components=4).fit(X[split.train], y[split.train]).transform(X)
        assert_allclose(found, expected, atol=1e-3)
    changed = with_settings(load_config(path), {f"features.{name}.n_components": 2}, Path())
    assert changed.features[0].params == {"n_components": 2}


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (["absent:Step"], "no absent.py"),
        (["mine:Colums"], "Did you mean 'Columns'"),
        ([{"mine:Columns": {"powr": 1}}], "unexpected keyword argument 'powr'"),
        (["sklearn.svm:SVC"], "gives no transformer"),
        (["sklearn.preprocessing:StandardScaler"], "put `pixels` before it"),
        (["pixels", {"mine:Columns": {"mirror": True}}], "mine:Columns needs images"),
        (["pixels", {"mine:made": {"how": "1 / 0"}}], "ZeroDivisionError"),
        (["pixels", {"mine:made": {"how": "X[:, 0]"}}], "a row for each sample"),
        (["pixels", {"mine:made": {"how": "X * np.nan"}}], "finite numbers"),
        (["pixels", {"mine:made": {"how": "X[:, :len(X)]"}}], "as many features for every sample"),
        (["pixels", {"mine:made": {"how": "__import__('os')._exit(1)"}}], "crashed its process"),
    ],
)
def test_its_faults_are_named(cli, pictures, steps, message):
    result = cli("run", pictures(*steps), "--jobs", 1)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_an_edit_during_a_run_is_never_stored_under_the_old_codes_key(pictures):
    config = load_config(pictures("mine:Columns"))
    Path("away/mine.py").write_text(MODULE.replace("** self.power", "* 0"))
    with contextlib.suppress(lplc.InputError):  # a worker that still has the old code may go on with it
        load_inputs(config, Cores(1, 1))
    Path("away/mine.py").write_text(MODULE)
    assert_allclose(features_of("away/c.yaml")[1][0], pictures.levels.mean(axis=1), rtol=1e-6)


def test_a_report_shows_its_mistakes_without_its_module(cli, pictures):
    lplc.run(pictures({"join": [["mine:Columns"], ["pixels"]]}), "out", methods=["crc"], jobs=1)
    Path("away/mine.py").unlink()
    result = cli("report", "out", "--images")
    assert result.exit_code == 0, result.stderr
    assert "Mistakes of CRC" in Path("out/report.html").read_text("utf-8")


def test_no_model_file_holds_it(cli, pictures):
    result = cli("fit", pictures("mine:Columns"), "--out", "m")
    assert (result.exit_code, "mine:Columns cannot go into a model file" in result.stderr) == (2, True)


@pytest.mark.parametrize("command", ["run", "tune", "sweep"])
@pytest.mark.parametrize("on_images", [True, False])
def test_force_computes_it_again_after_a_file_that_it_reads_has_changed(cli, pictures, command, on_images):
    rows = "__import__('numpy').array(list(X)).reshape(len(X), -1)"
    step = {"mine:made": {"how": f"{rows} + float(open('shift').read())"}}
    path = pictures(*([] if on_images else ["pixels"]), step)
    config = {**json.loads(path.read_text()), "methods": {"ridge": {"grid": {"lambda": [1, 2]}}}}
    path.write_text(json.dumps({**config, "sweeps": {"s": {"vary": {"lambda": [1, 2]}}}}))
    Path("shift").write_text("0")
    _, before = features_of(path)
    Path("shift").write_text("1000")
    assert cli(command, path, "--force", "--dry-run").exit_code == 0
    assert_allclose(features_of(path)[1], before)
    assert cli(command, path, "--force", "--jobs", 1).exit_code == 0
    assert_allclose(features_of(path)[1], np.array(before) + 1000, rtol=1e-6)
