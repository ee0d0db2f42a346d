"""The loader `table`, on files as users have them."""

import gzip
import json
import os
import struct
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import io, sparse
from sklearn.datasets import dump_svmlight_file

import lplc
from lplc.config.dataset import Dataset
from lplc.config.loading import load_config
from lplc.data.tables.feature_files import read_queries, read_table
from lplc.data.tables.options import OptionNeededError, Options, Reading
from lplc.errors import InputError
from lplc.experiment.datasets import load_samples

X = np.random.RandomState(0).randint(256, size=(12, 5))
Y = np.tile([10, 2, 7], 4)
ONE_HOT = np.eye(3)[np.tile([0, 1, 2], 4)]
FRAME = pd.DataFrame(X + 0.25, columns=list("abcde")).assign(label=Y)


SAVERS = {"v5.mat": io.savemat, "v73.MAT": None, "t.npz": lambda path, arrays: np.savez(path, **arrays)}


@pytest.fixture(autouse=True)
def _all_savers(save_v73, monkeypatch):
    monkeypatch.setitem(SAVERS, "v73.MAT", save_v73)


def table(arrays, name="t.npz", **options):
    SAVERS[name](name, arrays)
    return read_table(Path(name), Options(**options))


def like(width, titles=None):
    return Reading(roles="f" * width, titles=titles)


def text(content, name="t.csv", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(Path(name), Options(**options))


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize(
    ("arrays", "options"),
    [
        ({"fea": X.astype("u1"), "gnd": Y[:, None].astype("u1")}, {}),
        ({"X": X.T.astype("f4"), "Y": Y.astype(float), "note": np.array(["text"])}, {}),
        ({"Y": X.T, "label": Y}, {}),
        ({"X": X.reshape(12, 5, 1), "y": Y}, {}),
        ({"X": Y, "arr": X, "who": Y}, {"samples": "arr", "labels": "who", "layout": "rows"}),
    ],
)
def test_one_matrix_saved_in_any_way_is_the_same_data(name, arrays, options):
    samples = table(arrays, name, **options)
    assert_array_equal(samples.values, X.astype(np.float32), strict=True)
    assert (samples.classes, samples.labels.tolist()) == (["10", "2", "7"], 4 * [0, 1, 2])
    assert samples.digest == text(pd.DataFrame(X).assign(label=Y).to_csv()).digest
    assert samples.digest != table({"X": X, "y": Y[::-1]}).digest


@pytest.mark.parametrize("name", ["v5.mat", "v73.MAT"])
def test_sparse_samples_and_one_hot_labels(name):
    thin = np.where(X > 150, X, 0.0)
    samples = table({"featureMat": sparse.csc_array(thin.T), "labelMat": sparse.csc_array(ONE_HOT.T)}, name)
    assert_array_equal(samples.values, thin)
    assert (samples.classes, samples.labels.tolist()) == (["1", "2", "3"], 4 * [0, 1, 2])
    assert_array_equal(table({"X": sparse.csc_array(X.shape), "y": Y}, name).values, 0 * X)


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize(
    "names",
    ["tr_descr tt_descr tr_label tt_label", "tr_dat tt_dat trls ttls", "Y_train Y_test label_train label_test"],
)
def test_a_pre_split_file_has_an_official_split(name, names):
    # The training part alone is square, and the test part tells its layout.
    samples = table(dict(zip(names.split(), (X[:5].T, X[5:].T, Y[:5], Y[5:]), strict=True)), name)
    assert_array_equal(samples.values, X)
    assert samples.parts == 5 * ["train"] + 7 * ["test"]
    assert [samples.classes[label] for label in samples.labels] == list(map(str, Y))


def test_the_parts_of_other_names_are_given_as_lists():
    samples = table({"a": X[:9], "b": X[9:], "c": ONE_HOT[:9], "d": ONE_HOT[9:]}, samples=["a", "b"], labels=["c", "d"])
    assert (samples.classes, samples.labels.tolist()) == (["0", "1", "2"], 4 * [0, 1, 2])


@pytest.mark.parametrize(
    ("name", "kind"),
    [("t.npz", "U"), ("t.npz", "S"), ("v5.mat", "U"), ("v5.mat", "O"), ("v73.MAT", "U"), ("v73.MAT", "O")],
)
def test_text_labels_stay_as_typed(name, kind):
    assert table({"X": X, "y": np.array(4 * ["NA", "007", "7"], kind)}, name).classes == ["NA", "007", "7"]


@pytest.mark.slow
def test_the_names_of_the_classes_change_no_accuracy_and_stay_as_typed(small, digits):
    runs = []
    for names in (range(10), range(1, 11), range(90, -1, -10), ["NA", "007", "8", "=1+1", *"abcdef"]):
        pd.DataFrame(digits.X).assign(label=np.array(names)[digits.y]).to_csv("t.csv")
        config = small(dataset={"loader": "table", "path": "t.csv"}, protocol={"train_per_class": 5, "splits": 1})
        runs.append(lplc.run(config, jobs=1)[["accuracy", "objective"]])
        pd.testing.assert_frame_equal(runs[-1], runs[0])
    written = pd.read_csv("results/small/predictions.csv", dtype=str, keep_default_na=False)
    assert set(written["label"]) == {"NA", "007", "8", "'=1+1", *"abcdef"}


def test_a_validation_part_is_read_too():
    parts = {"train": slice(6), "test": slice(6, 9), "val": slice(9, 12)}
    samples = table(
        {f"{name}_{part}": array[rows] for part, rows in parts.items() for name, array in (("X", X), ("y", Y))}
    )
    assert_array_equal(samples.values, X)
    assert samples.parts == 6 * ["train"] + 3 * ["test"] + 3 * ["validation"]


def labels_of(samples):
    return [samples.classes[label] for label in samples.labels]


def cells(*items):
    array = np.empty(len(items), dtype=object)
    for position, item in enumerate(items):
        array[position] = item
    return array


@pytest.mark.parametrize("name", SAVERS)
def test_any_names_will_do_beside_sizes_and_other_vectors(name, caplog):
    others = {"rows": np.array([5]), "mean": X.mean(axis=0), "order": np.arange(12), "kinds": np.array([*"abc"])}
    samples = table({"all_data": X.T, "all_label": Y[None], **others}, name)
    assert_array_equal(samples.values, X)
    assert labels_of(samples) == list(map(str, Y))
    assert "reads all_data with the labels all_label, and skips " in caplog.text


def test_arrays_that_were_all_named_are_read_without_a_word(caplog):
    caplog.set_level("INFO", "lplc")
    samples = table({"a": X, "b": Y, "other": X}, samples="a", labels="b")
    assert (labels_of(samples), caplog.text) == (list(map(str, Y)), "")
    parts = {f"{kind}_{part}": array for kind, array in (("X", X), ("y", Y)) for part in ("train", "test", "val")}
    table(parts, samples=["X_train", "X_test"], labels=["y_train", "y_test"])
    assert "X_val with the labels y_val" in caplog.text


@pytest.mark.parametrize(
    "names",
    [
        "X Xtest y ytest",
        "trfea ttfea trgnd ttgnd",
        "NewTrain_DAT NewTest_DAT trainlabels testlabels",
        "Xtr Xte Ytr Yte",
        "fea_Train fea_Test gnd_Train gnd_Test",
        "gallery probe gallery_ids probe_ids",
    ],
)
def test_names_tell_which_of_two_equal_parts_trains(names):
    arrays = dict(zip(names.split(), (X[:6], X[6:], Y[:6], Y[:5:-1]), strict=True))
    for options in ({}, {"samples": names.split()[:2]}, {"labels": names.split()[2:]}):
        samples = table(dict(reversed(arrays.items())), **options)
        assert_array_equal(samples.values, X)
        assert labels_of(samples) == list(map(str, [*Y[:6], *Y[:5:-1]]))
        assert samples.parts == 6 * ["train"] + 6 * ["test"]


def test_the_usual_names_settle_a_tie_within_each_part(caplog):
    columns = {"X": X, "y": Y, "subject": np.arange(12) // 2}
    parts = {"train": slice(6), "test": slice(6, 12)}
    samples = table({f"{name}_{part}": array[parts[part]] for part in parts for name, array in columns.items()})
    assert labels_of(samples) == list(map(str, Y))
    assert "skips subject_train (6), subject_test (6)" in caplog.text


def test_parts_may_be_structs_with_one_hot_labels():
    parts = {"TestSet": {"X": X[6:].T, "H": ONE_HOT[6:].T}, "TrainSet": {"X": X[:6].T, "H": ONE_HOT[:6].T}}
    samples = table(parts, "v5.mat")
    assert_array_equal(samples.values, X)
    assert (labels_of(samples), samples.parts) == (4 * [*"123"], 6 * ["train"] + 6 * ["test"])


def test_no_matrix_with_labels_is_passed_over_in_silence(caplog):
    with pytest.raises(InputError, match="Several matrices and labels fit"):
        table({"Xs": X[:8], "Ys": Y[:8], "Xt": X[8:], "Yt": Y[8:]})
    assert_array_equal(table({"X": X[:9], "y": Y[:9], "X2": X[9:], "y2": Y[9:]}).values, X[:9])
    assert [record.levelname for record in caplog.records if "skips X2 (3 x 5), y2 (3)" in record.message] == [
        "WARNING"
    ]


@pytest.mark.parametrize("options", [{"samples": ["X", "Z"], "labels": "y"}, {"samples": ["X", "Z"]}])
def test_each_part_needs_labels_of_its_own(options):
    with pytest.raises(InputError, match="an array each for every part"):
        table({"X": X, "Z": X, "y": Y}, **options)


@pytest.mark.parametrize("name", ["v5.mat", "v73.MAT"])
def test_one_of_several_views_is_picked_by_its_cell(name):
    arrays = {"X": cells(X[:, :2].T, X.T, X[:, :3].T), "gt": Y}
    with pytest.raises(InputError, match=r"X\{1\} \(2 x 12\), X\{2\} \(5 x 12\), X\{3\} \(3 x 12\).*dataset.samples"):
        table(arrays, name)
    assert_array_equal(table(arrays, name, samples="X{2}").values, X)


def test_a_cell_for_each_sample_is_explained():
    arrays = {"images": cells(*np.ones((120, 4, 3))), "y": np.tile(Y, 10)}
    for options in ({}, {"samples": "images", "labels": "y"}):
        with pytest.raises(InputError, match="a cell or a struct for each sample"):
            table(arrays, "v5.mat", **options)


def test_matlab_strings_beside_the_data_are_passed_over():
    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    io.savemat("w.mat", {"reference": np.ones((6, 1), "u4")})
    texts = b"".join(element(1, word) for word in (b"note", b"MCOS", b"string"))
    string = element(14, element(6, struct.pack("<II", 17, 0)) + texts + Path("w.mat").read_bytes()[128:])
    io.savemat("w.mat", {"fea": X, "gnd": Y})
    Path("w.mat").write_bytes(Path("w.mat").read_bytes() + 2 * string)
    assert_array_equal(read_table(Path("w.mat"), Options()).values, X)


def test_a_sparse_matrix_of_version_4():
    io.savemat("t.mat", {"A": sparse.csc_array(X * 1.0), "b": Y * 1.0}, format="4")
    assert_array_equal(read_table(Path("t.mat"), Options()).values, X)


@pytest.mark.parametrize("suffix", [".mat", ".npy"])
@pytest.mark.slow
def test_labels_in_a_file_beside_the_samples_serve_from_init_to_predict(suffix, cli):
    Path("away").mkdir()
    for name, array in (("fea", X + 999 * ONE_HOT @ np.eye(3, 5)), ("gnd", Y)):
        io.savemat(f"away/{name}.mat", {name: array, "n": 3})
        np.save(f"away/{name}.npy", array)
    assert "dataset.labels, which may be another file" in cli("init", f"away/fea{suffix}").stderr
    assert "absent.npy" in cli("init", f"away/fea{suffix}", "--set", "dataset.labels=absent.npy").stderr
    assert cli("init", f"away/fea{suffix}", "--set", f"dataset.labels=gnd{suffix}").exit_code == 0
    assert cli("fit", "fea.yaml", "--set", "protocol.tune=null", "--method", "crc", "--out", "m").exit_code == 0
    Path(f"away/gnd{suffix}").unlink()
    lines = cli("predict", "m", f"away/fea{suffix}").stdout.splitlines()[1:]
    assert [line.split(",")[1] for line in lines] == list(map(str, Y))


@pytest.mark.parametrize(
    "location",
    [
        "extended-yaleb/YaleB_32x32.mat fea gnd",
        "orl/ORL_32x32.mat fea gnd",
        "georgia-tech/GT_40x30.mat inputData inputLabel",
        "umist/UMIST.mat mat labels",
        "pie/PIE_pose27.mat fea gnd",
        "coil20/COIL20.mat fea gnd",
        "usps/USPS.mat Train_DAT trainlabels Test_DAT testlabels",
        "isolet/Isolet.mat X Y",
        "chars74k/Char74k_15_HOG.mat trfea trgnd ttfea ttgnd",
        "ar/AR_DAT.mat NewTrain_DAT trainlabels NewTest_DAT testlabels",
    ],
)
def test_published_files_open_unasked_and_equal_what_scipy_reads(location, real_data):
    file, *names = location.split()
    arrays = io.loadmat(path := real_data(file), simplify_cells=True)
    arrays = arrays.get("UMIST", arrays)
    parts = [(arrays[matrix], arrays[labels]) for matrix, labels in zip(names[::2], names[1::2], strict=True)]
    samples = read_table(path, Options())
    rows = np.vstack([matrix if len(matrix) == len(labels) else matrix.T for matrix, labels in parts])
    assert_array_equal(samples.values, rows.astype(np.float32))
    assert labels_of(samples) == [str(int(label)) for _, labels in parts for label in labels]
    assert (samples.parts or []).count("test") == sum(len(labels) for _, labels in parts[1:])


def test_a_square_matrix_needs_its_layout():
    arrays = {"X": X[:5], "y": Y[:5]}
    with pytest.raises(InputError, match=r"square. Set dataset.layout.* X \(5 x 5\), y \(5\)"):
        table(arrays)
    assert_array_equal(table(arrays, layout="columns").values, X[:5].T)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"a": X, "b": Y, "c": Y}, r"holds a \(12 x 5\), b \(12\), c \(12\). Several .* dataset.samples"),
        ({"X": X, "y": Y, "labels": Y}, "their labels in dataset.labels"),
        ({"X": X, "y": Y.astype(object)}, "Python objects in y"),
        ({"X": X, "y": 6 * [b"caf\xe9", b"a"]}, "is not UTF-8"),
        ({"X": X, "y": Y[:2]}, r"holds X \(12 x 5\), y \(2\). No labels are as long as a side"),
        ({"X": X, "y": 3}, "No labels are as long"),
        ({"X": X[:, 0], "y": Y}, "must be a matrix"),
        ({"X": X * 1j, "y": Y}, "must be a matrix of numbers"),
        ({"X": X, "y": ONE_HOT * (np.arange(12) != 4)[:, None]}, "does not for sample 5"),
        ({"X": np.where(X[2, 1] == X, np.nan, X), "y": Y}, "row 3 of X, counted from 1, holds NaN"),
        ({"X": np.where(X[2, 1] == X, 1e39, X).T, "y": Y}, "column 3 of X"),
        ({"X": X, "y": [1, np.nan, *Y[2:]]}, "row 2 of y, counted from 1, has no label"),
        ({"X": X, "y": [*"abb", "", *8 * "a"]}, "row 4 of y"),
        ({"tr_dat": X[:6], "tt_dat": X[6:, 1:], "trls": Y[:6], "ttls": Y[6:]}, "as many features in each part"),
    ],
)
def test_arrays_that_cannot_serve_are_explained(arrays, message):
    with pytest.raises(InputError, match=message):
        table(arrays)


@pytest.mark.parametrize("name", ["v5.mat", "v73.MAT"])
@pytest.mark.parametrize("options", [{}, {"samples": "Faces.mat"}])
def test_a_struct_is_looked_into(name, options):
    for arrays in ({"Faces": {"mat": X.T}, "y": Y}, {"Faces": {"mat": X.T, "about": {"who": Y}}}):
        samples = table(arrays, name, **options)
        assert_array_equal(samples.values, X)
        assert samples.classes == ["10", "2", "7"]


@pytest.mark.parametrize("name", SAVERS)
def test_a_truncated_file_is_named(name):
    table({"X": X, "y": Y}, name)
    os.truncate(name, Path(name).stat().st_size - 40)
    with pytest.raises(InputError, match=f"{name} is not a readable"):
        read_table(Path(name), Options())


CLEAN = FRAME.to_csv(index=False)
BARE = FRAME.to_csv(index=False, header=False)
GAPPY = FRAME.set_axis(np.random.RandomState(0).permutation(50)[:12])
GERMAN = FRAME.to_csv(index=False, sep=";", decimal=",")


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), {}),
        ("\n" + CLEAN.replace("\n", "\n,,,,,\n\n"), {}),
        (CLEAN.replace("\n", ",\n").replace(",", ", "), {}),
        ("# " + CLEAN, {}),
        (FRAME.to_csv(index=False, quoting=1), {}),
        (FRAME.rename(columns={"label": "Class"}).iloc[:, [5, 0, 1, 2, 3, 4]].to_csv(index=False), {}),
        (FRAME.to_csv(), {}),
        (FRAME.set_axis(range(500, 380, -10)).rename_axis("Unnamed: 0").reset_index().to_csv(), {}),
        (FRAME.set_axis(range(500, 380, -10)).to_csv(index_label="ID"), {}),
        (FRAME.set_axis(np.roll(range(1, 13), 3)).to_csv(index_label="lfd"), {}),
        (FRAME.to_csv(header=False), {"labels": "-1"}),
        (BARE, {"labels": "6"}),
        (FRAME.set_axis(range(6), axis=1).to_csv(index=False), {"labels": "-1"}),
        (GAPPY.set_axis(range(6), axis=1).to_csv(), {"labels": "5"}),
        (GAPPY.to_csv(index_label="id"), {"labels": "-1"}),
        (FRAME.set_axis(range(1001, 1037, 3)).to_csv(index_label="patient"), {}),
        (FRAME.assign(**{"class": Y * 2, "label_id": Y * 3}).to_csv(), {"labels": "label"}),
        (FRAME.assign(remark="x").to_csv(), {"samples": "a:e"}),
        (FRAME.rename(columns={"label": "who"}).to_csv(), {"labels": "who"}),
        (GERMAN, {"delimiter": ";", "decimal": ","}),
        (GERMAN, {}),
        (FRAME.to_csv(index=False, header=False, sep=";", decimal=","), {"labels": "-1"}),
        (FRAME.to_csv(index=False, sep="\t", decimal=","), {}),
        (CLEAN.replace(",", "\t"), {}),
        (CLEAN.replace(",", " "), {}),
        (CLEAN.replace(",", "|").replace("\n", "\r"), {}),
        ("My features, 2024\n\n" + CLEAN, {}),
        ("My features, 2024\n\n" + CLEAN, {"skip_rows": 2}),
        ("My features;;;;;\n;;;;;\n" + GERMAN, {}),
        ("sep=;\n" + CLEAN.replace(",", ";"), {}),
        (FRAME.to_csv(sep=";", decimal=",", quoting=2).replace(".", ","), {}),
        (FRAME.to_csv(sep=" ", quoting=2, index_label=False), {}),
        (FRAME.assign(note="red; round").to_csv(index=False), {"exclude": ["note"]}),
        (FRAME.assign(meta_a=1.5, meta_b="x").to_csv(index=False), {"exclude": ["meta_*"]}),
        (FRAME.assign(size=1.5).to_csv(index=False, header=False), {"labels": "6", "exclude": [7]}),
        (BARE.replace(",", "   ").replace("\n", " \n "), {"delimiter": " ", "labels": "-1"}),
    ],
)
def test_a_text_file_as_people_save_it_equals_the_clean_one(content, options):
    samples = text(content, **options)
    assert_array_equal(samples.values, X + 0.25)
    assert [samples.classes[label] for label in samples.labels] == list(map(str, Y))


@pytest.mark.parametrize(
    ("content", "column"),
    [
        (GAPPY.assign(label=4 * list("xyz")).set_axis(range(6), axis=1).to_csv(), "5"),
        (FRAME.assign(label=4 * list("uvw")).set_axis([*"xyzde", "act"], axis=1).to_csv(), "act"),
        (FRAME.drop(columns="label").assign(kind=4 * list("xyz")).to_csv(), "kind"),
        (FRAME.assign(label=4 * list("xyz")).to_csv(header=False, index=False), "6"),
    ],
)
def test_the_one_column_of_text_is_offered_as_the_labels(content, column):
    with pytest.raises(OptionNeededError, match=r"Set dataset\.labels: ") as caught:
        text(content)
    assert str(caught.value.value) == column
    assert_array_equal(text(content, labels=column).values, X + 0.25)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "has no samples"),
        ("a,b,label\n", {}, "has no samples"),
        (BARE, {}, "Set dataset.labels to the labels' column"),
        (CLEAN, {"labels": "lable"}, "Did you mean 'label'"),
        (BARE, {"labels": "0"}, "counted from 1"),
        (CLEAN, {"layout": "columns"}, "a sample on each line"),
        (CLEAN + "1,2,3,4,5,\n", {}, "line 14: the sample has no label"),
        (CLEAN + "1,2,,4,5,7\n", {}, "line 14, column c: '' is not a finite number"),
        (40 * "1,,3,7\n" + "1,2,3,7\n", {"labels": "-1"}, "line 1, column 2: '' is not a finite number"),
        (CLEAN + "1,2,3,NaN,5,7\n", {}, "line 14, column d: 'NaN'"),
        (CLEAN + "1,2,3,4,inf,7\n", {}, "line 14, column e: 'inf'"),
        (CLEAN + "1,2,3,4,7\n", {}, "line 14: it has 5 cells, where the first line has 6"),
        (CLEAN + "1,2,3,4,5,6,7\n", {}, "line 14: it has 7 cells"),
        (CLEAN + '1,2,3,4,"5,000",7\n', {}, "separators of thousands"),
        (CLEAN + '1,2,3,4,5,"7\n1,2,3,4,5,7\n', {}, "quotation mark"),
        (GERMAN + "1;2;3;4;5.000;7\n", {"delimiter": ";", "decimal": ","}, "'5.000' is not a finite number"),
        (CLEAN.encode("utf-16"), {}, "not text in UTF-8"),
        ((CLEAN + "1,2,3,4,5,é\n").encode("cp1252"), {}, "not text in UTF-8"),
    ],
)
def test_a_text_file_that_cannot_serve_is_explained(content, options, message):
    with pytest.raises(InputError, match=message):
        text(content, **options)


def test_a_gas_is_a_feature():
    assert_array_equal(text(FRAME.rename(columns={"b": "NO"}).to_csv()).values, X + 0.25)


@pytest.mark.parametrize("title", ["no", "index", "Sample"])
def test_fractions_under_a_title_of_names_need_a_word_from_the_user(title):
    content = FRAME.rename(columns={"b": title}).to_csv()
    with pytest.raises(InputError, match=rf"dataset.exclude: \['{title}'\].*dataset.samples"):
        text(content)
    assert_array_equal(text(content, samples="a:e").values, X + 0.25)
    assert_array_equal(text(content, exclude=[title]).values, X[:, [0, 2, 3, 4]] + 0.25)


def test_an_id_with_a_point_is_no_feature():
    assert_array_equal(text(FRAME.assign(sample_id=Y + np.arange(1, 13) / 100).to_csv()).values, X + 0.25)


def test_the_note_lists_every_column_that_was_left_out(small, caplog):
    frame = FRAME.assign(NO=X[:, 0], No=X[:, 1], year=range(1990, 2002), label_id=Y)
    assert text(frame.to_csv()).reading.titles == [*"abcde", "NO"]
    assert "year numbers the rows" in caplog.text
    dataset, protocol = {"loader": "table", "path": "t.csv"}, {"train_per_class": 2, "splits": 1}
    lplc.run(small(dataset=dataset, protocol=protocol, methods={"crc": {}}), jobs=1)
    note = "Columns left out of the features: column 1, No, label_id, year."
    assert note in Path("results/small/table.md").read_text("utf-8").replace("\\", "")
    assert text(frame.to_csv(index=False), samples="b:NO").unused_columns == ["a", "No", "year", "label_id"]


@pytest.mark.parametrize("labels", [Y, 4 * [*"xyz"]])
@pytest.mark.parametrize("position", ["6", "-1"])
def test_a_header_of_numbers_is_no_sample(labels, position):
    content = FRAME.assign(label=labels).set_axis([400, 410, 420, 430, 440, "species"], axis=1).to_csv(index=False)
    with pytest.raises(OptionNeededError, match=r'seems to be a header.*Set dataset.labels: "species"'):
        text(content, labels=position)
    assert_array_equal(text(content, labels="species").values, X + 0.25)


@pytest.mark.parametrize("columns", [["path", "label"], ["a", "b", "path", "label"], ["path", "a"]])
@pytest.mark.parametrize("header", [True, False])
def test_a_list_of_images_is_never_classified_by_its_other_columns(columns, header):
    frame = FRAME.assign(path=[f"photos/{i}.JPG" for i in range(12)])
    frame[columns].to_csv("t.csv", index=False, header=header)
    Path("photos").mkdir()
    for path in frame["path"]:
        Path(path).touch()
    with pytest.raises(InputError, match=r"lists images.*loader: images"):
        load_samples(Dataset(loader="table", path="t.csv"))


def test_features_beside_the_names_of_their_images_are_read_as_before():
    rows = np.random.RandomState(0).rand(12, 20).astype("f4")
    frame = pd.DataFrame(rows).add_prefix("f").assign(file=[f"{i}.jpg" for i in range(12)], label=4 * ["a", "b", "c"])
    frame.to_csv("t.csv", index=False)
    assert_array_equal(load_samples(Dataset(loader="table", path="t.csv")).values, rows)


@pytest.mark.parametrize("name", ["t.dat", "t.train", "t"])
def test_a_text_table_may_have_any_extension(name):
    assert_array_equal(text(CLEAN, name).values, X + 0.25)


@pytest.mark.parametrize("first", [0, 1])
def test_a_libsvm_file_and_queries_that_lack_its_outer_features(first):
    dump_svmlight_file(X, Y, "t.txt", zero_based=not first, comment="made up")
    samples = read_table(Path("t.txt"), Options())
    assert_array_equal(samples.values, X.astype(np.float32), strict=True)
    assert labels_of(samples) == list(map(str, Y))
    Path("q").write_text(f"0\n0 {first + 1}:8\n")
    assert read_queries(Path("q"), Options(), samples.reading, []).rows.tolist() == [5 * [0], [0, 8, 0, 0, 0]]
    Path("q").write_text(f"0 {first + 5}:8\n")
    with pytest.raises(InputError, match="outside the training file's"):
        read_queries(Path("q"), Options(), samples.reading, [])


ARFF = "% made up\n@relation r\n" + "".join(f"@attribute {name} numeric\n" for name in ["id", *"abcde"])
ARFF += "@attribute kind {2,7,10}\n@data\n" + GAPPY.to_csv(header=False)


def test_an_arff_file_is_read_like_any_table():
    samples = text(ARFF, "t.arff")
    assert_array_equal(samples.values, X + 0.25)
    assert (labels_of(samples), samples.unused_columns) == (list(map(str, Y)), ["id"])
    assert_array_equal(read_queries(Path("t.arff"), Options(), like(2, ["e", "a"]), []).rows, X[:, [4, 0]] + 0.25)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.arff", ARFF + "1,1,?,3,4,5,7\n", "row 13, column b: '' is not a finite number"),
        ("t.arff", ARFF + "1,1,2,3,4,5,2,7\n", "line 23.*1,1,2,3,4,5,2,7"),
        ("t.arff", ARFF + "1,1,2,3,4,7\n", "line 23"),
        ("t.arff", ARFF + "1,1,2,3,4,5,8\n", "8 not found in nominal declaration, at line 23"),
        ("t.tab", "a\tb\tkind\nc\tc\td\n\t\tclass\n1\t2\tx\n3\t4\ty\n", "Orange's format"),
        ("t.txt", "1 1:2\n2 1:nan\n", "sample 2 holds NaN"),
        ("t.txt", "1,2 1:2\n", "not a readable LIBSVM file"),
        ("t.txt", 9 * "1 2000000000:1\n", "the limit is 1,048,576"),
        ("t.mat", "# Created by Octave 8.4.0\n# name: fea\n" + 99 * " 1", r"Octave's own format.*save\('-v7'"),
        ("t.mat", "version https://git-lfs.github.com/spec/v1\nsize 9000\n", "pointer.*git lfs pull"),
        ("t.csv", "version https://git-lfs.github.com/spec/v1\nsize 9000\n", "pointer.*git lfs pull"),
        ("t.mat", "\n<!DOCTYPE html><html>", "a web page"),
        ("t.gz", gzip.compress(CLEAN.encode(), mtime=0), "gunzip t.gz"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_file_of_another_kind_is_explained(name, content, message):
    with pytest.raises(InputError, match=message):
        text(content, name)


@pytest.mark.parametrize(
    ("name", "member", "message"),
    [("my photos.zip", "a/1.png", "-m zipfile -e 'my photos.zip'"), ("t.csv", "xl/workbook.xml", "a spreadsheet")],
)
def test_an_archive_is_explained(name, member, message, cli):
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr(member, bytes(range(256)))
    result = cli("init", name)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_named_columns_are_matched_without_a_search_for_each():
    class Title(str):
        __slots__ = ()
        __hash__ = str.__hash__

        def __eq__(self, other):
            comparisons.append(other)
            return super().__eq__(other)

    comparisons, titles = [], [Title(f"f{place}") for place in range(500)]
    Path("q.csv").write_text(",".join(titles[::-1]) + "\n" + ",".join(map(str, range(500))))
    assert read_queries(
        Path("q.csv"), Options(), Reading.model_construct(roles=500 * "f", titles=titles), []
    ).rows.tolist() == [list(range(499, -1, -1))]
    assert len(comparisons) < 10 * 500


def test_a_text_file_can_name_its_samples_and_their_parts():
    content = FRAME.assign(file=[f"{i}.png" for i in range(12)], split=6 * ["Train", "test"]).to_csv()
    samples = text(content, samples="a:e")
    assert_array_equal(samples.values, X + 0.25)
    assert (samples.names[1], samples.parts) == ("1.png", 6 * ["train", "test"])
    assert text(FRAME.set_axis(list("abcdefghijkl")).to_csv(index_label=False)).names[:2] == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "labels", "columns"),
    [
        (FRAME.iloc[:, ::-1].to_csv(), None, list("abcde")),
        (CLEAN, None, None),
        (FRAME.iloc[:, :5].to_csv(), None, None),
        (FRAME.iloc[:, :5].set_axis(range(5), axis=1).to_csv(index=False), None, None),
        (FRAME.iloc[:, :5].to_csv(header=False, index=False), "-1", list("abcde")),
    ],
)
def test_queries_need_no_labels_and_are_matched_by_name(content, labels, columns):
    Path("q.csv").write_text(content)
    assert_array_equal(read_queries(Path("q.csv"), Options(labels=labels), like(5, columns), []).rows, X + 0.25)


@pytest.mark.parametrize(
    "arrays", [{"new": X.T}, {"X": X, "y": Y}, {"Y_train": X[:3], "Y_test": X, "label_train": Y, "label_test": Y}]
)
def test_queries_among_arrays(arrays):
    io.savemat("q.mat", arrays)
    assert_array_equal(read_queries(Path("q.mat"), Options(), like(5), []).rows, X)


def test_a_table_runs_from_beside_its_config_with_both_means(small, digits, cli):
    Path("away").mkdir()
    np.savez("away/mine.npz", X=digits.X_test, y=digits.y_test)
    protocol = {"train_per_class": 3, "splits": 2, "second_metric": "balanced_accuracy"}
    config = small(dataset={"loader": "table", "path": "mine.npz"}, protocol=protocol, methods={"crc": {"tune": False}})
    Path(config).rename("away/c.yaml")
    runs = lplc.run("away/c.yaml", jobs=1)
    text = Path("results/c/table.md").read_text("utf-8")
    first, second = (f"{runs[name].mean():.2f} ± {runs[name].std():.2f}" for name in ("accuracy", "balanced_accuracy"))
    assert first != second
    assert f"| {first} | {second} |" in " ".join(text.split())
    assert "over classes" in text
    assert "Data:" not in text


def test_another_file_is_other_data(small):
    small(dataset={"loader": "table", "path": "a.npz"}, methods={"crc": {"paper": {"mean": 90}}})
    Path("other.yaml").write_text(json.dumps({"extends": "small.yaml", "dataset": {"path": "b.npz"}}))
    assert load_config("small.yaml").methods["crc"].paper
    assert not load_config("other.yaml").methods["crc"].paper


FOLDS = np.repeat([1, 2], 6)


def warnings_of(caplog):
    return " ".join(record.message for record in caplog.records if record.levelname == "WARNING")


@pytest.mark.parametrize(
    "arrays",
    [
        {"X": X, "y": Y[:-1], "fold": FOLDS},
        {"Xtrain": X, "ytrain": Y[:-1], "Xtest": X[:9], "ytest": Y[:9]},
    ],
    ids=["labels", "a training part"],
)
def test_nothing_stands_in_for_an_array_of_the_wrong_length(arrays):
    with pytest.raises(InputError, match=r"Only .* fit each other"):
        table(arrays)


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"data": X, "fold": FOLDS}, "with the labels fold"),
        ({"X_train": X, "y_train": Y, "X_test": X[:9], "y_test": Y[:8]}, "skips X_test"),
        ({"fea": X, "gnd": Y, "fea_latest": X[:9], "gnd_latest": Y[:9]}, "skips fea_latest"),
        ({"X": X, "y": Y, "test_scores": X[:9, :3], "test_pred": Y[:9]}, "skips test_scores"),
        ({"X": X, "y": Y, "Xtrain": X[:9], "ytrain": Y[:9], "Xtest": X[9:], "ytest": Y[9:]}, "skips Xtrain"),
    ],
)
def test_a_doubtful_pair_is_read_with_a_warning(arrays, words, caplog):
    samples = table(arrays)
    assert (samples.values.shape, samples.parts) == (X.shape, None)
    assert words in warnings_of(caplog)


@pytest.mark.parametrize("unused", [np.full((12, 2), None), np.zeros((12, 2), "i4,f4"), np.ones((12, 2), complex)])
def test_an_unused_array_of_any_kind_does_no_harm(unused):
    assert_array_equal(table({"X": X, "y": Y, "meta": unused}).values, X)


def test_sparse_binary_features_are_not_taken_for_labels():
    rows = np.eye(12, 40)
    assert table({"X_train": rows, "y_train": Y, "X_test": rows[:9], "y_test": Y[:9]}).values.shape == (21, 40)


def test_large_unused_arrays_are_never_read():
    zeros = np.zeros((3000, 3000))
    io.savemat("t.mat", {"X": X, "y": Y, "G": sparse.csc_array((10**7, 12)), "Z": zeros})
    tracemalloc.start()
    samples = read_table(Path("t.mat"), Options())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(samples.values, X)
    assert peak < zeros.nbytes / 2


def test_the_queries_are_the_matrix_that_has_labels():
    io.savemat("q.mat", {"Y": X.T, "label": Y, "D": X.T[:, :7]})
    assert_array_equal(read_queries(Path("q.mat"), Options(), like(5), []).rows, X)


@pytest.mark.parametrize(
    ("header", "labels"), [("400,410,420,430,440,0", "-1"), ("0,1,2,3,5,9", "6"), ("1.5,2.5,3.5,4.5,5.5,0", "6")]
)
def test_a_first_line_that_counts_up_needs_a_word_from_the_user(header, labels):
    with pytest.raises(InputError, match=r"skip_rows: 1.*skip_rows: 0"):
        text(f"{header}\n{BARE}", labels=labels)
    assert_array_equal(text(f"{header}\n{BARE}", labels=labels, skip_rows=1).values, X + 0.25)
    assert len(text(f"{header}\n{BARE}", labels=labels, skip_rows=0).labels) == 13


def test_an_arff_attribute_called_class_holds_the_labels_though_another_is_nominal():
    head = "@relation r\n@attribute a numeric\n@attribute sex {0,1}\n@attribute class numeric\n@data\n"
    assert text(head + "0.5,0,7\n0.25,1,7\n1.5,0,8\n", "t.arff").classes == ["7", "8"]


def test_a_libsvm_file_may_start_with_a_byte_order_mark():
    assert_array_equal(text("\ufeff1 1:2 2:3\n2 2:5\n", "t.txt").values, [[2, 3], [0, 5]])
