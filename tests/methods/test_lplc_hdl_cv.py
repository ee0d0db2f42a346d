import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lplc import LPLCHDL, LPLCHDLCV

CHOSEN = ("lam", "gamma", "eta", "atoms_per_class", "shared_atoms")


@pytest.mark.parametrize("sizes", [{}, {"atoms_per_class": 3, "shared_atoms": 0}])
def test_it_is_the_plain_model_with_the_chosen_values(digits, sizes):
    model = LPLCHDLCV(**sizes, max_iter=5, random_state=3).fit(digits.X, digits.y)
    chosen = {name: getattr(model, f"{name}_") for name in CHOSEN}
    plain = LPLCHDL(**chosen, max_iter=5, random_state=3).fit(digits.X, digits.y)
    assert sizes.items() <= chosen.items()
    assert_array_equal(model.decision_function(digits.X_test), plain.decision_function(digits.X_test))


def test_it_tries_the_sizes_that_are_left_out(digits):
    tried = [
        one["params"] for one in LPLCHDLCV(shared_atoms=2, max_iter=1).fit(digits.X[::4], digits.y[::4]).cv_results_
    ]
    assert {params["atoms_per_class"] for params in tried} >= {2, 4, 8}
    assert not any("shared_atoms" in params for params in tried)


@pytest.mark.filterwarnings("ignore:the weights tried suit")
@pytest.mark.slow
def test_the_choice_follows_the_data(digits):
    """Digits need a strong ridge. Classes that differ only faintly, beneath a strong common part, need a weak one."""
    rng, labels = np.random.default_rng(0), np.arange(160) % 8
    faint = 0.03 * np.einsum("nk,nkd->nd", rng.standard_normal((160, 2)), rng.standard_normal((8, 2, 60))[labels])
    X = faint + 2 + rng.standard_normal((160, 1)) * rng.standard_normal(60) + 1e-3 * rng.standard_normal((160, 60))
    sizes = {"atoms_per_class": 4, "shared_atoms": 4, "random_state": 0}
    model = LPLCHDLCV(**sizes).fit(X[:80], labels[:80])
    strong = LPLCHDLCV(**sizes).fit(digits.X, digits.y).gamma_
    assert model.gamma_ < 0.01 < strong
    poor = LPLCHDL(**sizes, lam=1e3, gamma=strong, eta=100).fit(X[:80], labels[:80])
    assert model.score(X[80:], labels[80:]) > poor.score(X[80:], labels[80:]) + 0.2


def test_with_one_sample_of_each_class_there_is_nothing_to_search(digits):
    _, firsts = np.unique(digits.y, return_index=True)
    assert LPLCHDLCV(random_state=0).fit(digits.X[firsts], digits.y[firsts]).score(digits.X_test, digits.y_test) > 0.4
