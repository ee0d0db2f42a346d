"""Decoding of phones' formats, odd metadata, icons and TIFFs of many bands.

The HEIC fixtures hold LEVELS, and were saved with pillow-heif, since pi-heif only reads. rotated.heic is stored on its
side and has a thumbnail. burst.heic has a second image.
"""

import struct
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from lplc.data.images import FORMATS, as_shown, decode
from lplc.errors import InputError

FIXTURES = Path(__file__).parents[1] / "fixtures" / "images"
LEVELS = np.kron(np.array([[10, 90, 250], [170, 40, 130]], np.uint8), np.ones((32, 32), np.uint8))
GREY = Image.fromarray(LEVELS)
ON_ITS_SIDE = GREY.transpose(Image.Transpose.ROTATE_90)


def grey(path):
    return np.asarray(decode(Path(path)).convert("F"))


def oriented(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


@pytest.mark.parametrize("suffix", [".heic", ".heif", ".avif"])
def test_phones_extensions_are_those_of_images(suffix):
    assert Image.registered_extensions()[suffix] in FORMATS


def test_a_heic_photo_is_upright():
    assert_allclose(grey(FIXTURES / "rotated.heic"), LEVELS, atol=4)


def test_an_avif_photo_is_upright():
    ON_ITS_SIDE.save("a.avif", exif=oriented(6), quality=100)
    assert_allclose(grey("a.avif"), LEVELS, atol=2)


@pytest.mark.parametrize(
    "entry",
    [struct.pack("<HHI4s", 282, 2, 3, b"72"), struct.pack("<HHI4s", 296, 2, 3, b"cm")],
    ids=["text for a fraction", "text for a whole number"],
)
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_a_mistyped_tag_does_not_keep_a_photo_from_being_rotated(name, entry):
    exif = b"Exif\0\0II*\0" + struct.pack("<IHHHII", 8, 2, 274, 3, 1, 6) + entry + bytes(4)
    ON_ITS_SIDE.save(name, exif=exif, quality=100)
    assert_allclose(grey(name), LEVELS, atol=2)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_every_orientation_is_applied_once(name, orientation):
    GREY.save(name, exif=oriented(orientation))
    with Path(name).open("rb") as file:
        assert_array_equal(as_shown(decode(Path(name))), ImageOps.exif_transpose(Image.open(file)))


def tiff_of_bands(n_bands):
    tags = {256: 2, 257: 2, 258: 8, 259: 1, 262: 1, 273: 122, 277: n_bands, 278: 2, 279: 4 * n_bands}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    Path("bands.tif").write_bytes(b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4 + 4 * n_bands))


@pytest.mark.parametrize("n_bands", [5, 13])
def test_a_tiff_of_many_bands_is_named_as_one(n_bands):
    tiff_of_bands(n_bands)
    with pytest.raises(InputError, match=rf"bands\.tif .*TIFF of {n_bands} bands"):
        decode(Path("bands.tif"))


@pytest.mark.slow
def test_pillow_s_log_is_not_printed():
    tiff_of_bands(13)
    code = "import lplc.data.images, PIL.Image\ntry: PIL.Image.open('bands.tif')\nexcept OSError: print('refused')"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (result.stdout.strip(), result.stderr) == ("refused", "")


@pytest.mark.parametrize(("mode", "level"), [("RGBA", 255), ("LA", 255), ("RGBA", 238)])
def test_a_white_icon_is_shown_on_black(mode, level):
    icon = Image.new("L", GREY.size, level).convert(mode)
    icon.putalpha(GREY)
    icon.save("icon.png")
    assert_allclose(grey("icon.png"), LEVELS * (level / 255), atol=1)
    assert_array_equal(as_shown(icon), decode(Path("icon.png")))


def test_a_white_icon_with_a_transparent_colour_is_shown_on_black():
    Image.fromarray(np.uint8(LEVELS > 100) * 248 + 7).convert("P").save("icon.gif", transparency=7, optimize=False)
    assert_array_equal(grey("icon.gif"), (LEVELS > 100) * 255)


@pytest.mark.parametrize(
    ("levels", "alpha"),
    [
        (LEVELS, (LEVELS > 50) * 255),
        (220 + LEVELS // 8, (LEVELS > 50) * 255),
        (0 * LEVELS, LEVELS),
        (0 * LEVELS, LEVELS // 16),
    ],
    ids=["a cut-out photo", "a pale one", "a black icon", "a faint one"],
)
def test_other_transparent_images_stay_on_white(levels, alpha):
    Image.fromarray(np.dstack([levels, alpha]).astype(np.uint8)).save("a.png")
    assert_allclose(grey("a.png"), 255 - (255 - levels) * (alpha / 255), atol=1)


def test_threads_that_overlap_hear_no_warning_and_leave_no_filter(monkeypatch):
    GREY.save("a.png")
    first_is_in, second_is_in, first_is_out = (threading.Event() for _ in range(3))

    def overlapping(image):
        arrived, awaited = (second_is_in, first_is_out) if first_is_in.is_set() else (first_is_in, second_is_in)
        arrived.set()
        assert awaited.wait(30)
        warnings.warn("damaged metadata", stacklevel=1)
        return image.copy()

    monkeypatch.setattr("lplc.data.images.as_shown", overlapping)
    before = list(warnings.filters)
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(decode, Path("a.png"))
        first.add_done_callback(lambda _: first_is_out.set())
        assert first_is_in.wait(30)
        assert pool.submit(decode, Path("a.png")).result().size == first.result().size
    assert warnings.filters == before
