import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

import lplc
from lplc.config.loading import load_config
from lplc.data.folders import read_folder
from lplc.errors import InputError
from lplc.experiment.inputs import load_inputs
from lplc.features import step
from lplc.features.cache import Cache
from lplc.features.pca import PCA
from lplc.features.pixels import Pixels
from lplc.features.pyramid import SpatialPyramid
from lplc.workers import Cores, in_workers

FEATURES = Path("cache/features")

pytestmark = pytest.mark.usefixtures("small_chunks")


def test_a_second_extraction_does_no_work(extract, textures, work):
    steps = [SpatialPyramid(words=4), PCA(n_components=3)]
    first = extract(steps, textures)
    assert work == ["fit", *["spatial_pyramid"] * 12, "fit"]
    assert_array_equal(extract(steps, textures), first)
    assert len(work) == 14
    assert not list(FEATURES.rglob("chunk-*"))


def test_a_changed_image_misses_alone_and_a_renamed_one_hits(extract, photos, work):
    before = extract([Pixels()], read_folder(photos).values)
    (photos / "0/00.jpg").rename(photos / "1/zz.jpg")
    stamp = (photos / "0/01.jpg").stat()
    with Image.open(photos / "0/01.jpg") as image:
        ImageOps.invert(image).save(photos / "0/01.jpg")
    os.utime(photos / "0/01.jpg", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    after = extract([Pixels()], read_folder(photos).values)
    assert len(work) == 12 + 1
    assert_array_equal(after[1:], before[[*range(2, 12), 0]])
    assert np.abs(after[0] + before[1] - 1).mean() < 0.03


def test_a_changed_image_also_misses_in_the_later_steps(extract, textures):
    steps = [Pixels(), PCA(n_components=3)]
    assert not np.allclose(extract(steps, textures)[:11], extract(steps, [*textures[:11], textures[0]])[:11])


@pytest.mark.parametrize(
    "change",
    [
        {"words": 5},
        {"levels": 2},
        {"assignment": "hard"},
        {"pooling": "sum"},
        {"patch": 12},
        {"step": 5},
        {"max_side": 32},
    ],
    ids=str,
)
def test_a_changed_option_misses(extract, textures, change):
    before, after = (extract([SpatialPyramid(**{"words": 4, **options})], textures) for options in ({}, change))
    assert not np.array_equal(before, after)


def test_a_stored_state_holds_only_what_the_step_learned():
    assert list(Cache().state("step", "0" * 64, lambda: {"codebook": np.eye(2)})) == ["codebook"]


def test_another_release_of_a_library_misses(extract, textures, work, monkeypatch):
    extract([Pixels()], textures)
    monkeypatch.setattr(step.metadata, "version", str)
    extract([Pixels()], textures)
    assert len(work) == 24


def test_a_truncated_image_is_named_and_the_work_before_it_is_kept(config, photos, cli, work):
    whole = (photos / "1/09.jpg").read_bytes()
    (photos / "1/09.jpg").write_bytes(whole[: len(whole) // 2])
    result = cli("run", config(), "--jobs", 1)
    assert result.exit_code == 2
    assert "09.jpg is not a readable image" in result.stderr
    assert "The features of 8 images are kept." in result.stderr
    (photos / "1/09.jpg").unlink()
    work.clear()
    assert cli("run", config(), "--jobs", 1).exit_code == 0
    assert len(work) == 3


@pytest.mark.slow
def test_a_worker_names_the_truncated_image_too(extract, photos):
    (photos / "1/09.jpg").write_bytes(b"")
    with pytest.raises(InputError, match=r"09.jpg is not a readable image.* 8 images are kept"):
        extract([Pixels()], read_folder(photos).values, workers=2)


@pytest.mark.slow
def test_a_killed_extraction_goes_on_from_its_last_chunk(config, work, monkeypatch):
    # The process dies with the third chunk half written.
    program = f"""
import os, lplc
from lplc.features import cache, extraction
extraction.CHUNK, write, calls = 4, cache._npy_bytes, []
def dying(n_rows, blocks):
    calls.append(n_rows)
    for part in write(n_rows, blocks):
        yield part
        if len(calls) == 3:
            os._exit(9)
cache._npy_bytes = dying
lplc.run({config()!r}, jobs=1)
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 9
    assert list(FEATURES.rglob("*.tmp"))
    resumed = load_inputs(load_config(config()), Cores(1, 1)).trials[0]
    assert len(work) == 4
    assert not list(FEATURES.rglob("*.tmp"))
    monkeypatch.setenv("LPLC_CACHE", "other")
    assert resumed.digests == load_inputs(load_config(config()), Cores(1, 1)).trials[0].digests


@pytest.mark.parametrize("keep", [0, 0.5])
@pytest.mark.parametrize("pattern", ["*.npy", "*.npz", "*.*"])
def test_truncated_files_are_made_again(extract, textures, pattern, keep):
    steps = [SpatialPyramid(words=4), PCA(n_components=3)]
    before = extract(steps, textures)
    for path in FEATURES.rglob(pattern):
        os.truncate(path, int(keep * path.stat().st_size))
    assert_array_equal(extract(steps, textures), before)


def test_a_cache_that_cannot_be_written_is_named(config, cli):
    Path("cache").write_text("a file")
    result = cli("run", config(), "--jobs", 1)
    assert result.exit_code == 2
    assert "Set LPLC_CACHE" in result.stderr


@pytest.mark.slow
def test_workers_map_the_cached_file(config):
    features = load_inputs(load_config(config("pixels", "center")), Cores(1, 1)).features
    mapped = in_workers(lambda split: str(split.stored.filename), zip(features), Cores(2, 1))
    assert list(mapped) == [str(path.absolute()) for path in FEATURES.rglob("*.npy")] * 2


def test_a_dry_run_extracts_nothing_and_uses_what_is_cached(config, cli):
    assert "Would compute their features: 32 x 32 grey levels" in cli("run", config(), "--dry-run").stdout
    assert not Path("cache").exists()
    lplc.run(config(), jobs=1)
    assert "Would run 0 fits" in cli("run", config(), "--dry-run").stdout


def test_records_follow_the_steps_that_are_not_stored(config, fits):
    for steps in [["center"], ["center"], [{"center": {"fit_on": "all"}}], ["sqrt"]]:
        lplc.run(config(*steps), jobs=1)
    assert len(fits) == 3 * 2


def test_the_table_discloses_what_was_fitted_on_test_samples(config, cli):
    steps = [
        {"spatial_pyramid": {"words": 4, "fit_on": "all"}},
        {"pca": {"n_components": 8, "fit_on": "all"}},
        "center",
    ]
    table = cli("run", config(*steps), "--jobs", 1).stdout
    assert "Fitted on all samples, test samples included, without their labels: the codebook and the PCA." in table
    assert "Fitted on the training part of each split: the mean." in table


@pytest.mark.skipif(not Path("/dev/fd").exists(), reason="counts the open files")
def test_a_matrix_for_each_split_holds_no_file_open(small):
    config = load_config(small(features=[{"pca": {"n_components": 2, "fit_on": None}}]))
    before = len(list(Path("/dev/fd").iterdir()))
    inputs = load_inputs(config, Cores(1, 1))
    assert len({trial.digests["the features"] for trial in inputs.trials}) == 3
    assert len(list(Path("/dev/fd").iterdir())) <= before
