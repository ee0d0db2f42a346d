import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn import decomposition

from lplc.errors import InputError
from lplc.features import STEPS, pca
from lplc.features.pca import PCA
from lplc.features.projection import RandomProjection
from lplc.features.pyramid import SpatialPyramid
from lplc.features.step import Learning
from lplc.features.transforms import Center, Sqrt, UnitNorm


def rows(n_samples, n_features, seed=0):
    values = (np.random.RandomState(seed).randn(n_samples, n_features) * np.geomspace(1, 9, n_features) + 3).astype(
        "f4"
    )
    values.setflags(write=False)
    return values


def test_unit_norm_keeps_a_zero_sample_and_does_not_overflow(extract):
    assert_allclose(extract([UnitNorm()], np.array([[0, 0], [3e30, 4e30]], "f4")), [[0, 0], [0.6, 0.8]], rtol=1e-6)


def test_sqrt_keeps_the_sign(extract):
    assert_array_equal(extract([Sqrt()], np.array([[4, -9, 0]], "f4")), [[2, -3, 0]])


def test_center_subtracts_the_training_mean_of_the_steps_before_it(extract):
    assert_array_equal(extract([Sqrt(), Center()], np.array([[1], [9], [100]], "f4"), train=[0, 1]), [[-1], [1], [8]])


@pytest.mark.parametrize("most_in_float64", [0, 4096])
@pytest.mark.parametrize("shape", [(1300, 12), (30, 1500)])
def test_pca_agrees_with_scikit_learn(extract, monkeypatch, shape, most_in_float64):
    monkeypatch.setattr(pca, "_MOST_IN_FLOAT64", most_in_float64)
    values, train = rows(*shape), np.arange(shape[0] - 5)
    expected = decomposition.PCA(6, svd_solver="full").fit(values[train].astype(float)).transform(values)
    assert_allclose(extract([PCA(n_components=6)], values, train), expected, atol=1e-3 * np.abs(expected).max())


@pytest.mark.parametrize(
    ("values", "n_components", "message"),
    [
        (rows(20, 50), 10, "is 10, but it is fitted on 10 samples, .* at most 9 components.*fit_on: all"),
        (rows(20, 4), 5, "is 5, but there are only 4 features"),
        (np.tile(rows(4, 50), (5, 1)), 4, "depend on others.* which gives at most 3"),
        (1e3 + rows(20, 2) @ rows(2, 6), 3, "depend on others.* which gives at most 2"),
        (np.ones((20, 5), "f4"), 1, "at most 0"),
    ],
)
def test_pca_refuses_more_components_than_the_data_has(extract, values, n_components, message):
    with pytest.raises(InputError, match=f"pca.n_components.*{message}"):
        extract([PCA(n_components=n_components)], values, train=range(10))


def test_pca_takes_features_of_very_unequal_scales(extract):
    values = rows(300, 6) * np.float32([1e6, 1, 1, 1, 1, 1])
    expected = decomposition.PCA(6, svd_solver="full").fit(values.astype(float)).explained_variance_
    assert_allclose(extract([PCA(n_components=6)], values).var(axis=0, ddof=1), expected, rtol=1e-2)


def test_pca_refuses_before_the_extraction(extract, textures, tmp_path):
    with pytest.raises(InputError, match="n_components is 12"):
        extract([SpatialPyramid(words=4), PCA(n_components=12, fit_on="all")], textures)
    assert not (tmp_path / "cache").exists()


def test_random_projection_keeps_distances_and_follows_its_seed(extract):
    values = rows(10, 300, seed=7)  # with the projection's own seed, they would be its first rows
    first, second = (extract([RandomProjection(n_components=2000, seed=seed)], values) for seed in (0, 1))
    assert_allclose(np.linalg.norm(first - first[0], axis=1), np.linalg.norm(values - values[0], axis=1), rtol=0.06)
    assert not np.allclose(first, second)


def test_a_huge_projection_is_refused(extract):
    with pytest.raises(InputError, match=r"random_projection.n_components is 1000000, .* limit is 536870"):
        extract([RandomProjection(n_components=10**6)], rows(2, 1000))


OPTIONS = {"standardize": {}, "center": {}, "kernel": {}, "pca": {"n_components": 3}, "spatial_pyramid": {"words": 6}}


@pytest.mark.parametrize("name", [name for name, step in STEPS.items() if issubclass(step, Learning)])
def test_a_step_sees_no_test_sample_unless_told_to(extract, textures, name):
    if name == "spatial_pyramid":
        values, changed = (
            textures,
            [*textures[:8], *(image.transpose(Image.Transpose.ROTATE_90) for image in textures[8:])],
        )
    else:
        values, changed = rows(12, 9), np.vstack([rows(12, 9)[:8], rows(4, 9, seed=1)])
    for options, blind in [({}, True), ({"fit_on": "all"}, False)]:
        steps = [STEPS[name](**OPTIONS[name], **options)]
        before, after = (extract(steps, samples, train=range(8)) for samples in (values, changed))
        assert np.array_equal(before[:8], after[:8]) == blind
    steps = [STEPS[name](**OPTIONS[name])]
    assert not np.allclose(extract(steps, values, train=range(8)), extract(steps, values, train=range(4, 12)))
