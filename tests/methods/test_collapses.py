"""Defaults that collapse on ordinary data say so, and their way out works."""

import numpy as np
import pytest
from scipy.io import loadmat
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

import lplc


@pytest.mark.parametrize("method", [lplc.FDDL, lplc.LRSDL, lplc.DLCOPAR])
def test_two_centred_classes(method):
    X, y = load_digits(n_class=2, return_X_y=True)
    with pytest.warns(lplc.ModelWarning, match="do not centre the samples"):
        method(random_state=0).fit(normalize(X[:100] - X.mean(axis=0)), y[:100])
    assert method(random_state=0).fit(normalize(X[:100]), y[:100]).score(normalize(X), y) > 0.98


def test_classes_that_span_all_features():
    X, y = load_digits(return_X_y=True)
    X = normalize(X @ PCA(10, svd_solver="full").fit(X).components_.T)
    with pytest.warns(lplc.ModelWarning, match="spans nearly all features"):
        poor = lplc.NSC().fit(X[:600], y[:600])
    assert lplc.NSC(lam=1).fit(X[:600], y[:600]).score(X, y) > poor.score(X, y) + 0.05


def test_jbdc_with_far_more_samples_than_atoms(real_data):
    isolet = loadmat(real_data("isolet/Isolet.mat"))
    X, y = normalize(isolet["X"]), isolet["Y"].ravel()
    train = np.concatenate([np.flatnonzero(y == label)[:20] for label in np.unique(y)])
    with pytest.warns(lplc.ModelWarning, match="raise atoms_per_class"):
        poor = lplc.JBDC(max_iter=40, random_state=0).fit(X[train], y[train])
    assert lplc.JBDC(random_state=0).fit(X[train], y[train]).score(X, y) > poor.score(X, y) + 0.1


@pytest.mark.parametrize(
    ("method", "way_out"),
    [(lplc.SRC, {"lam": 1e-4}), (lplc.FDDL, {"gamma": 1e-4}), (lplc.Ridge, {"lam": 1e-3}), (lplc.SVM, {"C": 1e4})],
)
def test_classes_that_differ_far_less_than_their_light_does(method, way_out):
    rng, labels = np.random.RandomState(0), np.arange(200) % 10
    faces = 1 + 0.012 * rng.randn(10, 100)[labels] + 0.1 * rng.randn(200, 6) @ rng.randn(6, 100)
    X = normalize(faces + 0.005 * rng.randn(200, 100))
    with pytest.warns(lplc.ModelWarning, match="weak directions.*: (lower|raise) "):
        poor = method().fit(X[:60], labels[:60])
    mended = method(**way_out).fit(X[:60], labels[:60])
    assert mended.score(X[60:], labels[60:]) > poor.score(X[60:], labels[60:]) + 0.1
