"""`join`, `mirror`, `color_histogram` and `standardize`."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
from sklearn.preprocessing import normalize, scale

from lplc.config.loading import load_config
from lplc.config.variants import with_settings
from lplc.errors import InputError
from lplc.features import STEPS
from lplc.features.color import ColorHistogram
from lplc.features.join import Join
from lplc.features.pca import PCA
from lplc.features.pixels import Pixels
from lplc.features.transforms import Center, Sqrt, Standardize

IMAGE_STEPS = {"pixels": {}, "dense_sift": {}, "color_histogram": {"rings": 2}, "spatial_pyramid": {"words": 4}}


@pytest.mark.parametrize("name", IMAGE_STEPS)
def test_a_mirror_gives_the_mean_of_both_images_features(extract, textures, name):
    both, n = [*textures, *map(ImageOps.mirror, textures)], len(textures)
    plain, mirrored = (
        extract([STEPS[name](**IMAGE_STEPS[name], mirror=mirror)], both, train=range(n)) for mirror in (False, True)
    )
    assert_allclose(mirrored[:n], (plain[:n] + plain[n:]) / 2, atol=1e-6)
    assert_allclose(mirrored[:n], mirrored[n:], atol=1e-6)


def test_the_crop_is_mirrored_and_not_the_whole_image(extract, textures):
    options = {"crop": [2, 4, 20, 30], "size": [26, 18]}
    plain = extract([Pixels(**options)], textures).reshape(-1, 26, 18)
    mirrored = extract([Pixels(**options, mirror=True)], textures).reshape(-1, 26, 18)
    assert_allclose(mirrored, (plain + plain[..., ::-1]) / 2, atol=1e-6)


def test_a_mirror_costs_only_the_mirror_images_once_the_others_are_cached(extract, textures, work):
    step = STEPS["spatial_pyramid"]
    extract([step(words=4)], textures)
    work.clear()
    extract([step(words=4, mirror=True)], textures)
    assert work == ["spatial_pyramid"] * len(textures)


def test_a_join_lays_its_branches_side_by_side_at_equal_length(extract, textures):
    branches = [[Pixels(size=[4, 4]), Center(), PCA(n_components=3)], [ColorHistogram(bins=[1, 1, 5]), Sqrt()]]
    train = range(8)
    expected = np.hstack([normalize(extract(branch, textures, train)) for branch in branches]) / np.sqrt(2)
    assert_allclose(extract([Join(branches=branches)], textures, train), expected, atol=1e-6)
    assert Join(branches=branches).width(None) == 8


def test_a_join_of_rows_learns_from_the_training_part_alone(extract):
    rows = np.random.RandomState(0).rand(10, 3).astype("f4")
    steps = [Sqrt(), Join(branches=[[], [Standardize()]])]
    before = extract(steps, rows, train=range(6))
    roots = np.sqrt(rows[:6], dtype=float)
    assert_allclose(before[:6], np.hstack([normalize(roots), normalize(scale(roots))]) / np.sqrt(2), atol=1e-5)
    rows[6:] *= 9
    assert_array_equal(extract(steps, rows, train=range(6))[:6], before[:6])


def test_a_constant_feature_is_standardised_to_zero(extract):
    assert_array_equal(extract([Standardize()], np.array([[0.1, 1], [0.1, 3]], "f4")), [[0, -1], [0, 1]])


def test_the_histogram_has_each_rings_colours(extract):
    image = Image.new("RGB", (200, 100), (0, 0, 250))
    image.paste((0, 250, 0), (50, 25, 150, 75))
    inner, _, outer = extract([ColorHistogram(bins=[6, 2, 2], rings=3)], [image]).reshape(3, 6, 2, 2)
    assert [np.unravel_index(ring.argmax(), ring.shape) for ring in (inner, outer)] == [(1, 1, 1), (3, 1, 1)]
    assert_allclose([inner.sum(), outer.sum()], 1 / 3, rtol=1e-5)


def test_the_hues_form_a_circle_and_grey_is_the_same_in_every_mode(extract):
    images = [Image.new(mode, (5, 1), level) for mode, level in [("L", 90), ("F", 90.0), ("RGB", (90,) * 3)]]
    *greys, red = extract([ColorHistogram(bins=[8, 2, 2])], [*images, Image.new("RGB", (9, 9), "red")])
    assert_array_equal(greys[1:], greys[:2])
    hues = red.reshape(8, -1).sum(axis=1)
    assert hues[0] > hues[1] == pytest.approx(hues[-1]) and hues[1] > hues[4]  # noqa: PT018


def test_a_branch_without_an_image_step_gets_pixels_and_a_sweep_reaches_into_it(config):
    loaded = load_config(config({"join": [["sqrt"], [{"color_histogram": {"rings": 2}}]]}, "unit_norm"))
    assert [step.name for step in loaded.features[0].parts()] == ["pixels", "sqrt", "color_histogram"]
    changed = with_settings(loaded, {"features.color_histogram.rings": 3}, Path())
    assert (loaded.features[0].width(None), changed.features[0].width(None)) == (1024 + 512, 1024 + 768)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([{"join": ["pixels", "sqrt"]}], r"features\[0\].join: must be two or more lists"),
        ([{"join": [["pixels"]]}], "must be two or more lists"),
        ([{"join": [["pixels"], ["sqrt", {"pca": {}}]]}], r"features\[0\].join\[1\]\[1\].pca.n_components: is missing"),
        (["pixels", {"join": [[], ["pixels"]]}], r"features\[1\].join\[1\]\[0\]: pixels needs images"),
        ([{"color_histogram": {"bins": [8]}}], r"bins: must be \[hues"),
        ([{"sqrt": {"mirror": True}}], "sqrt.mirror"),
    ],
)
def test_mistakes_are_named(config, steps, message):
    with pytest.raises(InputError, match=message):
        load_config(config(*steps))


@pytest.mark.slow
def test_the_table_tells_of_the_steps_within_a_join(cli, config):
    steps = {"join": [[{"pixels": {"mirror": True}}, {"center": {"fit_on": "all"}}], ["color_histogram"]]}
    result = cli("run", config(steps), "--jobs", 1)
    assert result.exit_code == 0, result.stderr
    assert all(words in result.stdout for words in ("mirror image", "joined with", "the mean"))
    assert cli("report", "results/small").exit_code == 0
