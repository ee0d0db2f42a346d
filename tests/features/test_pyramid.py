import gc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.spatial.distance import cdist

from lplc.data.images import Images
from lplc.errors import InputError
from lplc.features import pyramid
from lplc.features.cache import Cache
from lplc.features.pipeline import Pipeline
from lplc.features.pyramid import SpatialPyramid, assign, pool
from lplc.workers import Cores

# One patch in each of the finest cells.
WORDS = np.array([[0, 0, 1, 1], [0, 2, 1, 1], [2, 2, 0, 1], [2, 2, 2, 0]])[..., None]
CENTERS = [np.arange(4) / 4 + 1 / 8] * 2


def test_sums_count_the_words_of_each_cell():
    cells = pool(WORDS, np.ones(WORDS.shape, "f4"), CENTERS, 3, 3, "sum") * 16
    assert_array_equal(cells[0] * 4, [5, 5, 6])
    assert_array_equal(cells[1:5] * 4, [[3, 0, 1], [0, 4, 0], [0, 0, 4], [2, 1, 1]])
    assert_array_equal(cells[5:] * 2, np.eye(3)[WORDS.ravel()])


def test_maxima_keep_the_strongest_weight_of_each_cell():
    weights = np.arange(1, 17, dtype="f4").reshape(WORDS.shape)
    cells = pool(WORDS, weights, CENTERS, 3, 2, "max")
    assert_array_equal(cells, [[16, 12, 15], [5, 0, 6], [0, 8, 0], [0, 0, 14], [16, 12, 15]])


def test_a_patch_belongs_to_the_cell_of_its_centre():
    centers = [np.array([0.3]), np.array([0.1, 0.45, 0.55])]
    cells = pool(np.array([[[0], [0], [1]]]), np.ones((1, 3, 1), "f4"), centers, 2, 2, "sum") * 3 * 2
    assert_allclose(cells, [[2, 1], [2, 0], [0, 1], [0, 0], [0, 0]])


@pytest.mark.parametrize("n_nearest", [1, 5])
def test_weights_fall_with_the_squared_distance(n_nearest):
    rng = np.random.RandomState(0)
    points, codebook = rng.rand(700, 8).astype("f4"), rng.rand(400, 8).astype("f4")
    distances = cdist(points, codebook, "sqeuclidean")
    words, weights = assign(points, codebook, n_nearest)
    nearest = np.sort(distances, axis=1)[:, :n_nearest]
    assert_allclose(np.take_along_axis(distances, words, axis=1), nearest, atol=1e-5)
    assert_allclose(weights, np.exp(-10 * nearest) / np.exp(-10 * nearest).sum(axis=1, keepdims=True), atol=1e-4)


def test_hard_assignment_sums_by_default_and_soft_takes_maxima(extract, textures):
    hard, soft = (extract([SpatialPyramid(words=8, assignment=way)], textures) for way in ("hard", "soft"))
    assert hard.shape == soft.shape == (12, 21 * 8)
    assert_allclose(hard.sum(axis=1), 1, rtol=1e-5)
    assert_array_equal(soft[:, :8], soft[:, 40:].reshape(12, 16, 8).max(axis=1))


def test_stripes_get_different_words_in_the_cells_where_they_lie(extract):
    stripes = np.tile(np.array([0, 0, 0, 255, 255, 255], np.uint8), (96, 8))
    image = Image.fromarray(np.hstack([stripes, np.vstack([stripes.T[:, :48]] * 2)]))
    cells = extract([SpatialPyramid(words=2, assignment="hard")], [image])[0].reshape(21, 2)[5:].reshape(4, 4, 2)
    left = cells[0, 0].argmax()
    assert not cells[:, 0, 1 - left].any()
    assert not cells[:, 3, left].any()
    assert cells[:, 3, 1 - left].all()


def test_any_size_of_image_gives_a_row(extract, textures):
    odd = [textures[0].resize(size) for size in [(1, 1), (5, 400), (2000, 3), (900, 700)]]
    rows = extract([SpatialPyramid(words=3)], [*textures, *odd, Image.new("L", (30, 30))])
    assert np.isfinite(rows).all()
    assert rows.any(axis=1).all()


@pytest.mark.slow
def test_the_result_depends_on_the_seed_and_not_on_the_workers(extract, textures, small_chunks, monkeypatch):
    alone = extract([SpatialPyramid(words=8)], textures)
    monkeypatch.setenv("LPLC_CACHE", "other")
    assert_array_equal(extract([SpatialPyramid(words=8)], textures, workers=2), alone)
    assert not np.allclose(extract([SpatialPyramid(words=8, seed=1)], textures), alone)


@pytest.mark.slow
def test_descriptors_serve_every_splits_codebook_change_no_feature_and_leave_no_file(textures, monkeypatch, tmp_path):
    described, describe = [], pyramid.descriptors
    monkeypatch.setattr(pyramid, "descriptors", lambda *arguments: described.append(1) or describe(*arguments))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    def features():
        images = Images(textures, list("abcdefghijkl"))
        pipeline = Pipeline([SpatialPyramid(words=8, mirror=True)], images, "test", Cores(1, 1), Cache())
        return [pipeline.features(np.arange(first, 12, 3))[np.arange(12)] for first in range(3)]

    remembered = features()
    gc.collect()
    assert (len(described), list(tmp_path.glob("lplc-*"))) == (2 * 12, [])
    monkeypatch.setenv("LPLC_CACHE", "other")
    monkeypatch.setattr(pyramid, "_MOST_REMEMBERED_BYTES", 0)
    assert_array_equal(features(), remembered)
    assert len(described) == 2 * 12 + 3 * (4 + 2 * 12)


def test_more_words_than_descriptors_are_refused(extract):
    with pytest.raises(InputError, match=r"spatial_pyramid.words is 1024, .* only 1 distinct"):
        extract([SpatialPyramid()], [Image.new("L", (64, 64))])
