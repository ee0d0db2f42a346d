from dataclasses import replace
from itertools import product
from pathlib import Path

import intervals
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.io import savemat

import lplc
from lplc.experiment.records import Record, metrics_of
from lplc.report.statistics.paired import (
    Gains,
    Paired,
    corrected_t_test,
    crossed_t_test,
    gains_of,
    paired_t_test,
    sample_test,
    two_part_t_test,
)
from lplc.report.statistics.published import gap_interval
from lplc.report.statistics.rows import paired_tests
from lplc.report.statistics.verdicts import NEW_DATA, THIS_SET, adjusted_intervals, answers, holm, mirrored, verdicts
from lplc.report.tables.comparisons import (
    comparison_table,
    comparisons_of,
    marks_of,
    new_data_table,
    p_text,
    verdict_columns,
)
from lplc.store.manifest import Case, Data, StoredConfig
from lplc.store.reading import read_folder

REFERENCE = Path(__file__).parents[1] / "fixtures" / "reference-db3fff9"
TRIALS = 1000


def verdict(pair):
    return verdicts({"x": pair})["verdict"].item()


def over_samples(hits, reference_hits, labels, metric):
    return sample_test(gains_of(np.arange(len(labels)), hits, reference_hits, labels, metric), metric)


def record(split, test, hits, labels):
    """The record of a fit that is right where ``hits`` says so. The samples that are not tested on train."""
    predictions = np.where(hits, labels[test], 1 - labels[test])
    return Record(
        method="any",
        params={},
        split=split,
        classes=["a", "b"],
        train=np.setdiff1d(np.arange(len(labels)), test).tolist(),
        test=test.tolist(),
        labels=labels[test].tolist(),
        predictions=predictions.tolist(),
        metrics=metrics_of(labels[test], predictions),
    )


def random_rows(rng, n_splits, chances, n_samples=60):
    """Rows that are right with the given chances, on test parts of unequal sizes, in two classes of unequal sizes."""
    labels = (np.arange(n_samples) % 4 == 0).astype(int)
    tests = [np.flatnonzero(rng.random(n_samples) < 0.8) for _ in range(n_splits)]
    return {
        f"row{row}": [record(split, test, rng.random(len(test)) < chance, labels) for split, test in enumerate(tests)]
        for row, chance in enumerate(chances)
    }


def against_first(finished, metric="accuracy", *, fixed):
    first, *others = finished
    protocol = {"seed": 0, "metric": metric, "folds": 5, "search": "race"}
    config = StoredConfig(name="c", dataset={}, features=[], protocol=protocol, methods={})
    data = Data(title="", n_splits=max(map(len, finished.values())), fixed_splits=fixed)
    return paired_tests(finished, others, first, Case(config=config, data=data, rows={}))


@pytest.mark.parametrize(
    "design", [intervals.Design(6, 30), pytest.param(intervals.Design(10, 20), marks=pytest.mark.slow)]
)
@pytest.mark.slow
def test_the_interval_for_new_data_covers_the_truth_and_the_plain_one_does_not(design):
    cells = intervals.simulate("Gaussian", design, n_pools=100, seed=1)
    assert cells["two_part_coverage"].min() >= intervals.least_coverage(100) > cells["paired_coverage"].min()
    assert not cells["pools_wider"].any()
    few_train = cells[cells["ratio"] >= 4]
    assert (few_train["two_part_reach"] <= 2 * few_train["ideal"]).all()
    assert (few_train["corrected_reach"] > 4 * few_train["ideal"]).all()


def test_the_stored_simulation_meets_its_targets():
    cells = pd.read_csv(intervals.RESULTS)
    assert len(cells) == len(intervals.DESIGNS) * len(intervals.POOLS) * len(intervals.PAIRS)
    assert cells["two_part_coverage"].min() >= intervals.least_coverage(1000)
    assert not cells["pools_wider"].any()
    # With three splits, the t quantile alone is more than twice the normal one.
    few_train = cells[(cells["ratio"] >= 4) & (cells["splits"] >= 10)]
    assert (few_train["two_part_reach"] <= 2 * few_train["ideal"]).all()


@pytest.mark.slow
def test_the_stored_simulation_is_of_todays_test():
    fresh = intervals.simulate("Gaussian", intervals.Design(3, 30), intervals.N_POOLS, intervals.SEED)
    stored = pd.read_csv(intervals.RESULTS).query("data == 'Gaussian' and ratio == 9 and splits == 10")
    assert list(fresh["two_part_reach"]) == pytest.approx(list(stored["two_part_reach"]), abs=1e-3)


@pytest.mark.slow
def test_a_simulated_pool_draws_on_digits_that_no_split_uses(real_data):
    real_data("usps/USPS.mat")
    pool = intervals.usps_pool(np.random.default_rng(0), intervals.Design(3, 30).labels)
    assert pool.shape == (300, 256)
    assert np.linalg.norm(pool, axis=1) == pytest.approx(1, abs=1e-5)


def test_the_two_part_test_by_hand():
    # Five samples, of which one trains. The differences are 50 and -25, so their variance is 2812.5.
    signs = {(0, 1, 2, 3): [1, 1, 0, 0], (0, 1, 2, 4): [1, 0, -1, -1]}
    splits = [Gains(np.array(samples), np.array(gains), np.full(4, 25)) for samples, gains in signs.items()]
    within, shared = 25**2 * (1 + 2.75) / 2, 25**2 * (0.5 * 1.25 + 0.5 * 0.25 + 0.5 * 0.75)
    variance = 2812.5 / 2 + shared + (2812.5 - within + shared) / 4 + (0.8 * within - shared) * 0.2
    # The t quantile for one degree is 12.706.
    assert two_part_t_test(splits, 1).high == pytest.approx(12.5 + 12.706 * variance**0.5, rel=1e-4)
    assert two_part_t_test(splits, 40).high == pytest.approx(corrected_t_test(np.array([50, -25]), 40, 4).high)


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "macro_f1"])
@pytest.mark.parametrize("fixed", [False, True])
def test_this_data_set_gets_scipys_paired_test_on_the_splits_that_both_rows_finished(metric, fixed):
    finished = random_rows(np.random.default_rng(0), 8, [0.6, 0.8])
    base, row = (np.array([fit.metrics[metric] for fit in fits])[1:-1] for fits in finished.values())
    del finished["row0"][0], finished["row1"][-1]
    test, expected = against_first(finished, metric, fixed=fixed).iloc[0], stats.ttest_rel(row, base)
    assert [test["pool_low"], test["pool_high"]] == pytest.approx(expected.confidence_interval())
    assert test["pool_p_adjusted"] == pytest.approx(expected.pvalue)
    assert list(test[["n", "wins", "ties", "losses"]]) == [6, sum(row > base), sum(row == base), sum(row < base)]
    assert test["low"] < test["pool_low"]


@pytest.mark.parametrize(("fixed", "test"), [(True, "exact McNemar test"), (False, "")])
def test_one_split_is_tested_only_if_it_is_fixed_and_only_for_new_data(fixed, test):
    tests = against_first(random_rows(np.random.default_rng(0), 1, [0.3, 0.9]), fixed=fixed)
    expected = [test, "ahead" if test else "not testable", "not testable", 1]
    assert list(tests.loc[0, ["test", "verdict", "pool_verdict", "wins"]]) == expected
    assert list(answers(tests).loc[0, ["test", "verdict"]]) == expected[:2]


def test_rows_without_pairs_are_not_testable_and_leave_the_others_p_values_alone():
    finished = random_rows(np.random.default_rng(0), 4, [0.5, 0.8, 0.8])
    finished |= {"row2": finished["row2"][:1], "failed": []}
    finished["other splits"] = random_rows(np.random.default_rng(1), 4, [0.9])["row0"]
    tests = against_first(finished, fixed=True)
    assert tests["p_adjusted"][0] == tests["p_value"][0]
    assert set(tests["verdict"][1:]) == set(tests["pool_verdict"][1:]) == {"not testable"}
    means = [np.mean([fit.metrics["accuracy"] for fit in finished[name]]) for name in ("other splits", "row0")]
    assert tests["difference"].iloc[-1] == pytest.approx(means[0] - means[1])


@pytest.mark.parametrize(("n_splits", "metric"), [(1, "accuracy"), (1, "balanced_accuracy"), (4, "accuracy")])
def test_a_printed_interval_excludes_0_exactly_beside_a_decided_verdict(n_splits, metric, monkeypatch):
    monkeypatch.setattr("lplc.report.statistics.paired._FLIPS", 2000)
    rng, seen, unadjusted_disagrees = np.random.default_rng(0), set(), 0
    for _ in range(12):
        finished = random_rows(rng, n_splits, [0.5, *rng.random(rng.integers(1, 9))], rng.integers(12, 60))
        tests = against_first(finished, metric, fixed=True)
        unadjusted_disagrees += ((tests["low"] * tests["high"] > 0) & (tests["verdict"] == "inconclusive")).sum()
        for frame in (tests, mirrored(tests)):
            for question in (NEW_DATA, THIS_SET)[:n_splits]:
                printed, found = verdict_columns(answers(frame, question)).values()
                ends = np.array([text.replace("\N{MINUS SIGN}", "-").split(" to ") for text in printed], float)
                assert list(np.select([ends[:, 0] > 0, ends[:, 1] < 0], ["ahead", "behind"], "inconclusive")) == found
                seen.update(found)
    assert seen == {"ahead", "behind", "inconclusive"}
    assert unadjusted_disagrees


def family(pairs, n_splits):
    return verdicts(dict(enumerate(pairs))).assign(wins=n_splits, ties=0, losses=0)


def test_intervals_are_widened_to_the_level_at_which_holm_stops():
    # The second passes Holm's third step, though not Bonferroni's level. Two tests stay undecided.
    noise, error = np.array([-2.0, -1, 0, 1, 2]), 0.5**0.5
    tests = family([paired_t_test(noise + mean, 100) for mean in (9, 2.95, 2.1, 0.1)], 5)
    assert list(tests["verdict"]) == ["ahead", "ahead", "inconclusive", "inconclusive"]
    assert tests["p_value"][1] > 0.05 / 4
    reach = adjusted_intervals(tests, NEW_DATA)["high"] - tests["difference"]
    assert list(reach) == pytest.approx([stats.t.isf(0.05 / 2 / 2, 4) * error] * 4)


@pytest.mark.parametrize(
    ("pair", "low"),
    [
        (Paired(20, 20, 2.5, 37.5, 0.125), 20 - 20 * 1.960 / 1.534),  # the exact test is the stricter
        (Paired(20, 20, -1, 41, 0.04), 20 - 20 * 1.960 / 2.054),  # it is the milder
        (Paired(1, 100, 100, 100, 1.0), 100 - 100 * 1.960 / 0.6745),
        (Paired(20, 1, 0.001, 1.999, 0.0499), 0.01),
        (Paired(20, 1, -0.001, 2.001, 0.0501), -0.01),
    ],
)
def test_an_interval_yields_to_the_exact_test_and_never_ends_at_a_printed_0(pair, low):
    assert adjusted_intervals(family([pair], 1), NEW_DATA)["low"].item() == pytest.approx(low, abs=0.03, rel=1e-3)
    assert (float(p_text(pair.p_value)) <= 0.05) == (low > 0)
    assert abs(adjusted_intervals(family([pair], 1), NEW_DATA)["low"].item()) >= 0.01


def test_on_lfw_wdsrc_is_ahead_on_this_data_set():
    run = read_folder(REFERENCE / "lfw").run
    table, tests = comparison_table(run), comparisons_of(run, "lplc-hdl")
    cells = dict(zip(table.header, next(row for row in table.rows if row[0] == "WDSRC"), strict=True))
    assert [cells[key] for key in ("Won, tied, lost", "Verdict")] == ["10 : 0 : 0", "ahead"]
    marks = {tests["method"][line]: mark for line, mark in marks_of(tests).items()}
    assert (marks["wdsrc"], marks["ksvd"], "crc" in marks) == ("▲", "▼", False)


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy"])
def test_equal_methods_seldom_get_a_winner_on_a_fixed_split(metric, monkeypatch):
    monkeypatch.setattr("lplc.report.statistics.paired._FLIPS", 500)
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 2], [10, 30, 200])
    p_values = [over_samples(*(rng.random((2, 240)) < 0.7), labels, metric).p_value for _ in range(TRIALS)]
    assert 0.015 < np.mean(np.array(p_values) <= 0.05) <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / TRIALS)


def test_the_corrected_test_by_hand():
    # The variance is 2.5, and its factor is 1/5 + 200/250 = 1. The t quantile for 4 degrees is 2.7764.
    pair = corrected_t_test(np.arange(1.0, 6), 250, 200)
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
    assert verdicts(pairs)["verdict"].tolist() == ["ahead", "behind", "not testable"]
    assert verdicts({**pairs, "d": Paired(9, 1, p_value=0.9)})["verdict"][:2].tolist() == ["inconclusive"] * 2


def test_scores_without_spread_give_a_verdict_and_no_nan():
    assert verdict(corrected_t_test(np.zeros(5), 90, 75)) == "no difference"
    assert verdict(over_samples(np.ones(5, bool), np.ones(5, bool), np.arange(5), "accuracy")) == "no difference"
    assert [verdict(corrected_t_test(np.ones(n), 90, 75)) for n in (0, 1)] == ["not testable"] * 2
    assert verdict(corrected_t_test(np.full(2, 100 / 75), 90, 75)) == "inconclusive"
    assert verdict(corrected_t_test(np.full(5, -40.0), 90, 75)) == "behind"


ROWS = {"poor": {"method": "knn", "features": [{"pca": {"n_components": 2}}]}, "crc": {}, "twin": {"method": "crc"}}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["behind", "no difference"]),
        ({"splits": 1}, ["not testable"] * 2),
        ({"methods": ["poor", "twin"]}, ["ahead"]),
    ],
)
def test_a_run_tests_its_rows_against_the_reference(small, options, expected):
    protocol = {"train_fraction": 0.5, "splits": 3, "tune": False}
    lplc.run(small(methods=ROWS, reference="crc", protocol=protocol), "out", jobs=1, **options)
    comparisons = pd.read_csv("out/comparisons.csv")
    assert comparisons["verdict"].tolist() == comparisons["pool_verdict"].tolist() == expected
    assert ", ".join(comparisons) == (
        "method, reference, n, difference, low, high, p_value, p_adjusted, verdict, test, "
        "wins, ties, losses, pool_low, pool_high, pool_p_adjusted, pool_verdict"
    )


def test_without_comparisons_csv_the_splits_scores_give_the_wider_test(small):
    lplc.run(small(methods={"crc": {}, "ridge": {}}), "out", settings={"protocol.tune": False}, jobs=1)
    run = read_folder(Path("out")).run
    whole, rebuilt = (comparisons_of(stored, "crc") for stored in (run, replace(run, comparisons=None)))
    pd.testing.assert_frame_equal(rebuilt.loc[:, "wins":], whole.loc[:, "wins":], check_dtype=False)
    assert rebuilt["low"].item() < whole["low"].item()
    assert "two-part t-test" in new_data_table(run).notes[0]
    assert "corrected resampled t-test" in new_data_table(replace(run, comparisons=None)).notes[0]


@pytest.mark.parametrize(("n_splits", "spread_of_draws"), [(3, 0.1), (10, 0.02), (10, 0.2), (30, 0.02)])
def test_with_one_test_part_equal_methods_seldom_get_a_winner_on_new_data(n_splits, spread_of_draws):
    """Each test sample favours one row in most splits, and each draw of training samples favours one too."""
    rng, crossed, paired = np.random.default_rng(0), [], []
    for _ in range(400):
        leanings = rng.choice([-0.7, 0, 0.7], 100, p=[0.1, 0.8, 0.1]) + rng.normal(0, spread_of_draws, (n_splits, 1))
        signs = np.sign(leanings) * (rng.random(leanings.shape) < np.abs(leanings))
        crossed.append(crossed_t_test([Gains(np.arange(100), split, np.ones(100)) for split in signs]).p_value)
        paired.append(paired_t_test(signs.sum(axis=1), 100).p_value)
    false_verdicts = np.mean(np.array([crossed, paired]) <= 0.05, axis=1)
    assert 0 < false_verdicts[0] <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / 400)
    assert false_verdicts[1] > (0.4 if spread_of_draws < 0.1 else false_verdicts[0])


def protocol_of(kind):
    """Four splits of 200 training and 300 test samples. It writes the files that the protocol names."""
    if kind.startswith("draws"):
        return {"train_per_class": 10, "splits": 4, "split": "pooled" if "pooled" in kind else None}
    for number in range(4):
        drawn = np.random.default_rng(number).permutation(500)
        train, test = {
            "files that share a test part": (drawn[drawn < 200][:150], drawn[drawn >= 200]),
            "files that are folds": (drawn[drawn % 4 != number], drawn[drawn % 4 == number]),
            "files that are draws": (drawn[:250], drawn[250:]),
        }[kind]
        savemat(f"split{number}.mat", {"trainIdx": train + 1, "testIdx": test + 1})
    return {"split_files": "split*.mat", "split": None if "share" in kind else "pooled"}


@pytest.mark.parametrize(
    ("kind", "on_this_set", "test"),
    [
        ("files that share a test part", "not testable", "t-test over splits and test samples"),
        ("files that are folds", "not testable", "corrected resampled t-test"),
        ("files that are draws", "ahead", "two-part t-test"),
        ("draws from the training part", "ahead", "t-test over splits and test samples"),
        ("draws from the pooled parts", "ahead", "two-part t-test"),
    ],
)
def test_splits_get_only_the_tests_that_hold_for_them(small, digits, kind, on_this_set, test):
    np.savez("set.npz", X_train=digits.X, y_train=digits.y, X_test=digits.X_test, y_test=digits.y_test)
    protocol = protocol_of(kind)
    rows = {
        "poor": {"method": "knn", "tune": False, "features": [{"pca": {"n_components": 2}}]},
        "crc": {"params": {"lambda": 0.1}},
    }
    lplc.run(small(dataset={"loader": "table", "path": "set.npz"}, protocol=protocol, methods=rows), "out", jobs=1)
    run = read_folder(Path("out")).run
    assert list(run.comparisons.loc[0, ["pool_verdict", "test"]]) == [on_this_set, test]
    note = comparison_table(run).notes[0]
    assert ("paired t-test" in note, test in note) == (on_this_set == "ahead", on_this_set != "ahead")
    # Against another row, only the splits' scores are known.
    stored = comparisons_of(run, "crc").iloc[0]
    assert (stored["pool_verdict"] == "not testable") == (on_this_set == "not testable")
    assert (stored["verdict"] == "not testable") == ("test samples" in test)


@pytest.mark.parametrize(
    ("metric", "test"), [("accuracy", "exact McNemar test"), ("balanced_accuracy", "sign-flip test")]
)
def test_a_fixed_split_is_tested_over_its_samples(small, digits, metric, test):
    np.savez("set.npz", X_train=digits.X, y_train=digits.y, X_test=digits.X_test, y_test=digits.y_test)
    config = small(
        dataset={"loader": "table", "path": "set.npz"},
        protocol={"split": "official", "metric": metric, "tune": False},
        methods=ROWS,
    )
    scores = lplc.run(config, "out", jobs=1)[metric]
    first = pd.read_csv("out/comparisons.csv").iloc[0]
    assert first[["n", "test", "verdict"]].tolist() == [300, test, "ahead"]
    assert first["low"] < first["difference"] == pytest.approx(scores[1] - scores[0])
    turned = mirrored(comparisons_of(read_folder(Path("out")).run, "crc")).iloc[0]
    assert list(turned[["low", "p_value"]]) == pytest.approx(list(first[["low", "p_value"]]))
