"""Images from a flat folder, from a list, and from a table's rows."""

import io
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.io import savemat
from scipy.ndimage import gaussian_filter

import lplc
from lplc.config.dataset import Dataset
from lplc.config.layers import override
from lplc.config.loading import load_config
from lplc.data.images import decode
from lplc.data.named.layouts import yale
from lplc.data.named.manifests import Manifest
from lplc.data.proposals import class_patterns, line_length
from lplc.errors import InputError
from lplc.experiment.datasets import load_samples
from lplc.store.manifest import StoredConfig


def save(*names):
    for number, name in enumerate(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 4), 9 * number).save(name, "PNG")


def read(path, loader="images", **options):
    return load_samples(Dataset(loader=loader, path=path, **options))


def class_names(samples):
    return [samples.classes[label] for label in samples.labels]


def started(cli, path, *options):
    """Returns what `lplc init` printed, and the config that it wrote."""
    result = cli("init", path, "--out", "c.yaml", *options)
    assert result.exit_code == 0, result.stderr
    return result.stdout, load_config("c.yaml")


def blurred(n_images=18, shape=(12, 9)):
    """Returns images of three classes with levels from 0 to 1, and their labels."""
    rng, labels = np.random.RandomState(0), np.arange(n_images) % 3
    images = gaussian_filter(rng.rand(3, *shape)[labels] + rng.rand(n_images, *shape) / 2, (0, 1, 1))
    return (images - images.min()) / np.ptp(images), labels


def tiff(pixels, *, bits, photometric, kind=1):
    """Returns a grey TIFF file of 4 x 6 pixels. Pillow cannot write these kinds."""
    tags = {256: 6, 257: 4, 258: bits, 259: 1, 262: photometric, 273: 122, 278: 4, 279: len(pixels), 339: kind}
    entries = b"".join(struct.pack("<HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4) + pixels


RAMP = 11 * np.arange(24)


@pytest.mark.parametrize(
    "content",
    [
        tiff(bytes.fromhex("".join(f"{round(level * 4095 / 255):03x}" for level in RAMP)), bits=12, photometric=1),
        tiff((65535 - 257 * RAMP).astype("<u2").tobytes(), bits=16, photometric=0),
        tiff((1 - RAMP / 255).astype("<f4").tobytes(), bits=32, photometric=0, kind=3),
        tiff((255 - RAMP).astype("u1").tobytes(), bits=8, photometric=0),
    ],
    ids=["12 bits", "16 bits from white", "floats from white", "8 bits from white"],
)
def test_a_tiff_has_the_levels_that_its_tags_mean(content):
    Path("ramp.tif").write_bytes(content)
    assert_allclose(np.ravel(decode(Path("ramp.tif"))), RAMP, atol=0.05)


def test_a_tiff_of_signed_bytes_is_refused():
    Path("ramp.tif").write_bytes(tiff(bytes(24), bits=8, photometric=1, kind=2))
    with pytest.raises(InputError, match="signed"):
        decode(Path("ramp.tif"))


def test_files_that_are_marked_as_no_samples_are_left_out_and_named(caplog):
    ends = ["A+000E+00.pgm", "A+005E+10.pgm", "A+050E+00.pgm.bad", "_Ambient.pgm", "A+000E+00.pgm~"]
    save(*(f"faces/yaleB0{person}/yaleB0{person}_P00{end}" for person in (1, 2) for end in ends))
    assert [name.rpartition("_P00")[2] for name in read("faces").names] == 2 * ends[:2]
    assert all(words in caplog.text for words in ("6 images", ".pgm.bad", "_Ambient.pgm"))


def test_init_knows_a_named_set_by_its_manifest(cli, monkeypatch):
    save(*(f"mine/subject0{person}.{mood}" for person in (1, 2) for mood in ("sad", "happy")))
    manifest = Manifest("yale", "Yale", "yale", 2, 4, yale(Path("mine")).digest, "", "", location="yale/yalefaces")
    monkeypatch.setitem(lplc.data.named.manifests.manifests(), "yale", manifest)
    printed, config = started(cli, "mine")
    assert (config.dataset.loader, Path(config.dataset.path).name) == ("yale", "mine")
    assert "the named set yale" in printed


@pytest.mark.parametrize(
    ("form", "classes"),
    [
        ("m-00{c}-0{i}.jpg", ["m-001", "m-002"]),
        ("obj{c}__{i}.png", ["obj1", "obj2"]),
        ("kind{c}.{i}.jpg", ["kind1", "kind2"]),
        ("my pet {c} ({i}).JPG", ["my pet 1", "my pet 2"]),
        ("person{c}.mood{i}x", ["person1", "person2"]),
        ("{c}{i}_kind{c}x.png", ["kind1x", "kind2x"]),
    ],
)
def test_init_finds_the_class_in_a_file_s_name(cli, form, classes):
    save(*(f"flat/{form.format(c=c, i=i)}" for c in (1, 2) for i in range(2)))
    with pytest.raises(InputError, match=r"dataset\.class_pattern"):
        read("flat")
    printed, config = started(cli, "flat")
    assert class_names(load_samples(config.dataset)) == np.repeat(classes, 2).tolist()
    assert config.dataset.class_pattern in printed


@pytest.mark.parametrize("form", ["{}.jpg", "IMG_{}.jpg"])
def test_init_proposes_no_pattern_for_names_that_only_count(cli, form):
    save(*(f"flat/{form.format(number)}" for number in range(10, 30)))
    result = cli("init", "flat")
    assert (result.exit_code, "no images in folders of their class" in result.stderr) == (2, True)


def test_init_names_a_second_pattern_that_fits(cli):
    save(*(f"flat/{person}-{i}.jpg" for person in ("m-1", "m-2", "w-1") for i in range(2)))
    printed, _ = started(cli, "flat")
    assert "3 classes" in printed
    assert "would fit too" in printed


@pytest.mark.parametrize("pattern", [r"(.*)-\d+", r"(.*)-\d+$", r"(.*)-\d+\.png", "([a-z]+)"])
def test_a_pattern_reads_the_classes_below_the_folders_of_a_split(pattern):
    save("p/train/cat-1.png", "p/train/dog-1.png", "p/test/cat-2.png", "p/test/dog-2.png")
    samples = read("p", class_pattern=pattern)
    assert class_names(samples) == ["cat", "cat", "dog", "dog"]
    assert samples.parts == ["test", "train", "test", "train"]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("(.*)-", r"no class in .*stray\.png"),
        ("(a", "no regular expression"),
        (".*", "one pair"),
        ("(a)(b)", "one pair"),
    ],
)
def test_a_pattern_that_cannot_serve_is_refused(pattern, message):
    save("p/cat-1.png", "p/stray.png")
    with pytest.raises((InputError, ValueError), match=message):
        read("p", class_pattern=pattern)


LISTED = ["im/b 1.png", "im/a.png", "im/c.png", "im/d.png"]


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("path,label\n", "{path},{label}\n"),
        ("", "{path},{label}\n"),
        ("", '"{path}" {label}\n'),
        ("\ufeffArt;Datei;\r\n;;\r\n", "{label};{windows};\r\n"),
        ("file\twidth\tClass\n", "{path}\t4\t{label}\n\n"),
        (',"image","label"\n', '7, "{absolute}", {label} \n'),
        ("My photos,\nimage,kind\n", "{path},{label}\n"),
    ],
)
def test_a_list_gives_its_images_however_it_was_saved(cli, header, line):
    save(*(f"set/{name}" for name in LISTED))
    labels = ["NA", "007", "NA", "007"]
    lines = [
        line.format(path=path, label=label, windows=path.replace("/", "\\"), absolute=Path("set", path).resolve())
        for path, label in zip(LISTED, labels, strict=True)
    ]
    Path("set/list.csv").write_bytes((header + "".join(lines)).encode())
    samples = load_samples(started(cli, "set/list.csv")[1].dataset)
    assert (samples.names, class_names(samples)) == (LISTED, labels)
    assert [image.getpixel((0, 0)) for image in samples.values] == [0, 9, 18, 27]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.png,x\ngone.png,y", "line 2: there is no image 'gone.png'"),
        ("a.png,x\nb.png,", "line 2: it has no label"),
        ("a.png,x\nb.png,y,z", "line 2: it has 3 cells"),
        ("a.png,x\na.png,y", "line 2: a.png is listed as 'x' too"),
        ("gone,x\na.png,x\nb.png,y", "line 1 .* header"),
        ("a.png\nb.png", "no labels"),
        ("file,age,sex\na.png,1,m\nb.png,2,f", "dataset.labels to one of age, sex"),
        ("a.png,b.png,x", "both name images"),
        ("file,label,split\na.png,x,train\nb.png,y,tset", "line 3: the part 'tset'"),
        ("1,2,x", "lists no images"),
    ],
)
def test_a_list_that_is_unclear_is_refused(text, message):
    save("a.png", "b.png")
    Path("list.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read("list.csv")


def test_a_list_is_classified_by_its_other_columns_only_where_they_are_named():
    save("a.png", "b.png")
    Path("list.csv").write_text("file,width,height,label\na.png,4,5,x\nb.png,3,2,y")
    with pytest.raises(InputError, match=r"lists images.*loader: images"):
        read("list.csv", "table")
    assert_array_equal(read("list.csv", "table", samples="width:height").values, [[4, 5], [3, 2]])
    assert read("list.csv", samples="file", labels="-2").classes == ["2", "5"]


@pytest.mark.parametrize(("black", "white"), [(0, 1), (-1, 1), (0, 255), (0, 16), (0, 0.05), (-2.5, 3.9), (0, 65535)])
def test_a_table_s_rows_become_upright_images_from_black_to_white(black, white):
    images, labels = blurred()
    stored = black + images * (white - black)
    savemat("t.mat", {"fea": stored.transpose(0, 2, 1).reshape(18, -1), "gnd": labels})
    np.savez("t.npz", X=stored.reshape(18, -1), y=labels)
    for path in ("t.mat", "t.npz"):
        assert_allclose(list(read(path, "table", image_shape=[12, 9]).values), 255 * images, atol=1e-3)


def test_a_stack_of_images_keeps_them_upright():
    images, labels = blurred()
    savemat("t.mat", {"X": images.transpose(1, 2, 0), "y": labels})
    np.savez("t.npz", X=images, y=labels)
    for path in ("t.mat", "t.npz"):
        assert_allclose(list(read(path, "table", image_shape=[12, 9]).values), 255 * images, atol=1e-3)


def test_a_dim_table_in_a_usual_range_is_not_stretched_and_a_wrong_shape_is_refused():
    np.savez("t.npz", X=[[20, 200, 30], [40, 50, 60]], y=[1, 2])
    assert_array_equal(list(read("t.npz", "table", image_shape=[1, 3]).values), [[[20, 200, 30]], [[40, 50, 60]]])
    with pytest.raises(InputError, match="has 4 pixels, but a sample has 3 features"):
        read("t.npz", "table", image_shape=[2, 2])


def test_only_images_get_a_shape():
    rng = np.random.RandomState(0)
    waves = np.sin(np.arange(600) * np.pi / 10 + 6 * rng.rand(50, 1)) + rng.rand(50, 600) / 10
    planes = blurred(54, (16, 16))[0].reshape(18, -1)
    for rows in (rng.rand(50, 600), rng.randn(50, 600).cumsum(axis=1), waves, np.ones((5, 64)), planes):
        assert line_length(rows) is None
    for shape in [(12, 9), (9, 12), (32, 32), (28, 23)]:
        assert line_length(blurred(shape=shape)[0].reshape(18, -1)) == shape[1]


def test_init_does_not_set_a_shape_that_would_shift_the_levels(cli):
    images, labels = blurred()
    np.savez("t.npz", X=images.reshape(18, -1) - 0.5, y=labels)
    printed, config = started(cli, "t.npz")
    assert config.dataset.image_shape is None
    assert "12 high and 9 wide" in printed
    assert "  # image_shape: [12, 9]" in Path("c.yaml").read_text()


def test_a_model_of_a_table_s_images_takes_rows_and_image_files_alike(cli):
    images, labels = blurred()
    images = np.round(255 * images).astype("u1")
    rows = images.transpose(0, 2, 1).reshape(18, -1)
    savemat("t.mat", {"fea": rows, "gnd": labels})
    assert started(cli, "t.mat")[1].dataset.image_shape == [12, 9]
    assert (
        cli("fit", "c.yaml", "--method", "crc", "--out", "m", "--set", "protocol.tune=null", "--jobs", 1).exit_code == 0
    )
    files = [f"{number}.png" for number in range(18)]
    for file, image in zip(files, images, strict=True):
        Image.fromarray(image).save(file)
    Path("list.txt").write_text("\n".join(files))
    savemat("stack.mat", {"fea": images.transpose(1, 2, 0)})
    by_rows, *by_others = (
        pd.read_csv(io.StringIO(cli("predict", "m", *paths, "--jobs", 1).stdout))[["label", "score"]]
        for paths in (["t.mat"], files, ["list.txt"], ["stack.mat"])
    )
    assert_array_equal(by_rows["label"], labels)
    assert [by_rows.equals(other) for other in by_others] == [True] * 3
    model = lplc.load_model("m")
    assert_array_equal(model.decision_function(rows), model.decision_function(files))
    assert_array_equal(model.predict(rows.tolist()), labels.astype(str))


@pytest.mark.parametrize("name", ["set #2.npz", "[old] set.npz", "a: b.npz", "007", "2024.10", "&co.npz"])
def test_a_path_on_the_command_line_is_taken_as_typed(name):
    for typed in (name, f'"{name}"'):
        assert override(f"dataset.path={typed}").settings == {"dataset": {"path": str(Path(name).resolve())}}


def test_no_other_setting_is_cut_short_by_a_comment():
    with pytest.raises(InputError, match="quotation marks"):
        override("dataset.labels=class #2")
    assert override("dataset.labels=class#2").settings == {"dataset": {"labels": "class#2"}}
    assert override("dataset.labels='class #2'").settings == {"dataset": {"labels": "class #2"}}


def test_a_config_without_the_image_keys_keeps_its_digest_and_its_stored_form():
    Path("sub").mkdir()
    Path("sub/c.yaml").write_text("dataset: {loader: images, path: 007}\nprotocol: {split: official}\nmethods: {crc: }")
    config = load_config("sub/c.yaml")
    assert StoredConfig.of(config).dataset == {"loader": "images", "path": str(Path("sub/007").resolve())}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("path,fold\na.png,1\nb.png,2", "labels are in column fold"),
        ("path,label,split\na.png,x,0\nb.png,y,1", "not used: split"),
    ],
)
def test_a_list_s_columns_are_reported(caplog, text, words):
    caplog.set_level("INFO", "lplc")
    save("a.png", "b.png")
    Path("list.csv").write_text(text)
    read("list.csv")
    assert words in caplog.text


def test_both_readings_of_names_with_two_numbers_are_proposed():
    assert len(class_patterns([f"{i}_{j}" for i in range(1, 4) for j in range(1, 4)])) == 2
