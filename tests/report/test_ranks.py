from itertools import combinations, permutations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from lplc.report.figures.charts import COLUMN_WIDTH
from lplc.report.figures.critical_difference import critical_difference_figure
from lplc.report.statistics.ranks import fewest_sets, friedman, ranks_of, undecided_groups, wilcoxon_pairs
from lplc.report.tables import ranks
from lplc.store.reading import read_folder

REFERENCE = Path(__file__).parents[2] / "results" / "reference"


def scores_of(leads, n_sets):
    noise = np.random.default_rng(0).normal(size=(len(leads), n_sets))
    return pd.DataFrame(noise + np.array(leads)[:, None], index=list("abcdefgh")[: len(leads)])


def test_ranks_share_ties_and_are_sorted_by_their_mean():
    found = ranks_of(pd.DataFrame([[1, 0.1 + 0.2], [2, 0.3], [3, 7]], index=list("abc")))
    assert (list(found.index), found.to_numpy().tolist()) == (list("cba"), [[1, 1], [2, 2.5], [3, 2.5]])


def test_friedmans_statistic_is_scipys_and_its_p_value_that_of_all_orders():
    scores = pd.DataFrame([[3, 3, 2], [2, 1, 2], [1, 2, 1]])
    observed = stats.friedmanchisquare(*scores.to_numpy()).statistic
    orders = np.array(list(product(*(permutations(scores[column]) for column in scores))))
    exact = np.mean(stats.friedmanchisquare(*orders.T).statistic >= observed - 1e-9)
    assert friedman(scores) == (pytest.approx(observed), pytest.approx(exact, abs=0.01))
    assert friedman(pd.DataFrame(np.ones((2, 3)))) == (0, 1)


def test_each_pair_has_scipys_wilcoxon_test_in_both_orders():
    scores = scores_of([3, 0.2, 0], 9)
    scores.loc["b", 0] = scores.loc["c", 0]
    pairs = wilcoxon_pairs(scores)
    for first, second in combinations(scores.index, 2):
        forth, back = pairs.loc[first, second], pairs.loc[second, first]
        assert forth["p_value"] == pytest.approx(stats.wilcoxon(scores.loc[first], scores.loc[second]).pvalue)
        assert forth["wins"] == back["losses"] == sum(scores.loc[first] > scores.loc[second])
        assert (forth["lead"], forth["p_adjusted"]) == (-back["lead"], back["p_adjusted"])
    assert pairs["p_adjusted"].min() == pytest.approx(3 * pairs["p_value"].min())
    assert pairs.loc["b", "c"]["ties"] == 1


@pytest.mark.parametrize("n_sets", [14, 60])
def test_a_clean_sweep_with_a_tied_rank_has_the_exact_p_value(n_sets):
    scores = pd.DataFrame([[1, *range(1, n_sets)], [0] * n_sets], index=list("ab"))
    assert wilcoxon_pairs(scores).loc["a", "b"]["p_value"] == pytest.approx(2 / 2**n_sets, abs=0)


@pytest.mark.parametrize("gaps", [[1, -1, 2, 2, 2, -3, 4, 5, 5, 6, 7, -7, 8, 9, 0], [1, -1], [0, 0]])
def test_with_ties_the_p_value_is_that_of_all_signs(gaps):
    ranks = stats.rankdata([abs(gap) for gap in gaps if gap])
    observed = np.sign([gap for gap in gaps if gap]) @ ranks
    exact = np.mean([abs(ranks @ signs) >= abs(observed) for signs in product([-1, 1], repeat=len(ranks))])
    scores = pd.DataFrame([gaps, [0] * len(gaps)], index=list("ab"))
    assert wilcoxon_pairs(scores).loc["a", "b"]["p_value"] == pytest.approx(exact)


@pytest.mark.parametrize("n_methods", [2, 3, 7])
def test_the_fewest_sets_are_those_on_which_a_clean_sweep_is_significant(n_methods):
    leads, enough = 100 * np.arange(n_methods), fewest_sets(n_methods)
    too_few, suffices = (wilcoxon_pairs(scores_of(leads, n))["p_adjusted"].min() for n in (enough - 1, enough))
    assert suffices <= 0.05 < too_few


@pytest.mark.parametrize(
    ("differing", "groups"),
    [([], [(0, 3)]), (["ab", "ac", "ad"], [(1, 3)]), (["bc"], [(0, 1), (2, 3)]), (["ad"], [(0, 2), (1, 3)])],
)
def test_no_bar_joins_a_pair_that_differs(differing, groups):
    p_values = {pair: 0.01 if "".join(pair) in differing else 0.5 for pair in combinations("abcd", 2)}
    assert undecided_groups(list("abcd"), pd.Series(p_values).to_frame("p_adjusted")) == groups


def test_the_diagram_fits_a_column_with_long_names():
    means = pd.Series(np.arange(1, 13), index=[f"{n} is a method with a very long name" for n in range(12)])
    figure = critical_difference_figure(means, [(0, 3), (2, 11)], means.index[0], "A footnote.")
    figure.draw_without_rendering()
    drawn = figure.get_tightbbox()
    assert 0 <= drawn.x0 < drawn.x1 <= figure.get_figwidth() == COLUMN_WIDTH


@pytest.mark.parametrize(
    ("n_sets", "verdicts", "groups"), [(6, ["not testable"] * 2, []), (12, ["ahead", "inconclusive"], [(1, 2)])]
)
def test_with_too_few_sets_there_are_no_bars_and_the_table_says_why(monkeypatch, n_sets, verdicts, groups):
    run, drawn = read_folder(REFERENCE / "best" / "lfw").run, []
    scores = scores_of([9, 0, 0], n_sets).set_axis(["Best", "Other", "LPLC-HDL"])
    monkeypatch.setattr(ranks, "_shared_scores", lambda _: scores)
    monkeypatch.setattr(ranks, "critical_difference_figure", lambda _, bars, *__: drawn.append(bars))
    monkeypatch.setattr(ranks, "chart_of", lambda *texts: texts[-1])
    _, tests, caption = ranks.across_sets([run, read_folder(REFERENCE / "best" / "yale").run])
    assert ([row[-1] for row in tests.rows], drawn) == (verdicts, [groups])
    assert ("cannot reach significance" in tests.notes[-1]) == ("cannot reach" in caption) == (not groups)


def test_one_data_set_is_not_ranked():
    run = read_folder(REFERENCE / "lfw").run
    assert ranks.across_sets([run, run]) == []
