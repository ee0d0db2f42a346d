from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from lplc.data.images import Images
from lplc.features import extraction
from lplc.features.cache import Cache
from lplc.features.pca import PCA
from lplc.features.pipeline import Pipeline
from lplc.features.pixels import Pixels
from lplc.features.pyramid import SpatialPyramid
from lplc.files import array_digest
from lplc.workers import Cores


@pytest.fixture
def extract():
    """The features of all samples, which are a list of images in memory, `Images`, or a matrix."""

    def run(steps, values, train=None, workers=1):
        if isinstance(values, list):
            values = Images(values, [array_digest(np.asarray(image)) for image in values])
        everything = np.arange(len(values))
        pipeline = Pipeline(steps, values, "test", Cores(workers, 1), Cache())
        return pipeline.features(everything if train is None else np.asarray(train))[everything]

    return run


@pytest.fixture
def textures():
    """Twelve different images of noise."""
    rng = np.random.RandomState(0)
    return [Image.fromarray(rng.randint(256, size=(40, 48), dtype=np.uint8)) for _ in range(12)]


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(extraction, "CHUNK", 4)


@pytest.fixture
def work(monkeypatch):
    """The name of a step for each image that it reads in this process, and "fit" for each fit."""
    done = []

    def counting(original):
        def method(self, *arguments):
            done.append(self.name if original.__name__ == "row" else "fit")
            return original(self, *arguments)

        return method

    for kind, name in [(Pixels, "row"), (SpatialPyramid, "row"), (SpatialPyramid, "fit"), (PCA, "fit")]:
        monkeypatch.setattr(kind, name, counting(getattr(kind, name)))
    return done


@pytest.fixture
def photos(textures):
    """A folder with the textures in two classes."""
    for number, image in enumerate(textures):
        Path(f"photos/{number // 6}").mkdir(parents=True, exist_ok=True)
        image.save(f"photos/{number // 6}/{number:02}.jpg")
    return Path("photos")


@pytest.fixture
def config(small, photos):
    """Writes a config that applies the given steps to the photos, and needs no thumbnails beside them."""
    return lambda *steps: small(
        dataset={"loader": "images", "path": "photos"},
        features=list(steps),
        protocol={"train_per_class": 3, "splits": 2, "keep_together": "copies"},
        methods={"llc": {"tune": False}},
    )
