"""The leaderboard: its protocol, its stored results, and `lplc leaderboard`."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import update_leaderboard
from numpy.testing import assert_allclose

import lplc
from lplc.config.layers import override
from lplc.config.loading import load_config
from lplc.data.named.manifests import manifest_of, manifests
from lplc.errors import InputError
from lplc.experiment.inputs import load_inputs
from lplc.files import bundled, value_digest
from lplc.methods import METHODS
from lplc.report.leaderboard import Ranking
from lplc.report.statistics.ranks import ranks_of
from lplc.report.tables.ranks import rivals_table
from lplc.sources import parse
from lplc.store import leaderboard as store
from lplc.store.leaderboard import TRACKS, Board, require_same_protocol
from lplc.store.reading import read_folder
from lplc.workers import Cores
from lplc.workflows.leaderboard import entrants_of, entry_layer

CLASSIC, FEW_SHOT = TRACKS.values()
BOARDS = {name: track.board() for name, track in TRACKS.items()}
STORED = BOARDS["classic"].stored
CASES = [
    pytest.param(track, path, case, layers, id=case)
    for track in TRACKS.values()
    for name, path in track.configs().items()
    for case, layers in track.cases(name).items()
]
MINE = """
import lplc
from sklearn.neighbors import NearestCentroid

class Mine(lplc.CRC): pass
class Hybrid(lplc.LPLCHDL):
    grid = {"lam": [1, 10], "atoms_per_class": [1, 9]}
class Scaled(lplc.CRC):
    grid = {"scale": [1, 2]}
    def __init__(self, lam=0.1, scale=1):
        self.lam, self.scale = lam, scale
class CRC(NearestCentroid): pass
class Broken(NearestCentroid):
    def fit(self, X, y): raise ValueError("no <luck> & 100%")
"""


def board_csv(folder="results/leaderboard"):
    return pd.read_csv(Path(folder, "leaderboard.csv"), index_col="method")


@pytest.mark.parametrize(
    ("track", "expected"), [(CLASSIC, (2, 11, "59bb07ae8e06")), (FEW_SHOT, (1, 18, "db0b3c30ebc9"))], ids=list(TRACKS)
)
def test_a_changed_protocol_has_a_new_version(track, expected):
    configs = [
        load_config(path, layers) for name, path in track.configs().items() for layers in track.cases(name).values()
    ]
    parts = {"dataset", "features", "protocol"}
    digest = value_digest([config.model_dump(mode="json", include=parts, exclude_none=True) for config in configs])
    assert (track.version, len(configs), digest[:12]) == expected


@pytest.mark.parametrize(("track", "path", "case", "layers"), CASES)
def test_every_method_has_whole_results_with_nothing_set_from_a_clean_commit(track, path, case, layers):
    run, config = BOARDS[track.name].stored[case], load_config(path, layers)
    require_same_protocol(run.case, config)
    assert set(run.finished.index) == set(config.methods) == set(METHODS) - {"zero-shot", "tip-adapter"}
    assert not any(row.params or row.grid or row.tune is False for row in config.methods.values())
    commits = [made.commit or run.manifest.commit for made in (run.manifest, *run.case.rows.values())]
    assert not any(commit.endswith("-dirty") for commit in commits)
    assert run.runs[["accuracy", "fit_cpu_seconds", "predict_cpu_seconds"]].notna().all(axis=None)
    assert set(run.runs.groupby("method").size()) == {config.protocol.splits}
    splits = list(range(config.protocol.splits))
    for row, outcome in run.case.rows.items():
        if METHODS[row].auto_params or METHODS[row].tunes_itself:
            can_search = config.protocol.train_per_class > 1 or METHODS[row].tunes_itself
            expected = ("per-split" if can_search else "start", splits)
            assert (row, outcome.chosen, [choice.split for choice in outcome.choices]) == (row, *expected)


def test_the_few_shot_track_is_small_enough_to_extract():
    sets = [case.data for case in BOARDS["few-shot"].sets.values()]
    assert max(data.classes for data in sets) <= 50
    assert sum(data.samples for data in sets) <= 10_000


@pytest.mark.slow
@pytest.mark.parametrize("name", ["digits", "yale", "usps"])
def test_an_entrant_gets_the_splits_of_the_stored_results(real_data, name):
    if location := manifest_of(name).location:
        real_data(location)
    inputs, data = load_inputs(load_config(CLASSIC.configs()[name]), Cores(1, 1)), STORED[name].case.data
    tested = np.concatenate([inputs.samples.labels[split.test] for split in inputs.splits])
    assert np.bincount(tested).tolist() == list(data.test_samples_by_class.values())


@pytest.mark.slow
def test_the_manual_says_what_the_stored_results_show():
    classic, few_shot = (board.by_case().drop("tim") for board in BOARDS.values())
    learners = [name for name in classic.index if "atoms_per_class" in METHODS[name]().get_params()]
    leads = [scores.loc[learners].max() - scores.drop([*learners, "auto"]).max() for scores in (classic, few_shot)]
    assert (list(leads[0].index[leads[0] > 0]), len(leads[1])) == (["orl"], 18)
    assert (leads[1].idxmax(), sorted(leads[1][leads[1] > 1e-6].round(1))) == ("cifar100/4-shot", [*[0.2] * 4, 0.9])
    assert set(ranks_of(classic).loc[learners].mean(axis=1).nsmallest(3).index) == {"lrsdl", "fddl", "dl-copar"}
    assert (classic.loc["wdsrc"] > classic.loc["lplc-hdl"]).sum() == 9
    means = few_shot.mean(axis=1)
    assert (means > means.max() - 2).sum() > 20
    assert_allclose(means[["lplc-hdl", "wdsrc", "svgdl"]], means["ridge"], atol=0.25)
    assert means[learners].idxmax() == "svgdl"
    assert [BOARDS["few-shot"].with_shots(n).mean(axis=1).idxmax() for n in (1, 16)] == ["tim", "auto"]


@pytest.mark.parametrize("track", TRACKS)
def test_the_ranking_is_printed_with_no_data_and_no_fit_and_writes_nothing(cli, fits, track):
    result = cli("leaderboard", "--track", track)
    assert (result.exit_code, fits, list(Path().iterdir())) == (0, [], [])
    runs = pd.concat(run.runs.assign(set=case.split("/")[0]) for case, run in BOARDS[track].stored.items())
    means = runs.pivot_table("accuracy", "method", "set")
    ranks = means.drop("tim").round(9).rank(ascending=False).mean(axis=1)
    assert f"| 1. TIM ‡|1.00|{means.loc['tim'].mean():.2f}|".replace(" ", "") in result.stdout.replace(" ", "")
    first = next(line for line in result.stdout.splitlines() if line.startswith("| **1. "))
    name, rank = (cell.strip() for cell in first.split("|")[1:3])
    assert (name, rank) == (f"**1. {METHODS[ranks.idxmin()].published_name}**", f"{ranks.min():.2f}")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["digits", "orl"])
def test_cheap_cells_come_out_as_stored(cli, real_data, name):
    if location := manifest_of(name).location:
        real_data(location)
    rows = ["crc", "lda", "nsc", "wdsrc"]
    cli("leaderboard", *rows, "--sets", name, "--jobs", 1)
    # Another processor's rounding can change a few predictions, and so what a search chooses on a split.
    assert_allclose(board_csv()[name][rows], STORED[name].finished["mean"][rows], atol=0.15)


@pytest.mark.slow
def test_a_subclass_of_crc_lands_on_crc(cli):
    Path("mine.py").write_text(MINE)
    result = cli("leaderboard", "mine:Mine", "crc", "--sets", "digits", "--jobs", 1)
    assert result.exit_code == 0, result.stderr
    found = board_csv()
    assert (list(found), len(found)) == (["mean_rank", "digits"], len(STORED["digits"].summary) + 1)
    assert found["digits"]["Mine"] == pytest.approx(found["digits"]["crc"], abs=0.15)
    page = Path("results/leaderboard/report.html").read_text("utf-8")
    assert all(words in page for words in ("Mine against each rival", "Mean ranks", "from another machine"))
    again = cli("leaderboard", "mine:Mine", "--sets", "digits", "--jobs", 1)
    assert "10 stored, 0 to fit" in again.stderr


@pytest.mark.slow
def test_a_subclass_of_crc_lands_on_crc_in_each_case_of_a_track_with_shots(cli, monkeypatch):
    """On digits, since the few-shot track's own sets need a download and a network."""
    Path("mine.py").write_text(MINE)
    Path("digits.yaml").write_text("extends: leaderboard/digits\nprotocol: {splits: 2}")
    monkeypatch.setitem(TRACKS, "few-shot", track := replace(FEW_SHOT, shots=(1, 4)))
    monkeypatch.setattr(store.Track, "configs", lambda _: {"digits": Path("digits.yaml").absolute()})
    monkeypatch.setattr(store, "bundled", lambda name: Path("shipped", name))
    for shots in track.shots:
        out, settings = f"shipped/leaderboard/few-shot/v1/digits/{shots}-shot", {"protocol.train_per_class": shots}
        lplc.run("digits.yaml", out, methods=["crc", "centroid"], settings=settings, jobs=1)
    result = cli("leaderboard", "mine:Mine", "--track", "few-shot", "--jobs", 1)
    assert result.exit_code == 0, result.stderr
    found = board_csv("results/leaderboard/few-shot")
    assert list(found) == ["mean_rank", "digits/1-shot", "digits/4-shot"]
    assert found.loc["Mine"].tolist() == found.loc["crc"].tolist() != found.loc["centroid"].tolist()
    assert "With 4 shots" in Path("results/leaderboard/few-shot/tables.md").read_text("utf-8")


@pytest.mark.slow
def test_a_set_that_cannot_be_had_is_left_out_and_a_failure_ranks_last(cli, program, monkeypatch):
    Path("mine.py").write_text(MINE)
    monkeypatch.setitem(manifests(), "orl", replace(manifest_of("orl"), location="absent/orl.mat", mirrors=()))
    result = cli(
        "leaderboard", "mine:Broken", "mine:CRC", "mine:Scaled", "--sets", "orl,digits", "--out", "out", "--jobs", 1
    )
    assert result.exit_code == 1
    found = board_csv("out")
    assert (list(found), found["mean_rank"].idxmax(), found["mean_rank"].max()) == (
        ["mean_rank", "digits"],
        "Broken",
        36,
    )
    for words in ("could not get the data: ORL", "Broken ranks last on Digits", "CRC (yours) has no grid"):
        assert words in result.stdout
    assert found["digits"]["Scaled"] > 80  # a subclass may add a parameter
    assert "no &lt;luck&gt;" in Path("out/report.html").read_text("utf-8")
    subprocess.run(
        [program("pdflatex"), "-halt-on-error", "experiments.tex"], cwd="out", check=True, capture_output=True
    )
    assert "none of the data sets" in cli("leaderboard", "crc", "--sets", "orl").stderr


@pytest.mark.slow
def test_a_users_dictionary_has_nothing_set_and_a_race_that_starts_as_its_rivals():
    Path("mine.py").write_text(MINE)
    entrants = entrants_of(["mine:Hybrid", "mine:Mine"])
    config = load_config(CLASSIC.configs()["orl"], [entry_layer(entrants)])
    rows = config.methods
    assert (rows["Hybrid"].params, rows["Mine"].params) == ({}, {})
    assert entrants["Hybrid"].defaults == rows["lplc-hdl"].find_method().defaults
    assert config.grid_of(rows["Hybrid"]) == {"lam": [1, 10], "atoms_per_class": [1, 9]}
    Path("mine.py").write_text(f"{MINE}x = 1")
    with pytest.raises(InputError, match="mine was edited"):
        entry_layer(entrants)


@pytest.mark.slow
def test_one_row_is_renewed_and_the_others_are_kept():
    before, target = (
        STORED["digits"],
        Path(shutil.copytree(bundled("leaderboard") / CLASSIC.results / "digits", "stored")),
    )
    new = lplc.run(CLASSIC.configs()["digits"], "new", methods=["crc"], settings={"protocol.seed": 1}, jobs=1)
    update_leaderboard.replace_rows(Path("new"), target)
    after = read_folder(target).run
    is_renewed = after.runs["method"] == "crc"
    pd.testing.assert_frame_equal(after.runs[~is_renewed], before.runs[~is_renewed], check_like=True)
    assert_allclose(after.runs["accuracy"][is_renewed], new["accuracy"])
    assert after.finished["mean"]["crc"] == pytest.approx(new["accuracy"].mean())
    made = read_folder(Path("new")).run
    renewed = made.case.rows["crc"].model_copy(update={"commit": made.manifest.commit})
    assert (after.case.rows, after.manifest.commit) == ({**before.case.rows, "crc": renewed}, before.manifest.commit)


@pytest.mark.slow
def test_the_ranking_says_which_results_are_from_older_code(cli, monkeypatch):
    def note():
        return re.findall(r"stored results (.*)are from older code", cli("leaderboard", "--sets", "digits").stdout)

    digests = {row: outcome.code for row, outcome in STORED["digits"].case.rows.items()}
    monkeypatch.setattr(store, "code_digest", digests.get)
    assert note() == []
    digests["fddl"] = "edited"
    assert note() == ["of FDDL "]
    digests.clear()
    assert note() == [""]


def test_a_digest_of_code_is_the_same_in_every_python():
    source = b'class A:\n    def f(self, *, x=None):\n        return f"{x!r:>{9}} \xc3\xa9", [], (y for y in x)\n'
    assert parse(source, "")[0][:12] == "26a09a64def0"


@pytest.mark.parametrize("change", ["protocol.seed=1", "features=[sqrt]", "methods.fddl.params.atoms_per_class=2"])
def test_results_of_another_protocol_are_not_mixed_in(change):
    stored, path = STORED["digits"].case, CLASSIC.configs()["digits"]
    require_same_protocol(stored, load_config(path, [override("methods.new={method: crc}")]))
    with pytest.raises(InputError, match="cannot be ranked"):
        require_same_protocol(stored, load_config(path, [override(change)]))


def test_neither_the_stored_results_nor_a_report_can_be_overwritten(cli):
    assert "own stored results" in cli("leaderboard", "crc", "--out", bundled("leaderboard")).stderr
    Path("report.html").write_text("Written by `lplc report`")
    assert "report.html is a file of `lplc report`" in cli("leaderboard", "--out", ".").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--sets", "digit"], "Did you mean 'digits'"),
        (["--sets", ","], "names no data set"),
        (["--track", "fewshot"], "Did you mean 'few-shot'"),
        (["--track", "few-shot", "--sets", "digits"], "omniglot"),
        (["crx"], "Did you mean 'crc'"),
        (["absent:Mine"], "absent.py"),
        (["--out", "."], "leaderboard.csv was not written by lplc"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(cli, arguments, message):
    Path("leaderboard.csv").write_text("mine")
    result = cli("leaderboard", *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_a_method_is_ahead_of_a_rival_only_if_it_wins_nearly_everywhere():
    run, boards = STORED["digits"], {}
    for number in range(12):
        means = np.arange(len(run.summary), 0, -1.0) + np.random.RandomState(number).rand(len(run.summary)) / 2
        if number < 4:
            means[:2] = means[1::-1].copy()
        boards[str(number)] = replace(run, summary=run.summary.assign(mean=means))
    ranking = Ranking(Board(CLASSIC, boards))
    rivals = rivals_table(ranking.accuracies, None)
    assert [(row[1], row[-1]) for row in rivals.rows[:2]] == [("8 : 0 : 4", "inconclusive"), ("12 : 0 : 0", "ahead")]
