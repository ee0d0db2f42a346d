import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn.kernel_ridge import KernelRidge

import lplc
from lplc.features.kernel import Kernel


@pytest.mark.parametrize(("kind", "power"), [("rbf", 2), ("laplacian", 1)])
def test_ridge_regression_on_its_features_is_kernel_ridge_regression(digits, kind, power):
    X, y, step = digits.X[:51].astype(np.float32), digits.y[:51], Kernel(kind=kind, gamma=0.7)
    state = step.fit(X)
    scores = lplc.Ridge(lam=0.1).fit(step.apply(X, state), y).decision_function(step.apply(digits.X_test, state))
    kernel, of_queries = (np.exp(-0.7 * (cdist(rows, X) / np.median(pdist(X))) ** power) for rows in (X, digits.X_test))
    peer = KernelRidge(alpha=0.1, kernel="precomputed").fit(kernel, np.eye(10)[y])
    assert_allclose(scores, peer.predict(of_queries), atol=1e-4)


def test_a_choice_of_landmarks_follows_the_seed_and_copies_do_no_harm(digits):
    X = np.tile(digits.X[:30].astype(np.float32), (3, 1))
    first, again, other = (Kernel(most_landmarks=40, seed=seed).fit(X) for seed in (0, 0, 1))
    assert_array_equal(first["map"], again["map"])
    assert not np.array_equal(first["landmarks"], other["landmarks"])
    features = Kernel().apply(first["landmarks"], first)
    assert features.shape == (40, 40)
    assert_allclose(np.linalg.norm(features, axis=1), 1, atol=1e-5)
    assert np.isfinite(Kernel().apply(X, Kernel().fit(np.ones((4, 64), np.float32)))).all()


@pytest.mark.slow
def test_it_serves_a_search_and_a_model_file(cli, small, digits):
    protocol = {"train_per_class": 10, "splits": 1, "tune": "per-split", "search": "race", "folds": 2}
    grid = [[{"kernel": {"gamma": gamma}}] for gamma in (0.5, 200)]
    config = small(protocol=protocol, feature_grid=grid, methods={"crc": {"grid": {"lambda": [0.01]}}})
    assert lplc.run(config, jobs=1)["accuracy"].item() > 88
    assert (
        cli("fit", small(features=[{"kernel": {"most_landmarks": 60}}]), "--method", "crc", "--out", "m").exit_code == 0
    )
    assert lplc.load_model("m").estimator.n_features_in_ == 60
