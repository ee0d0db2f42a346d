from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lplc
from lplc.report.statistics import Paired, gap_interval, holm, mean_ranks, over_samples, over_splits, verdict_frame

TRIALS = 1000


def verdict(pair):
    return verdict_frame({"x": pair}, "reference")["verdict"].item()


def two_methods(rng, n_train, lead=0.0, n_splits=30):
    """Differences over random splits of one drawn data set. Each method is the nearest mean on half the features."""
    labels = np.repeat([-1, 1], 50)
    halves = rng.standard_normal((2, 100, 5)) + labels[:, None] * np.array([0.4 + lead, 0.4])[:, None, None]
    train = np.hstack([rng.permuted(np.tile(np.arange(50) < n_train // 2, (n_splits, 1)), axis=1) for _ in range(2)])
    first, second = ((train & (labels == label)) @ halves / (n_train // 2) for label in (-1, 1))
    scores = (second - first) @ halves.mT - np.vecdot(second - first, second + first)[..., None] / 2
    accuracies = 100 * ((np.sign(scores) == labels) & ~train).sum(axis=2) / (100 - n_train)
    return accuracies[0] - accuracies[1]


@pytest.mark.parametrize("n_train", [20, 54, 80])
def test_equal_methods_seldom_get_a_winner_though_a_plain_t_test_finds_many(n_train):
    rng = np.random.default_rng(0)
    draws = [two_methods(rng, n_train) for _ in range(TRIALS)]
    rate = np.mean([over_splits(own, n_train, 100 - n_train).p_value <= 0.05 for own in draws])
    assert rate <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / TRIALS)
    assert np.mean(stats.ttest_1samp(draws, 0, axis=1).pvalue <= 0.05) > 0.3


def test_a_real_lead_is_found():
    rng = np.random.default_rng(0)
    found = [verdict(over_splits(two_methods(rng, 54, lead=0.8), 54, 46)) for _ in range(50)]
    assert found.count("ahead") > 40
    assert "behind" not in found


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy"])
def test_equal_methods_seldom_get_a_winner_on_a_fixed_split(metric, monkeypatch):
    monkeypatch.setattr("lplc.report.statistics._FLIPS", 500)
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 2], [10, 30, 200])
    p_values = [over_samples(*(rng.random((2, 240)) < 0.7), labels, metric).p_value for _ in range(TRIALS)]
    assert 0.015 < np.mean(np.array(p_values) <= 0.05) <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / TRIALS)


def test_the_corrected_test_by_hand():
    # The variance is 2.5, and its factor is 1/5 + 200/250 = 1. The t quantile for 4 degrees is 2.7764.
    pair = over_splits(np.arange(1.0, 6), 250, 200)
    assert (pair.difference, pair.high - 3, 3 - pair.low) == pytest.approx((3, *[2.7764 * 2.5**0.5] * 2), rel=1e-4)
    assert pair.p_value == pytest.approx(0.1306, abs=1e-4)


@pytest.mark.parametrize(
    ("published_splits", "deviation_is_published"), [(5, True), (5, False), (30, True), (30, False), (1, False)]
)
def test_the_interval_for_a_published_figure_holds_the_true_gap_95_times_in_100(
    published_splits, deviation_is_published
):
    rng = np.random.default_rng(0)
    measured, published = rng.normal(90, 2, (TRIALS, 5)), rng.normal(90, 2, (TRIALS, published_splits))
    published_stds = published.std(axis=1, ddof=1) if deviation_is_published else np.full(TRIALS, np.nan)
    figures = zip(
        measured.mean(axis=1) - published.mean(axis=1), measured.std(axis=1, ddof=1), published_stds, strict=True
    )
    low, high = np.array([gap_interval(*trial, 5, published_splits) for trial in figures]).T
    assert np.mean((low <= 0) & (high >= 0)) == pytest.approx(0.95, abs=3 * np.sqrt(0.05 * 0.95 / TRIALS))


def test_there_is_no_interval_for_one_split_or_without_spread():
    intervals = [gap_interval(1, np.nan, 2, 1, 5), gap_interval(1, 0, 0, 5, 5), gap_interval(1, 1e-14, np.nan, 5, 5)]
    assert np.isnan(intervals).all()


def test_one_published_split_has_no_deviation_of_its_own():
    # The t quantile for 4 degrees is 2.7764.
    assert gap_interval(0, 2, 0, 5, 1)[1] == pytest.approx(2.7764 * 2 * (1 / 5 + 1) ** 0.5, rel=1e-4)


def test_mcnemar_by_hand():
    hits, others = np.repeat([[1, 0, 1, 0], [0, 1, 1, 0]], [9, 1, 30, 10], axis=1).astype(bool)
    pair = over_samples(hits, others, np.arange(50) % 2, "accuracy")
    assert (pair.difference, pair.p_value) == pytest.approx((16, 2 * 11 / 2**10))


def test_the_mean_over_classes_weighs_the_small_ones():
    labels = np.repeat([0, 1], [6, 60])
    hits = labels == 0
    others = np.isin(np.arange(66), range(6, 12))
    assert over_samples(hits, others, labels, "accuracy").p_value == 1
    pair = over_samples(hits, others, labels, "balanced_accuracy")
    sums = np.array(list(product([-1, 1], repeat=12))) @ np.repeat([100 / 12, 100 / 120], 6)
    assert pair.difference == pytest.approx(45)
    assert pair.p_value == pytest.approx(np.mean(np.abs(sums) >= 45 - 1e-9), abs=2e-3)


def test_holm_by_hand():
    assert list(holm(pd.Series([0.04, 0.01, 0.03, 0.6, 0.7])).sort_index()) == pytest.approx([0.12, 0.05, 0.12, 1, 1])
    pairs = {"a": Paired(9, 1, p_value=0.03), "b": Paired(9, -1, p_value=0.02), "c": Paired(1, 5)}
    assert verdict_frame(pairs, "r")["verdict"].tolist() == ["ahead", "behind", "not testable"]
    assert verdict_frame({**pairs, "d": Paired(9, 1, p_value=0.9)}, "r")["verdict"][:2].tolist() == ["inconclusive"] * 2


def test_scores_without_spread_give_a_verdict_and_no_nan():
    assert verdict(over_splits(np.zeros(5), 90, 75)) == "no difference"
    assert verdict(over_samples(np.ones(5, bool), np.ones(5, bool), np.arange(5), "accuracy")) == "no difference"
    assert [verdict(over_splits(np.ones(n), 90, 75)) for n in (0, 1)] == ["not testable"] * 2
    assert verdict(over_splits(np.full(2, 100 / 75), 90, 75)) == "inconclusive"
    assert verdict(over_splits(np.full(5, -40.0), 90, 75)) == "behind"


def test_mean_ranks_share_ties_and_skip_rows_that_a_set_lacks():
    ranks = mean_ranks({"x": pd.Series({"a": 1, "b": 2, "c": 3, "d": 9}), "y": pd.Series({"a": 5, "b": 5, "c": 7})})
    assert list(zip(ranks.index, ranks.to_numpy().tolist(), strict=True)) == [
        ("c", [1, 1, 1]),
        ("b", [2, 2.5, 2.25]),
        ("a", [3, 2.5, 2.75]),
    ]


ROWS = {"poor": {"method": "sklearn.dummy:DummyClassifier"}, "crc": {}, "twin": {"method": "crc"}}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["behind", "no difference"]),
        ({"splits": 1}, ["not testable"] * 2),
        ({"methods": ["poor", "twin"]}, ["ahead"]),
    ],
)
def test_a_run_tests_its_rows_against_the_reference(small, options, expected):
    lplc.run(
        small(methods=ROWS, reference="crc", protocol={"train_fraction": 0.5, "splits": 3}), "out", jobs=1, **options
    )
    assert pd.read_csv("out/comparisons.csv")["verdict"].tolist() == expected


@pytest.mark.parametrize(
    ("metric", "test"), [("accuracy", "exact McNemar test"), ("balanced_accuracy", "sign-flip test")]
)
def test_a_fixed_split_is_tested_over_its_samples(small, digits, metric, test):
    np.savez("set.npz", X_train=digits.X, y_train=digits.y, X_test=digits.X_test, y_test=digits.y_test)
    config = small(
        dataset={"loader": "table", "path": "set.npz"}, protocol={"split": "official", "metric": metric}, methods=ROWS
    )
    scores = lplc.run(config, "out", jobs=1)[metric]
    first = pd.read_csv("out/comparisons.csv").iloc[0]
    assert first[["n", "test", "verdict"]].tolist() == [300, test, "ahead"]
    assert first["low"] < first["difference"] == pytest.approx(scores[1] - scores[0])
