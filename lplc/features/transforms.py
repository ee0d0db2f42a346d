"""The cheap steps from features to features, whose results are not cached."""

import numpy as np

from lplc.features.step import Learning, Matrix, RowStep, State


class UnitNorm(RowStep):
    """Scale each sample to length 1. An all-zero sample stays zero."""

    name = "unit_norm"

    def apply(self, rows: Matrix, state: State) -> Matrix:
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))[:, None]
        return np.divide(rows, np.where(lengths > 0, lengths, 1), out=np.empty(rows.shape, np.float32))

    def describe(self) -> str:
        return "unit norm"


class Sqrt(RowStep):
    """The square root of each entry's size, with the entry's sign."""

    name = "sqrt"

    def apply(self, rows: Matrix, state: State) -> Matrix:
        return np.copysign(np.sqrt(np.abs(rows)), rows)

    def describe(self) -> str:
        return "square root"


class Center(Learning, RowStep):
    """Subtract the mean sample."""

    name = "center"
    learns = "the mean"

    def fit(self, values: Matrix, labels: np.ndarray | None = None) -> State:
        return {"mean": values.mean(axis=0, dtype=np.float64).astype(np.float32)}

    def apply(self, rows: Matrix, state: State) -> Matrix:
        return rows - state["mean"]

    def describe(self) -> str:
        return "centred"


class Standardize(Learning, RowStep):
    """Give each feature mean 0 and variance 1, so that no unit of measurement outweighs the others."""

    name = "standardize"
    learns = "the mean and the spread"

    def fit(self, values: Matrix, labels: np.ndarray | None = None) -> State:
        # A constant feature keeps its scale.
        spread = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0, dtype=np.float64), 1)
        return {"mean": values.mean(axis=0, dtype=np.float64), "spread": spread}

    def apply(self, rows: Matrix, state: State) -> Matrix:
        return ((rows - state["mean"]) / state["spread"]).astype(np.float32)

    def describe(self) -> str:
        return "standardised"
