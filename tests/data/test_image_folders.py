"""The loader `images`, on files as users have them."""

import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import lplc
from lplc.data.folders import read_folder
from lplc.data.images import decode
from lplc.errors import InputError

LEVELS = np.kron(np.array([[10, 90, 250], [170, 40, 130]], np.uint8), np.ones((8, 8), np.uint8))
GREY = Image.fromarray(LEVELS)


def save(*names):
    for number, name in enumerate(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        GREY.point(lambda level, number=number: (level + number) % 256).save(name, "PNG")


@pytest.mark.parametrize(
    ("name", "image"),
    [
        *((f"a.{suffix}", GREY) for suffix in ["JPG", "jpeg", "pgm", "bmp", "tif", "webp"]),
        *((f"{mode}.png", GREY.convert(mode)) for mode in ["P", "LA", "RGB", "RGBA"]),
        ("cmyk.jpg", GREY.convert("CMYK")),
        *((f"deep.{suffix}", Image.fromarray(LEVELS * np.uint16(257))) for suffix in ["png", "tiff"]),
        # Pillow 10 writes a 16-bit PGM only from 32-bit integers.
        ("deep.pgm", Image.fromarray(LEVELS * np.int32(257))),
        ("float.tiff", Image.fromarray(LEVELS / np.float32(255))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_kind_of_image_gives_true_grey_levels(name, image):
    image.save(name, quality=100, lossless=True) if name.endswith(("JPG", "jpeg", "jpg", "webp")) else image.save(name)
    assert_allclose(decode(Path(name)).convert("F"), LEVELS, atol=1)
    assert_allclose(np.asarray(decode(Path(name)).convert("RGB"), float)[..., 1], LEVELS, atol=1)


def test_a_rotated_photo_is_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    GREY.transpose(Image.Transpose.ROTATE_90).save("phone.jpg", exif=exif, quality=100)
    assert_allclose(np.asarray(decode(Path("phone.jpg")), float), LEVELS, atol=1)


def test_what_is_transparent_is_white():
    Image.new("RGBA", (2, 2), (9, 9, 9, 0)).save("clear.png")
    assert_array_equal(decode(Path("clear.png")), 255)


def test_levels_of_no_known_range_are_refused():
    Image.fromarray(LEVELS.astype("f4")).save("float.tiff")
    with pytest.raises(InputError, match=r"float.tiff .* from 10 to 250, not within 0 to 1"):
        decode(Path("float.tiff"))


def test_levels_of_32_bits_are_refused():
    Image.fromarray(LEVELS.astype("i4")).save("wide.tiff")
    with pytest.raises(InputError, match="32-bit levels have no known range"):
        decode(Path("wide.tiff"))


def test_a_file_that_changes_after_it_was_listed_is_refused():
    save("p/a/1.png")
    images = read_folder(Path("p")).values
    GREY.rotate(180).save("p/a/1.png")
    with pytest.raises(InputError, match=r"1.png .* changed during this run"):
        list(images)


@pytest.mark.parametrize(
    "parts",
    [
        ("train", "val"),
        ("Training", "Testing"),
        ("train",),
        ("training_set", "test_set"),
        ("seg_train/seg_train", "seg_test"),
    ],
)
def test_parts_are_never_classes(parts):
    save(*(f"p/{part}/{kind}/1.png" for part in parts for kind in "abc"))
    assert read_folder(Path("p")).classes == ["a", "b", "c"]


def test_classes_that_only_sound_like_parts_stay_classes():
    save(*(f"p/{kind}/{view}/1.png" for kind in ("freight_train", "bus") for view in ("front", "side")))
    with pytest.raises(InputError, match=r"each hold front, side.*class_depth: 1"):
        read_folder(Path("p"))
    assert read_folder(Path("p"), class_depth=1).classes == ["bus", "freight_train"]


def test_without_a_test_part_the_validation_part_is_tested(small):
    save(*(f"p/{part}/{kind}/1.png" for part in ("train", "val") for kind in "ab"), "p/val/b/2.png")
    config = small(dataset={"loader": "images", "path": "p"}, protocol={"split": "official"}, methods={"llc": {}})
    assert lplc.run(config, jobs=1)[["n_train", "n_test"]].to_numpy().tolist() == [[2, 3]]


def test_output_inside_the_data_is_no_class(cli):
    save(*(f"{kind}/{i}.png" for kind in "ab" for i in range(3)))
    assert "2 classes: 'a', 'b'" in cli("init", ".", "--out", "c.yaml").stdout
    assert cli("data", "show", "c.yaml").exit_code == 0
    assert cli("data", "show", "c.yaml", "--out", "a").exit_code == 0
    assert cli("run", "c.yaml", "--methods", "crc", "--splits", 1, "--jobs", 1, "--out", "b").exit_code == 0
    save("b/figures/chart.png")
    Path("b/report.html").touch()
    assert read_folder(Path()).names == [f"{kind}/{i}.png" for kind in "ab" for i in range(3)]


def test_copies_that_are_left_out_of_an_official_split_are_counted(small):
    save(*(f"p/{part}/{kind}/1.png" for part in ("train", "test") for kind in "ab"))
    Path("p/test/a/2.png").write_bytes(Path("p/train/a/1.png").read_bytes())
    protocol = {"split": "official", "keep_together": "copies"}
    lplc.run(small(dataset={"loader": "images", "path": "p"}, protocol=protocol, methods={"llc": {}}), jobs=1)
    assert "1.0 test samples of a split are left out" in Path("results/small/table.md").read_text("utf-8")


def test_clutter_is_neither_sample_nor_class(caplog):
    save("p/b/2.png", "p/b/more/1.PNG", "p/a b é/subject01.happy")
    save("p/__MACOSX/b/x.png", "p/b/.ipynb_checkpoints/x.png", "p/b/._2.png", "p/overview.png", "p/cover.heic")
    for name in ["p/.DS_Store", "p/b/Thumbs.db", "p/b/Readme.txt"]:
        Path(name).write_text("P1 is the first person")
    Path("p/empty").mkdir()
    caplog.set_level("INFO", "lplc")
    samples = read_folder(Path("p"))
    assert samples.names == ["a b é/subject01.happy", "b/2.png", "b/more/1.PNG"]
    assert (samples.classes, samples.labels.tolist(), samples.parts) == (["a b é", "b"], [0, 1, 1], None)
    assert "Skipped 8 items" in caplog.text


@pytest.mark.parametrize(("protocol", "n_train"), [({}, 4), ({"use_validation": False}, 2)])
def test_train_val_and_test_folders_are_an_official_split(small, protocol, n_train):
    save(*(f"p/{part}/{kind}/1.png" for part in ("Train", "val", "test") for kind in "ab"), "p/test/b/2.png")
    config = small(
        dataset={"loader": "images", "path": "p"}, protocol={"split": "official", **protocol}, methods={"llc": {}}
    )
    assert lplc.run(config, jobs=1)[["n_train", "n_test"]].to_numpy().tolist() == [[n_train, 3]]
    assert f"({n_train} samples)" in Path("results/small/table.md").read_text("utf-8")
    assert "test/b/2.png" in Path("results/small/predictions.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([], "cannot read"),
        (["p/1.png"], "no images in folders of their class"),
        (["p/a/1.png"], "only the class 'a'"),
        (["p/all/a/1.png", "p/all/b/1.png"], "If a, b are classes, name "),
        (["p/a/1.png", "p/b/1.CR2"], "1.CR2 has a format that lplc does not read"),
        (["p/train/a/1.png", "p/test/a/1.png", "p/figures/1.png"], "also images in figures"),
        (["p/train/1.png", "p/car/1.png"], "has no official split"),
        (["p/a/1.png", "p/b/1.png"], "has no official split"),
        (["p/train/a/1.png", "p/train/b/1.png"], "no test sample"),
    ],
)
def test_a_folder_that_cannot_serve_is_explained(cli, small, names, message):
    save(*names)
    result = cli("run", small(dataset={"loader": "images", "path": "p"}, protocol={"split": "official"}))
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_link_to_a_parent_is_refused():
    save("p/a/1.png")
    Path("p/a/up").symlink_to("..")
    with pytest.raises(InputError, match="a link to a folder that holds it"):
        read_folder(Path("p"))
