import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from lplc import FDDL, LPLCHDL
from lplc.config.loading import bundled_configs
from lplc.errors import InputError
from lplc.experiment import datasets
from lplc.features import deep
from lplc.features.deep import Deep
from lplc.report.markup import between, signed

TIMES = {"seconds_per_iteration": 2, "seconds_per_test_sample": 1e-3}
ROWS = {
    "lplc-hdl": {"params": {"atoms_per_class": 2, "max_iter": 3}, "paper": {"mean": 50, "std": 2, **TIMES}},
    "lplc-hdl-l1": {"method": "lplc-hdl", "params": {"atoms_per_class": 5, "rule": "l1"}},
    "fddl": {"params": {"atoms_per_class": 3}, "paper": {"mean": 40, **TIMES, "seconds_per_iteration": 50}},
    "ridge": {"params": {"lambda": 1e-9}},
}
UNTUNED = {"train_per_class": 5, "splits": 3, "tune": False}
COSTS = {"megabytes": 7, "minutes": {"features": 1, "fits": 4, "sweeps": 2, "timing": 1}, "quick_splits": 2}
PAPER = {
    "title": "A paper of two small tables",
    "row": "lplc-hdl",
    "tables": [
        {"config": "faces.yaml", "number": 2, "timed": True, **COSTS},
        {"config": "numbers.yaml", "number": 3, "timed": True, "quick": True, **COSTS},
    ],
    "timing": {"number": 7, "rows": ["fddl", "lplc-hdl"]},
    "claims": {kind: {"question": f"What of {kind}?"} for kind in ("published", "rival", "ablation", "speed")},
}


@pytest.fixture
def reproduce(cli, monkeypatch, small):
    """Runs the command on PAPER, with the given keys replaced. The first table's data cannot be had."""
    for name, loader in (("faces", "yale"), ("numbers", "digits")):
        sweeps = {"ablation": {"without": ["shared", "learning"]}}
        config = small(title=name, dataset={"loader": loader}, protocol=UNTUNED, methods=ROWS, sweeps=sweeps)
        Path(config).rename(f"{name}.yaml")

    def no_download(manifest):
        raise InputError(f"no mirror of {manifest.name} answered")

    def run(*arguments, **changes):
        Path("two.yaml").write_text(json.dumps({**PAPER, **changes}))
        return cli("reproduce", "--paper", "two.yaml", "--jobs", 1, *arguments)

    monkeypatch.setattr(datasets, "download", no_download)
    return run


@pytest.fixture
def no_drawing(monkeypatch):
    """Figures are built but not rendered, which takes half the time of a test that reads only text."""
    for method in ("savefig", "draw_without_rendering"):
        monkeypatch.setattr(Figure, method, lambda *_, **__: None)


def lines_of(text, start):
    rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in text.splitlines()]
    return [row for row in rows if row[0] == start]


def test_a_dry_run_names_downloads_and_time_and_writes_nothing(reproduce, fits):
    result = reproduce("--dry-run")
    assert result.exit_code == 0
    assert "Downloads Yale Face Database, 7 MB or more, from https://" in result.stdout
    assert "about 16 minutes on 1 core" in result.stdout
    assert not fits
    assert not Path("results").exists()


@pytest.mark.slow
def test_it_goes_past_a_set_that_it_cannot_get_and_answers_from_the_rest(reproduce):
    result = reproduce()
    assert result.exit_code == 1
    assert result.stderr.index("Downloads Yale") < result.stderr.index("no mirror of yale answered")
    assert result.stderr.splitlines()[-1].startswith("Error: Table 2 (faces) could not be made")
    folder = Path("results/paper-two")
    assert {path.name for path in (folder / "report").iterdir()} == {
        *("report.html", "tables.md", "tables.tex", "claims.md", "claims.tex", "overview.png", "overview.pdf"),
        *("experiments.tex", ".lplc-digests", "figures"),
    }
    assert (folder / "report/overview.png").read_bytes().startswith(b"\x89PNG")
    claims = (folder / "report/claims.md").read_text("utf-8")
    (finding,) = (line for line in result.stdout.splitlines() if line not in claims)
    assert "best" in finding.lower()
    assert finding in next(part for part in result.stdout.split("## ") if part.startswith("What of rival?"))
    published, rival, shared, learning, speed = lines_of(result.stdout, "numbers")

    scores = pd.read_csv(folder / "numbers/runs.csv").pivot_table("accuracy", "split", "method")
    own = scores["lplc-hdl"]
    low, high = stats.ttest_ind(own, [48, 50, 52], equal_var=False).confidence_interval()
    assert published[4:] == [signed(own.mean() - 50), f"{signed(low)} to {signed(high)}", "above"]

    # LPLC-HDL with another rule is no rival.
    test = pd.read_csv(folder / "numbers/comparisons.csv").set_index("method").loc["fddl"]
    leads = own - scores["fddl"]
    assert rival[1:3] == ["FDDL", f"{1 + (leads.mean() < 0)} of 3"]
    assert rival[3] == signed(leads.mean())
    turned = {"ahead": "behind", "behind": "ahead"}
    assert rival[5] == turned.get(test["pool_verdict"], test["pool_verdict"])

    assert lines_of(result.stdout, "faces") == [["faces", "", "failed", "", "", "", ""]]
    ablation = pd.read_csv(folder / "numbers/sweeps/ablation.csv")
    assert [shared[3], learning[3]] == [signed(gap) for gap in ablation["mean"][1:] - own.mean()]

    times = pd.read_csv(folder / "timing/runs.csv").pivot_table("cpu_seconds_per_iteration", "split", "method")
    assert float(speed[2].split()[0]) == float(f"{(times['fddl'] / times['lplc-hdl']).median():.2g}")
    assert (speed[3], speed[5]) == ("25", "1.0")


@pytest.mark.usefixtures("no_drawing")
@pytest.mark.slow
def test_a_quick_run_makes_only_tables_and_a_second_one_fits_nothing(reproduce, fits):
    first = reproduce("--quick")
    assert (first.exit_code, len(fits)) == (0, 2 * len(ROWS))
    assert {path.name for path in Path("results/quick-two").iterdir()} == {"numbers", "report"}
    assert json.loads(Path("results/quick-two/numbers/manifest.json").read_bytes())["cases"][0]["data"]["n_splits"] == 2
    assert lines_of(first.stdout, "numbers")[0][1] == "2 of 3"
    assert reproduce("--quick").stdout == first.stdout
    assert len(fits) == 2 * len(ROWS)


@pytest.mark.usefixtures("no_drawing")
@pytest.mark.slow
def test_a_quick_run_is_judged_against_all_of_the_papers_splits(reproduce):
    assert "For numbers, no published_splits was given" in reproduce("--quick").stdout
    config = Path("numbers.yaml").rename("base.yaml")
    Path("numbers.yaml").write_text(f"extends: {config}\npublished_splits: 30")
    result = reproduce("--quick")
    scores = pd.read_csv("results/quick-two/numbers/runs.csv").query("method == 'lplc-hdl'")["accuracy"]
    published = 50 + 2 * stats.zscore(np.arange(30), ddof=1)
    interval = stats.ttest_ind(scores, published, equal_var=False).confidence_interval()
    assert lines_of(result.stdout, "numbers")[0][5] == between(*interval)
    assert "published_splits" not in result.stdout


@pytest.mark.parametrize(
    ("method", "words"), [(FDDL, "did not finish every split: FDDL."), (LPLCHDL, "| numbers  |        |   failed |")]
)
@pytest.mark.usefixtures("no_drawing")
@pytest.mark.slow
def test_a_row_that_failed_is_named_in_the_answers(reproduce, monkeypatch, method, words):
    monkeypatch.setattr(method, "_fit", lambda *_: 1 / 0)
    result = reproduce("numbers")
    assert result.exit_code == 1
    assert words in result.stdout


@pytest.mark.usefixtures("no_drawing")
def test_a_report_that_cannot_be_made_leaves_the_other_problems_in_the_message(reproduce):
    (stray := Path("results/quick-two/numbers/sweeps/notes.json")).parent.mkdir(parents=True)
    stray.write_text("{}")
    result = reproduce("faces", "numbers", "--quick")
    assert result.exit_code == 1
    assert re.search("Table 2 .* The report could not be made", result.stderr.splitlines()[-1])


def test_the_plan_says_that_a_table_lacks_its_packages(reproduce, monkeypatch):
    Path("faces.yaml").write_text("extends: flowers102")
    monkeypatch.setattr(deep, "find_spec", lambda _: None)
    assert "Table 2 (faces) will be left out" in reproduce("--dry-run").stdout


def test_with_no_table_made_there_is_no_report(reproduce):
    result = reproduce("faces")
    assert (result.exit_code, result.stdout) == (1, "")
    assert not Path("results/paper-two/report").exists()


@pytest.mark.parametrize(
    "mine", ["report/claims.md", "report/overview.png", "report/report.html", "numbers/table.md", "timing/runs.csv"]
)
def test_a_file_of_the_users_is_refused_before_any_work(reproduce, fits, mine):
    (path := Path("out", mine)).parent.mkdir(parents=True)
    path.write_text("mine")
    result = reproduce("numbers", "--out", "out")
    assert (result.exit_code, path.read_text(), fits) == (2, "mine", [])


def test_a_mistyped_table_gets_a_suggestion(reproduce):
    result = reproduce("number")
    assert result.exit_code == 2
    assert "Did you mean 'numbers'?" in result.stderr


@pytest.mark.slow
def test_the_default_paper_lists_its_tables_and_is_no_config(cli, monkeypatch):
    monkeypatch.setattr(Deep, "require_packages", lambda step: None)  # without PyTorch, Table 6 would not count
    whole, quick = (cli("reproduce", "--dry-run", "--jobs", 1, *flags).stdout for flags in ([], ["--quick"]))
    assert re.findall(r"^(\d) +(\S+) +(\d+)", whole, re.M) == [
        ("2", "yale", "30"),
        ("3", "extended-yaleb", "10"),
        ("4", "lfw", "10"),
        ("5", "caltech101", "10"),
        ("6", "flowers102", "1"),
    ]
    assert re.findall(r"^\d +\S+ +(\d+)", quick, re.M) == ["10", "3", "3"]
    assert "about 102 minutes on 1 core" in whole
    assert f"Writes to {Path('results/paper')}," in whole
    assert f"Writes to {Path('results/quick')}," in quick
    assert not [name for name in bundled_configs() if name.startswith("papers")]


@pytest.mark.usefixtures("no_drawing")
def test_a_second_paper_is_yaml_alone(cli, digits):
    """It has its own data, no costs, timings or sweeps, and a row that is not its config's reference."""
    Path("toy").mkdir()
    np.savez("toy/set.npz", X=digits.X, y=digits.y)
    Path("toy/table.yaml").write_text(
        "title: table\ndataset: {loader: table, path: set.npz}\n"
        "protocol: {train_per_class: 10, splits: 3, tune: false}\n"
        "methods: {nsc: {}, crc: {paper: {mean: 20}}, ridge: {params: {lambda: 1e6}}}\n"
    )
    Path("toy/toy.yaml").write_text(
        "title: A toy\nrow: crc\ntables: [{config: table.yaml}]\n"
        "claims: {rival: {question: 'Is it best?', note: It <should> be}, published: {question: 'Does it hold?'}}\n"
    )
    result = cli("reproduce", "--paper", "toy/toy.yaml", "--jobs", 1)
    assert result.exit_code == 0
    assert re.findall("^## (.*)", result.stdout, re.M) == ["Is it best?", "Does it hold?"]
    assert r"It \<should\> be." in result.stdout
    assert "Takes about" not in result.stderr
    rival, published = lines_of(result.stdout, "table")
    means = pd.read_csv("results/paper-toy/table/summary.csv", index_col="method")["mean"]
    crc = pd.read_csv("results/paper-toy/table/comparisons.csv", index_col="method").loc["crc"]
    assert rival[1] == "NSC"
    assert rival[3::2] == [signed(means["crc"] - means["nsc"]), crc["pool_verdict"]]
    assert "paired t-test" in result.stdout
    assert published[3:5] + published[6:] == ["20.0", signed(means["crc"] - 20), "above"]
    report = Path("results/paper-toy/report")
    assert lines_of((report / "tables.md").read_text("utf-8"), "CRC")[0][-1] == published[-1]
    assert not re.search("lplc.hdl", (report / "claims.md").read_text("utf-8"), re.I)


@pytest.mark.slow
def test_a_paper_can_be_about_a_users_own_method_and_time_it(cli, small):
    Path("toy").mkdir()
    Path("toy/nearest.py").write_text("from sklearn.neighbors import KNeighborsClassifier as Mine")
    rows = {"mine": {"method": "nearest:Mine", "label": "Ours", "params": {"n_neighbors": 1}}, "crc": {}}
    sweeps = {"ablation": {"row": "mine", "cases": {"one": {}, "many": {"n_neighbors": 30}}}}
    Path(small(title="Digits", methods=rows, sweeps=sweeps)).rename("toy/table.yaml")
    Path("toy/toy.yaml").write_text(
        "title: Mine\nrow: mine\ntables: [{config: table.yaml, timed: true}]\ntiming: {rows: [mine, crc]}\n"
        "claims: {published: {question: A}, rival: {question: B}, ablation: {question: C}, speed: {question: D}}\n"
    )
    result = cli("reproduce", "--paper", "toy/toy.yaml", "--jobs", 1)
    assert result.exit_code == 0
    published, rival, *cases, speed = lines_of(result.stdout, "Digits")
    assert published[3:] == ["", "", "", "none published"]
    assert "Welch" not in result.stdout
    assert rival[1] == "CRC"
    assert (cases[-1][1], cases[-1][5]) == ("many", "behind")
    assert (speed[1:4], speed[5]) == (["CRC", "no iterations", ""], "")
    assert float(speed[4].split()[0]) > 0


@pytest.mark.slow
@pytest.mark.usefixtures("no_drawing")
@pytest.mark.parametrize("row", ["crc", "right"])
def test_imported_rows_are_rivals_of_a_built_in_row_and_of_each_other(cli, small, row):
    assert cli("splits", small(methods={"crc": {}}), "--out", "splits.csv").exit_code == 0
    tested = pd.read_csv("splits.csv").query("part == 'test'")
    for name, predicted in (("right", tested["label"]), ("nearly", tested["label"].replace(0, 1))):
        tested[["split", "sample"]].assign(predicted=predicted).to_csv(f"{name}.csv", index=False)
    rows = {"crc": {"params": {"lambda": 1e3}}, "right": {"predictions": "right.csv"}}
    config = small(title="Digits", methods={**rows, "nearly": {"predictions": "nearly.csv"}})
    paper = {"title": "x", "row": row, "tables": [{"config": str(config)}], "claims": {"rival": {"question": "Best?"}}}
    Path("toy.yaml").write_text(json.dumps(paper))
    result = cli("reproduce", "--paper", "toy.yaml", "--jobs", 1)
    (rival,) = lines_of(result.stdout, "Digits")
    expected = ["right", "3 of 3", "behind"] if row == "crc" else ["nearly", "1 of 3", "ahead"]
    assert [rival[1], rival[2], rival[5]] == expected


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"titel": "x"}, "titel: unknown key 'titel'. Did you mean 'title'?"),
        ({"title": None}, "title: is missing"),
        ({"row": "lplc"}, "row: in faces: unknown row 'lplc'"),
        ({"tables": []}, "tables: "),
        ({"tables": [{"config": "yael"}]}, "tables[0].config: there is no file yael"),
        ({"tables": [{"config": "yale", "minutes": {"fits": -1}}]}, "tables[0].minutes.fits: must be greater"),
        ({"tables": [{"config": "yale"}, {"config": "yale"}]}, "tables[1]: the name yale is taken"),
        ({"tables": [{"config": "yale"}]}, "timing: and tables with `timed: true` go together"),
        ({"timing": {"rows": ["fdl"]}}, "timing.rows.fdl: unknown row 'fdl'. Did you mean 'fddl'?"),
        ({"timing": {"rows": ["fddl"]}}, "claims.speed: needs `timing`, with lplc-hdl among its rows"),
        ({"ablation_sweep": "parts"}, "ablation_sweep: must name a sweep"),
        ({"claims": {"rivals": {"question": "x"}}}, "claims.rivals: unknown claim"),
    ],
)
def test_a_mistake_in_a_papers_file_is_named_by_its_key(reproduce, changes, message):
    result = reproduce(**changes)
    assert result.exit_code == 2
    assert f"two.yaml: {message}" in result.stderr
    assert not Path("results").exists()


def test_a_mistyped_paper_gets_a_suggestion(cli):
    result = cli("reproduce", "--paper", "lplc")
    assert result.exit_code == 2
    assert "Did you mean 'lplc-hdl'?" in result.stderr


def test_a_mistake_in_a_sweep_is_refused_before_any_table(reproduce, small, fits):
    Path(small(methods=ROWS, sweeps={"s": {"vary": {"gama": [1, 2]}}})).replace("numbers.yaml")
    result = reproduce()
    assert (result.exit_code, fits) == (2, [])
    assert "gama" in result.stderr


def test_the_seven_figures_of_the_dsrc_paper_are_exact(cli, real_data):
    real_data("georgia-tech/GT_40x30.mat")
    result = cli("reproduce", "--paper", "dsrc", "--out", "out")
    assert result.exit_code == 0, result.stderr
    curve = pd.read_csv("out/dsrc/georgia-tech/sweeps/table-3.csv").query("method == 'dsrc'")
    published = [53.67, 56.55, 61.80, 70.67, 73.25, 75.14, 78.00]
    assert curve["mean"].round(2).tolist() == curve["paper_mean"].tolist() == published
    assert "75.14" in result.stdout


def test_the_plan_of_the_rsc_paper_names_the_set_that_the_user_must_supply(cli):
    plan = cli("reproduce", "--paper", "rsc", "--dry-run").stdout
    assert "Table 2 (rsc/ar) will be left out: lplc does not download ar" in plan


@pytest.mark.slow
def test_the_plan_counts_neither_the_download_nor_the_time_of_a_table_that_is_left_out(cli, monkeypatch):
    def refuse(step):
        raise InputError("features: no PyTorch")

    monkeypatch.setattr(Deep, "require_packages", refuse)
    both, alone = (cli("reproduce", *names, "--dry-run").stdout for names in (["yale", "flowers102"], ["yale"]))
    assert ("Table 6 (flowers102) will be left out" in both, "Downloads Oxford" in both) == (True, False)
    assert next(line for line in alone.splitlines() if line.startswith("Takes about")) in both
