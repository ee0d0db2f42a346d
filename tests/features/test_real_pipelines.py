"""Real images, a real network, and all of Caltech-101 as stored features. docs/development.md describes the files."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import lplc
from lplc.config.loading import load_config
from lplc.experiment.inputs import load_inputs
from lplc.workers import Cores

SAMPLE = "samples/101_ObjectCategories"
STORED = "features/caltech101-dinov2-small.npz"


@pytest.fixture
def dataset(real_data):
    """The loader caltech101 takes only the whole set. Like it, this leaves out a stray file of the archive."""
    shutil.copytree(real_data(SAMPLE), "sample", ignore=shutil.ignore_patterns("tmp"))
    return {"loader": "images", "path": "sample"}


def variant(parent, dataset, features, bounds=None):
    """Write a config that keeps the table's protocol and weights."""
    rows = {name: {"chosen": "given", "bounds": (bounds or {}).get(name)} for name in ("lplc-hdl", "crc")}
    changes = {"dataset": dataset, "features": features, "protocol": {"keep_together": "none"}, "methods": rows}
    Path("c.yaml").write_text(json.dumps({"extends": parent, **changes}))
    return "c.yaml"


def means(config, **options):
    return lplc.run(config, methods=["lplc-hdl", "crc"], jobs=1, **options).groupby("method")["accuracy"].mean()


def test_the_pyramid_tells_the_sample_apart_far_better_than_pixels(dataset):
    steps = [{"spatial_pyramid": {"words": 256, "fit_on": "all"}}, "unit_norm"]
    steps += [{"pca": {"n_components": 150, "fit_on": "all"}}, "unit_norm"]
    pyramid, pixels = (
        means(variant("caltech101", dataset, features), splits=3) for features in (steps, ["pixels", "unit_norm"])
    )
    assert (pyramid > 70).all()
    assert (pyramid > pixels + 15).all()


def test_dinov2_gives_the_stored_features_and_tells_the_sample_apart(real_data, dataset, deep_extra):
    with np.load(real_data(STORED)) as stored:
        rows, names = stored["X"].astype(float), stored["y"]
    config = variant("caltech101", dataset, [{"deep": {"model": "facebook/dinov2-small"}}, "unit_norm"])
    assert (means(config, splits=3) > 90).all()

    inputs = load_inputs(load_config(config), Cores(1, 1))
    numbers = [(name.split("/")[0], int(name[-8:-4])) for name in inputs.samples.names]
    expected = np.array([rows[names == kind][number - 1] for kind, number in numbers])
    cosines = np.vecdot(inputs.features[0][np.arange(200)], expected) / np.linalg.norm(expected, axis=1)
    # The stored ones were resized by other code, and computed in bfloat16.
    assert np.median(cosines) > 0.995
    assert cosines.min() > 0.9


def test_the_stored_features_meet_the_bounds_at_full_size(real_data):
    bounds = {name: row.bounds for name, row in load_config("variants/caltech101-dinov2").methods.items()}
    assert bounds["lplc-hdl"]
    config = variant("caltech101", {"loader": "table", "path": str(real_data(STORED))}, ["unit_norm"], bounds)
    runs = lplc.run(config, methods=["lplc-hdl", "crc"], check=True, jobs=1)
    assert runs[["n_train", "n_test"]].to_numpy().tolist() == [[1020, 8124]] * 20
