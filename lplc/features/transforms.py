"""Steps from features to features."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lplc.features.step import Step


class UnitNorm(Step):
    """Scale each sample to length 1. An all-zero sample stays zero."""

    name = "unit_norm"

    def apply(self, values: NDArray[Any]) -> NDArray[Any]:
        lengths = np.sqrt(np.einsum("ij,ij->i", values, values, dtype=np.float64))[:, None]
        return np.divide(values, np.where(lengths > 0, lengths, 1), out=np.empty(values.shape, np.float32))

    def describe(self) -> str:
        return "unit norm"
