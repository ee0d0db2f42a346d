import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.linear_model import Ridge as RidgeRegression

from lplc import SVM, Ridge, Softmax

pytestmark = pytest.mark.usefixtures("_declared_values")


def test_ridge_equals_scikit_learn_on_one_hot_labels(train, digits):
    X, y = train
    expected = RidgeRegression(alpha=0.03, fit_intercept=False).fit(X, y[:, None] == np.unique(y))
    assert_allclose(
        Ridge(lam=0.03).fit(X, y).decision_function(digits.X_test), expected.predict(digits.X_test), atol=1e-11
    )


@pytest.mark.parametrize("solver", ["liblinear", "gram"])
def test_the_svm_zeroes_the_gradient_of_its_objective(train, solver):
    X, y = train
    model = SVM(C=10, solver=solver, tol=1e-9).fit(X, y)
    signs = np.where(y[:, None] == model.classes_, 1, -1)
    pulls = 2 * 10 * signs * np.maximum(0, 1 - signs * model.decision_function(X))
    assert np.abs(model.coef_).max() > 1
    assert_allclose(model.coef_, pulls.T @ X, atol=1e-4)
    assert_allclose(model.intercept_, pulls.sum(axis=0), atol=1e-4)


@pytest.mark.parametrize(("n_classes", "weight"), [(2, 1), (10, 0.01), (10, 1e4)])
def test_the_svms_solvers_agree(digits, n_classes, weight):
    X, y = np.tile(digits.X[digits.y < n_classes], (2, 1)), np.tile(digits.y[digits.y < n_classes], 2)
    models = (SVM(C=weight, solver=solver, tol=1e-11, max_iter=10**4).fit(X, y) for solver in ("gram", "liblinear"))
    assert_allclose(*(model.decision_function(digits.X_test) for model in models), atol=2e-3)


def test_the_gram_solver_warns_when_it_stops_early(digits):
    with pytest.warns(ConvergenceWarning):
        SVM(solver="gram", max_iter=1).fit(digits.X, digits.y)


@pytest.mark.parametrize("n_classes", [2, 10])
def test_softmax_zeroes_the_gradient_of_its_objective(train, n_classes):
    X, y = (part[train[1] < n_classes] for part in train)
    model = Softmax(C=10, tol=1e-10).fit(X, y)
    pulls = 10 * ((y[:, None] == model.classes_) - softmax(X @ model.coef_.T + model.intercept_, axis=1))
    assert np.abs(model.coef_).max() > 0.5
    assert_allclose(model.coef_, pulls.T @ X, atol=1e-5)
    assert_allclose(pulls.sum(axis=0), 0, atol=1e-5)


@pytest.mark.filterwarnings("ignore:.C. was deprecated")  # its successor is not in the oldest scikit-learn
def test_softmax_equals_scikit_learn(train, digits):
    peer = LogisticRegression(C=30, solver="newton-cg", tol=1e-12).fit(*train)
    scores = Softmax(C=30, tol=1e-12).fit(*train).decision_function(digits.X_test)
    assert_allclose(softmax(scores, axis=1), peer.predict_proba(digits.X_test), atol=1e-6)


def test_softmax_reaches_its_optimum_where_the_loss_is_far_below_the_tolerance(digits):
    X, y = digits.X[::5], digits.y[::5]
    model = Softmax(C=1e10).fit(X, y)
    pulls = 1e10 * ((y[:, None] == model.classes_) - softmax(model.decision_function(X), axis=1))
    assert np.linalg.norm(model.coef_ - pulls.T @ X) < 1e-3 * np.linalg.norm(model.coef_)


def test_softmax_warns_when_it_stops_early(digits):
    with pytest.warns(ConvergenceWarning):
        Softmax(max_iter=1).fit(digits.X, digits.y)


def test_the_gram_solver_finds_the_hard_margin_at_a_huge_weight(digits):
    X, y = digits.X[::5], digits.y[::5]
    margins = np.where(y[:, None] == np.unique(y), 1, -1) * SVM(C=1e10, solver="gram").fit(X, y).decision_function(X)
    assert_allclose(margins.min(axis=0), 1, atol=1e-4)
