"""Coordinates in the span of the training samples."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from lplc.solvers.arrays import Array, batches
from lplc.solvers.threads import in_parallel, parts, product

# Rows of a triangle that make one product: enough for BLAS's full speed, few enough to skip most zeros.
_STRIP = 96


@dataclass(frozen=True)
class Span:
    """An orthonormal basis for a space that contains the samples.

    Lengths and inner products of vectors in it are unchanged, so a method whose atoms or weights are
    combinations of the samples gets the same answer from the shorter ``coordinates``. These are a lower
    triangle, which halves the work of a product with them. With at least as many samples as features
    nothing is gained, and the features themselves serve.
    """

    coordinates: Array  # (n_samples, n_coordinates), which is the lesser of n_samples and n_features
    basis: tuple[Array, Array] | None  # the reflections of a QR factorisation, in LAPACK's blocked form

    @classmethod
    def of(cls, samples: Array) -> "Span":
        """Find a basis for the samples, (n_samples, n_features), and their coordinates in it."""
        if len(samples) >= samples.shape[1]:
            return cls(samples, None)
        reflections, blocks, _ = linalg.get_lapack_funcs("geqrt", (samples,))(min(256, len(samples)), samples.T)
        return cls(np.tril(reflections[: len(samples)].T), (reflections, blocks))

    def enter(self, vectors: Array) -> Array:
        """Turn rows of features, (n, n_features), into rows of coordinates, (n, n_coordinates)."""
        return (
            vectors if self.basis is None else _reflected(self.basis, vectors, "T")[:, : len(self.coordinates)].copy()
        )

    def enter_any(self, vectors: Array) -> Array:
        """Do as ``enter`` does for rows that may lie outside the span, and keep their lengths.

        With a basis there is one more coordinate, which is the length of a row's part outside the span.
        """
        if self.basis is None:
            return vectors
        inside, outside = np.hsplit(_reflected(self.basis, vectors, "T"), [len(self.coordinates)])
        return np.column_stack([inside, np.linalg.norm(outside, axis=1)])

    def leave(self, vectors: Array) -> Array:
        """Turn rows of coordinates, (n, n_coordinates), into rows of features, (n, n_features)."""
        if self.basis is None:
            return vectors
        return _reflected(self.basis, np.pad(vectors, [(0, 0), (0, len(self.basis[0]) - vectors.shape[1])]), "N")

    def correlations(self, atoms: Array) -> Array:
        """Compute ``coordinates @ atoms.T``, (n_samples, n_atoms), for atoms in coordinates."""
        if self.basis is None:
            return product(self.coordinates, atoms.T)
        result = np.empty((len(self.coordinates), len(atoms)), atoms.dtype)
        self._each_strip(
            lambda strip: np.matmul(self.coordinates[strip, : strip.stop], atoms[:, : strip.stop].T, out=result[strip]),
            len(atoms),
        )
        return result

    def pulls(self, codes: Array) -> Array:
        """Compute ``codes.T @ coordinates``, (n_atoms, n_coordinates)."""
        if self.basis is None:
            return product(codes.T, self.coordinates)
        result = np.empty((codes.shape[1], len(self.coordinates)), codes.dtype)
        self._each_strip(
            lambda strip: np.matmul(
                codes[strip.start :].T, self.coordinates[strip.start :, strip], out=result[:, strip]
            ),
            len(result),
        )
        return result

    def _each_strip(self, multiply: Callable[[slice], Array], n_atoms: int) -> None:
        """Call ``multiply`` on each strip of the triangle, in threads if the product with so many atoms is large."""
        strips = batches(len(self.coordinates), 1, _STRIP)
        if len(parts(len(self.coordinates), len(self.coordinates) * n_atoms / 2)) > 1:
            in_parallel(multiply, strips)
        else:
            for strip in strips:
                multiply(strip)


def _reflected(basis: tuple[Array, Array], vectors: Array, transposed: str) -> Array:
    """Multiply each row by the orthogonal matrix of the basis ("N"), or by its transpose ("T")."""
    if len(vectors) == 0:
        return vectors
    return linalg.get_lapack_funcs("gemqrt", (*basis, vectors))(*basis, vectors.T, trans=transposed)[0].T
