"""Simple steps from features to features."""

from typing import Annotated

import numpy as np
from pydantic import Field

from lplc.errors import InputError, counted
from lplc.features.step import MOST_FEATURES, Learning, Matrix, RowStep, Seed, State

_MOST_PROJECTION_ENTRIES = 2**29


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

    def fit(self, values: Matrix) -> State:
        return {"mean": values.mean(axis=0, dtype=np.float64).astype(np.float32)}

    def apply(self, rows: Matrix, state: State) -> Matrix:
        return rows - state["mean"]

    def describe(self) -> str:
        return "centred"


class RandomProjection(RowStep):
    """Multiply by a matrix of normal numbers, scaled so that squared lengths stay the same on average."""

    name = "random_projection"
    costly = True

    n_components: Annotated[int, Field(ge=1, le=MOST_FEATURES)]
    seed: Seed = 0

    def width(self, n_given: int | None) -> int:
        if n_given is not None and n_given * self.n_components > _MOST_PROJECTION_ENTRIES:
            raise InputError(
                f"features: random_projection.n_components is {self.n_components}, and for {n_given} features the "
                f"limit is {_MOST_PROJECTION_ENTRIES // n_given}. Lower it."
            )
        return self.n_components

    def draw(self, n_features: int) -> State:
        rng = np.random.RandomState(self.seed)  # its stream is frozen, unlike a Generator's
        matrix = np.empty((self.width(n_features), n_features), dtype=np.float32)
        for row in matrix:
            row[:] = rng.standard_normal(n_features) / np.sqrt(self.n_components)
        return {"matrix": matrix}

    def apply(self, rows: Matrix, state: State) -> Matrix:
        return rows @ state["matrix"].T

    def describe(self) -> str:
        return f"random projection to {counted(self.n_components, 'dimension')}"
