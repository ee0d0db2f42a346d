"""`dataset.test`, `exclude`, `folder` and `class_depth`, files of labels, and what `init` makes of them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scipy.io import savemat

import lplc
from lplc.config.dataset import Dataset
from lplc.config.loading import load_config
from lplc.errors import InputError
from lplc.experiment.datasets import load_samples

KINDS = ["ant", "bee", "cow"]
X = np.random.RandomState(0).rand(24, 5).astype("f4")
Y = np.arange(24) % 3
FRAME = pd.DataFrame(X, columns=[*"abcde"]).assign(label=np.array(KINDS)[Y])


def save(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.random.RandomState([*name.encode()]).randint(256, size=(4, 4), dtype="u1")).save(name)


def load(path, loader="images", **options):
    return load_samples(Dataset(loader=loader, path=path, **options))


def started(cli, path, *options):
    """Returns the config that `lplc init` wrote in another folder, and its samples."""
    result = cli("init", path, "--out", "configs/c.yaml", *options)
    assert result.exit_code == 0, result.stderr
    config = load_config("configs/c.yaml")
    assert str(Path.cwd()) not in Path("configs/c.yaml").read_text("utf-8")
    return config, load_samples(config.dataset)


def one_hot(folder, names, labels):
    lines = [
        ", ".join([name, *(str(int(label == kind)) for kind in KINDS)])
        for name, label in zip(names, labels, strict=True)
    ]
    Path(folder, "_classes.csv").write_text("\n".join(["filename, ant, bee, cow", *lines]))


def json_lines(folder, names, labels):
    records = [{"file_name": name, "label": label} for name, label in zip(names, labels, strict=True)]
    Path(folder, "metadata.jsonl").write_text("\n".join(map(json.dumps, records)))


def beside_the_folder(folder, names, labels):
    pd.DataFrame({"id": [Path(name).stem for name in names], "kind": labels}).to_csv(f"{folder}.csv", index=False)


@pytest.mark.parametrize("write_labels", [one_hot, json_lines, beside_the_folder])
def test_each_part_s_file_of_labels_comes_before_the_images_names(cli, write_labels):
    names = [f"day{number % 2}_{number}.jpg" for number in range(6)]
    for part in ("train", "valid", "test"):
        save(*(f"export/{part}/{name}" for name in names))
        write_labels(f"export/{part}", names, 2 * KINDS)
    config, samples = started(cli, "export")
    assert (config.protocol.split, samples.label_names) == ("official", 6 * KINDS)
    assert [name.split("/")[0][:4] for name in samples.names] == [part[:4] for part in samples.parts]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label\n{}".replace("label", "étiquette").encode("cp1252"), "not text in UTF-8"),
        (b"file,label\ncamA_0.png,big, red\n{}", "line 2: it has 3 cells"),
        (b"sample,label\n{}", "3 classes"),
    ],
)
def test_no_guess_from_names_stands_in_for_a_file_of_labels(cli, text, message):
    names = [f"cam{'AB'[number % 2]}_{number}.png" for number in range(6)]
    save(*(f"p/{name}" for name in names))
    lines = "\n".join(f"{name},{label}" for name, label in zip(names, 2 * KINDS, strict=True))
    Path("p/labels.csv").write_bytes(text.replace(b"{}", lines.encode()))
    assert message in cli("init", "p").output


def test_two_lists_come_before_folders(cli):
    frame = pd.DataFrame({"file": [f"batch{number % 2}/{number}.png" for number in range(12)], "label": 4 * KINDS})
    save(*("p/" + frame["file"]))
    frame[:9].to_csv("p/train.csv", index=False)
    frame[9:].to_csv("p/test.csv", index=False)
    _, samples = started(cli, "p")
    assert (samples.classes, samples.parts.count("test")) == (KINDS, 3)


@pytest.mark.parametrize(("options", "order"), [({"labels": -1}, "abcd"), ({"samples": "a:d", "labels": "e"}, "acbd")])
def test_a_test_file_has_the_training_file_s_columns_whatever_the_options(options, order):
    frame = FRAME.rename(columns={"e": "category", "label": "e"}).assign(category=6 * ["w", "x", "y", "z"])
    frame[:15].to_csv("a.csv", index=False)
    frame[15:][[*order, "category", "e"]].to_csv("b.csv", index=False)
    samples = load("a.csv", "table", test="b.csv", **options)
    assert_array_equal(samples.values, X[:, :4])
    assert_array_equal(samples.labels, Y)


def test_an_image_that_is_marked_with_two_classes_is_refused():
    save("a.png", "b.png")
    Path("list.csv").write_text("file,cat,dog\na.png,1,0\nb.png,1,1")
    with pytest.raises(InputError, match="line 3: it marks 2 classes"):
        load("list.csv")


def test_dates_are_never_proposed_as_classes(cli):
    save(*(f"flat/2022060{day}_12000{number}.jpg" for day in (1, 2) for number in range(3)))
    assert cli("init", "flat").exit_code == 2


@pytest.mark.parametrize(
    "line",
    [
        "{name}.png,{label}",
        "{name},{label}",
        "{name}.png {label}",
        "/home/someone/pictures/{name}.png,{label}",
        "C:\\My Data\\pictures\\{name}.png;{label}",
    ],
)
@pytest.mark.parametrize("name", ["{}", "my photo {}", "caf\u00e9{}"])
def test_init_finds_the_folder_of_a_list_s_images(cli, line, name):
    names = [name.format(number) for number in range(6)]
    save(*(f"set/images/{name}.png" for name in names))
    lines = [line.format(name=name, label=label) for name, label in zip(names, 2 * KINDS, strict=True)]
    Path("set/labels.txt").write_text("\n".join(lines), "utf-8")
    with pytest.raises(InputError, match=r"dataset\.folder"):
        load("set/labels.txt")
    config, samples = started(cli, "set/labels.txt")
    assert Path(config.dataset.folder) == Path("set/images").resolve()
    assert (samples.names, samples.label_names) == ([f"images/{name}.png" for name in names], 2 * KINDS)
    assert load("set").names == samples.names


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("a/1.png,x\nb/1.png,y\nb/2.png,y", "line 3: there is no image"),
        ("1.png,x\n2.png,y", "may be a/1.png or b/1.png"),
    ],
)
def test_no_image_stands_in_for_another_of_its_name(lines, message):
    save("p/a/1.png", "p/a/2.png", "p/b/1.png")
    Path("list.csv").write_text(lines)
    with pytest.raises(InputError, match=message):
        load("list.csv", folder="p")


def test_a_table_whose_ids_name_images_is_a_list_of_them(cli):
    ids = [f"IMG_{number}" for number in range(24)]
    save(*(f"photos/{name}.jpg" for name in ids))
    FRAME.assign(image_id=ids).to_csv("t.csv", index=False)
    with pytest.raises(InputError, match="lists images"):
        load("t.csv", "table")
    assert started(cli, "t.csv")[1].names[0] == "photos/IMG_0.jpg"


def test_row_numbers_do_not_name_the_images_of_some_other_set(cli):
    save(*(f"other/{number}.png" for number in range(60)))
    FRAME.to_csv("t.csv", index_label="id")
    assert started(cli, "t.csv")[0].dataset.loader == "table"


@pytest.mark.parametrize("path", ["set", "set/split.json"])
def test_a_json_file_of_parts_gives_the_official_split(cli, path):
    save(*(f"set/{kind}/{number}.png" for kind in KINDS for number in range(3)))
    parts = {
        part: [[f"{kind}/{i}.png", KINDS.index(kind), kind] for kind in KINDS]
        for i, part in enumerate(["train", "val", "test"])
    }
    Path("set/split.json").write_text(json.dumps(parts))
    config, samples = started(cli, path)
    assert (config.protocol.split, samples.label_names, samples.parts[3]) == ("official", 3 * KINDS, "validation")


def test_a_file_of_labels_comes_before_folders_but_lplc_s_own_answers_do_not(cli):
    names = [f"batch{number % 2}/{number}.png" for number in range(6)]
    save(*(f"set/{name}" for name in names))
    pd.DataFrame({"sample": names, "label": 2 * KINDS, "score": 1}).to_csv("set/labels.csv", index=False)
    assert started(cli, "set")[1].classes == ["batch0", "batch1"]
    shutil.rmtree("configs")
    pd.DataFrame({"file": names, "label": 2 * KINDS}).to_csv("set/labels.csv", index=False)
    assert started(cli, "set")[1].classes == KINDS


def test_classes_two_folders_deep(cli):
    save(*(f"p/{script}/character0{letter}/{i}.png" for script in "ab" for letter in range(3) for i in range(2)))
    with pytest.raises(InputError, match=r"dataset\.class_depth: 2"):
        load("p")
    config, samples = started(cli, "p")
    assert (config.dataset.class_depth, len(samples.classes), samples.classes[0]) == (2, 6, "a/character00")
    assert load("p", class_depth=1).classes == ["a", "b"]
    with pytest.raises(InputError, match="fewer folders"):
        load("p", class_depth=3)


def test_folders_that_may_be_domains_need_a_word_from_the_user(cli):
    save(*(f"p/{domain}/{kind}/{i}.png" for domain in ("photo", "sketch") for kind in KINDS for i in range(2)))
    result = cli("init", "p")
    assert (result.exit_code, "dataset.test" in result.stderr) == (2, True)
    config, samples = started(cli, "p/photo", "--set", "dataset.test=p/sketch")
    assert (config.protocol.split, samples.classes, samples.parts) == ("official", KINDS, 6 * ["train"] + 6 * ["test"])
    assert (samples.names[0], samples.names[6]) == ("ant/0.png", "sketch/ant/0.png")


@pytest.mark.parametrize("pattern", ["*_old.*", "ant/1_old.png", "drafts", "ant/drafts/", "*/dr*/*"])
def test_exclude_leaves_out_files_and_folders(pattern):
    extra = "ant/1_old.png" if "old" in pattern else "ant/drafts/1.png"
    save("p/ant/1.png", "p/bee/1.png", f"p/{extra}")
    Path("p/list.csv").write_text(f"ant/1.png,ant\nbee/1.png,bee\n{extra},ant")
    for path in ("p", "p/list.csv"):
        assert load(path, exclude=[pattern]).names == ["ant/1.png", "bee/1.png"]


def test_a_misspelt_column_to_exclude_is_refused():
    FRAME.rename(columns={"e": "weight"}).to_csv("t.csv")
    with pytest.raises(InputError, match="Did you mean 'weight'"):
        load("t.csv", "table", exclude=["wieght"])


def test_init_takes_the_test_file_beside_a_training_file(cli):
    rows = np.column_stack([Y + 1, X])
    np.savetxt("Set_TRAIN.tsv", rows[:15], delimiter="\t")
    np.savetxt("Set_TEST.tsv", rows[15:], delimiter="\t")
    config, samples = started(cli, "Set_TRAIN.tsv", "--set", "dataset.labels=1")
    assert (Path(config.dataset.test).name, config.protocol.split) == ("Set_TEST.tsv", "official")
    assert_array_equal(samples.values, X)
    assert_array_equal(samples.labels, Y)


def test_init_passes_over_a_test_file_without_labels(cli):
    FRAME.to_csv("train.csv", index=False)
    FRAME[[*"abcde"]].to_csv("test.csv", index=False)
    assert started(cli, "train.csv")[0].dataset.test is None


def test_two_lists_whose_images_have_the_same_names(cli):
    for part in ("train", "test"):
        save(*(f"{part}_images/{number}.png" for number in range(6)))
        pd.DataFrame({"id": range(6), "label": 2 * KINDS}).to_csv(f"{part}.csv", index=False)
    _, samples = started(cli, "train.csv")
    assert [name.split("_")[0] for name in samples.names] == samples.parts == 6 * ["train"] + 6 * ["test"]


@pytest.mark.parametrize("test", ["b.csv", "b.parquet", "b.mat", "split.npz"])
def test_a_test_file_is_matched_by_titles_and_class_names(test):
    FRAME[:15].to_csv("a.csv", index=False)
    rest = FRAME[:14:-1]
    rest.iloc[:, ::-1].to_csv("b.csv")
    rest.to_parquet("b.parquet")
    savemat("b.mat", {"fea": X[:14:-1].T, "gnd": list(rest["label"])})
    np.savez("split.npz", X_train=X[:3] + 1, y_train=KINDS, X_test=X[:14:-1], y_test=list(rest["label"]))
    samples = load("a.csv", "table", test=test)
    assert_array_equal(samples.values, np.vstack([X[:15], X[:14:-1]]))
    assert_array_equal(samples.labels, [*Y[:15], *Y[:14:-1]])
    assert (samples.parts, len(set(samples.names))) == (15 * ["train"] + 9 * ["test"], 24)


def test_each_of_two_files_has_its_own_file_of_labels():
    for part, rows in (("train", slice(15)), ("test", slice(15, 24))):
        np.savetxt(f"X_{part}.txt", X[rows])
        np.savetxt(f"y_{part}.txt", Y[rows], "%d")
    samples = load("X_train.txt", "table", test="X_test.txt", labels=["y_train.txt", "y_test.txt"])
    assert_array_equal(samples.values, X)
    assert_array_equal(samples.labels, Y)


@pytest.mark.parametrize(
    ("test", "message"),
    [("a.csv", "itself"), ("b.csv", "no single column 'e'"), ("c.csv", "dataset.test: cannot read")],
)
def test_a_test_file_that_cannot_serve_is_refused(test, message):
    FRAME.to_csv("a.csv")
    FRAME.drop(columns="e").to_csv("b.csv")
    with pytest.raises(InputError, match=message):
        load("a.csv", "table", test=test)


@pytest.mark.parametrize("lacking", KINDS[::2])
@pytest.mark.slow
def test_a_class_needs_no_test_images(cli, lacking):
    save(*(f"p/{part}/{kind}/{i}.png" for part in ("train", "test") for kind in KINDS for i in range(2)))
    shutil.rmtree(f"p/test/{lacking}")
    assert started(cli, "p")[0].protocol.split == "official"
    settings = {"protocol.tune": None, "protocol.keep_together": "copies", "protocol.metric": "balanced_accuracy"}
    runs = lplc.run("configs/c.yaml", "out", methods=["crc", "svm"], jobs=1, settings=settings)
    assert runs[["n_train", "n_test"]].to_numpy().tolist() == 2 * [[6, 4]]
    assert runs["balanced_accuracy"].tolist() == runs["accuracy"].tolist()
    assert cli("report", "out").exit_code == 0


@pytest.mark.parametrize("more", [[], ["p/ant/2.png"]])
def test_one_image_of_each_class_gives_a_config_to_fit(cli, more):
    save(*(f"p/{kind}/1.png" for kind in KINDS), *more)
    started(cli, "p")
    assert cli("fit", "configs/c.yaml", "--out", "m", "--jobs", 1).exit_code == 0
    assert lplc.load_model("m").predict([f"p/{kind}/1.png" for kind in KINDS]).tolist() == KINDS


def test_photos_of_the_newer_formats_are_samples():
    save("p/a/1.avif", "p/b/1.png")
    shutil.copy(Path(__file__).parents[1] / "fixtures/images/rotated.heic", "p/b/2.HEIC")
    assert len(list(load("p").values)) == 3
