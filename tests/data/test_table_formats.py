"""One table in every format that the reader takes, and in the ways that people save it again."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from safetensors.numpy import save_file
from scipy.io import savemat

from lplc.config.dataset import Dataset
from lplc.config.loading import load_config
from lplc.data.samples import Samples
from lplc.data.splits import Split
from lplc.errors import InputError
from lplc.experiment.datasets import load_samples
from lplc.experiment.imported import imported_records

X = np.random.RandomState(0).randint(999, size=(12, 4)) / 4
LABELS = 4 * ["sea lion", "007", "Zoë"]
FRAME = pd.DataFrame(X, columns=[*"abcd"]).assign(label=LABELS)


def load(path, loader="table", **options):
    return load_samples(Dataset(loader=loader, path=path, **options))


def as_text(change=lambda text: text, **options):
    return lambda frame: Path("t.csv").write_bytes(change(frame.to_csv(index=False, **options)).encode()) and "t.csv"


def by(method, name, **options):
    return lambda frame: getattr(frame, method)(name, **options) or name


SAVERS = {
    "clean": as_text(),
    "Excel": as_text(lambda text: "\ufeff" + text, lineterminator="\r\n"),
    "German Excel": as_text(sep=";", decimal=",", lineterminator="\r\n"),
    "sep=": as_text(lambda text: "sep=;\n" + text, sep=";"),
    "old Mac": as_text(lineterminator="\r"),
    "tabs": as_text(sep="\t"),
    "spaces": as_text(sep=" "),
    "all quoted": as_text(quoting=1),
    "padded": as_text(lambda text: text.replace(",", " , "), lineterminator="\n"),
    "a title": as_text(lambda text: "Made in 2024\n\n" + text),
    "empty cells around": as_text(lambda text: ",,,\n" + text.replace("\n", ",,\n") + ",,,,,,\n", lineterminator="\n"),
    "columns reversed": lambda frame: as_text()(frame[[frame.columns[-1], *frame.columns[:-1]]]),
    "pandas' index": by("to_csv", "t.csv"),
    "xlsx": by("to_excel", "t.xlsx", index=False),
    "xlsx, moved in": by("to_excel", "t.xlsx", index=False, startrow=2, startcol=1),
    "Parquet": by("to_parquet", "t.parquet"),
    "Parquet, shuffled index": lambda frame: by("to_parquet", "t.parquet")(
        frame.set_axis(frame.index.to_numpy()[::-1])
    ),
    "JSON lines": by("to_json", "t.jsonl", orient="records", lines=True),
    "JSON": by("to_json", "t.json", orient="records"),
}
every_saver = pytest.mark.parametrize("save", SAVERS.values(), ids=SAVERS)


@every_saver
def test_a_table_of_features(save):
    samples = load(save(FRAME))
    assert_array_equal(samples.values, X)
    assert (samples.label_names, samples.reading.titles) == (LABELS, [*"abcd"])


@every_saver
def test_a_list_of_images(save):
    names = [f"my photo {number}.png" for number in range(12)]
    for number, name in enumerate(names):
        Image.new("L", (4, 4), 9 * number).save(name)
    samples = load(
        save(pd.DataFrame({"file": names, "split": 6 * ["train"] + 6 * ["test"], "label": LABELS})), "images"
    )
    assert (samples.names, samples.label_names, samples.parts.count("test")) == (names, LABELS, 6)


@every_saver
def test_imported_predictions(save):
    path = save(pd.DataFrame({"split": 0, "sample": range(3, 12), "predicted": LABELS[1:10]}))
    samples = Samples(X, [""] * 12, np.arange(12) % 3, LABELS[:3], "")
    assert list(imported_records(Path(path), samples, [Split(np.arange(3), np.arange(3, 12))])[0].predictions) == 3 * [
        1,
        2,
        0,
    ]


CONFIG = "dataset:\n  loader: table\n  path: 007\n  test: 2024.10\n  exclude: [b, 3]\n"
CONFIG += "protocol:\n  split: official\nmethods:\n  crc: {}\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CONFIG.replace("\n", "\r\n"),
        CONFIG.replace("\n", "  \n\n").rstrip(),
        "---\n" + CONFIG.replace("  ", "    "),
        CONFIG.replace("007", "'007'").replace("[b, 3]", "\n  - b\n  - '3'"),
    ],
)
def test_a_config(text):
    Path("c.yaml").write_bytes(text.encode())
    dataset = load_config("c.yaml").dataset
    assert (Path(dataset.path).name, Path(dataset.test).name, dataset.exclude) == ("007", "2024.10", ["b", "3"])


@pytest.mark.parametrize(
    "content", [CONFIG.encode("utf-16"), CONFIG.replace("  ", "\t").encode(), CONFIG.replace("  ", "\xa0 ").encode()]
)
def test_a_config_that_an_editor_has_changed_is_the_same_or_refused(content):
    Path("c.yaml").write_bytes(content)
    Path("clean.yaml").write_text(CONFIG)
    try:
        dataset = load_config("c.yaml").dataset
    except InputError as error:
        dataset = str(error)
    assert dataset == load_config("clean.yaml").dataset or "c.yaml" in dataset


@pytest.mark.parametrize("save", [SAVERS["Parquet"], SAVERS["JSON lines"]])
def test_a_column_of_vectors(save):
    frame = pd.DataFrame({"id": [*"abcdefghijkl"], "embedding": list(X), "label": np.arange(12) % 3})
    samples = load(save(frame))
    assert_array_equal(samples.values, X)
    assert (samples.classes, samples.names[1]) == (["0", "1", "2"], "b")
    with pytest.raises(InputError, match="row 12: embedding has another length"):
        load(save(frame.assign(embedding=[*X[:11], X[11, :2]])))


@pytest.mark.parametrize("save", [SAVERS["Parquet"], SAVERS["JSON lines"], SAVERS["xlsx"]])
@pytest.mark.parametrize(("column", "message"), [("b", "column b: '' is not a finite"), ("label", "has no label")])
def test_a_missing_value_is_named(save, column, message):
    frame = FRAME.copy()
    frame.loc[4, column] = None
    with pytest.raises(InputError, match=rf"row [56].*{message}"):
        load(save(frame))


def test_a_sheet_of_notes_is_passed_over():
    with pd.ExcelWriter("t.xlsx") as writer:
        pd.DataFrame(["Made in 2024"]).to_excel(writer, sheet_name="Read me", index=False)
        FRAME.to_excel(writer)
    assert_array_equal(load("t.xlsx").values, X)


def test_a_workbook_of_two_tables_is_refused():
    with pd.ExcelWriter("t.xlsx") as writer:
        FRAME.to_excel(writer, sheet_name="old")
        FRAME.to_excel(writer, sheet_name="new")
    with pytest.raises(InputError, match="'old', 'new'"):
        load("t.xlsx")


def test_vectors_with_a_needless_axis_and_lists_of_words():
    tags = [["a"] * (number % 3) for number in range(1, 13)]
    pd.DataFrame({"x": X[:, None].tolist(), "tags": tags, "label": LABELS}).to_parquet("t.parquet")
    assert_array_equal(load("t.parquet", exclude=["tags"]).values, X)


def test_a_json_file_s_parts_are_no_classes():
    rows = np.column_stack([X, np.arange(12) % 3]).tolist()
    Path("t.json").write_text(json.dumps({"train": rows[:6], "test": rows[6:]}))
    with pytest.raises(InputError, match="no single column"):
        load("t.json")
    samples = load("t.json", labels=-1)
    assert (samples.values.tolist(), samples.classes, samples.parts.count("test")) == (X.tolist(), [*"012"], 6)


def test_no_sample_of_a_gallery_is_taken_for_a_header():
    FRAME[:3].to_csv("t.csv", header=False, index=False)
    np.save("t.npy", X[:3])
    FRAME["label"][:3].to_csv("labels.csv", header=False, index=False)
    assert load("t.csv", labels=-1).classes == load("t.npy", labels="labels.csv").classes == LABELS[:3]


def test_labels_in_another_order_than_pandas_index_are_refused():
    FRAME.drop(columns="label").to_csv("x.csv")
    FRAME["label"][::-1].to_csv("y.csv")
    with pytest.raises(InputError, match="another order"):
        load("x.csv", labels="y.csv")


def test_safetensors():
    save_file({"X": X.astype("f4"), "y": np.arange(12) % 3}, "t.safetensors")
    assert_array_equal(load("t.safetensors").values, X)


def test_an_arff_file_with_quotation_marks_and_comments():
    head = '@relation r\n@attribute "the size" numeric % in cm\n@attribute id string\n'
    head += "@attribute kind {cat,'sea lion','5 %'}\n"
    Path("t.arff").write_text(head + "@data\n0.5,'a, b',cat % a remark\n1.5,c,'sea lion'\n2.5,d,'5 %'\n")
    samples = load("t.arff")
    assert (samples.classes, samples.reading.titles) == (["cat", "sea lion", "5 %"], ["the size"])
    assert (samples.values.tolist(), samples.names) == ([[0.5], [1.5], [2.5]], ["a, b", "c", "d"])


@pytest.mark.parametrize("data", ["reps.csv", "reps.npy"])
@pytest.mark.parametrize(
    "labels",
    ["\n".join(LABELS), "\n".join(["species", *LABELS]), FRAME[["a", "label"]].to_csv(sep=";")],
    ids=["bare", "headed", "among columns"],
)
def test_labels_in_a_text_file_of_their_own(data, labels):
    np.savetxt("reps.csv", X, delimiter=",")
    np.save("reps.npy", X)
    Path("labels.csv").write_bytes(labels.encode())
    samples = load(data, labels="labels.csv")
    assert_array_equal(samples.values, X)
    assert samples.label_names == LABELS


def test_labels_that_do_not_fit_their_samples_are_refused():
    named = FRAME.assign(id=[*"mnopqrstuvwx"])
    named.drop(columns="label").to_csv("reps.csv", index=False)
    for labels, message in [(named[:9], "9 labels.*12 samples"), (named[::-1], "another order")]:
        labels[["id", "label"]].to_csv("labels.csv", index=False)
        with pytest.raises(InputError, match=message):
            load("reps.csv", labels="labels.csv")


@pytest.mark.parametrize("cell", ["1,", "0.123456789;", "x"])
def test_one_endless_line_is_refused_before_it_is_cut(cell):
    Path("t.csv").write_text(cell * (20_000_000 // len(cell)))
    tracemalloc.start()
    with pytest.raises(InputError, match="beyond the limit"):
        load("t.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 80e6


def test_a_cube_and_its_map_are_named(cli):
    Path("scene").mkdir()
    savemat("scene/bands.mat", {"bands": np.ones((9, 6, 12))})
    savemat("scene/map.mat", {"map": np.arange(54).reshape(9, 6) % 3})
    for arguments in (["scene"], ["scene/bands.mat", "--set", "dataset.labels=map.mat"]):
        result = cli("init", *arguments)
        assert (result.exit_code, "a cube of bands" in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize("name", ["t.json", "t.jsonl", "t.parquet", "t.xlsx", "t.arff"])
@pytest.mark.parametrize("content", ["", "3", json.dumps({"a": 1}), "{"])
def test_a_file_that_is_not_of_its_format_is_named(name, content):
    Path(name).write_text(content)
    with pytest.raises(InputError, match=name):
        load(name)
