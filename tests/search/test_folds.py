import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lplc.search.folds import deal, equal_rows, first_folds, stratified_sample


def test_no_fold_loses_a_class_and_each_sample_is_held_out_once():
    labels = np.repeat(np.arange(4), [1, 2, 10, 15])
    folds = deal(labels, np.arange(28))
    assert sorted(np.concatenate([held_out for _, held_out in folds])) == list(range(1, 28))
    for train, held_out in folds:
        assert sorted([*train, *held_out]) == list(range(28))
        assert set(labels[train]) == {0, 1, 2, 3}
        assert np.bincount(labels[held_out])[2:].tolist() == [2, 3]


def test_copies_share_a_fold_and_count_as_one_sample():
    labels, samples = np.repeat([0, 1, 2], [1, 6, 7]), np.arange(28.0).reshape(14, 2)
    thrice = deal(np.tile(labels, 3), equal_rows(np.tile(samples, (3, 1))))
    for (_, once), (_, held_out) in zip(deal(labels, equal_rows(samples)), thrice, strict=True):
        assert_array_equal(held_out, np.concatenate([once, once + 14, once + 28]))


@pytest.mark.parametrize(("per_class", "most", "n_folds"), [(1, 5, 0), (2, 5, 2), (3, 5, 3), (9, 5, 5), (9, 3, 3)])
def test_the_number_of_folds(per_class, most, n_folds):
    assert len(deal(np.arange(4 * per_class) % 4, np.arange(4 * per_class), most)) == n_folds


def test_the_seed_decides_and_the_names_of_the_groups_do_not():
    def first(groups, seed):
        return deal(np.arange(40) % 4, groups, seed=seed)[0][1].tolist()

    assert first(np.arange(40), 0) == first(-np.arange(40), 0) != first(np.arange(40), 1)


@pytest.mark.parametrize(("enough", "n_folds"), [(8, 1), (9, 2), (1000, 5)])
def test_the_first_folds_hold_out_enough(enough, n_folds):
    assert len(first_folds(deal(np.arange(40) % 4, np.arange(40)), enough)) == n_folds


def test_a_sample_keeps_the_shares_and_bounds_the_classes():
    rng, labels = np.random.RandomState(0), np.repeat([0, 1, 2], [900, 97, 3])
    assert np.bincount(labels[stratified_sample(labels, 100, 300, rng)]).tolist() == [90, 10, 2]
    assert len(stratified_sample(np.arange(4000) // 2, 1500, 300, rng)) == 2 * 300
