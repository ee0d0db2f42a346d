"""Coordinates in the span of the training samples."""

from dataclasses import dataclass

from scipy import linalg

from lplc.solvers.arrays import Array


@dataclass(frozen=True)
class Span:
    """An orthonormal basis for a space that contains the samples.

    Lengths and inner products of vectors in it are unchanged, so a method whose atoms or weights are
    combinations of the samples gets the same answer from the shorter ``coordinates``. With at least
    as many samples as features nothing is gained, and the features themselves serve.
    """

    coordinates: Array  # (n_samples, min(n_samples, n_features))
    basis: Array | None  # (n_features, n_samples)

    @classmethod
    def of(cls, samples: Array) -> "Span":
        if len(samples) >= samples.shape[1]:
            return cls(samples, None)
        basis, triangle = linalg.qr(samples.T, mode="economic", check_finite=False)
        return cls(triangle.T.copy(), basis)

    def enter(self, vectors: Array) -> Array:
        """Rows of features as rows of coordinates."""
        return vectors if self.basis is None else vectors @ self.basis

    def leave(self, vectors: Array) -> Array:
        """Rows of coordinates as rows of features."""
        return vectors if self.basis is None else vectors @ self.basis.T
