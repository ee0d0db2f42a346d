import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge as RidgeRegression

from lplc import CRC, SVM, Ridge


@pytest.fixture(params=[1, 5], ids=["more samples than features", "fewer"])
def train(request, digits):
    shuffled = np.random.RandomState(0).permutation(len(digits.y))[:: request.param]
    return digits.X[shuffled], digits.y[shuffled]


def test_crc_equals_one_solve_per_query(train, digits):
    X, y = train
    model = CRC(lam=0.03).fit(X, y)
    for query, scores in zip(digits.X_test[:5], model.decision_function(digits.X_test[:5]), strict=True):
        code = np.linalg.solve(X @ X.T + 0.03 * np.eye(len(X)), X @ query)
        parts = [np.where(y == label, code, 0) for label in model.classes_]
        assert_allclose(-scores, [np.linalg.norm(query - part @ X) / np.linalg.norm(part) for part in parts])


def test_ridge_equals_scikit_learn_on_one_hot_labels(train, digits):
    X, y = train
    expected = RidgeRegression(alpha=0.03, fit_intercept=False).fit(X, y[:, None] == np.unique(y))
    assert_allclose(
        Ridge(lam=0.03).fit(X, y).decision_function(digits.X_test), expected.predict(digits.X_test), atol=1e-11
    )


def test_the_svm_zeroes_the_gradient_of_its_objective(train):
    X, y = train
    model = SVM(C=10, tol=1e-9).fit(X, y)
    signs = np.where(y[:, None] == model.classes_, 1, -1)
    pulls = 2 * 10 * signs * np.maximum(0, 1 - signs * model.decision_function(X))
    assert np.abs(model.coef_).max() > 1
    assert_allclose(model.coef_, pulls.T @ X, atol=1e-4)
    assert_allclose(model.intercept_, pulls.sum(axis=0), atol=1e-4)
