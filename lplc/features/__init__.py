"""Steps from images or raw rows to the features that the methods see.

``step.py`` defines the kinds of steps, ``pipeline.py`` carries a list of them out, and ``cache.py`` keeps the results.
A step's cache key covers its file and what that imports, so each cached step has a file that no other step imports.
"""

from lplc.features.color import ColorHistogram
from lplc.features.deep import Deep
from lplc.features.dense_sift import DenseSift
from lplc.features.join import Join
from lplc.features.kernel import Kernel
from lplc.features.pca import PCA
from lplc.features.pixels import Pixels
from lplc.features.projection import RandomProjection
from lplc.features.pyramid import SpatialPyramid
from lplc.features.step import Step
from lplc.features.transforms import Center, Sqrt, Standardize, UnitNorm

_ON_IMAGES = (Pixels, DenseSift, SpatialPyramid, ColorHistogram, Deep)
_ON_ROWS = (UnitNorm, Center, Standardize, Sqrt, PCA, RandomProjection, Kernel)
STEPS: dict[str, type[Step]] = {step.name: step for step in (*_ON_IMAGES, *_ON_ROWS, Join)}
