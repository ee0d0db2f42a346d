import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from stored import stored_records

import lplc
from lplc.config.dataset import Dataset
from lplc.data.duplicates import exact_groups, near_image_groups, near_row_groups
from lplc.experiment.datasets import find_samples
from lplc.experiment.splitting import near_groups
from lplc.workers import Cores


@pytest.mark.parametrize("seed", range(12))
def test_the_search_finds_what_comparing_all_pairs_does(seed):
    rng = np.random.RandomState(seed)
    width = [2, 10, 300][seed % 3]
    rows = rng.randn(60, width)[rng.randint(60, size=150)] + rng.randn(150, width) * rng.choice([0, 0.02], (150, 1))
    rows = (rows * 10.0 ** rng.randint(-3, 4, width)).astype("f4")
    near = cdist(rows, rows, "seuclidean", V=rows.var(axis=0, dtype=float)) <= 0.02 * np.sqrt(2 * width)
    expected = connected_components(near)[1]
    assert len(set(exact_groups(rows))) > expected.max() + 1 > 20
    assert_array_equal(pd.factorize(near_row_groups(rows))[0], expected)


def test_flat_images_are_near_only_where_their_levels_are():
    assert near_image_groups(np.outer([0, 1, 0.001, 0.5], np.ones(1024)).astype("f4")).tolist() == [0, 1, 0, 3]
    assert exact_groups(np.array([[0.0], [-0.0]], "f4")).tolist() == [0, 0]


@pytest.fixture
def photos():
    rng = np.random.RandomState(0)
    for name in ("=a", "b"):
        Path("p", name).mkdir(parents=True)
        for i in range(8):
            Image.fromarray(rng.randint(200, size=(6, 6), dtype="u1")).resize((90, 90)).save(f"p/{name}/{i}.png")
    shutil.copy("p/=a/0.png", "p/=a/copy.png")
    with Image.open("p/=a/1.png") as image:
        image.resize((70, 70)).point(lambda level: level + 20).save("p/b/brighter.jpg", quality=80)
    return {"loader": "images", "path": "p"}


def test_a_large_photo_and_its_small_copy_are_near():
    rng = np.random.RandomState(0)
    for name in "ab":
        Path("p", name).mkdir(parents=True)
        photo = Image.fromarray(rng.randint(256, size=(15, 20, 3), dtype="u1")).resize((2400, 1800))
        photo.save(f"p/{name}/large.jpg")
        photo.resize((200, 150)).save(f"p/{name}/small.png")
    assert near_groups(find_samples(Dataset(loader="images", path="p")), Cores(1, 1)).tolist() == [0, 0, 2, 2]


def test_show_counts_draws_and_audits(cli, small, photos):
    result = cli("data", "show", small(dataset=photos), "--jobs", 1)
    assert result.exit_code == 0
    assert "=a     9\nb      9" in result.stdout
    assert "Duplicates: 1 exact and 1 near" in result.stdout
    assert "In 1 group of them, the classes differ" in result.stdout
    assert Path("results/small/data/duplicates.csv").read_text().splitlines()[1:] == [
        "1,'=a/1.png,'=a,near",
        "1,b/brighter.jpg,b,near",
        "2,'=a/0.png,'=a,exact",
        "2,'=a/copy.png,'=a,exact",
    ]
    with Image.open("results/small/data/montage.png") as sheet, Image.open("p/b/0.png") as first:
        assert_array_equal(sheet.crop((8, 112, 72, 176)).convert("L"), first.resize((64, 64)))


def test_show_takes_a_table_and_a_protocol_that_cannot_run(cli, small):
    result = cli("data", "show", small(protocol={"train_per_class": 500}), "--out", "seen")
    assert (result.exit_code, "cannot split" in result.stderr, "1797 samples" in result.stdout) == (0, True, True)
    assert sorted(path.name for path in Path("seen").glob("[!.]*")) == ["counts.csv", "duplicates.csv", "montage.png"]


@pytest.mark.parametrize(("kind", "apart"), [("none", [True, True]), ("copies", [False, True]), (None, [False] * 2)])
def test_copies_are_kept_on_one_side(small, photos, kind, apart):
    protocol = {"train_per_class": 4, "splits": 12, "keep_together": kind}
    runs = lplc.run(small(dataset=photos, protocol=protocol, methods={"crc": {"tune": False}}), jobs=1)
    assert set(runs["n_train"]) == {8}
    trained = [record.train for record in stored_records().values()]
    assert [any((a in train) != (b in train) for train in trained) for a, b in [(0, 8), (1, 17)]] == apart
    note = "are exact copies of a training sample" if kind == "none" else "stay on one side"
    assert note in Path("results/small/table.md").read_text("utf-8")
