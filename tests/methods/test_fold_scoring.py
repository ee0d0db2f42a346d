"""The closed-form and linear methods' ways to score a search, against plain fits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lplc import CRC, DLSR, DSRC, FDDL, LLC, NRC, NSC, SACR, SRC, SVM, WDSRC, ProCRC, Ridge, Softmax
from lplc.search.folds import Fold

pytestmark = pytest.mark.usefixtures("_declared_values")

WEIGHTS = [{"lam": 1e-4}, {"lam": 1e-2}, {"lam": 0.3}]
LOSS_WEIGHTS = [{"C": 0.1}, {"C": 10}, {"C": 1e3}, {"C": 1}]
CASES = [
    (CRC(), WEIGHTS),
    (DSRC(), [{"gamma": 1e-3}, {"gamma": 0.1}]),
    (LLC(), [{"n_neighbors": size, "lam": lam} for size in (3, 10) for lam in (1e-3, 0.1)]),
    (NRC(), [{"rho": 0.01}, {"rho": 1}, {"rho": 1, "max_iter": 2}]),
    (NSC(), WEIGHTS),
    (ProCRC(), [*WEIGHTS, {"gamma": 0.1}]),
    (Ridge(), WEIGHTS),
    (SACR(), [*WEIGHTS, {"n_nonzero_coefs": 3}]),
    (SRC(), WEIGHTS[1:]),
    (SVM(), LOSS_WEIGHTS[:2]),
    (SVM(solver="gram", tol=1e-9), LOSS_WEIGHTS),
    (Softmax(tol=1e-13), LOSS_WEIGHTS),
    (WDSRC(), [*WEIGHTS, {"gamma": 0.1}]),
]


def plain(model, setting, fold):
    fitted = type(model)(**model.get_params() | setting).fit(fold.samples, fold.labels)
    return fitted.decision_function(fold.queries)


@pytest.mark.parametrize(("model", "settings"), CASES, ids=[repr(model) for model, _ in CASES])
def test_a_search_scores_as_plain_fits_do_and_a_rough_one_nearly(train, digits, model, settings):
    exact, rough = (Fold(*train, digits.X_test[:40], rough) for rough in (False, True))
    both = model.score_settings(settings, exact), model.score_settings(settings, rough)
    for setting, scores, estimate in zip(settings, *both, strict=True):
        expected = plain(model, setting, exact)
        assert_allclose(scores, expected, rtol=1e-6, atol=1e-6)
        assert np.linalg.norm(estimate - expected) < 0.03 * np.linalg.norm(expected)
    assert not hasattr(model, "classes_")


@pytest.mark.parametrize("model", [CRC(), SVM(solver="gram"), Softmax(tol=1e-12)], ids=repr)
def test_two_classes_get_one_score_in_a_search(digits, model):
    fold = Fold(digits.X[digits.y < 2], digits.y[digits.y < 2], digits.X_test[:9])
    assert_allclose(next(model.score_settings([{}], fold)), plain(model, {}, fold), atol=1e-6)


@pytest.mark.parametrize(("model", "lam"), [(CRC(), -1), (SRC(), 1), (NSC(), 0)], ids=repr)
def test_a_search_refuses_what_a_fit_refuses(digits, model, lam):
    samples = digits.X if not isinstance(model, NSC) else digits.X[:, 18:22]
    scores = model.score_settings([{"lam": 0.1}, {"lam": lam}], Fold(samples, digits.y, samples[:3]))
    assert next(scores).shape == (3, 10)
    with pytest.raises(ValueError, match=r"^lam must be"):
        next(scores)


def test_a_query_weight_is_refused_whether_or_not_the_fold_has_kept_a_model(digits):
    scores = FDDL(max_iter=1).score_settings([{"gamma": 0.1}, {"gamma": 1}], Fold(digits.X, digits.y, digits.X_test))
    next(scores)
    with pytest.raises(ValueError, match=r"^gamma must be below 1"):
        next(scores)


def test_a_large_fold_is_scored_in_batches(digits, monkeypatch):
    monkeypatch.setattr("lplc.methods.representation.base._MOST_FOLD_CORRELATIONS", 1000)
    fold = Fold(digits.X, digits.y, digits.X_test)
    monkeypatch.delattr("lplc.methods.representation.base.RepresentationClassifier._fold_batch")
    for setting, scores in zip(WEIGHTS, CRC().score_settings(WEIGHTS, fold), strict=True):
        assert_allclose(scores, plain(CRC(), setting, fold))


def test_two_methods_can_share_a_fold(digits):
    fold = Fold(digits.X, digits.y, digits.X_test[:9])
    for model in (Softmax(), DLSR()):
        assert_allclose(next(model.score_settings([{}], fold)), plain(model, {}, fold), atol=1e-6)
