import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from lplc.errors import InputError
from lplc.features.pixels import Pixels

RAMP = np.arange(24, dtype=np.uint8).reshape(4, 6) * 10


def test_pixels_are_grey_levels_row_by_row(extract):
    assert_allclose(extract([Pixels(size=[4, 6])], [Image.fromarray(RAMP)]), [RAMP.ravel() / 255], rtol=1e-6)


def test_the_crop_is_left_top_right_bottom(extract):
    features = extract([Pixels(size=[2, 3], crop=[1, 2, 4, 4])], [Image.fromarray(RAMP)])
    assert_allclose(features, [RAMP[2:4, 1:4].ravel() / 255], rtol=1e-6)


def test_a_crop_outside_the_image_is_refused(extract):
    with pytest.raises(InputError, match="6 wide and 4 high"):
        extract([Pixels(crop=[0, 0, 4, 6])], [Image.fromarray(RAMP)])


def test_shrinking_averages_and_does_not_sample(extract):
    stripes = Image.fromarray(np.tile(np.array([0, 255], np.uint8), (64, 32)))
    assert_allclose(extract([Pixels(size=[4, 4])], [stripes]), 0.5, atol=0.03)


def test_colour_gives_true_grey_levels(extract):
    assert_allclose(extract([Pixels(size=[1, 1])], [Image.new("RGB", (5, 3), (255, 0, 0))]), [[0.299]], atol=1e-6)
