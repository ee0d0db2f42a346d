import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

import lplc
import lplc.report.sweeps
from lplc.config.loading import load_config
from lplc.experiment.cases import designs_of

OUT = Path("results/small/sweeps")


@pytest.fixture
def rendering():
    """Has the figures really drawn."""


@pytest.fixture(autouse=True)
def _no_rendering(request, monkeypatch):
    """Figures are built but not rendered, which would take most of a test's time."""
    if "rendering" not in request.fixturenames:
        monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)


@pytest.fixture
def small(small):
    return partial(small, protocol={"train_per_class": 5, "splits": 3, "tune": False})


@pytest.fixture
def sweep(cli, small):
    return lambda sweeps, *arguments, **more: cli("sweep", small(sweeps=sweeps, **more), *arguments, "--jobs", 1)


@pytest.mark.usefixtures("rendering")
@pytest.mark.slow
def test_a_grid_has_the_figures_of_plain_runs(sweep, fits):
    assert sweep({"s": {"vary": {"lambda": [1, 1e3], "gamma": [1e-3, 0.1, 10]}, "splits": 2}}).exit_code == 0
    frame = pd.read_csv(OUT / "s.csv")
    assert list(frame) == ["method", "lambda", "gamma", "n_splits", "mean", "std"]
    assert (len(fits), frame["mean"].nunique() > 3) == (12, True)
    settings = {"methods.lplc-hdl.params": {"lambda": 1, "gamma": 10}}
    runs = lplc.run("small.yaml", methods=["lplc-hdl"], splits=2, settings=settings, jobs=1)
    assert len(fits) == 12  # the run found them in the store
    assert frame.iloc[2, 1:].tolist() == pytest.approx([1, 10, 2, runs["accuracy"].mean(), runs["accuracy"].std()])
    with Image.open(OUT / "s.png") as picture:
        assert len(picture.getcolors(2**20)) > 50
    assert (OUT / "s.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.slow
def test_an_ablation_removes_one_part_at_a_time(sweep):
    sweep({"s": {"without": ["shared", "locality", "label", "group", "learning"], "params": {"gamma": 0.2}}})
    (design,) = designs_of(load_config("small.yaml"), [], None)
    whole, *others = (case.config.methods["lplc-hdl"].resolved_params() for case in design.cases)
    assert [dict(params.items() - whole.items()) for params in others] == [
        {"shared_atoms": 0},
        {"n_neighbors": 0},
        {"lam": 0},
        {"gamma": 0, "beta": 0.2},
        {"max_iter": 0},
    ]
    frame = pd.read_csv(OUT / "s.csv")
    assert frame["difference"][1:].tolist() == pytest.approx((frame["mean"][1:] - frame["mean"][0]).tolist())


def test_cases_on_a_fixed_split_are_tested_as_rows_are(sweep, small, digits):
    np.savez("set.npz", X_train=digits.X, y_train=digits.y, X_test=digits.X_test, y_test=digits.y_test)
    fixed = {"dataset": {"loader": "table", "path": "set.npz"}, "protocol": {"split": "official", "tune": False}}
    rows = {"crc": {}, "stiff": {"method": "crc", "params": {"lambda": 100}}}
    assert "McNemar" in sweep({"s": {"cases": {"stiff": {"lambda": 100}}}}, methods=rows, **fixed).stdout
    lplc.run("small.yaml", jobs=1)
    columns = ["difference", "low", "high", "p_adjusted", "verdict"]
    of_rows = pd.read_csv(OUT.parent / "comparisons.csv")[columns].iloc[0]
    assert pd.read_csv(OUT / "s.csv")[columns].iloc[1].tolist() == of_rows.tolist()


def test_a_case_on_other_splits_is_not_tested(sweep):
    sweep({"s": {"row": "crc", "cases": {"few": {"train_per_class": 2}, "stiff": {"lambda": 100}}}})
    frame = pd.read_csv(OUT / "s.csv")
    assert frame["difference"][1] == pytest.approx(frame["mean"][1] - frame["mean"][0])
    assert (frame["verdict"] == "not testable").tolist() == [False, True, False]


@pytest.mark.slow
def test_training_sizes_are_those_of_plain_runs(sweep):
    sweep({"s": {"row": ["crc", "lplc-hdl"], "vary": {"train_per_class": [2, 9]}}})
    frame = pd.read_csv(OUT / "s.csv").set_index(["method", "train_per_class"])
    runs = lplc.run("small.yaml", "plain", methods=["crc"], settings={"protocol.train_per_class": 9}, jobs=1)
    assert frame["mean"]["crc", 9] == pytest.approx(runs["accuracy"].mean())
    assert frame["mean"]["crc", 2] < frame["mean"]["crc", 9] - 5


@pytest.mark.usefixtures("rendering")
@pytest.mark.slow
def test_the_objective_is_averaged_by_iteration(sweep):
    sweep({"s": {"show": "objective"}})
    frame, runs = pd.read_csv(OUT / "s.csv"), lplc.run("small.yaml", methods=["lplc-hdl"], jobs=1)
    assert frame["iteration"].tolist() == [1, 2, 3]
    assert frame[["mean", "std"]].iloc[-1].tolist() == pytest.approx(
        [runs["objective"].mean(), runs["objective"].std()]
    )


@pytest.mark.parametrize("values", [[0, 1e-4, 1e-2, 1], [5], [3, 1, 2], list(range(30))])
@pytest.mark.usefixtures("rendering")
@pytest.mark.slow
def test_any_axis_can_be_drawn_from_one_split(sweep, values):
    assert sweep({"s": {"row": "nsc", "vary": {"lambda": values}}}, "--splits", 1, methods={"nsc": {}}).exit_code == 0
    assert pd.read_csv(OUT / "s.csv")["lambda"].tolist() == values


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"vary": {"gama": [1]}}, "sweeps.bad, with gama 1: gama: unknown parameter 'gama'. Did you mean 'gamma'?"),
        ({"vary": {"gamma": [1, -1]}}, "sweeps.bad, with gamma -1: gamma: must be"),
        ({"vary": {"eta": [1]}, "params": {"x": 1}}, "sweeps.bad, with eta 1: x: unknown parameter"),
        ({"vary": {"eta": [1]}, "row": "cr"}, "sweeps.bad.row: unknown row 'cr'"),
        ({"vary": {"train_per_class": [2, 900]}}, "sweeps.bad, with train_per_class 900: class '0' has 178"),
        ({"vary": {"train_per_class": [0.5]}}, "must be a whole number from 1"),
        ({"vary": {"eta": [1], "gamma": [1], "delta": [1]}}, "a figure can show two"),
        ({"vary": {"eta": list(range(1, 200))}}, "sweeps.bad is too large"),
        ({"cases": {"a": {"etta": 1}}}, "unknown parameter 'etta'"),
        ({"without": ["label"], "row": "crc"}, "crc names no parts"),
        ({"without": ["lable"]}, "unknown part 'lable'. Did you mean 'label'?"),
        ({"show": "objective", "row": "crc"}, "crc has no objective"),
        ({"cases": {"as configured": {"eta": 1}}}, "has a case 'as configured' of its own"),
        ({"cases": {"no label term": {"eta": 1}}, "without": ["label"]}, "has a case 'no label term' of its own"),
        ({"vary": {"eta": [1]}, "params": {"train_per_class": 4}}, "train_per_class belongs in `vary`"),
        ({}, "needs one of vary"),
    ],
)
def test_a_wrong_sweep_is_refused_before_any_fit_of_any_sweep(sweep, fits, wrong, words):
    result = sweep({"good": {"vary": {"eta": [1]}}, "bad": wrong})
    assert (result.exit_code, fits) == (2, [])
    assert words in result.stderr


def test_only_named_sweeps_run(sweep):
    sweeps = {"one": {"vary": {"eta": [1]}}, "other": {"vary": {"eta": [2]}}}
    assert "unknown sweep 'on'. Did you mean 'one'?" in sweep(sweeps, "on").stderr
    assert ("other" in sweep(sweeps, "--dry-run").stdout, OUT.exists()) == (True, False)
    sweep(sweeps, "other")
    assert {path.stem for path in OUT.iterdir()} == {"other"}


@pytest.mark.slow
@pytest.mark.usefixtures("rendering")
def test_names_stay_text_and_inside_the_folder(sweep):
    cases = {"=1+1": {"eta": 2}, r"$\frac$ 中": {"eta": 3}}
    assert sweep({name: {"cases": cases, "splits": 1} for name in ("../a $x^$", "../A $x^$")}).exit_code == 0
    assert len(list(OUT.iterdir())) == 8
    assert pd.read_csv(min(OUT.glob("*.csv")))["case"].tolist() == ["as configured", "'=1+1", r"$\frac$ 中"]
    assert {json.loads(path.read_bytes())["sweep"]["name"] for path in OUT.glob("*.json")} == {"../a $x^$", "../A $x^$"}


def test_a_failed_point_is_shown_as_such(sweep):
    result = sweep({"s": {"vary": {"lambda": [0.01, 5], "tol": [0.1, 0.2]}, "splits": 1}}, methods={"src": {}})
    assert result.exit_code == 1
    assert pd.read_csv(OUT / "s.csv")["n_splits"].tolist() == [1, 1, 0, 0]
    assert result.stdout.count("failed |") == 2


def test_a_users_file_is_not_overwritten(sweep):
    OUT.mkdir(parents=True)
    (OUT / "s.png").write_text("mine")
    assert "was not written by lplc" in sweep({"s": {"vary": {"eta": [1]}}}).stderr
    assert (OUT / "s.png").read_text() == "mine"


@pytest.mark.usefixtures("rendering")
@pytest.mark.slow
def test_an_empty_title_gives_none_and_letters_that_the_font_lacks_get_one_warning(sweep, monkeypatch):
    titles, file_of = [], lplc.report.sweeps.file_of
    monkeypatch.setattr(
        "lplc.report.sweeps.file_of",
        lambda figure, kind: titles.append(figure.axes[0].get_title("left")) or file_of(figure, kind),
    )
    result = sweep({"s": {"title": "", "vary": {"lambda": [1, 2]}, "splits": 1}}, methods={"我的": {"method": "crc"}})
    assert (result.exit_code, titles) == (0, ["", ""])
    assert result.stderr.count("lacks letters of '我的'") == 1


@pytest.mark.parametrize(("key", "empty"), [("row", []), ("row", ""), ("without", [""])])
def test_an_empty_text_or_list_is_refused_in_plain_words(sweep, key, empty):
    assert sweep({"s": {"show": "objective", key: empty}}).stderr.endswith(": must not be empty\n")
