import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.datasets import make_circles
from sklearn.metrics.pairwise import rbf_kernel

import lplc
from lplc.methods.blend import auto, selection


@pytest.fixture(scope="module")
def model(digits):
    return lplc.AutoClassifier(random_state=0).fit(digits.X, digits.y)


def test_the_factor_has_the_least_log_loss_with_one_more_guess():
    rng, labels = np.random.RandomState(0), np.arange(90) % 5
    scores = selection.standardized(rng.randn(90, 5) + 2 * np.eye(5)[labels], 1.0)
    targets = (90 * np.eye(5)[labels] + 1 / 5) / 91
    best = minimize_scalar(lambda factor: -np.sum(targets * log_softmax(factor * scores, axis=1)) / 90, (1, 3))
    loss, factor = selection.calibrated(scores, labels, 20.0)
    assert (loss, factor) == (pytest.approx(best.fun, rel=1e-3), pytest.approx(best.x, rel=0.02))


def test_candidates_whose_mistakes_differ_are_blended_and_noise_is_not():
    rng, labels = np.random.RandomState(0), np.arange(300) % 5
    first, second = (selection.standardized(rng.randn(300, 5) + 1.5 * np.eye(5)[labels], 1.0) for _ in range(2))
    chosen, _ = selection.choose([selection.standardized(rng.randn(300, 5), 1.0), first, first, second], labels, 4)
    assert sorted(chosen) == [1, 1, 3, 3]


def test_a_kernels_view_has_the_kernels_inner_products(digits):
    blend = lplc.AutoClassifier()
    blend._set_landmarks(digits.X)
    samples, queries = (blend._view(1, rows) for rows in (digits.X, digits.X_test))
    assert_allclose(queries @ samples.T, rbf_kernel(digits.X_test, digits.X, 0.5 / blend._median), atol=1e-6)
    assert_allclose(np.linalg.norm(queries, axis=1), 1)


def test_its_probabilities_are_about_as_sure_as_it_is_right(model, digits):
    probabilities = model.predict_proba(digits.X_test)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(probabilities.argmax(axis=1), model.predict(digits.X_test))
    assert probabilities.max(axis=1).mean() == pytest.approx(model.score(digits.X_test, digits.y_test), abs=0.04)


def test_it_takes_a_kernel_where_no_linear_method_will_do_and_grades_two_classes():
    (X, y), (queries, truth) = (make_circles(120, noise=0.1, factor=0.5, random_state=seed) for seed in (0, 1))
    blend = lplc.AutoClassifier(random_state=0).fit(X, y)
    assert blend.score(queries, truth) > 0.95
    assert "rbf kernel" in blend.best_params_["blend"]
    assert len(np.unique(blend.predict_proba(queries).round(2))) > 20


def test_a_model_file_keeps_the_probabilities_and_the_choice(model, digits):
    lplc.save_model(model, "auto.lplc")
    loaded = lplc.load_model("auto.lplc")
    assert_array_equal(loaded.predict_proba(digits.X_test), model.predict_proba(digits.X_test))
    assert loaded.best_params_ == model.best_params_
    assert len(loaded.members_) == model.best_params_["blend"].count("%") > 1


@pytest.mark.parametrize(
    ("n_others", "message"), [(1, "fixed one of CRC .* not calibrated"), (5, "could not be chosen for 1 class with")]
)
def test_single_samples_give_a_model_and_a_warning(digits, n_others, message):
    kept = np.concatenate([np.flatnonzero(digits.y == label)[: n_others if label else 1] for label in range(10)])
    with pytest.warns(lplc.ModelWarning, match=message):
        blend = lplc.AutoClassifier(random_state=0).fit(digits.X[kept], digits.y[kept])
    assert blend.score(digits.X_test, digits.y_test) > 0.5
    assert blend.predict(digits.X[kept[:1]]) == [0]


def test_many_samples_are_chosen_on_in_part_and_all_are_fitted(digits, monkeypatch):
    for name, limit in {"_MOST_TO_CHOOSE_ON": 80, "_MOST_LANDMARKS": 120, "_MOST_FOR_ONE_SYSTEM": 100}.items():
        monkeypatch.setattr(auto, name, limit)
    blend = lplc.AutoClassifier(random_state=0).fit(digits.X, digits.y)
    assert len(blend._landmarks) == 120
    assert "WDSRC" not in blend.best_params_["blend"]
    assert blend.score(digits.X_test, digits.y_test) > 0.9
