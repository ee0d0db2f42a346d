"""What every registered method must do. A new method is tested here unasked."""

import re
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ParameterGrid
from sklearn.utils.estimator_checks import parametrize_with_checks

import lplc
from lplc.methods import METHODS, base

# A value for each parameter that is no method's default.
OTHER_VALUES = {
    "atoms_per_class": [3],
    "shared_atoms": [0],
    "lam": [0.3],
    "gamma": [0.7],
    "eta": [0.01],
    "beta": [0.7],
    "C": [0.5],
    "n_neighbors": [4],
    "delta": [0.2],
    "rule": ["normalized", "l1"],
    "solver": ["paper"],
    "max_iter": [2],
    "tol": [0.1],
    "dtype": ["float32"],
    "random_state": [1],
}


def make(name, **params):
    seed = {"random_state": 0} if "random_state" in METHODS[name].domains else {}
    return METHODS[name](**{**seed, **params})


def scores(model, digits):
    return model.fit(digits.X, digits.y).decision_function(digits.X_test)


@pytest.fixture(params=METHODS)
def name(request):
    return request.param


@parametrize_with_checks([method() for method in METHODS.values()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_is_public_and_documented(name):
    method = METHODS[name]
    assert method.__name__ in lplc.__all__
    assert getattr(lplc, method.__name__) is method
    assert set(method.domains) == set(method().get_params())
    documented = method.__doc__.split("Parameters")[1].split("Attributes")[0]
    assert set(re.findall(r"\w+", " ".join(re.findall(r"^ {0,4}(\w[\w, ]*)$", documented, re.M)))) >= set(
        method.domains
    )
    assert "Decision rule" in method.__doc__
    assert "References" in method.__doc__


def test_the_defaults_are_usable(name, digits):
    # Least squares on one-hot labels has one hyperplane for a class, and does not aim at the margin.
    floor = 0.85 if name == "ridge" else 0.88
    assert make(name).fit(digits.X, digits.y).score(digits.X_test, digits.y_test) >= floor


def test_the_default_grid_is_valid_and_brackets_the_defaults(name):
    method = METHODS[name]
    for setting in ParameterGrid(method.grid):
        method(**setting).check_params()
    for parameter, values in method.grid.items():
        assert min(values) < method().get_params()[parameter] < max(values)


@pytest.mark.parametrize("classes", [np.arange(10) ** 2 - 7, np.array(list("abcdefghij"))], ids=["gaps", "text"])
def test_renaming_the_classes_changes_nothing(name, digits, classes):
    plain, renamed = make(name).fit(digits.X, digits.y), make(name).fit(digits.X, classes[digits.y])
    assert_array_equal(renamed.decision_function(digits.X_test), plain.decision_function(digits.X_test))
    assert_array_equal(renamed.predict(digits.X_test), classes[plain.predict(digits.X_test)])


@pytest.mark.parametrize(("name", "parameter"), [(name, p) for name, method in METHODS.items() for p in method.domains])
def test_each_parameter_changes_something(name, parameter, digits):
    default = scores(make(name), digits)
    for value in OTHER_VALUES[parameter]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            assert np.abs(scores(make(name, **{parameter: value}), digits) - default).max() > 1e-9


@pytest.mark.parametrize("value", [-1, float("nan"), float("inf"), True, "much", [1]])
def test_a_wrong_value_names_its_parameter(name, digits, value):
    for parameter in METHODS[name].domains:
        with pytest.raises(ValueError, match=f"^{parameter} must be"):
            make(name, **{parameter: value}).fit(digits.X, digits.y)


def test_the_batch_size_changes_nothing(name, digits, monkeypatch):
    model = make(name)
    whole = scores(model, digits)
    monkeypatch.setattr(base, "_BATCH", 7)
    assert_allclose(model.decision_function(digits.X_test), whole, rtol=1e-9, atol=1e-11)


def test_the_same_seed_gives_the_same_result(name, digits):
    assert_array_equal(scores(make(name), digits), scores(make(name), digits))


def test_float32_input_gives_the_same_predictions_and_stays_unchanged(name, digits):
    X, X_test = digits.X.astype(np.float32), digits.X_test.astype(np.float32)
    assert_array_equal(make(name).fit(X, digits.y).predict(X_test), scores(make(name), digits).argmax(axis=1))
    assert_array_equal(X, digits.X.astype(np.float32))
    assert_array_equal(X_test, digits.X_test.astype(np.float32))


def test_two_classes_get_one_score(name, digits):
    train, test = np.isin(digits.y, (3, 6)), np.isin(digits.y_test, (3, 6))
    model = make(name).fit(digits.X[train], digits.y[train])
    predicted = model.predict(digits.X_test[test])
    assert_array_equal(model.decision_function(digits.X_test[test]) > 0, predicted == 6)
    assert np.mean(predicted == digits.y_test[test]) > 0.95


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_degenerate_classes_give_a_finite_model(name, digits, dtype):
    X, y = digits.X.astype(dtype), digits.y.copy()
    X[y == 0] = 0  # black images
    X[y == 1] = X[y == 1][0]  # identical images
    keep = (y != 2) | (np.cumsum(y == 2) == 1)  # a single image
    model = make(name).fit(X[keep], y[keep])
    assert np.isfinite(model.decision_function(np.vstack([np.zeros(64), digits.X_test]).astype(dtype))).all()
    ordinary = digits.y_test > 2
    assert model.score(digits.X_test[ordinary], digits.y_test[ordinary]) > 0.8
