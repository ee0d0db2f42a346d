"""Images that decode blank or in part, and masks among the samples."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, TiffImagePlugin

from lplc.data.image_checks import require_no_masks, require_visible, require_whole
from lplc.data.images import as_shown
from lplc.data.samples import as_images, image_files, numbered
from lplc.data.tables.options import OptionNeededError
from lplc.errors import InputError

FIXTURES = Path(__file__).parents[1] / "fixtures" / "images"
CHECKS = [require_visible, require_whole, require_no_masks]
NOISE = np.random.RandomState(0).randint(0, 256, (48, 48, 3), np.uint8)
PHOTO = Image.fromarray(NOISE)
MASK = Image.fromarray(np.pad(np.full((21, 21), 255, np.uint8), (11, 16)))
NARROW = 7200 + NOISE.astype(np.uint16)


def samples_of(files):
    """Saves images or bytes by their names. A file's class is its top folder."""
    for name, content in files.items():
        path = Path("data", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content) if isinstance(content, bytes) else content.save(path)
    return image_files(Path("data"), [(name.split("/")[0], Path("data", name)) for name in sorted(files)])


def each(forms, n=6):
    """Fills in the names for two classes of n files."""
    return {form.format(c=c, i=i): image for form, image in forms.items() for c in ("ant", "bee") for i in range(n)}


def saved(kind, image=PHOTO, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def deep_png(levels):
    """Returns a PNG file of 16-bit colour, which Pillow cannot write."""
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in levels)
    chunks = [b"IHDR" + struct.pack(">IIBB3x", 48, 48, 16, 2), b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def with_alpha(image, alpha):
    image = image.copy()
    image.putalpha(alpha)
    return image


def with_hot_pixel(levels):
    levels = levels.copy()
    levels[0, 0], levels[5, 5] = 0, 65535
    return levels


BLANK = {
    "colour.png": deep_png(NARROW),
    "colour.ppm": b"P6 48 48 65535\n" + NARROW.astype(">u2").tobytes(),
    "grey.png": Image.fromarray(NARROW[..., 0]),
    "hot.tif": Image.fromarray(with_hot_pixel(NARROW[..., 0])),
    "float.tif": Image.fromarray(NOISE[..., 0] / np.float32(1e5)),
    "clear.png": with_alpha(PHOTO, 0),
}
VISIBLE = {
    "colour.png": deep_png(NOISE * np.uint16(257)),
    "grey.png": Image.fromarray(NOISE[..., 0] * np.uint16(257)),
    "12 bits.png": Image.fromarray(NOISE[..., 0] * np.uint16(16)),
    "flat.png": Image.fromarray(np.full((4, 4), 7200, np.uint16)),
    "patch.png": Image.new("RGBA", (4, 4), "red"),
    "dark.pgm": Image.fromarray(NOISE[..., 0] // 64),
    "icon.png": with_alpha(Image.new("RGB", MASK.size, "white"), MASK),
    "cut-out.png": with_alpha(PHOTO, MASK),
}


@pytest.mark.parametrize("name", BLANK)
def test_images_that_decode_blank_stop(name):
    with pytest.raises(InputError, match=f"0 {name}"):
        require_visible(samples_of(each({"{c}/{i} " + name: BLANK[name]})))


@pytest.mark.parametrize("name", VISIBLE)
def test_images_that_show_what_their_files_hold_pass(name):
    require_visible(samples_of(each({"{c}/{i} " + name: VISIBLE[name]})))


def test_one_small_class_of_blank_images_stops():
    files = each({"{c}/{i}.png": PHOTO}, 40) | {f"bat/{i}.png": BLANK["grey.png"] for i in range(2)}
    with pytest.raises(InputError, match="bat"):
        require_visible(samples_of(files))


def test_blank_images_among_others_of_their_classes_stop():
    with pytest.raises(InputError, match="thermal"):
        require_visible(samples_of(each({"{c}/photo{i}.png": PHOTO, "{c}/thermal{i}.png": BLANK["grey.png"]})))


def test_a_few_blank_frames_pass():
    require_visible(samples_of(each({"{c}/{i}.png": PHOTO}, 20) | each({"{c}/0.png": BLANK["grey.png"]})))


def test_the_number_of_decoded_files_does_not_grow_with_the_data(monkeypatch):
    decoded = []
    monkeypatch.setattr("lplc.data.image_checks.as_shown", lambda image: decoded.append(1) or as_shown(image))
    cut_out = saved("PNG", VISIBLE["cut-out.png"])
    samples = samples_of(each({"{c}/x{i}.png": cut_out, "{c}/x{i}_flipped.png": cut_out}, 100))
    for check in CHECKS:
        check(samples)
    assert 0 < len(decoded) < 40


def tiff_pages(*subfile_types):
    with TiffImagePlugin.AppendingTiffWriter(file := io.BytesIO()) as writer:
        for subfile_type in subfile_types:
            PHOTO.reduce(1 + subfile_type).save(writer, "TIFF", tiffinfo={254: subfile_type})
            writer.newFrame()
        return file.getvalue()


FRAMES = {"save_all": True, "append_images": [PHOTO.rotate(90), PHOTO.rotate(180)]}
IN_PART = {
    **{f"a.{kind}": (saved(kind, **FRAMES), "3 frames") for kind in ("gif", "png", "webp", "avif")},
    "a gif.jpg": (saved("gif", **FRAMES), "3 frames"),
    "a.heic": ((FIXTURES / "burst.heic").read_bytes(), "2 frames"),
    "a.tif": (saved("tiff", **FRAMES), "3 pages"),
    "preview first.tif": (tiff_pages(1, 0), "2 pages"),
    "infrared.tif": (saved("tiff", PHOTO.convert("RGBX")), "4 bands"),
}
WHOLE = {
    **{f"a.{kind}": saved(kind) for kind in ("gif", "png", "webp", "avif", "tiff")},
    "previews.jpg": saved("mpo", **FRAMES),
    "previews.tif": tiff_pages(0, 1, 1),
    "alpha.tif": with_alpha(PHOTO, MASK),
    "thumbnail.heic": (FIXTURES / "rotated.heic").read_bytes(),
}


@pytest.mark.parametrize("name", IN_PART)
def test_a_single_file_that_is_read_in_part_stops(name):
    content, parts = IN_PART[name]
    with pytest.raises(InputError, match=f"{name} has {parts}"):
        require_whole(samples_of(each({"{c}/{i}.png": PHOTO}) | {f"ant/{name}": content}))


@pytest.mark.parametrize("name", WHOLE)
def test_single_pictures_and_their_previews_pass(name):
    require_whole(samples_of({f"ant/{name}": WHOLE[name]}))


@pytest.mark.parametrize(
    ("photo", "masks", "patterns"),
    [
        ("{c}/{c} ({i}).png", ["{c}/{c} ({i})_mask.png"], ["*_mask.*"]),
        ("{c}/x_{i}.png", ["{c}/x_{i}_mask.png", "{c}/x_{i}_mask_1.png"], ["*_mask.*", "*_mask_[0-9].*"]),
        ("{c}/{i}.jpg", ["{c}/mask_{i}.png"], ["mask_*"]),
        ("{c}/{i}.jpg", ["{c}/{i}_seg.jpg"], ["*_seg.*"]),
        ("{c}/{i}.jpg", ["{c}/{i}-[roi].png"], ["*-[[]roi].*"]),
        ("{c}/{i}.jpg", ["{c}/{i}.png"], ["*.png"]),
        ("{c}/{i}_sat.jpg", ["{c}/{i}_mask.png"], ["*_mask.*"]),
        ("{c}/images/{i}.png", ["{c}/masks/{i}.png"], ["masks"]),
        ("{c}/{i}.jpg", ["{c}/GT/{i}.png"], ["GT"]),
        ("images/{c}/{i}.jpg", ["ground_truth/{c}/{i}_m.png"], ["ground_truth"]),
    ],
)
def test_masks_stop_with_the_patterns_that_leave_them_out(photo, masks, patterns):
    with pytest.raises(OptionNeededError) as caught:
        require_no_masks(samples_of(each({photo: PHOTO} | dict.fromkeys(masks, MASK))))
    assert (caught.value.option, caught.value.value) == ("exclude", patterns)


def test_a_mask_whose_photo_is_missing_is_left_out_too():
    with pytest.raises(OptionNeededError, match="12 files"):
        require_no_masks(samples_of(each({"{c}/{i}.png": PHOTO, "{c}/{i}_mask.png": MASK}) | {"ant/9_mask.png": MASK}))


@pytest.mark.parametrize(
    ("masks", "photo"), [("{c}/{i}.png", "ant/other.png"), ("{c}/{i}_mask.png", "ant/gas_mask.png")]
)
def test_no_pattern_is_offered_that_would_leave_out_a_photo(masks, photo):
    with pytest.raises(InputError, match=r"ant/0\.jpg") as caught:
        require_no_masks(samples_of(each({"{c}/{i}.jpg": PHOTO, masks: MASK}) | {photo: PHOTO}))
    assert not isinstance(caught.value, OptionNeededError)


@pytest.mark.parametrize(
    "forms",
    [
        {"{c}/{i}.png": PHOTO, "{c}/{i}_flipped.png": PHOTO.rotate(180)},
        {"{c}/{i}.png": MASK, "{c}/{i}_flipped.png": MASK.rotate(180)},
        {"{c}/{i}.png": PHOTO, "{c}/{i}.jpg": PHOTO},
        {"{c}/{i}.png": PHOTO, "{c}/{i}_logo.png": MASK.resize((20, 20))},
        {"photos/{i}.png": PHOTO, "drawings/{i}.png": MASK},
        {"mask/{i}.png": PHOTO, "bare/{i}.png": PHOTO},
    ],
    ids=["flipped photos", "flipped drawings", "two formats", "another size", "numbered classes", "faces in masks"],
)
def test_namesakes_that_are_no_masks_pass(forms):
    require_no_masks(samples_of(each(forms)))


@pytest.mark.parametrize("check", CHECKS)
def test_a_table_s_rows_and_damaged_files_are_passed_over(check):
    check(as_images(numbered(np.zeros((4, 6)), np.arange(4) % 2, ""), [2, 3]))
    check(samples_of(each({"{c}/{i}.png": PHOTO, "{c}/{i}_mask.png": saved("png", MASK)[:60]})))
