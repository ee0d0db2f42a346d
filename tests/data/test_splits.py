import hashlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

from lplc.data.protocols import RandomShare, RandomSplits
from lplc.data.samples import Samples
from lplc.data.splits import find_split_files, read_split
from lplc.errors import InputError
from lplc.experiment.tasks import task_seed

LABELS, CLASSES = np.repeat([0, 1, 2], [4, 5, 6]), ["a", "b", "c"]


def last_split(splitter, labels=LABELS):
    samples = Samples(np.zeros((len(labels), 1)), [], labels, list("abcd")[: labels.max() + 1], "")
    return splitter.splits(samples, None)[-1]


def test_the_rules_for_splits_and_seeds_never_change():
    assert last_split(RandomSplits(2, n_splits=1, seed=0)).train.tolist() == [0, 3, 5, 6, 10, 14]
    assert last_split(RandomSplits(2, n_splits=4, seed=7)).train.tolist() == [0, 3, 4, 8, 11, 14]
    assert task_seed(7, 3) == 0x9CA29A28


@pytest.mark.parametrize("seed", range(20))
def test_a_split_takes_the_lowest_hashes_of_each_class(seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(4), rng.integers(4, 12, size=4)))
    split = last_split(RandomSplits(3, 6, seed), labels)

    assert_array_equal(np.sort(np.concatenate([split.train, split.test])), np.arange(len(labels)))
    for label in range(4):
        ranked = sorted(np.flatnonzero(labels == label), key=lambda i: hashlib.sha256(b"%d,5,%d" % (seed, i)).digest())
        assert set(split.train[labels[split.train] == label]) == set(ranked[:3])


@pytest.mark.parametrize(("fraction", "sizes"), [(0.5, [2, 3, 3]), (0.01, [1, 1, 1]), (0.7, [3, 4, 4])])
def test_a_fraction_is_rounded_half_up_in_each_class(fraction, sizes):
    assert np.bincount(LABELS[last_split(RandomShare(fraction, 1, 0)).train]).tolist() == sizes


def test_a_half_is_rounded_up_whatever_its_binary_form():
    assert len(last_split(RandomShare(0.29, 1, 0), np.zeros(50, int)).train) == 15  # 0.29 * 50 is 14.499999999999998


def test_a_class_with_nothing_left_to_test_is_named():
    with pytest.raises(InputError, match="class 'a' has 4 samples, so training on 4 leaves none"):
        last_split(RandomSplits(4, 1, 0))


def test_split_files_count_from_one():
    savemat("1.mat", {"trainIdx": [[10], [1], [5]], "testIdx": [[2.0, 6.0, 15.0]]})
    split = read_split(Path("1.mat"), LABELS, CLASSES)
    assert (split.train.tolist(), split.test.tolist()) == ([0, 4, 9], [1, 5, 14])


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"trainIdx": [0, 5, 10], "testIdx": [2, 6, 15]}, "trainIdx holds 0, but samples are numbered from 1 to 15"),
        ({"trainIdx": [1, 5, 10], "testIdx": [2, 6, 16]}, "testIdx holds 16"),
        ({"trainIdx": [1, 5, 10], "testIdx": [2, 5, 15]}, "sample 5 is listed more than once"),
        ({"trainIdx": [1, 5], "testIdx": [2, 6, 15]}, "trainIdx has no sample of class 'c'"),
        ({"train": [1, 5, 10]}, "no numeric array 'trainIdx'; it holds train"),
    ],
)
def test_a_wrong_split_file_is_refused(variables, message):
    savemat("1.mat", variables)
    with pytest.raises(InputError, match=message):
        read_split(Path("1.mat"), LABELS, CLASSES)


def test_split_files_come_in_numeric_order(tmp_path):
    for name in ("10.mat", "2.mat", "1.mat", "._1.mat"):
        Path(name).touch()
    assert [path.stem for path in find_split_files("*.mat", [tmp_path / "absent", tmp_path])] == ["1", "2", "10"]
