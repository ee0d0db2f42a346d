import numpy as np
import pytest
from PIL import Image

from lplc.data.images import Images
from lplc.features.cache import Cache
from lplc.features.pipeline import Pipeline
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
