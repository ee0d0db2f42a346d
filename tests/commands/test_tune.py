import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import normalize

import lplc
from lplc.config.loading import load_config
from lplc.data.splits import stratified_folds
from lplc.experiment.inputs import load_inputs
from lplc.features.transforms import Center
from lplc.workers import Cores

OUT = Path("results/small")
CRC = {"crc": {"grid": {"lambda": [1e-3, 0.1, 10]}}}
PER_SPLIT = {"train_per_class": 5, "splits": 2, "tune": "per-split"}
OWN = """
from sklearn.neighbors import KNeighborsClassifier

class Plain:
    def __init__(self, k=1, weights="uniform"):
        if k == 4 and weights == "distance":
            raise ValueError("not together")
        self.inner = KNeighborsClassifier(k, weights=weights)
    def fit(self, X, y):
        self.inner.fit(X, y)
    def predict(self, X):
        return self.inner.predict(X)

class Hooked:
    def __init__(self, power=2):
        self.power = power
    def fit(self, X, y):
        self.inner = KNeighborsClassifier(1).fit(X, y)
    def predict(self, X):
        return self.inner.predict(X)
    def score_settings(self, settings, fold):
        means = [fold.samples[fold.labels == label].mean(axis=0) for label in range(fold.labels.max() + 1)]
        gaps = abs(fold.queries[:, None] - means)
        for setting in settings:
            yield -(gaps ** setting.get("power", self.power)).sum(axis=2)
"""


@pytest.fixture
def tune(cli):
    return lambda *arguments: cli("tune", *arguments, "--jobs", 1)


def table_of(X, y):
    np.savez("set.npz", X=X, y=y)
    return {"loader": "table", "path": "set.npz"}


def test_the_scores_are_those_of_cross_validation_and_the_best_is_written(tune, small):
    assert tune(small(methods=CRC)).exit_code == 0
    cv, (X, y) = pd.read_csv(OUT / "cv.csv"), load_digits(return_X_y=True)
    train = load_inputs(load_config("small.yaml"), Cores(1, 1)).splits[0].train
    folds = stratified_folds(train, y, np.arange(len(y)), 5, 0, 0)
    within = [(np.searchsorted(train, fold.train), np.searchsorted(train, fold.test)) for fold in folds]
    for line in cv.itertuples():
        model = lplc.CRC(lam=json.loads(line.params)["lambda"])
        predicted = cross_val_predict(model, normalize(X[train]), y[train], cv=within)
        assert line.accuracy == pytest.approx(100 * np.mean(predicted == y[train]))
    assert cv["stage"].tolist()[:4] == ["coarse", "coarse", "coarse", "fine"]
    best = cv.sort_values(["accuracy", "margin"], ascending=False, kind="stable").iloc[0]
    assert cv.index[cv["chosen"] == 1].tolist() == [best.name]
    tuned = load_config(OUT / "tuned.yaml").methods["crc"]
    assert (tuned.params, tuned.chosen) == (json.loads(best["params"]), "split-0")


@pytest.mark.parametrize(
    ("command", "search"), [("tune", "by-axis"), ("tune", "race"), ("run", "by-axis"), ("run", "race")]
)
@pytest.mark.slow
def test_noise_in_place_of_the_test_samples_changes_no_choice(cli, small, command, search):
    Path("mine.py").write_text(OWN)
    rows = {
        "lplc-hdl": {"params": {"atoms_per_class": 2, "max_iter": 1}, "grid": {"gamma": [0.01, 1]}},
        "hooked": {"method": "mine:Hooked", "grid": {"power": [1, 2]}},
        "plain": {"method": "mine:Plain", "grid": {"k": [1, 2]}},
    }
    X, y = load_digits(return_X_y=True)
    config = small(
        dataset=table_of(X[:300], y[:300]),
        protocol={**PER_SPLIT, "splits": 1, "search": search},
        feature_grid=[["center", "unit_norm"], [{"pca": {"n_components": 12}}, "unit_norm"]],
        methods={**CRC, **rows},
    )
    split, found = load_inputs(load_config(config), Cores(1, 1)).splits[0], []
    for noisy in ([], split.test, split.train[:10]):
        changed = X[:300].copy()
        changed[noisy] = np.random.default_rng(0).uniform(0, 16, (len(noisy), 64))
        table_of(changed, y[:300])
        assert cli(command, config, "--jobs", 1).exit_code == 0
        files = ["cv.csv", "tuned.yaml"] if command == "tune" else ["cv-per-split.csv"]
        found.append([(OUT / name).read_text() for name in files])
    assert found[0] == found[1] != found[2]


def test_a_step_that_learns_is_fitted_inside_the_folds(tune, small, monkeypatch):
    sizes, fit = [], Center.fit
    monkeypatch.setattr(Center, "fit", lambda self, values, labels: sizes.append(len(values)) or fit(self, values))
    tune(small(features=["center", "unit_norm"], methods=CRC))
    assert sizes == [40] * 5


def test_the_better_features_are_chosen_and_disclosed(tune, small, cli):
    tune(small(feature_grid=[[{"pca": {"n_components": 2}}, "unit_norm"], ["sqrt", "unit_norm"]], methods=CRC))
    assert pd.read_csv(OUT / "cv.csv")["features"].nunique() == 2
    result = cli("run", OUT / "tuned.yaml", "--jobs", 1)
    assert (
        "Features: square root, unit norm; chosen by cross-validation on the training part of split 0" in result.stdout
    )
    assert "some of which the other splits test on." in result.stdout
    assert "not used" not in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("search", ["staged", "race"])
def test_a_second_search_scores_nothing_and_workers_change_nothing(tune, small, cli, search):
    first = tune(small(methods={**CRC, "svm": {}}, protocol={"train_per_class": 12, "search": search}))
    scores, second = (OUT / "cv.csv").read_text(), tune("small.yaml")
    assert (": 0 stored" in first.stderr, " 0 new" in second.stderr, second.stdout) == (True, True, first.stdout)
    assert ": 0 stored" in cli("tune", "small.yaml", "--jobs", 2, "--force").stderr
    assert (OUT / "cv.csv").read_text() == scores


def test_settings_that_differ_only_for_queries_share_a_fit(tune, small, fits):
    rules = ["global", "local"]
    row = {"params": {"atoms_per_class": 2, "max_iter": 2}, "grid": {"rule": rules}}
    tune(small(methods={"fddl": row}))
    together = pd.read_csv(OUT / "cv.csv")["margin"].tolist()
    assert (len(fits), len(set(together))) == (5, 2)
    tune(small(methods={"fddl": {**row, "grid": {"rule": rules[-1:]}}}), "--force")
    assert pd.read_csv(OUT / "cv.csv")["margin"].tolist() == together[-1:]


@pytest.mark.slow
def test_the_tuned_config_holds_the_command_lines_changes_from_any_folder(tune, small, monkeypatch):
    Path("mine.py").write_text(OWN)
    small(methods={"crc": {"params": {"lam": 5}}, "svm": {}}, protocol=PER_SPLIT)
    own = "methods.1e3={method: 'mine:Plain', grid: {k: [1, 3]}}"
    result = tune("small.yaml", "--seed", 7, "--set", own, "--set", "methods.svm=null", "--out", "a b/é")
    assert result.exit_code == 0
    monkeypatch.chdir("a b")
    tuned = load_config("é/tuned.yaml")
    assert (tuned.name, tuned.protocol.seed, tuned.protocol.tune) == ("small-tuned", 7, None)
    assert [(name, list(row.params), row.chosen) for name, row in tuned.methods.items()] == [
        ("crc", ["lam"], "split-0"),
        ("1e3", ["k"], "split-0"),
    ]


def test_a_users_method_has_margins_if_it_can_give_them(tune, small):
    Path("mine.py").write_text(OWN)
    rows = {
        "plain": {"method": "mine:Plain", "grid": {"k": [1, 9]}},
        "scored": {"method": "sklearn.svm:SVC", "grid": {"C": [1, 1e2]}},
        "idle": {"method": "mine:Plain"},
    }
    result = tune(small(methods=rows))
    assert pd.read_csv(OUT / "cv.csv").groupby("method")["margin"].count().to_dict() == {"plain": 0, "scored": 3}
    assert "for lack of a grid: idle" in result.stderr


def test_a_winner_at_the_edge_is_warned_of(tune, small):
    result = tune(small(methods={"crc": {"grid": {"lambda": [1e3, 1e5]}}}))
    assert "crc: the best lambda lies at the edge of the grid, as the lowest tried" in result.stderr


def test_numbers_in_a_grid_are_read_as_people_type_them():
    Path("c.yaml").write_text("extends: digits\nmethods:\n  crc:\n    grid: {lambda: [1e-3, 1.0e4, 5]}\n")
    assert load_config("c.yaml").methods["crc"].axes() == {"lambda": [0.001, 10000.0, 5]}


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ({"grid": {"gama": [1]}}, "methods.x.grid.gama: unknown parameter 'gama'. Did you mean 'gamma'?"),
        ({"grid": {"eta": [1, -1]}}, "methods.x.grid.eta: must be a number above 0, not -1"),
        ({"grid": {"eta": 1}}, "methods.x.grid.eta: must be a list"),
        ({"grid": {"eta": []}}, "methods.x.grid.eta: must be a list"),
        ({"grid": {"lam": [1], "lambda": [1]}}, "another name for lambda"),
        ({"grid": {"gamma": [1, 0], "beta": [1, None]}}, "methods.x.grid, with gamma 0, beta null: gamma: is also"),
        ({"grid": {key: list(range(1, 31)) for key in ("eta", "gamma", "delta")}}, "27,000 cells, and the limit"),
        ({"grid": {"atoms_per_class": [1, 10**8]}}, "x needs at least"),
        ({"method": "mine:Plain", "grid": {"kk": [1]}}, "methods.x.grid.kk: unknown parameter 'kk'"),
        ({"method": "mine:Plain", "grid": {"k": [1, 4], "weights": ["uniform", "distance"]}}, "k 4, weights distance"),
        ({"method": "mine:Plain", "params": {"k": 2}, "grid": {"k": [None, 1]}}, "params.k: must be left out"),
    ],
)
@pytest.mark.parametrize("command", ["tune", "run"])
def test_a_wrong_grid_is_refused_before_any_fit(cli, small, fits, command, row, words):
    Path("mine.py").write_text(OWN)
    result = cli(command, small(protocol=PER_SPLIT, methods={**CRC, "x": {"method": "lplc-hdl", **row}}), "--jobs", 1)
    assert (result.exit_code, fits) == (2, [])
    assert words in result.stderr


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"protocol": {**PER_SPLIT, "train_per_class": 1}}, "no class has two different training samples"),
        ({"protocol": {**PER_SPLIT, "splits": 500}, "methods": {"lplc-hdl": {}}}, "and the limit is 200,000"),
        ({"features": [{"pca": {"n_components": 45}}]}, "in a fold, which trains on 40 samples"),
        ({"feature_grid": ["unit_norm"]}, "feature_grid: must be a list of lists"),
        ({"feature_grid": [["unit_norm"], ["pixels"]]}, "feature_grid[1][0]: pixels needs images"),
    ],
)
def test_a_search_that_cannot_work_is_refused_before_any_fit(cli, small, fits, changes, words):
    result = cli("run", small(**{"protocol": PER_SPLIT, "methods": CRC, **changes}), "--jobs", 1)
    assert (result.exit_code, fits) == (2, [])
    assert words in result.stderr


def test_small_classes_get_fewer_folds_with_a_warning(tune, small):
    result = tune(small(protocol={"train_per_class": 3}, methods=CRC))
    assert "too few training samples for 5 folds, so the search uses 3" in result.stderr
    assert "3-fold" in result.stdout


def test_a_setting_that_fails_is_reported_and_the_others_are_used(tune, small):
    Path("mine.py").write_text(OWN)
    result = tune(small(methods={"x": {"method": "mine:Plain", "grid": {"k": [1, 500]}}}))
    assert (result.exit_code, result.stderr.splitlines()[-1]) == (1, "Error: x failed with 1 setting of its grid")
    assert "n_neighbors" in pd.read_csv(OUT / "cv.csv")["error"][1]
    assert load_config(OUT / "tuned.yaml").methods["x"].params["k"] < 500


def test_a_row_whose_whole_search_fails_stops_no_other(cli, small):
    Path("mine.py").write_text(OWN)
    rows = {"x": {"method": "mine:Plain", "grid": {"k": [500]}}, **CRC}
    result = cli("run", small(protocol=PER_SPLIT, methods=rows), "--jobs", 1)
    assert result.exit_code == 1
    assert "every setting of the search failed" in result.stdout
    assert pd.read_csv(OUT / "summary.csv")["n_splits"].tolist() == [0, 2]


@pytest.mark.parametrize("name", ["tuned.yaml", "cv.csv"])
def test_a_users_file_is_not_overwritten(tune, small, name):
    Path(name).write_text("mine")
    assert "was not written by lplc" in tune(small(methods=CRC), "--out", ".").stderr
    assert Path(name).read_text() == "mine"


def test_the_tuned_config_cannot_replace_itself(tune, small):
    tune(small(methods=CRC))
    assert "tuned.yaml is an input" in tune(OUT / "tuned.yaml", "--out", OUT).stderr


def test_each_split_runs_with_what_its_own_search_chose(cli, small):
    rows = {**CRC, "fixed": {"method": "crc", "tune": False}}
    result = cli("run", small(protocol=PER_SPLIT, methods=rows), "--jobs", 1)
    assert "chosen per split, by 5-fold cross-validation on that split's training part alone (1 row)" in result.stdout
    assert "as given, with no search (1 row)" in result.stdout
    cv, runs = pd.read_csv(OUT / "cv-per-split.csv"), pd.read_csv(OUT / "runs.csv")
    choices = json.loads((OUT / "manifest.json").read_bytes())["search"]["rows"]["crc"]["choices"]
    assert [own["params"] for own in choices] == [json.loads(text) for text in cv.loc[cv["chosen"] == 1, "params"]]
    for split, choice in enumerate(choices):
        plain = lplc.run(small(methods={"crc": {"params": choice["params"]}}), "plain", jobs=1)
        assert plain["accuracy"][split] == runs["accuracy"][split]
    assert cv.groupby("split")["margin"].first().nunique() == 2


def test_run_warns_of_a_grid_that_it_does_not_use(cli, small):
    result = cli("run", small(methods=CRC, feature_grid=[["sqrt"]]), "--jobs", 1)
    assert "the grid of crc is not used" in result.stderr
    assert "feature_grid is not used" in result.stderr


@pytest.mark.parametrize(("command", "n_fits"), [("tune", 25), ("run", 50)])
def test_a_dry_run_counts_the_fits_and_writes_nothing(cli, small, fits, command, n_fits):
    result = cli(command, small(protocol=PER_SPLIT, methods=CRC), "--dry-run")
    assert f"at most {n_fits} fits" in result.stdout
    assert (fits, Path("results").exists()) == ([], False)


def test_fit_tunes_as_a_run_would(cli, small):
    X, y = load_digits(return_X_y=True)
    rows = {"crc": {"params": {"lambda": 1e6}, "grid": {"lambda": [0.1, 1e4]}}}
    config = small(dataset=table_of(X[:100], y[:100]), protocol=PER_SPLIT, methods=rows)
    assert "The search chose: lambda" in cli("fit", config, "--method", "crc", "--out", "m", "--jobs", 1).stderr
    assert lplc.load_model("m").estimator.lam < 1e4


@pytest.mark.parametrize(
    ("changes", "chosen"),
    [
        ({"protocol": {"train_per_class": 5, "splits": 7}}, "split-0"),
        ({"protocol": {"train_per_class": 5, "seed": 1}}, "elsewhere"),
        ({"protocol": {"train_per_class": 6}}, "elsewhere"),
        ({"features": ["sqrt"]}, "elsewhere"),
        ({"dataset": {"loader": "table", "path": "other.npz"}}, "elsewhere"),
    ],
)
def test_tuned_values_are_from_elsewhere_once_the_config_changes(tune, small, changes, chosen):
    tune(small(methods=CRC))
    small(methods=CRC, **changes)
    assert load_config(OUT / "tuned.yaml").methods["crc"].chosen == chosen


def test_a_tuned_folder_may_move(tune, small, digits):
    tune(small(methods=CRC, dataset=table_of(digits.X, digits.y), feature_grid=[["sqrt"], ["sqrt", "unit_norm"]]))
    files = list(Path().iterdir())
    Path("moved").mkdir()
    for path in files:
        path.rename("moved" / path)
    config = load_config("moved" / OUT / "tuned.yaml")
    assert (config.methods["crc"].chosen, config.features_chosen) == ("split-0", "split-0")


def test_a_search_warns_of_the_values_that_it_replaces(tune, small):
    given = {"method": "crc", "params": {"lambda": 3}}
    rows = {
        "a": given,
        "b": {**given, **CRC["crc"]},
        "c": {**given, "chosen": "split-0"},
        "d": {**given, "tune": False},
    }
    warned = tune(small(methods=rows), "--dry-run").stderr
    assert ("replaces lambda in the params of a." in warned, warned.count("replaces")) == (True, 1)


def test_tuning_some_rows_warns_of_the_others(tune, small):
    config = small(methods={**CRC, "nsc": {}, "svm": {"tune": False}}, feature_grid=[["sqrt"]])
    warned = tune(config, "--methods", "crc", "--dry-run").stderr
    assert "will run nsc with no search" in warned
    assert "the chosen features to nsc, svm too" in warned


def test_the_notes_name_no_step_that_no_row_used(small):
    features = {"features": [{"center": {"fit_on": "all"}}], "feature_grid": [["unit_norm"]]}
    config = small(methods={**CRC, "nsc": {"tune": False}}, protocol=PER_SPLIT, **features)
    for rows, noted in ((["crc"], False), (["crc", "nsc"], True)):
        lplc.run(config, methods=rows, jobs=1)
        assert ("Fitted on all samples" in (OUT / "table.md").read_text("utf-8")) == noted
