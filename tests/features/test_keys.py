"""Real edits to a copy of the package, and which cached results they make stale."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lplc.files import PACKAGE

pytestmark = pytest.mark.slow

# Each step's input is the same whatever the others do, since no edit below changes a number.
PROGRAM = """
from pathlib import Path
import numpy as np
from lplc.data.folders import read_folder
from lplc.data.samples import numbered
from lplc.experiment.inputs import pipeline_of
from lplc.features import STEPS
from lplc.workers import Cores

images = read_folder(Path("photos"))
table = numbered(np.random.RandomState(0).rand(12, 5).astype("f4"), images.labels, "")
for name, options, samples in [
    ("pixels", {}, images),
    ("dense_sift", {}, images),
    ("color_histogram", {}, images),
    ("spatial_pyramid", {"words": 2}, images),
    ("pca", {"n_components": 2}, table),
    ("random_projection", {"n_components": 2}, table),
]:
    pipeline_of([STEPS[name](**options)], samples, Cores(1, 1)).features(np.arange(12))
"""
IMAGE_STEPS = {"pixels", "dense_sift", "spatial_pyramid", "color_histogram"}
ALL_STEPS = IMAGE_STEPS | {"pca", "random_projection"}
EDITS = [
    (["features/pixels.py", "features/pca.py", "features/transforms.py", "features/deep.py"], {"pixels", "pca"}),
    (["features/dense_sift.py", "features/projection.py"], {"dense_sift", "random_projection"}),
    (["features/pyramid.py", "data/splits.py"], {"spatial_pyramid"}),
    (["features/sift.py"], {"dense_sift", "spatial_pyramid"}),
    (["features/grey.py"], IMAGE_STEPS - {"color_histogram"}),
    (["data/images.py"], IMAGE_STEPS),
    (["features/matrix.py"], ALL_STEPS),
    (["features/pipeline.py"], ALL_STEPS),
]


def steps_computed():
    """Run all steps with the copy, and return the names of those that got a new folder in the cache."""
    before = set(Path("cache").glob("features/*"))
    subprocess.run([sys.executable, "-c", PROGRAM], env={**os.environ, "PYTHONPATH": "copy"}, check=True)
    return {folder.name.partition("-")[0] for folder in set(Path("cache").glob("features/*")) - before}


def test_an_edit_makes_stale_exactly_the_steps_that_run_that_code(photos):
    shutil.copytree(PACKAGE, "copy/lplc")
    assert steps_computed() == ALL_STEPS
    for files, stale in EDITS:
        for file in files:
            with Path("copy/lplc", file).open("a") as source:
                source.write("\nEDITED = True\n")
        assert steps_computed() == stale, files
