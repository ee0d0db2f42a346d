"""k-NN, LDA, DLSR and SVGDL, each by a second route."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge as RidgeRegression
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid

from lplc import DLSR, KNN, LDA, SVGDL
from lplc.methods.shared import svgdl

pytestmark = pytest.mark.usefixtures("_declared_values")


@pytest.mark.parametrize("n_neighbors", [1, 5])
def test_knn_decides_as_scikit_learns_wherever_the_vote_is_not_tied(train, digits, n_neighbors):
    peer = KNeighborsClassifier(n_neighbors).fit(*train)
    votes = np.sort(peer.predict_proba(digits.X_test), axis=1)
    queries = digits.X_test[votes[:, -1] > votes[:, -2]]
    assert len(queries) > 200
    assert_array_equal(KNN(n_neighbors=n_neighbors).fit(*train).predict(queries), peer.predict(queries))


def test_a_tied_vote_goes_to_the_nearer_class_also_far_from_the_origin():
    samples = 1e9 + np.array([[0.0], [1.0], [3.0], [4.0]])
    assert KNN(n_neighbors=4).fit(samples, list("aabb")).predict(1e9 + np.array([[1.9], [2.1]])).tolist() == ["a", "b"]


@pytest.mark.parametrize("shrinkage", [0.01, 0.5, 1])
def test_lda_has_scikit_learns_scores(train, digits, shrinkage):
    peer = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage).fit(*train)
    scores = LDA(shrinkage=shrinkage).fit(*train).decision_function(digits.X_test)
    assert_allclose(scores, peer.decision_function(digits.X_test), rtol=1e-7, atol=1e-6)


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::UserWarning")  # scikit-learn's, of single samples
def test_lda_takes_the_nearest_sample_where_each_class_has_one(digits):
    X, y = digits.X[:10], np.arange(10)
    assert_array_equal(LDA().fit(X, y).predict(digits.X_test), NearestCentroid().fit(X, y).predict(digits.X_test))


def test_dlsr_equals_ridge_fits_to_dragged_targets_and_then_the_nearest_sample(train, digits):
    X, y = train
    plain = np.eye(10)[y]
    targets, objectives = plain, []
    for _ in range(4):
        peer = RidgeRegression(alpha=0.3).fit(X, targets)
        outputs = peer.predict(X)
        targets = np.where(plain == 1, np.maximum(outputs, 1), np.minimum(outputs, 0))
        objectives.append(np.sum((outputs - targets) ** 2) + 0.3 * np.sum(peer.coef_**2))
    model = DLSR(lam=0.3, max_iter=4, tol=0).fit(X, y)
    assert_allclose(model.objective_, objectives)
    assert np.all(np.diff(objectives) < 0)
    nearest = KNeighborsClassifier(1).fit(outputs, y).predict(peer.predict(digits.X_test))
    assert_array_equal(model.predict(digits.X_test), nearest)
    assert_allclose(model.set_params(rule="largest").decision_function(X), outputs, atol=1e-9)


def test_svgdls_codes_solve_each_samples_own_system():
    rng = np.random.RandomState(0)
    X, D, U, goals, inside = rng.randn(6, 5), rng.randn(4, 5), rng.randn(3, 4), rng.randn(6, 3), rng.rand(6, 3) < 0.5
    system = D @ D.T + 0.2 * np.eye(4)
    codes = svgdl.guided_codes(X @ D.T @ np.linalg.inv(system), np.linalg.inv(system), U, goals, inside, 0.7)
    for x, code, goal, used in zip(X, codes, goals, inside, strict=True):
        assert_allclose((system + 0.7 * U[used].T @ U[used]) @ code, D @ x + 0.7 * goal[used] @ U[used])


@pytest.mark.parametrize("most_for_gram", [0, 1000])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_svgdls_machines_are_optimal_with_a_free_offset(tiny, monkeypatch, most_for_gram, n_classes):
    monkeypatch.setattr(svgdl, "_MOST_FOR_GRAM", most_for_gram)
    signs = 2 * np.eye(n_classes)[tiny.y % n_classes] - 1
    coef, intercept, _ = svgdl.machines(tiny.X, signs, 5.0, None)
    for column, weights, offset in zip(signs.T, coef, intercept, strict=True):

        def cost(point, column=column):
            return point[1:] @ point[1:] + 5 * np.sum(np.maximum(1 - column * (tiny.X @ point[1:] + point[0]), 0) ** 2)

        assert cost(np.r_[offset, weights]) == pytest.approx(minimize(cost, np.zeros(8)).fun, rel=1e-3)


def test_svgdl_lowers_its_objective_and_decides_by_its_machines_on_ridge_codes(train, digits):
    model = SVGDL(atoms_per_class=2, lam1=0.05, lam2=1e-3, tol=0, random_state=0).fit(*train)
    assert np.all(np.diff(model.objective_) < 0)
    assert np.linalg.norm(model.atoms_, axis=1).max() <= 1 + 1e-9
    codes = RidgeRegression(alpha=0.05, fit_intercept=False).fit(model.atoms_.T, digits.X_test.T).coef_
    assert_allclose(model.decision_function(digits.X_test), codes @ model.coef_.T + model.intercept_, atol=1e-9)
