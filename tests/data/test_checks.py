"""The check of loaded samples, as `init`, `run` and `fit` make it. test_image_checks.py has the images' content."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_breast_cancer, load_wine

import lplc
from lplc.config.dataset import Dataset
from lplc.config.loading import load_config
from lplc.data.checks import dwarfing_features
from lplc.errors import InputError
from lplc.experiment.datasets import load_samples
from lplc.experiment.scales import suited

RNG = np.random.RandomState(0)
Y = np.arange(36) % 3
X = (2 * RNG.randn(3, 48)[Y] + RNG.randn(36, 48)).round(3)
FRAME = pd.DataFrame(X).add_prefix("f").assign(label=np.array(["ant", "bee", "cow"])[Y])
SIZES = {"size": RNG.randint(1e4, 9e4, 36), "width": RNG.randint(200, 900, 36)}


def load(path, loader="table", **options):
    return load_samples(Dataset(loader=loader, path=path, **options))


def save(*names):
    for number, name in enumerate(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 4), 9 * number).save(name)


def config(small, features=None, **dataset):
    stated = {} if features is None else {"features": features}
    protocol = {"train_per_class": 6, "splits": 2}
    return small(
        dataset={"loader": "table", "path": "t.csv", **dataset},
        protocol=protocol,
        methods={"svm": {"params": {"C": 100}}},
        **stated,
    )


def accuracy(name):
    return lplc.run(name, jobs=1)["accuracy"].mean()


FAULTS = {
    "label_column": (FRAME.assign(code=3 * Y), "exclude: ['code']"),
    "scale": (FRAME.assign(**SIZES), "exclude: ['size', 'width']"),
    "names": (FRAME.assign(label=["Ant", *FRAME["label"][1:]]), "'Ant'"),
}


@pytest.mark.parametrize("finding", FAULTS)
def test_init_run_and_fit_stop_alike_until_the_finding_is_accepted(cli, small, finding):
    frame, words = FAULTS[finding]
    pd.concat([frame, *[frame[:1]] * 8]).to_csv("t.csv", index=False)
    for command in (["init", "t.csv"], ["run", config(small)], ["fit", config(small), "--out", "m"]):
        result = cli(*command)
        assert (result.exit_code, words in result.stderr) == (2, True), result.stderr
        assert f"dataset.accept: [{finding}]" in result.stderr
    assert cli("data", "show", config(small)).exit_code == 0
    assert cli("run", config(small, accept=[finding]), "--jobs", 1).exit_code == 0


@pytest.mark.parametrize(
    ("columns", "excluded"),
    [
        ({"code": Y}, ["code"]),
        ({"weight": Y / 7 + 0.1}, ["weight"]),
        ({"is_a": Y == 0, "is_b": Y == 1}, ["is_a", "is_b"]),
    ],
)
def test_columns_that_give_the_label_away_stop_until_they_are_excluded_or_named(columns, excluded):
    FRAME.assign(**{title: 1 * values for title, values in columns.items()}).to_csv("t.csv", index=False)
    with pytest.raises(InputError) as caught:
        load("t.csv")
    assert f"dataset.exclude: {excluded}" in str(caught.value)
    assert load("t.csv", exclude=excluded).values.shape == X.shape
    assert load("t.csv", samples=f"f0:{excluded[-1]}").values.shape[1] == 48 + len(excluded)


def test_the_label_among_an_array_s_columns_is_excluded_by_its_number():
    np.savez("t.npz", X=np.column_stack([X[:, :5], Y, X[:, 5:]]), y=Y)
    with pytest.raises(InputError, match=r"dataset.exclude: \[6\]"):
        load("t.npz", samples="X")
    np.testing.assert_allclose(load("t.npz", exclude=[6]).values, X, rtol=1e-6)


def test_a_trait_of_one_class_is_a_feature():
    FRAME.assign(has_wings=1 * (Y == 1), constant=1).to_csv("t.csv", index=False)
    assert load("t.csv").values.shape[1] == 50


@pytest.mark.parametrize("columns", [SIZES, {"side": 224}, {"taken": 1.7e9 + 3600 * RNG.randint(0, 999, 36)}])
def test_facts_beside_an_embedding_stop_until_they_are_excluded(small, columns):
    FRAME.assign(**columns).to_csv("t.csv", index=False)
    with pytest.raises(InputError) as caught:
        accuracy(config(small))
    assert f"dataset.exclude: {list(columns)}" in str(caught.value)
    assert accuracy(config(small, exclude=list(columns))) == 100


@pytest.mark.parametrize(
    ("features", "is_dwarfed"),
    [
        ([], True),
        (["center", "unit_norm"], True),
        ([{"pca": {"n_components": 10}}], True),
        (["standardize", "unit_norm"], False),
    ],
)
def test_the_scale_is_judged_after_the_steps(cli, small, features, is_dwarfed):
    FRAME.assign(**SIZES).to_csv("t.csv", index=False)
    result = cli("run", config(small, features), "--jobs", 1)
    assert (result.exit_code, "dwarfed" in result.stderr) == (2 * is_dwarfed, is_dwarfed), result.stderr


@pytest.mark.parametrize(("loader", "n_more"), [(load_wine, 0), (load_wine, 28), (load_breast_cancer, 0)])
@pytest.mark.slow
def test_ordinary_measurements_get_suitable_steps(cli, small, loader, n_more):
    frame = loader(as_frame=True).frame
    frame.assign(**{f"x{i}": RNG.rand(len(frame)) for i in range(n_more)}).to_csv("t.csv", index=False)
    assert accuracy(config(small)) > accuracy(config(small, ["unit_norm"], accept=["scale"])) + 3
    assert accuracy(config(small)) > 85
    assert "standardize" in json.dumps(
        json.loads(Path("results/small/manifest.json").read_bytes())["cases"][0]["config"]["features"]
    )
    assert cli("init", "t.csv").exit_code == 0
    assert load_config("t.yaml").features[0].name == "standardize"


def test_a_row_with_stated_weights_keeps_unit_norm_beside_one_that_chooses_its_steps(small):
    FRAME.to_csv("t.csv", index=False)
    rows = {"crc": {}, "ridge": {"params": {"lambda": 1}}}
    stated = load_config(small(dataset={"loader": "table", "path": "t.csv"}, methods=rows))
    found = suited(stated, load_samples(stated.dataset))
    names = [[steps[-1].name for steps in found.candidates_of(row)] for row in found.methods.values()]
    assert names == [["unit_norm", "kernel"], ["unit_norm"]]


def test_a_test_part_has_no_say_in_the_steps(small):
    FRAME.assign(f0=X[:, 0] * np.repeat([1, 1e4], 18), split=np.repeat(["train", "test"], 18)).to_csv("t.csv")
    stated = load_config(config(small))
    assert suited(stated, load_samples(stated.dataset)) == stated


def test_features_whose_sizes_fall_steadily_dwarf_nothing(digits):
    principal = np.linalg.svd(digits.X - digits.X.mean(axis=0), full_matrices=False)
    for rows in (digits.X, principal.U[:, :40] * principal.S[:40], X, np.zeros((5, 4)), X[:, :1]):
        assert dwarfing_features(rows) == {}


@pytest.mark.parametrize("placeholder", [0, -1])
def test_a_test_part_without_real_labels_is_not_used(placeholder, caplog):
    np.savez("t.npz", X_train=X[:24], y_train=Y[:24], X_test=X[24:], y_test=np.full(12, placeholder))
    samples = load("t.npz")
    assert (len(samples.labels), samples.classes, samples.parts) == (24, ["0", "1", "2"], None)
    assert "dataset.accept: [test_labels]" in caplog.text
    assert load("t.npz", accept=["test_labels"]).parts.count("test") == 12


def test_the_validation_part_stands_in_for_an_unlabelled_test_part():
    np.savez("t.npz", X_train=X[:18], y_train=Y[:18], X_val=X[18:24], y_val=Y[18:24], X_test=X[24:], y_test=0 * Y[24:])
    assert load("t.npz").parts == 18 * ["train"] + 6 * ["test"]


def test_a_folder_of_unlabelled_test_images_is_no_class():
    save(*(f"p/{route}/{i}.png" for route in ("train/cat", "train/dog", "test/unknown") for i in range(2)))
    assert load("p", "images").classes == ["cat", "dog"]


def in_a_table(names):
    np.savez("t.npz", X=X[: len(names)], y=names)
    return {"path": "t.npz"}


def in_a_list(names):
    save(*(f"{number}.png" for number in range(len(names))))
    pd.DataFrame({"file": [f"{number}.png" for number in range(len(names))], "label": names}).to_csv("list.csv")
    return {"path": "list.csv", "loader": "images"}


def in_folders(names):
    save(*(f"p/{part}/{name}/1.png" for part, name in zip(["train", "val", "train"], names, strict=True)))
    return {"path": "p", "loader": "images", "accept": ["test_labels"]}


SOURCES = [in_a_table, in_a_list, in_folders]


@pytest.mark.parametrize("source", SOURCES)
def test_an_accent_is_one_class_however_it_is_stored(source):
    assert load(**source(["caf\u00e9", "cafe\u0301", "tea"])).classes == ["caf\u00e9", "tea"]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    "pair", [("cat", "Cat"), ("1", "1.0"), ("7", "007"), ("sea lion", "sea_lion"), ("cat", "cat\u200b"), ("cat", "nan")]
)
def test_class_names_that_differ_only_in_form_stop_until_they_are_accepted(source, pair):
    options = source([*pair, "dog"])
    with pytest.raises(InputError, match=r"dataset.accept: \[.*names\]"):
        load(**options)
    assert len(load(**options | {"accept": ["test_labels", "names"]}).classes) == 3


@pytest.mark.parametrize("names", [["a", "A", "b"], ["C", "C++", "C#"], ["1-10", "11-0", "-1"], ["-", "_", "."]])
def test_names_that_differ_in_earnest_pass(names):
    assert load(**in_a_table(names)).classes == names


def test_a_class_that_only_the_test_part_has_stops_unless_all_are_new():
    np.savez("t.npz", X_train=X[:2], y_train=["cat", "dog"], X_test=X[2:4], y_test=["cat", "dogs"])
    with pytest.raises(InputError, match="only the test part has the class 'dogs'"):
        load("t.npz")
    np.savez("t.npz", X_train=X[:2], y_train=["cat", "dog"], X_test=X[2:4], y_test=["ant", "bee"])
    assert len(load("t.npz").classes) == 4


@pytest.mark.parametrize("form", ["{}_mask.png", "{}.gif"])
def test_init_excludes_masks_and_run_asks_for_it(cli, small, form):
    for number in range(8):
        Path(f"p/{number % 2}").mkdir(parents=True, exist_ok=True)
        levels = RNG.randint(256, size=(16, 16), dtype="u1")
        Image.fromarray(levels).save(f"p/{number % 2}/scan{number}.png")
        Image.fromarray(255 * (levels > 99).astype("u1")).save(f"p/{number % 2}/{form.format(f'scan{number}')}")
    result = cli("run", small(dataset={"loader": "images", "path": "p"}))
    assert (result.exit_code, "dataset.exclude" in result.stderr) == (2, True)
    assert "Found 8 samples" in cli("init", "p").stdout
    assert all(
        name[-5].isdigit() and name.endswith(".png") for name in load_samples(load_config("p.yaml").dataset).names
    )
