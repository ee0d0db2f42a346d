"""Steps from images or raw rows to the features that the methods see."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lplc.features.pixels import Pixels
from lplc.features.step import Step
from lplc.features.transforms import UnitNorm

STEPS: dict[str, type[Step]] = {step.name: step for step in (Pixels, UnitNorm)}


def extract(steps: Sequence[Step], values: Any) -> NDArray[np.float32]:
    """Apply the steps in order. The result has a row for each sample."""
    for step in steps:
        values = step.apply(values)
    return np.ascontiguousarray(values, dtype=np.float32)
