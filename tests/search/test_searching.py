"""The search, on a made-up method whose quality at each setting is known."""

import json
import math

import numpy as np
import pytest

from lplc.search.folds import deal
from lplc.search.searching import search

STYLES = ["race", "staged", "full", "by-axis"]
DECADES = [1e-4, 1e-3, 1e-2, 0.1, 1.0]


class Method:
    """Two classes. A sample's margin is the setting's quality, plus noise of the sample's own."""

    def __init__(self, quality, n_samples=200):
        self.quality, self.calls = quality, []
        self.labels, self.samples = np.arange(n_samples) % 2, np.arange(float(n_samples))[:, None]
        self.noise = np.random.RandomState(0).randn(n_samples)

    def score_settings(self, settings, fold):
        at = fold.queries[:, 0].astype(int)
        for setting in settings:
            self.calls.append((setting, fold))
            yield (self.quality(**setting) + self.noise)[at] * (2 * self.labels[at] - 1)

    def search(self, grid, start=(), **options):
        return search(self.score_settings, grid, dict(start), self.samples, self.labels, **options)


def peak(value, at):
    return 1.5 - 0.4 * abs(math.log10(value / at))


def tried(found, name):
    return [result["params"][name] for result in found.cv_results]


@pytest.mark.parametrize("style", STYLES)
def test_it_finds_the_peak_on_each_axis(style):
    method = Method(lambda a, b, kind: peak(a, 1e-4) + peak(b, 0.1) - 1.5 - (kind != "good"))
    found = method.search({"a": DECADES, "b": DECADES, "kind": ["good", "bad", None]}, style=style)
    assert found.best_params == {"a": 1e-4, "b": 0.1, "kind": "good"}
    assert found.score == pytest.approx(100 * np.mean(1.5 + method.noise > 0))
    (winner,) = [result for result in json.loads(json.dumps(found.cv_results)) if result["chosen"]]
    assert (winner["params"], winner["score"], winner["n_folds"]) == (found.best_params, found.score, 5)


def test_the_styles_differ_in_how_much_they_try():
    def n_scores(style):
        method = Method(lambda **setting: peak(setting["a"], 0.1), 100)
        method.search(dict.fromkeys("abcd", DECADES[1:]), style=style)
        assert {fold.rough for _, fold in method.calls} == {style == "race"}
        return len(method.calls)

    assert 1.5 * n_scores("race") < n_scores("by-axis") < 5 * 4**3 < n_scores("staged") < 5 * 4**4 < n_scores("full")


def test_only_a_joint_search_finds_what_no_single_axis_shows():
    method = Method(lambda a, b: 1 + (a == b == 1.0), 100)
    grid = {"a": DECADES, "b": DECADES}
    assert method.search(grid, style="staged").best_params == {"a": 1.0, "b": 1.0}
    assert method.search(grid, style="by-axis").best_params == {"a": 1e-2, "b": 1e-2}


@pytest.mark.parametrize("style", STYLES)
def test_it_stays_at_the_start_for_a_tie_or_a_trifle(style):
    found = Method(lambda a: 1 + 1e-3 * a).search({"a": DECADES}, {"a": 3e-3}, style=style)
    assert (found.best_params, found.edges) == ({"a": 3e-3}, {})


def test_a_lead_within_its_noise_does_not_win():
    def lucky(n_wins, n_losses):
        """The rival is right on some samples that the start gets wrong, and the reverse."""
        margins = {"start": np.ones(200), "rival": np.ones(200)}
        margins["start"][:n_wins] = margins["rival"][200 - n_losses :] = -1
        method = Method(lambda a: margins[a] - method.noise)
        method.noise[:] = 0
        return method.search({"a": ["start", "rival"]}, {"a": "start"}, style="full").best_params["a"]

    assert (lucky(42, 40), lucky(2, 0)) == ("start", "rival")


def test_a_race_crosses_a_plateau_and_stops_at_a_cliff():
    quality = {1e-4: 2, 1e-3: 1, 1e-2: 1, 0.1: 1, 1.0: 0, 10.0: 0}
    found = Method(lambda a: quality.get(a, 1)).search({"a": list(quality)}, {"a": 0.1})
    assert found.best_params == {"a": 1e-4}
    assert 10.0 not in tried(found, "a")
    assert [result["n_folds"] for result in found.cv_results if result["params"]["a"] == 1.0] == [1]


def test_a_slight_dip_does_not_stop_a_race_that_is_doing_badly():
    quality = {1e-3: 2, 1e-2: -1.05, 0.1: -1}
    assert Method(lambda a: quality.get(a, -1)).search({"a": list(quality)}, {"a": 0.1}).best_params == {"a": 1e-3}


@pytest.mark.parametrize("style", ["race", "staged"])
def test_it_goes_two_steps_past_a_grid_that_may_be_widened(style):
    method = Method(lambda a: peak(a, 1e4) + 1)
    widened, kept = (method.search({"a": DECADES}, {"a": 3e-2}, style=style, widen=widen) for widen in (True, False))
    assert (widened.best_params, widened.edges) == ({"a": 100.0}, {"a": "highest"})
    assert (kept.best_params, kept.edges, tried(kept, "a")[0]) == ({"a": 1.0}, {"a": "highest"}, 1e-2)


@pytest.mark.parametrize("style", ["race", "staged"])
@pytest.mark.parametrize(("values", "best"), [([1.0, 10.0, 100.0, 1e3], 30.0), ([1, 10, 100, 1000], 30)])
def test_it_looks_between_the_values_and_keeps_whole_numbers_whole(style, values, best):
    found = Method(lambda a: 1.5 - 2 * math.log10(a / 30) ** 2).search({"a": values}, style=style)
    assert repr(found.best_params) == repr({"a": best})


@pytest.mark.parametrize("style", STYLES)
def test_a_failure_costs_only_its_own_setting(style):
    def quality(a):
        if a in (1e-2, 1e-3):
            raise ArithmeticError("too small")
        return peak(a, 1e-4)

    method = Method(quality)
    eager = lambda settings, fold: list(method.score_settings(settings, fold))  # noqa: E731
    found = search(eager, {"a": DECADES}, {}, method.samples, method.labels, style=style, widen=False)
    assert found.best_params == {"a": 1e-4}
    errors = {result["params"]["a"]: result["error"] for result in found.cv_results if result["error"]}
    assert errors == dict.fromkeys([1e-2, 1e-3], "ArithmeticError: too small")


@pytest.mark.parametrize(
    ("scores", "message"), [([], "gave none"), ([np.ones((3, 3))], r"\(4, 2\)"), ([np.full(4, np.nan)], "not finite")]
)
def test_if_every_setting_fails_the_first_error_is_the_cause(scores, message):
    with pytest.raises(ValueError, match=message) as raised:
        search(lambda *_: scores, {"a": DECADES}, {}, np.arange(20.0)[:, None], np.arange(20) % 2)
    assert isinstance(raised.value.__cause__, ValueError)


def test_with_nothing_to_hold_out_the_start_is_used():
    found = Method(None, 2).search({"a": DECADES, "b": DECADES}, {"a": 0.03})
    assert (found.best_params, found.cv_results, math.isnan(found.score)) == ({"a": 0.03, "b": 1e-2}, [], True)


def test_an_empty_grid_scores_the_one_setting():
    method = Method(lambda: 1)
    assert method.search({}).score == pytest.approx(100 * np.mean(1 + method.noise > 0))


def test_a_metric_over_classes_weighs_the_rare_class_up():
    labels = (np.arange(200) < 20).astype(int)
    samples = (labels + np.random.RandomState(0).randn(200))[:, None]

    def thresholds(settings, fold):
        return (fold.queries[:, 0] - setting["at"] for setting in settings)

    def chosen(metric):
        return search(thresholds, {"at": [-9, 0.5, 2.5]}, {"at": -9}, samples, labels, metric=metric, widen=False)

    assert chosen("balanced_accuracy").best_params["at"] < 1.5 < chosen("accuracy").best_params["at"]


@pytest.mark.parametrize("given", [False, True])
def test_a_race_sees_a_bounded_sample(given):
    method = Method(lambda a: 1, 20_000)
    method.search({"a": DECADES}, folds=deal(method.labels, np.arange(20_000)) if given else 5)
    folds = {fold for _, fold in method.calls}
    assert 400 <= sum(len(fold.queries) for fold in folds) < 900
    assert all(len(fold.samples) + len(fold.queries) == 2000 for fold in folds)


def test_copies_stay_on_one_side_and_features_can_be_made_for_each_fold():
    method, groups, asked = Method(lambda a: 1, 40), np.arange(40) % 20, []

    def features_of(train, held_out):
        asked.append(set(groups[train]) & set(groups[held_out]))
        return method.samples[train], method.samples[held_out]

    method.search({"a": DECADES}, groups=groups, features_of=features_of)
    assert asked == [set()] * 5
