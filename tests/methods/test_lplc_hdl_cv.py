import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lplc import LPLCHDL, LPLCHDLCV
from lplc.search.folds import fold_places
from lplc.methods.hybrid.lplc_hdl_cv import credits, folds_of

CHOSEN = ("lam", "gamma", "eta", "atoms_per_class", "shared_atoms")


@pytest.mark.parametrize("sizes", [{}, {"atoms_per_class": 3, "shared_atoms": 0}])
def test_it_is_the_plain_model_with_the_chosen_values(digits, sizes):
    model = LPLCHDLCV(**sizes, max_iter=5, random_state=3).fit(digits.X, digits.y)
    chosen = {name: getattr(model, f"{name}_") for name in CHOSEN}
    plain = LPLCHDL(**chosen, max_iter=5, random_state=3).fit(digits.X, digits.y)
    assert sizes.items() <= chosen.items()
    assert_array_equal(model.decision_function(digits.X_test), plain.decision_function(digits.X_test))


def test_credits_follow_the_lead_of_the_true_class():
    scores, labels = np.array([[0.0, 9], [0, 1], [0, 0], [1, 0], [0, 9]]), np.array([1, 1, 1, 1, 0])
    given = credits(scores, labels)
    assert given[0] > 0.99 > given[1] > given[2] == 0.5 > given[3] > 0.01 > given[4]
    assert_array_equal(credits(scores[:, 1] - scores[:, 0], labels), given)


def test_the_choice_follows_the_data(digits):
    """Digits need a strong ridge. Classes that differ only faintly, beneath a strong common part, need a weak one."""
    rng, labels = np.random.default_rng(0), np.arange(160) % 8
    faint = 0.03 * np.einsum("nk,nkd->nd", rng.standard_normal((160, 2)), rng.standard_normal((8, 2, 60))[labels])
    X = faint + 2 + rng.standard_normal((160, 1)) * rng.standard_normal(60) + 1e-3 * rng.standard_normal((160, 60))
    sizes = {"atoms_per_class": 4, "shared_atoms": 4, "random_state": 0}
    model = LPLCHDLCV(**sizes).fit(X[:80], labels[:80])
    strong = LPLCHDLCV(**sizes).fit(digits.X, digits.y).gamma_
    assert model.gamma_ < 0.01 < strong
    poor = LPLCHDL(**sizes, gamma=strong, eta=100).fit(X[:80], labels[:80])
    assert model.score(X[80:], labels[80:]) > poor.score(X[80:], labels[80:]) + 0.2


def test_copies_share_a_fold_and_count_as_one_sample():
    labels = np.repeat([0, 1, 2], [1, 6, 7])
    samples = np.arange(28.0).reshape(14, 2)
    once = fold_places(samples, labels, 5, np.random.RandomState(0))
    thrice = fold_places(np.tile(samples, (3, 1)), np.tile(labels, 3), 5, np.random.RandomState(0))
    assert_array_equal(thrice, np.tile(once, 3))
    assert set(once) == {-1, 0, 1, 2, 3, 4}


def test_no_fold_loses_a_class_and_each_sample_is_held_out_once():
    labels = np.repeat(np.arange(4), [1, 2, 7, 11])
    folds = folds_of(np.arange(1.0, 22)[:, None], labels, np.random.RandomState(0))
    assert sorted(np.vstack([fold.queries for fold, _ in folds]).ravel()) == list(range(2, 22))
    assert all(set(fold.labels) == {0, 1, 2, 3} for fold, _ in folds)
    assert not any(set(fold.queries.ravel()) & set(fold.samples.ravel()) for fold, _ in folds)


def test_with_one_sample_of_each_class_there_is_nothing_to_search(digits):
    _, firsts = np.unique(digits.y, return_index=True)
    assert LPLCHDLCV(random_state=0).fit(digits.X[firsts], digits.y[firsts]).score(digits.X_test, digits.y_test) > 0.4
