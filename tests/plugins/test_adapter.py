"""What lplc reads from a user's fitted estimator."""

from types import SimpleNamespace

import numpy as np
import pytest

from lplc import ModelWarning
from lplc.plugins.adapter import UserClassifier


def adapted(**members):
    classifier = UserClassifier(SimpleNamespace(fit=lambda X, y: None, **members))
    classifier.fit(np.zeros((2, 1)), np.array([0, 1]))
    return classifier


@pytest.mark.parametrize("history", [[3, 2], (3.0, 2.0), np.array([3, 2], "f4"), [np.array([3.0]), np.array([2.0])]])
def test_a_sequence_of_numbers_is_the_objective(history):
    assert list(adapted(objective_=history).objective_) == [3, 2]


@pytest.mark.parametrize("other", ["multiclass", None, 2, len, {1: 2}, ["1", "2"], [], [[1, 2], [3]], np.eye(2)])
def test_an_objective_that_means_something_else_is_left_alone(other):
    assert list(adapted(objective_=other).objective_) == list(adapted().objective_) == []


def test_an_objective_that_is_not_finite_is_dropped_unless_it_was_promised():
    with pytest.warns(ModelWarning, match="not finite"):
        assert list(adapted(objective_=[np.inf, 1]).objective_) == []
    assert list(adapted(objective_=[np.inf, 1], has_objective=True).objective_) == [np.inf, 1]


@pytest.mark.parametrize(
    ("given", "read"), [(7, 7), (np.int32(7), 7), (np.array([3, 7]), 7), (None, None), ("7", None)]
)
def test_the_number_of_iterations(given, read):
    assert adapted(n_iter_=given).n_iter_ == read


def test_scores_come_from_the_first_member_that_gives_sound_ones():
    queries, chances = np.zeros((1, 1)), np.array([[0.25, 0.75]])
    assert adapted(decision_function=lambda X: [4], predict_proba=lambda X: chances).graded_scores(
        queries
    ).tolist() == [[0, 4]]
    broken = adapted(decision_function=lambda X: 1 / 0, predict_proba=lambda X: chances)
    assert broken.graded_scores(queries).tolist() == [[0.25, 0.75]]
    assert adapted(predict_proba=lambda X: [0.25]).graded_scores(queries).tolist() == [[0, -0.5]]
    assert adapted().graded_scores(queries) is None


def test_a_search_follows_predict_where_the_scores_disagree():
    classifier = adapted(predict=lambda X: [0, 1, 1], decision_function=lambda X: [-2, -2, 0])
    scores = classifier.held_out_scores(np.zeros((3, 1)))
    assert (scores.argmax(axis=1).tolist(), np.ptp(scores[0])) == ([0, 1, 1], 2)
