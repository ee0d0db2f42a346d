"""`lplc predict` reads a table as the model's training file was read, or stops."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

RNG = np.random.RandomState(0)
Y = np.arange(30) % 3
X = (RNG.randn(3, 6)[Y] + RNG.randn(30, 6) / 20).round(3)
IMAGES = (200 * RNG.rand(3, 12, 8)[Y] + 20 * RNG.rand(30, 12, 8)).astype("u1")
FIXTURES = Path(__file__).parents[1] / "fixtures" / "models-1-tables"


@pytest.fixture
def fit(cli, small):
    def fitted(**dataset):
        result = cli(
            "fit",
            small(dataset={"loader": "table", **dataset}, methods={"crc": {"tune": False}}),
            "--out",
            "m",
            "--jobs",
            1,
        )
        assert result.exit_code == 0, result.stderr

    return fitted


@pytest.fixture
def predict(cli):
    def labels(path, *options, model="m"):
        """Returns the labels, or the message of a refusal."""
        result = cli("predict", model, path, "--jobs", 1, *options)
        return result.stderr if result.exit_code == 2 else [line.split(",")[1] for line in result.stdout.split()[1:]]

    return labels


def write(name, columns, labels=Y, **options):
    """A letter stands for the ids, the features, the labels, or a column of no use."""
    parts = {"i": np.arange(1, 31), "f": X, "l": labels, "-": RNG.rand(30).round(2)}
    frame = pd.concat([pd.DataFrame(parts[letter]) for letter in columns], axis=1)
    frame.to_csv(name, header=False, index=False, **options)
    return name


@pytest.mark.parametrize("labels", [Y, np.array([*"abc"])[Y]])
@pytest.mark.parametrize(
    ("trained", "options", "right", "refused"),
    [
        ("ifl", {"labels": -1}, ["ifl", "if", "fl", "f"], ["f-", "iif"]),
        ("fl", {"labels": -1}, ["fl", "f"], ["if", "-f", "ifl"]),
        ("lf", {"labels": 1}, ["lf", "f"], ["if", "f-"]),
        ("f-l", {"labels": -1, "exclude": [7]}, ["f-l", "f-", "f"], ["if", "fl"]),
    ],
)
def test_columns_without_titles_are_read_by_the_training_file_s_places(
    fit, predict, labels, trained, options, right, refused
):
    fit(path=write("train.csv", trained, labels), **options)
    for columns in right:
        assert predict(write("new.csv", columns, labels)) == list(map(str, labels)), columns
    for columns in refused:
        assert "dataset.samples" in predict(write("new.csv", columns, labels)), columns
    assert predict(write("new.csv", "iif"), "--set", "dataset.samples=3:8") == list(map(str, labels))


def test_one_new_sample_with_its_id(fit, predict):
    fit(path=write("train.csv", "ifl", np.array([*"abc"])[Y]), labels=-1)
    Path("new.csv").write_text(",".join(map(str, [77, *X[1]])))
    assert predict("new.csv") == ["b"]


@pytest.mark.parametrize("ids", [[300], [17, 4, 99], range(0, 60, 2)])
def test_a_last_feature_that_is_always_0_does_not_pass_for_the_labels(fit, predict, ids):
    np.savetxt("train.csv", np.column_stack([X, 0 * Y, Y]), "%g", ",")
    fit(path="train.csv", labels=-1)
    np.savetxt("new.csv", np.column_stack([ids, X[: len(ids)], np.zeros(len(ids))]), "%g", ",")
    assert "dataset.samples" in predict("new.csv")


def test_no_first_sample_is_lost_and_no_header_is_one(fit, predict):
    labels = np.array(["A", "B", "7"])[Y]
    fit(path=write("train.csv", "fl", labels), labels=-1)
    assert predict("train.csv") == labels.tolist()
    pd.DataFrame(X, columns=range(400, 460, 10)).to_csv("new.csv", index=False)
    assert "dataset.skip_rows" in predict("new.csv")
    assert predict("new.csv", "--set", "dataset.skip_rows=1") == labels.tolist()


def test_columns_with_titles_are_read_by_them_in_any_format(fit, predict):
    frame = pd.DataFrame(X, columns=[*"abcdef"]).assign(patient=range(100, 130), label=Y)
    frame.to_csv("train.csv", index=False)
    fit(path="train.csv")
    frame.iloc[:, ::-1].to_excel("new.xlsx")
    frame.drop(columns="label").to_csv("new.csv", sep=";")
    assert predict("new.xlsx") == predict("new.csv") == list(map(str, Y))
    frame.rename(columns={"c": "z"}).to_csv("new.csv", index=False)
    assert "'c'" in predict("new.csv")


def test_the_decimal_sign_is_the_training_file_s(fit, predict):
    fit(path=write("train.csv", "fl", sep=";", decimal=","), labels=-1)
    assert predict(write("new.csv", "f", sep=";", decimal=",")) == list(map(str, Y))
    assert "dataset.decimal" in predict(write("new.csv", "f", sep=";"))  # there, 1.234 would be a thousand and more
    assert predict("new.csv", "--set", "dataset.decimal=.") == list(map(str, Y))


def test_an_array_s_excluded_column_is_left_out_again(fit, predict):
    np.savez("train.npz", X=np.column_stack([Y, X]), y=Y)
    np.save("new.npy", np.column_stack([99 + 0 * Y, X]))
    fit(path="train.npz", exclude=[1])
    assert predict("new.npy") == list(map(str, Y))


@pytest.mark.parametrize("options", [{"image_shape": [12, 8]}, {}])
@pytest.mark.parametrize("trained", ["stack.mat", "flat.mat", "stack.npz"])
def test_images_in_arrays_are_read_upright_or_refused(fit, predict, trained, options):
    savemat("stack.mat", {"X": IMAGES.transpose(1, 2, 0), "y": Y})
    savemat("flat.mat", {"X": IMAGES.transpose(0, 2, 1).reshape(30, -1), "y": Y})
    savemat("turned.mat", {"X": IMAGES.transpose(2, 1, 0)})
    np.savez("stack.npz", X=IMAGES, y=Y)
    fit(path=trained, **options)
    for name in ("stack.mat", "flat.mat", "stack.npz"):
        assert predict(name) == list(map(str, Y)), name
    if options or trained != "flat.mat":  # flat rows alone have no shape to compare
        assert "[8, 12]" in predict("turned.mat")


def test_an_image_shape_that_contradicts_a_stack_is_refused(cli):
    np.savez("stack.npz", X=IMAGES, y=Y)
    result = cli("init", "stack.npz", "--set", "dataset.image_shape=[8, 12]")
    assert (result.exit_code, "[12, 8]" in result.stderr) == (2, True)


@pytest.mark.parametrize("name", json.loads((FIXTURES / "labels.json").read_bytes()))
def test_a_model_of_version_1_reads_its_tables_as_it_did(predict, name):
    """Each model was fitted on the file of its name, and labels.json has what it predicted for that file."""
    expected = json.loads((FIXTURES / "labels.json").read_bytes())[name]
    assert predict(FIXTURES / name, model=FIXTURES / f"{name}.lplc") == expected


def test_a_model_of_version_1_takes_no_id_for_a_feature(predict):
    assert "dataset.samples" in predict(write("new.csv", "if"), model=FIXTURES / "bare.csv.lplc")
