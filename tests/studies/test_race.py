import numpy as np
import pytest

from lplc.experiment.records import HeldOut
from lplc.studies.race import Race
from lplc.studies.search import Search

AXIS = {"a": [0.01, 0.1, 1.0, 10.0, 100.0]}


def searched(margins_of, axes=AXIS, *, kind=Race, labels=None, metric="accuracy"):
    """Runs a search on made-up margins, and returns it with each setting and fold that it asked for."""
    labels = [np.arange(60) % 3] * 5 if labels is None else labels
    search, asked = kind(axes, metric, "by-axis", lambda _: True, set(), False, labels), []

    def outcome(setting, fold):
        margins = margins_of(fold, **setting)
        return margins if isinstance(margins, str) else HeldOut(margins > 0, margins, 0)

    for stage, settings in search.rounds():
        steps, outcomes = search.steps_of_round(stage, settings), None
        with pytest.raises(StopIteration):  # noqa: PT012
            while True:
                step = steps.send(outcomes)
                asked += step
                outcomes = [outcome(*pair) for pair in step]
    return search, asked


def peaked(fold, a, peak=1.0, size=60):
    return np.random.default_rng(fold).normal(1.5 - 0.5 * np.log10(a / peak) ** 2, 1, size)


@pytest.mark.parametrize("peak", [0.1, 1.0, 3.0])
def test_a_race_finds_the_winner_of_the_whole_search_with_half_of_its_scores(peak):
    (race, asked), (whole, all_asked) = (
        searched(lambda fold, a: peaked(fold, a, peak), kind=kind) for kind in (Race, Search)
    )
    assert race.best == whole.best
    assert race.best.setting == {"a": peak}
    assert len(asked) == len(set(map(repr, asked))) <= 0.6 * len(all_asked)


def test_settings_that_cannot_gain_are_dropped_and_no_value_between_them_is_tried():
    race, asked = searched(lambda fold, a: np.full(60, a))
    assert [attempt.dropped_after for attempt in race.attempts] == [None, 1, 1, 1, 1]
    assert len(asked) == 5 + 4


def test_a_score_from_a_few_folds_cannot_win():
    race, _ = searched(lambda fold, a: np.ones(60) if fold == 0 else peaked(fold, 1.0))
    assert race.best.outcome.accuracy < race.attempts[1].outcome.accuracy == 100
    assert race.best.dropped_after is None


def test_the_dropped_settings_run_on_if_the_leader_fails():
    race, _ = searched(lambda fold, a: "broke" if (a, fold) == (1, 4) else peaked(fold, a, 1.5), {"a": [0.01, 1, 10]})
    coarse = race.attempts[:3]
    assert ([attempt.dropped_after for attempt in coarse], coarse[1].outcome) == ([1, None, None], "broke")


@pytest.mark.parametrize(("size", "fewest", "most"), [(10, 3, 5), (200, 1, 2)])
def test_a_race_needs_some_samples_to_drop_a_setting_and_stops_at_enough(size, fewest, most):
    race, asked = searched(lambda fold, a: peaked(fold, a, size=size), labels=[np.arange(size) % 2] * 5)
    assert (race.attempts[0].dropped_after, 1 + max(fold for _, fold in asked)) == (fewest, most)


@pytest.mark.parametrize(("metric", "winner"), [("accuracy", "large"), ("balanced_accuracy", "small")])
def test_the_metric_decides_who_is_behind(metric, winner):
    labels = np.repeat([0, 1], [90, 10])
    margins = {"large": np.where(labels == 0, 1.0, -1), "small": np.where(np.arange(100) < 45, -1.0, 1)}
    race, _ = searched(lambda fold, a: margins[a], {"a": list(margins)}, labels=[labels] * 5, metric=metric)
    assert race.best.setting == {"a": winner}


@pytest.mark.parametrize(("default", "first"), [(0.02, 0.01), (10**0.5, 10.0), (None, 1.0), (0, 1.0)])
def test_a_race_starts_at_the_value_nearest_the_default(default, first):
    race = Race({"b": [1, 2], **AXIS}, "accuracy", "race", lambda _: True, set(), False, [], defaults={"a": default})
    assert next(race.rounds())[1] == [{"b": 1, "a": first}, {"b": 2, "a": first}]


@pytest.mark.parametrize(("spread", "winner"), [(1.1, "clear"), (1, "lucky")])
def test_clear_decisions_win_over_one_more_lucky_one_unless_they_are_votes(spread, winner):
    def margins_of(fold, a):
        margins = np.r_[np.ones(59), -0.01] if a == "clear" else np.r_[np.ones(57), np.full(3, 0.01)]
        return margins * np.linspace(1, spread, 60)

    search, _ = searched(margins_of, {"a": ["lucky", "clear"]}, labels=[np.arange(60) % 3])
    assert search.best.setting == {"a": winner}
