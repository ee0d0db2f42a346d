"""The order of a search, on scores that are known functions."""

import math

import numpy as np
import pytest

from lplc.data.splits import stratified_folds
from lplc.studies.search import Attempt, Score, Search

PAPER = [10.0**exponent for exponent in range(-5, 6)]


def searched(axes, score, style="staged", *, whole=(), may_widen=False, allows=lambda _: True):
    search = Search(axes, "accuracy", style, allows, set(whole), may_widen)
    for stage, settings in search.rounds():
        search.attempts += [Attempt(stage, setting, score(**setting)) for setting in settings]
    assert len({repr(own.setting) for own in search.attempts}) == len(search.attempts) <= search.most_settings
    return search


def peak(**best):
    return lambda **given: Score(-sum(math.log(given[name] / best[name]) ** 2 for name in best), 0, None)


def tried(search, stage):
    return [own.setting for own in search.attempts if own.stage == stage]


@pytest.mark.parametrize(("style", "n_coarse"), [("staged", 121 + 10), ("by-axis", 31), ("full", 1331)])
def test_coarse_then_fine_finds_a_peak_between_the_values(style, n_coarse):
    search = searched(dict.fromkeys("abc", PAPER), peak(a=300, b=3e-3, c=10), style)
    assert search.best.setting == {"a": 300, "b": 3e-3, "c": 10}
    assert (len(tried(search, "coarse")), len(tried(search, "fine"))) == (n_coarse, 6)
    assert search.edges() == {}


def test_a_tie_goes_to_the_margin_and_then_to_the_first():
    margins = {"x": 0.1, "y": 0.5, "z": 0.5, "worse": 0.9}
    search = searched({"a": list(margins)}, lambda a: Score(80 if a == "worse" else 90, 0, margins[a]))
    assert search.best.setting == {"a": "y"}


def test_a_given_grid_is_never_left_and_its_edges_are_named():
    search = searched({"a": [1.0, 10.0], "b": [1.0, 10.0], "kind": ["x", "y"]}, peak(a=1e3, b=1e-3))
    assert all(1 <= own.setting[name] <= 10 for own in search.attempts for name in "ab")
    assert search.edges() == {"a": "highest", "b": "lowest"}


def test_a_default_grid_widens_twice_at_most():
    assert searched({"a": [1.0, 10.0]}, peak(a=100), may_widen=True).edges() == {}
    far = searched({"a": [1.0, 10.0]}, peak(a=1e9), may_widen=True)
    assert (tried(far, "wider"), far.edges()) == ([{"a": 100}, {"a": 1000}], {"a": "highest"})


def test_the_end_of_what_is_allowed_is_no_edge():
    assert searched({"a": [0.25, 1.0]}, peak(a=9), allows=lambda own: own["a"] <= 1).edges() == {}
    assert searched({"k": [1, 3]}, peak(k=0.1), whole="k").edges() == {}
    assert searched({"a": [0.0, 1.0, 10.0]}, lambda a: Score(-a, 0, None)).edges() == {}


def test_whole_numbers_stay_whole_and_other_values_are_not_refined():
    search = searched({"k": [3, 10, 30], "flag": [True, False], "depth": [None, 5]}, peak(k=9), whole=["k", "depth"])
    assert [(type(own["k"]), own["k"]) for own in tried(search, "fine")] == [(int, 5), (int, 17)]


def test_a_failed_setting_never_wins():
    assert searched({"a": [1.0, 10.0]}, lambda a: "broke" if a > 1 else Score(0, 0, None)).best.setting == {"a": 1}
    assert searched({"a": [1.0, 10.0], "b": [1.0, 2.0]}, lambda **_: "broke", "by-axis").best is None


@pytest.mark.parametrize("seed", range(40))
def test_folds_stay_in_the_training_part_and_keep_copies_and_classes(seed):
    rng = np.random.default_rng(seed)
    labels, groups = rng.integers(0, 4, 60), rng.integers(0, 90, 60)
    train = np.sort(rng.permutation(60)[: rng.integers(8, 50)])
    folds = stratified_folds(train, labels, groups, 5, seed, 0)
    held = np.concatenate([fold.test for fold in folds])
    assert len(set(held)) == len(held) > 0
    for fold in folds:
        assert sorted([*fold.train, *fold.test]) == train.tolist()
        assert not set(groups[fold.train]) & set(groups[fold.test])
        assert set(labels[fold.train]) == set(labels[train])


@pytest.mark.parametrize(("size", "n_folds"), [(1, 0), (2, 2), (3, 3), (5, 5), (7, 5)])
def test_folds_are_stratified_and_as_many_as_the_classes_allow(size, n_folds):
    labels, positions = np.repeat(np.arange(5), size), np.arange(5 * size)
    folds = stratified_folds(positions, labels, positions, 5, 0, 0)
    assert [len(fold.test) for fold in folds] == [5 * size // max(n_folds, 1)] * n_folds
    assert all(np.ptp(np.bincount(labels[fold.test], minlength=5)) <= 1 for fold in folds)
