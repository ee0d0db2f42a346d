import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.preprocessing import normalize

import lplc
from lplc.config.loading import load_config
from lplc.experiment.inputs import load_inputs
from lplc.workers import Cores

FIRST = {"first_per_class": 3}
CRC = {"params": {"lambda": 0.01}}
PCA = [{"pca": {"n_components": 6}}, "unit_norm"]


def training_names(config):
    inputs = load_inputs(load_config(config), Cores(1, 1))
    (split,) = inputs.splits
    assert sorted([*split.train, *split.test]) == list(range(len(inputs.samples.names)))
    return {inputs.samples.names[position] for position in split.train}


def test_the_first_samples_of_each_class_train(small):
    X, y = load_digits(return_X_y=True)
    train = np.sort(np.concatenate([np.flatnonzero(y == label)[:3] for label in range(10)]))
    test = np.setdiff1d(np.arange(len(y)), train)
    runs = lplc.run(small(protocol=FIRST, methods={"crc": CRC, "ridge": {"tune": False}}), jobs=1)
    expected = lplc.CRC(lam=0.01).fit(normalize(X[train]), y[train]).score(normalize(X[test]), y[test])
    assert runs["accuracy"][0] == pytest.approx(100 * expected)
    assert pd.read_csv("results/small/comparisons.csv")["test"].tolist() == ["exact McNemar test"]
    assert "first 3" in Path("results/small/table.md").read_text("utf-8")


def test_in_a_folder_numbers_are_counted_and_a_list_keeps_its_order(small):
    names = [f"{person}/{number}.png" for person in "ab" for number in range(11, 0, -1)]
    for level, name in enumerate(names):
        Path("faces", name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 4), level).save(Path("faces", name))
    Path("faces/list.csv").write_text("path,label\n" + "".join(f"{name},{name[0]}\n" for name in names))
    for path, numbers in [("faces", (1, 2, 3)), ("faces/list.csv", (11, 10, 9))]:
        config = small(dataset={"loader": "images", "path": path}, protocol=FIRST)
        assert training_names(config) == {f"{person}/{number}.png" for person in "ab" for number in numbers}


@pytest.mark.parametrize(
    ("protocol", "words"),
    [
        ({**FIRST, "splits": 5}, "protocol.splits: is 5, but first_per_class gives one split"),
        ({**FIRST, "train_per_class": 5}, "has both train_per_class and first_per_class"),
        (
            {"first_per_class": 174},
            "class '8' has 174 samples, so training on 174 leaves none to test. Lower protocol.first",
        ),
    ],
)
def test_a_wrong_fixed_split_is_refused(small, cli, protocol, words):
    assert words in cli("run", small(protocol=protocol)).stderr


@pytest.mark.slow
def test_a_rows_own_features_give_what_a_config_with_them_gives(small, cli, fits):
    runs = lplc.run(small(methods={"crc": CRC, "own": {"method": "crc", "features": PCA, **CRC}}), jobs=1)
    (manifest,) = json.loads(Path("results/small/manifest.json").read_bytes())["cases"]
    assert manifest["rows"]["own"]["features"] == ["PCA to 6 dimensions", "unit norm"]
    assert manifest["data"]["fitted"] == [["the PCA", "train"]]
    assert "PCA to 6 dimensions" in Path("results/small/table.md").read_text("utf-8")
    assert cli("fit", "small.yaml", "--method", "own", "--out", "m.lplc").exit_code == 0
    assert lplc.load_model("m.lplc").estimator.n_features_in_ == 6
    fits.clear()
    plain = lplc.run(small(features=PCA, methods={"crc": CRC}), jobs=1)
    by_row = runs.groupby("method")["accuracy"].apply(list)
    assert (fits, by_row["own"]) == ([], plain["accuracy"].tolist())
    assert by_row["own"] != by_row["crc"]


def test_a_row_with_its_own_features_takes_no_part_in_the_feature_grid(small, cli):
    grid = {"lambda": [0.1]}
    rows = {"crc": {"grid": grid}, "own": {"method": "crc", "features": PCA, "grid": grid}}
    config = small(methods=rows, feature_grid=[[{"pca": {"n_components": 2}}], ["sqrt", "unit_norm"]])
    assert cli("tune", config, "--jobs", 1).exit_code == 0
    cv = pd.read_csv("results/small/cv.csv")
    assert cv.query("method == 'own'")["features"].tolist() == ["PCA to 6 dimensions, unit norm"]
    tuned = load_config("results/small/tuned.yaml")
    assert [[step.name for step in tuned.steps_of(row)] for row in tuned.methods.values()] == [
        ["sqrt", "unit_norm"],
        ["pca", "unit_norm"],
    ]
    assert [row.chosen for row in tuned.methods.values()] == ["split-0"] * 2


def test_a_run_does_not_replace_a_rows_predictions(small, cli):
    config = small(methods={"crc": {}, "theirs": {"predictions": "results/small/predictions.csv"}})
    cli("run", config, "--methods", "crc", "--splits", 1, "--jobs", 1)
    assert "predictions.csv is an input" in cli("run", config, "--splits", 1).stderr
    for command in ("timing", "tune"):
        assert "theirs was run elsewhere" in cli(command, config, "--methods", "theirs", "--out", "other").stderr


def test_pca_without_subtracting_the_mean_keeps_the_centred_components(small):
    def trial(**options):
        return load_inputs(load_config(small(features=[{"pca": {"n_components": 6, **options}}])), Cores(1, 1)).trials[
            0
        ]

    centred, uncentred, X = trial(), trial(subtract_mean=False), load_digits().data
    train, test = centred.split.train, centred.split.test
    components = np.linalg.svd(X[train] - X[train].mean(axis=0))[2][:6]
    np.testing.assert_allclose(np.abs(uncentred.features[test]), np.abs(X[test] @ components.T), atol=1e-2)
    shift = uncentred.features[train].mean(axis=0)
    np.testing.assert_allclose(uncentred.features[test] - shift, centred.features[test], atol=1e-3)
    assert np.abs(shift).max() > 1
