"""The configs, the reference results and the figures in the docs must agree with each other."""

import json
import re
from pathlib import Path

import bench
import pandas as pd
import pytest
import update_docs

from lplc.config.loading import bundled_configs, load_config
from lplc.features.deep import Deep
from lplc.report import claims
from lplc.report.markup import markdown, marked_texts
from lplc.report.tables.published import verdict_table
from lplc.store.searches import described

ROOT = Path(__file__).resolve().parents[1]
REFERENCE = ROOT / "results" / "reference"
SPLITS = {"yale": 30, "extended-yaleb": 10, "lfw": 10, "caltech101": 10, "flowers102": 1}
TABLES = list(SPLITS)
BEST = [f"best/{name}" for name in TABLES]
FURTHER = ["orl", "georgia-tech", "umist", "pie", "coil20", "usps", "isolet", "chars74k", "ar"]
PER_SPLIT = "variants/yale-per-split"


def summary(name):
    return pd.read_csv(REFERENCE / name / "summary.csv", index_col="method").query("n_splits > 0")


def deciding(config):
    """Without what changes no figure of a plain run."""
    rows = {
        name: {key: value for key, value in row.items() if key not in ("bounds", "objective_bounds", "label")}
        for name, row in config["methods"].items()
    }
    text = json.dumps({**config, "sweeps": None, "title": None, "published_splits": None, "methods": rows})
    return json.loads(without_revision(text).replace(', "subtract_mean": true', ""))


def without_revision(text):
    """A stored run identifies a network by its files' digest, which a test below holds the revision to."""
    return re.sub(r'(, "revision": "| at )[0-9a-f]{40}"?', "", text)


@pytest.mark.parametrize("name", [*TABLES, *BEST, *FURTHER, "digits"])
def test_the_weights_are_the_winners_of_the_search(name):
    config, search = load_config(name), pd.read_csv(REFERENCE / name / "cv.csv")
    winners = search.query("chosen == 1").set_index("method")
    assert list(winners.index) == [key for key, row in config.run_rows.items() if row.tune is not False]
    for key, winner in winners.iterrows():
        assert config.methods[key].chosen == ("split-0" if config.methods[key].axes() else "given")
        assert json.loads(winner["params"]).items() <= config.methods[key].params.items()
        assert without_revision(winner["features"]) == without_revision(described(config.features))
        tried = search[(search["method"] == key) & (search["features"] == winner["features"])]
        assert winner[config.protocol.metric] == tried[config.protocol.metric].max()


@pytest.mark.parametrize("name", [*TABLES, *BEST, PER_SPLIT])
def test_the_reference_run_is_the_whole_of_the_config(name):
    config, manifest = load_config(name), json.loads((REFERENCE / name / "manifest.json").read_bytes())
    assert deciding(manifest["config"]) == deciding(config.model_dump(mode="json", exclude_none=True))
    n_splits = SPLITS[Path(name).name.removesuffix("-per-split")]
    assert summary(name)["n_splits"].to_dict() == dict.fromkeys(config.run_rows, n_splits)


def test_the_bundled_configs_pin_each_network_to_one_commit():
    configs = [load_config(name) for name in bundled_configs()]
    steps = [step for config in configs for steps in (config.features, *(config.feature_grid or [])) for step in steps]
    networks = {(step.model, step.revision) for step in steps if isinstance(step, Deep)}
    assert sorted(model for model, _ in networks) == ["facebook/dinov2-small", "microsoft/resnet-50"]
    assert all(re.fullmatch("[0-9a-f]{40}", revision) for _, revision in networks)


@pytest.mark.parametrize("name", ["flowers102", "best/flowers102", "best/caltech101"])
def test_the_pinned_network_is_that_of_the_reference_run(deep_extra, name):
    digest = load_config(name).features[0].identity()["options"]["weights"]
    assert f'"weights": "{digest}"' in (REFERENCE / name / "manifest.json").read_text("utf-8")


def test_every_reference_run_names_a_clean_commit():
    commits = {path: json.loads(path.read_bytes())["commit"] for path in REFERENCE.rglob("manifest.json")}
    assert len(commits) == 16
    assert [path for path, commit in commits.items() if not re.fullmatch("[0-9a-f]{40}", commit)] == []


@pytest.mark.parametrize("name", [*TABLES, *BEST])
def test_every_row_has_narrow_bounds_around_its_reference_mean(name):
    objectives = pd.read_csv(REFERENCE / name / "runs.csv").groupby("method")["objective"].mean()
    for key, row in load_config(name).run_rows.items():
        low, high = row.bounds
        assert low <= summary(name)["mean"][key] <= high <= low + (6.2 if row.tune is False else 2.6)
        if row.method == "lplc-hdl":
            low, high = row.objective_bounds
            assert low < objectives[key] < high < 1.05 * low


def test_the_docs_are_what_the_script_writes():
    texts, pages = update_docs.blocks(), [path.read_text("utf-8") for path in update_docs.PAGES]
    assert sorted(name for page in pages for name in update_docs.BLOCK.findall(page)) == sorted(texts)
    for page in pages:
        assert page == update_docs.updated(page, texts), "run `make docs-tables`"


def test_the_committed_answers_are_what_the_code_gives_and_agree_with_the_result_tables():
    tables = claims.claim_tables(update_docs.evidence())
    assert marked_texts(claims.MARK, tables)[0] == (REFERENCE / "report" / "claims.md").read_text("utf-8")
    assert [len(table.rows) for table in tables] == [5, 5, 25, 15]
    verdicts = {row[0]: row[-1] for row in tables[0].rows}
    assert list(verdicts.values()) == ["consistent", "below", "not comparable", "above", "not comparable"]
    for name, verdict in zip(TABLES, verdicts.values(), strict=True):
        table = verdict_table(update_docs.folder(name).run)
        assert {row[0]: row[-1] for row in table.rows}["LPLC-HDL"] == verdict
        assert markdown(table) in (REFERENCE / "report" / "tables.md").read_text("utf-8")


def test_every_benchmark_has_stored_figures():
    assert list(pd.read_csv(bench.RESULTS)["part"].unique()) == list(bench.PARTS)
