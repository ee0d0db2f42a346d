"""RSC against a transcription that weighs, projects and solves for each query in full."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.linear_model import LassoLars, Ridge
from sklearn.preprocessing import normalize

import lplc
from lplc.methods.representation import rsc

pytestmark = pytest.mark.usefixtures("_declared_values")


def transcribed(X, y, query, *, lam, penalty, n_components):
    atoms, target, errors = normalize(X), query / np.linalg.norm(query), query - X.mean(axis=0)
    for _ in range(3):
        delta = np.sort(errors**2)[int(np.ceil(0.7 * len(errors))) - 1]
        weights = 1 / (1 + np.exp(np.minimum(8 * errors**2 / delta - 8, 500)))
        seen_atoms, seen = atoms * weights, target * weights
        if n_components:
            components = PCA(n_components, svd_solver="full").fit(X).components_
            seen_atoms, seen = normalize(seen_atoms @ components.T), normalize([components @ seen])[0]
        if penalty == "l2":
            code = Ridge(alpha=lam, fit_intercept=False).fit(seen_atoms.T, seen).coef_
        else:
            peer = LassoLars(alpha=1e6 * lam * np.linalg.norm(seen) / len(seen), fit_intercept=False)
            code = peer.fit(seen_atoms.T, 1e6 * seen).coef_ / 1e6
        errors = target - code @ atoms
    return [-np.sum((seen - code[y == label] @ seen_atoms[y == label]) ** 2) for label in np.unique(y)]


@pytest.mark.parametrize("n_components", [None, 12])
@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_it_equals_its_transcription(train, digits, monkeypatch, penalty, n_components):
    monkeypatch.setattr(rsc, "_RIDGE_TOL", 1e-12)
    monkeypatch.setattr(rsc, "_LEAST_WEIGHT", 0)
    noise, settings = np.random.RandomState(0).rand, {"lam": 0.01, "penalty": penalty, "n_components": n_components}
    X, queries = 5 * train[0] + 0.1 * noise(*train[0].shape), 5 * digits.X_test[:4] + 0.1 * noise(4, 64)
    model = lplc.RSC(**settings, tau=0.7, max_iter=3, tol=0).fit(X, train[1])
    expected = [transcribed(X, train[1], query, **settings) for query in queries]
    assert_allclose(model.decision_function(queries), expected, atol=1e-6)


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_it_sees_through_replaced_pixels_where_crc_does_not(penalty):
    rng, labels = np.random.RandomState(0), np.repeat(np.arange(8), 4)
    faces = 0.3 + 0.03 * rng.randn(8, 400)
    X, queries = (faces[labels] + 0.005 * rng.randn(32, 400) for _ in range(2))
    queries = np.where(rng.rand(32, 400) < 0.4, 2 * rng.rand(32, 400), queries)
    assert lplc.RSC(penalty=penalty, tau=0.6).fit(X, labels).score(queries, labels) == 1
    assert lplc.CRC().fit(normalize(X), labels).score(normalize(queries), labels) < 0.6


def test_more_components_than_the_samples_have_are_refused(digits):
    with pytest.raises(ValueError, match="n_components must be at most 19 for these samples"):
        lplc.RSC(n_components=20).fit(digits.X[:20], digits.y[:20])
