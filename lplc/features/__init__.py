"""Steps from images or raw rows to the features that the methods see."""

from lplc.features.deep import Deep
from lplc.features.pca import PCA
from lplc.features.pixels import Pixels
from lplc.features.pyramid import SpatialPyramid
from lplc.features.sift import DenseSift
from lplc.features.step import Step
from lplc.features.transforms import Center, RandomProjection, Sqrt, UnitNorm

STEPS: dict[str, type[Step]] = {
    step.name: step for step in (Pixels, DenseSift, SpatialPyramid, Deep, UnitNorm, Center, Sqrt, PCA, RandomProjection)
}
