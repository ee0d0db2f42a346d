"""Sweeps over any setting, their tables, and their agreement with a table that is tuned in each split."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_digits

import lplc
from lplc.config.loading import load_config
from lplc.errors import InputError
from lplc.studies.sweeps import designs_of

OUT = Path("results/small/sweeps")
ROWS = {"crc": {}, "ridge": {}}
PCA = [{"pca": {"n_components": 20}}, "unit_norm"]
SIZES = {"row": "all", "vary": {"protocol.train_per_class": [3, 5]}}
TUNED = {"train_per_class": 5, "splits": 2, "tune": "per-split", "folds": 2}
GRIDS = {"crc": {"params": {"lambda": 1e3}, "grid": {"lambda": [1e-3, 1]}}, "ridge": {"tune": False}}


@pytest.fixture
def sweep(cli, small):
    def run(sweep, **more):
        result = cli("sweep", small(**{"sweeps": {"s": sweep}, "methods": ROWS, **more}), "--jobs", 1)
        assert result.exit_code == 0, result.stderr
        return pd.read_csv(OUT / "s.csv")

    return run


def means(settings=None):
    """Those of a plain run, in a folder of its own."""
    runs = lplc.run("small.yaml", "plain", settings=settings, jobs=1)
    return runs.groupby("method", sort=False)["accuracy"].mean().tolist()


def cells(sweep, small, **more):
    (design,) = designs_of(load_config(small(**{"sweeps": {"s": sweep}, "methods": ROWS, **more})), [], None)
    return design.cells


def test_a_dimension_curve_has_the_figures_of_plain_runs_and_a_wide_table(sweep):
    rows = {**ROWS, "nsc": {"quoted": True, "paper": {"mean": 50}}}
    published = {"paper": {"crc": [61.5, None], "nsc": [99, 98.25]}, "published_in": "Table 9 of a paper"}
    frame = sweep(
        {"row": "all", "vary": {"features.pca.n_components": [4, 12]}, **published}, features=PCA, methods=rows
    )
    assert list(frame)[:6] == ["method", "features.pca.n_components", "n_splits", "mean", "std", "paper_mean"]
    measured = frame[frame["n_splits"] > 0]
    for size, lines in measured.groupby("features.pca.n_components"):
        assert lines["mean"].tolist() == pytest.approx(
            means({"features": [{"pca": {"n_components": size}}, "unit_norm"]})
        )
    plain = pd.read_csv("plain/comparisons.csv").iloc[0]
    assert measured[["low", "pool_low", "wins"]].iloc[-1].tolist() == pytest.approx(
        plain[["low", "pool_low", "wins"]].tolist()
    )
    text = (OUT / "s.md").read_text("utf-8")
    table = [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines() if line.startswith("|")]
    assert table[0] == ["Method", "4", "Published", "12", "Published"]
    assert [row[::2] for row in table[2:]] == [["CRC", "61.5", ""], ["Ridge", "", ""], ["NSC", "99.0", "98.25"]]
    best = measured["mean"][1::2].argmax()
    assert [row[3].startswith("**") for row in table[2:]] == [place == best for place in range(3)]
    assert "quoted from Table 9 of a paper" in text
    assert r"\label{" in (OUT / "s.tex").read_text("utf-8")


@pytest.mark.slow
def test_a_corruption_curve_starts_at_the_clean_table(sweep):
    X, y = load_digits(return_X_y=True)
    np.savez("set.npz", X=X[:120], y=y[:120])
    protocol = {"train_per_class": 5, "splits": 2, "corrupt": {"kind": "pixels", "share": 0.1, "size": [8, 8]}}
    dataset = {"loader": "table", "path": "set.npz", "image_shape": [8, 8]}
    frame = sweep({"row": "all", "vary": {"protocol.corrupt.share": [0, 0.5]}}, dataset=dataset, protocol=protocol)
    assert frame["mean"][::2].tolist() == pytest.approx(means({"protocol.corrupt": None}))
    assert frame["mean"][1::2].tolist() == pytest.approx(means({"protocol.corrupt.share": 0.5}))
    assert "the stated share of the pixels" in (OUT / "s.md").read_text("utf-8")


def test_paths_reach_one_row_a_rows_steps_and_another_training_rule(small):
    rows = {"crc": {}, "llc": {"features": ["unit_norm"]}, "own": {"method": "crc", "features": PCA}}
    also = ["methods.llc.params.n_neighbors", "methods.own.features.pca.n_components"]
    found = cells(
        {"row": "all", "vary": {"features.pca.n_components": [4, 9]}, "also": also}, small, methods=rows, features=PCA
    )
    assert [getattr(cell.config.steps_of(cell.planned.row)[0], "n_components", None) for cell in found] == [
        4,
        9,
        None,
        None,
        4,
        9,
    ]
    assert [cell.params.get("n_neighbors") for cell in found] == [None, None, 4, 9, None, None]
    protocols = [cell.config.protocol for cell in cells({"vary": {"protocol.first_per_class": [2, 3]}}, small)]
    assert [(one.first_per_class, one.train_per_class, one.splits) for one in protocols] == [(2, None, 1), (3, None, 1)]
    _, case = cells({"cases": {"roots": {"features": ["sqrt"], "lambda": 2}}}, small)
    assert ([step.name for step in case.config.features], case.params["lam"]) == (["sqrt"], 2)


def test_a_path_in_params_holds_for_the_whole_sweep_and_for_no_table(small):
    found = cells({"params": {"features": PCA, "lambda": 2}, "vary": {"features.pca.n_components": [4, 9]}}, small)
    assert [(cell.config.features[0].n_components, cell.params["lam"]) for cell in found] == [(4, 2), (9, 2)]
    assert [step.name for step in load_config("small.yaml").features] == ["unit_norm"]


def test_files_among_the_values_are_found_beside_the_config(small):
    small(dataset={"loader": "digits", "image_shape": [8, 8]})
    Path("sub").mkdir()
    Image.new("L", (2, 2)).save("sub/cover.png")
    protocol, sweeps = (
        {"corrupt": {"kind": "block", "share": 0.2}},
        {"s": {"vary": {"protocol.corrupt.fill": ["black", "cover.png"]}}},
    )
    Path("sub/c.yaml").write_text(json.dumps({"extends": "../small.yaml", "protocol": protocol, "sweeps": sweeps}))
    (design,) = designs_of(load_config("sub/c.yaml"), [], None)
    assert [cell.config.protocol.corrupt.fill for cell in design.cells] == [
        "black",
        str(Path("sub/cover.png").resolve()),
    ]
    assert design.cells[1].place == {"protocol.corrupt.fill": "cover.png"}


def test_a_row_that_the_sweep_does_not_reach_is_warned_of(small, caplog):
    cells({"row": "all", "vary": {"methods.crc.params.lambda": [1, 2]}}, small)
    assert [record.getMessage().split(",")[0] for record in caplog.records] == ["sweeps.s changes nothing for ridge"]


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        (
            {"vary": {"features.pca.n_components": [5]}},
            "n_components 5: unknown step 'pca'. The choices are: unit_norm",
        ),
        ({"vary": {"features.unit_norm.size": [5]}}, "unknown option 'size'"),
        ({"vary": {"protocl.seed": [5]}}, "unknown section 'protocl'. Did you mean 'protocol'?"),
        ({"vary": {"protocol.sed": [5]}}, "protocol.sed: unknown key 'sed'. Did you mean 'seed'?"),
        ({"vary": {"protocol.corrupt.share": [0.1]}}, "protocol.corrupt.kind: is missing"),
        ({"vary": {"protocol.splits": [2]}}, "must be the same in the whole sweep"),
        ({"vary": {"methods.cr.params.lambda": [2]}}, "unknown row 'cr'"),
        ({"vary": {"methods.crc.params.lamda": [2]}}, "unknown parameter 'lamda'"),
        ({"cases": {"a": {"lambda": 1}}, "also": ["lambda"]}, "also: needs one setting in `vary`"),
        ({"cases": {"a": {"lambda": 1}}, "row": "all"}, "must be one row"),
        ({**SIZES, "paper": {"crc": [1]}}, "paper.crc: has 1 figure for 2 different values"),
        ({**SIZES, "paper": {"svm": [1, 2]}}, "paper: unknown row 'svm'"),
        ({"show": "objective", "paper": {"crc": [1]}}, "needs a sweep of the scores over one setting"),
    ],
)
def test_a_wrong_path_or_figure_is_refused_by_name(small, wrong, words):
    with pytest.raises(InputError) as error:
        cells(wrong, small)
    assert words in str(error.value)


def test_a_table_is_replaced_or_removed_only_if_it_is_lplcs(sweep, cli):
    sweep({"vary": {"lambda": [1]}, "splits": 1})
    (OUT / "s.md").write_text("my notes")
    assert "s.md was not written by lplc" in cli("sweep", "small.yaml").stderr
    sweep({"cases": {"a": {"lambda": 1}}, "splits": 1})
    assert ((OUT / "s.md").read_text(), (OUT / "s.tex").exists()) == ("my notes", False)


def test_an_ablation_starts_from_each_splits_choice(sweep, small, fits):
    rows = {
        "lplc-hdl": {"params": {"atoms_per_class": 2, "max_iter": 2, "gamma": 1e3}, "grid": {"gamma": [0.01, 0.02]}}
    }
    table = lplc.run(small(protocol=TUNED, methods=rows), jobs=1)
    fits.clear()
    frame = sweep({"without": ["group"]}, protocol=TUNED, methods=rows)
    assert frame["mean"][0] == pytest.approx(table["accuracy"].mean())
    assert len(fits) == 2  # the search and the first case were stored
    choices = json.loads(Path("results/small/manifest.json").read_bytes())["search"]["rows"]["lplc-hdl"]["choices"]
    records = [json.loads(path.read_bytes()) for path in Path("results/small/records").glob("*.json")]
    ablated = {record["split"]: record["params"]["beta"] for record in records if record["params"]["gamma"] == 0}
    assert ablated == {choice["split"]: choice["params"]["gamma"] for choice in choices}


@pytest.mark.parametrize(
    ("path", "value", "settings"),
    [
        ("protocol.train_per_class", 3, {"protocol.train_per_class": 3}),
        pytest.param(
            "features.pca.n_components",
            5,
            {"features": [{"pca": {"n_components": 5}}, "unit_norm"]},
            marks=pytest.mark.slow,
        ),
    ],
)
def test_other_splits_or_features_are_searched_again(sweep, path, value, settings):
    features = PCA if "pca" in path else ["unit_norm"]
    frame = sweep({"row": "all", "vary": {path: [value]}}, protocol=TUNED, methods=GRIDS, features=features)
    assert frame["mean"].tolist() == pytest.approx(means(settings))
    assert frame["mean"][0] != pytest.approx(means({**settings, "protocol.tune": None})[0])


def test_a_parameter_that_the_sweep_sets_is_not_searched(small):
    found = cells({"vary": {"train_per_class": [3], "lambda": [7]}}, small, protocol=TUNED, methods=GRIDS)
    assert (found[0].config.searched_rows, found[0].params["lam"]) == ({}, 7)
    assert (
        cells({"vary": {"lambda": [7]}}, small, protocol=TUNED, methods=GRIDS)[0].params_with({"lambda": 1})["lam"] == 7
    )


@pytest.mark.slow
@pytest.mark.parametrize("out", [None, "elsewhere"])
def test_a_timing_has_the_accuracies_of_the_tuned_table(small, cli, fits, out):
    table = lplc.run(small(protocol=TUNED, methods=GRIDS), out, jobs=1)
    fits.clear()
    result = cli("timing", "small.yaml")
    timed = pd.read_csv("results/timing/runs.csv")
    assert timed["accuracy"].tolist() == pytest.approx(table["accuracy"].tolist())
    assert ("stored, 0 new" in result.stderr, Path("results/small").exists()) == (out is None, out is None)
    (config,) = json.loads(Path("results/timing/manifest.json").read_bytes())["configs"]
    assert len(config["search"]["rows"]["crc"]["choices"]) == 2


def test_a_case_that_changes_the_sweeps_own_steps_leaves_the_other_cases_alone(small):
    cases = {"few": {"features.pca.n_components": 4}, "ridge": {"lambda": 2}}
    found = cells({"params": {"features": PCA}, "cases": cases}, small)
    assert [cell.config.features[0].n_components for cell in found] == [20, 4, 20]
    found = cells({"params": {"features": ["pca"]}, "vary": {"features.pca.n_components": [4, 9]}}, small)
    assert [cell.config.features[0].n_components for cell in found] == [4, 9]


def test_the_notes_and_the_title_follow_what_the_cells_really_ran(sweep):
    sweep({"params": {"protocol.seed": 5, "protocol.tune": None}, **SIZES}, protocol=TUNED, methods=GRIDS)
    notes = " ".join(json.loads((OUT / "s.json").read_text("utf-8"))["notes"])
    assert "seed 5." in notes
    assert "Held fixed, and not tuned again for each point: CRC" in notes
    assert "chosen again" not in notes
    X, y = load_digits(return_X_y=True)
    np.savez("set.npz", X=X[:120], y=y[:120])
    sweep({"params": {"dataset.loader": "table", "dataset.path": "set.npz"}, **SIZES})
    assert json.loads((OUT / "s.json").read_text("utf-8"))["title"] == "s"
