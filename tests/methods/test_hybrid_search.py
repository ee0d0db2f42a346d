"""How LPLC-HDL and CLSDDL score many settings at once."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from lplc import CLSDDL, LPLCHDL
from lplc.methods.hybrid import lplc_hdl
from lplc.search.folds import Fold
from lplc.solvers.ridge import ridge_projection

pytestmark = pytest.mark.usefixtures("_declared_values")

SETTINGS = {
    LPLCHDL: [{}, {"rule": "l1"}, {"gamma": 1e-4}, {"atoms_per_class": 7}, {"solver": "paper"}, {"random_state": 1}],
    CLSDDL: [{}, {"rule": "local"}, {"beta": 1e-4}, {"atoms_per_class": 7}, {"solver": "paper"}, {"random_state": 1}],
}


def small(method, **params):
    return method(**{"atoms_per_class": 2, "shared_atoms": 3, "max_iter": 2, "random_state": 0, **params})


def calls_of(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: calls.append(name) or function(*arguments))
    return calls


@pytest.mark.parametrize("method", SETTINGS)
def test_exact_scores_are_those_of_plain_fits(method, train, digits):
    model, fold = small(method), Fold(*train, digits.X_test[:20])
    for setting, scores in zip(SETTINGS[method], model.score_settings(SETTINGS[method], fold), strict=True):
        plain = clone(model).set_params(**setting).fit(*train)
        assert_allclose(scores, plain.decision_function(fold.queries), rtol=1e-6)
    assert not hasattr(model, "atoms_")


def test_two_classes_get_one_score(tiny):
    X, y = tiny.X[:10], tiny.y[:10]
    (scores,) = small(LPLCHDL).score_settings([{}], Fold(X, y, tiny.queries))
    assert_allclose(scores, small(LPLCHDL).fit(X, y).decision_function(tiny.queries))


@pytest.mark.parametrize("rough", [False, True])
def test_what_a_plain_fit_refuses_fails(tiny, rough):
    for setting, samples, labels, message in [
        ({"gamma": -1}, tiny.X, tiny.y, "gamma must be"),
        ({}, 0 * tiny.X, tiny.y, "every training sample is zero"),
        ({}, np.nan * tiny.X, tiny.y, "NaN"),
        ({}, tiny.X, 0 * tiny.y, "one class"),
    ]:
        with pytest.raises(ValueError, match=message):
            list(small(LPLCHDL).score_settings([setting], Fold(samples, labels, tiny.queries, rough)))


def test_a_rough_score_is_that_of_a_short_fit_near_by_with_the_settings_own_ridge(train, digits):
    fold = Fold(*train, digits.X_test[:20], rough=True)
    (scores,) = small(LPLCHDL, max_iter=20).score_settings([{"lam": 1e6, "gamma": 2e-4, "eta": 3.0}], fold)
    near = small(LPLCHDL, lam=1e3, gamma=1e-3, eta=3, max_iter=4, dtype="float32").fit(*train)
    near.projection_ = ridge_projection(near.atoms_, 2e-4)
    assert_allclose(scores, near.decision_function(fold.queries), rtol=1e-2, atol=1e-3)


@pytest.mark.parametrize("method", SETTINGS)
def test_rough_scores_do_not_depend_on_what_was_asked_before(method, tiny):
    settings = [{"gamma": gamma, "lam": lam} for gamma in (1e-4, 0.05, 0.1, 1, 10) for lam in (0, 1e3)]
    forward, backward = (
        list(small(method).score_settings(order, Fold(tiny.X, tiny.y, tiny.queries, rough=True)))
        for order in (settings, settings[::-1])
    )
    assert_array_equal(forward, backward[::-1])


def test_near_settings_share_a_dictionary_and_all_share_the_start(tiny, monkeypatch):
    starts, dictionaries = (calls_of(monkeypatch, lplc_hdl, name) for name in ("kmeans_start", "start"))
    fold = Fold(tiny.X, tiny.y, tiny.queries, rough=True)
    for setting in [{"gamma": 0.1}, {"gamma": 1e-3}, {"gamma": 1e-4}, {"gamma": 0.1, "lam": 1e5, "rule": "l1"}]:
        list(small(LPLCHDL).score_settings([setting], fold))
    assert (len(starts), len(dictionaries)) == (1, 2)


@pytest.mark.parametrize("weak", [{"eta": 0.1}, {"lam": 0.1}])
def test_a_rough_fit_is_not_cut_short_where_the_atoms_drift(train, digits, weak):
    model = small(LPLCHDL, **{"lam": 1e3, "gamma": 0.1, "eta": 10, **weak}, max_iter=12, dtype="float32")
    (scores,) = model.score_settings([{}], Fold(*train, digits.X_test[:20], rough=True))
    assert_allclose(scores, model.fit(*train).decision_function(digits.X_test[:20]), atol=1e-4)
