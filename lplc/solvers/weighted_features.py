"""Ridge codes where each target gives its features weights of its own, for many targets at once.

With the atoms A = V S U', the code a of a target y with the weights w minimises ``|w * (y - a A)|^2 + ridge |a|^2``.
In the unknown ``b = a V (S^2 + ridge)^(1/2)``, and with the basis ``B = (S^2 + ridge)^(-1/2) S U'``, its system is

    b (I - B diag(1 - w^2) B') = (w^2 * y) B'.

That is the identity where all weights are 1. So conjugate gradients need few steps, of two products each, and no
target's matrix is ever built.
"""

from dataclasses import dataclass

import numpy as np

from lplc.solvers.arrays import Array, squared_norms
from lplc.solvers.ridge import left_singular_vectors
from lplc.solvers.threads import product

_MOST_STEPS = 200


@dataclass(frozen=True)
class WhitenedAtoms:
    basis: Array  # B, (rank, n_features); `b @ basis` reconstructs a target
    to_codes: Array  # (rank, n_atoms); `b @ to_codes` is its code

    @classmethod
    def of(cls, atoms: Array, ridge: float) -> "WhitenedAtoms":
        """Decompose the atoms on their smaller side. The results have their precision."""
        wide = atoms.astype(np.float64, copy=False)
        left, energies = left_singular_vectors(wide)
        to_codes = (left / np.sqrt(energies + ridge)).T
        return cls(product(to_codes, wide).astype(atoms.dtype), to_codes.astype(atoms.dtype, order="C"))

    def solve(self, targets: Array, weights: Array, start: Array, tol: float) -> Array:
        """Return each target's b, (n_targets, rank), from ``start`` on. ``weights`` has the shape of the targets.

        A target is done when its residual is ``tol`` of its right side or its first one, whatever the others are.
        """
        lacks, solutions = 1 - weights**2, start.copy()
        sides = (weights**2 * targets) @ self.basis.T
        residuals = sides - self._times_system(start, lacks)
        rows: Array = np.arange(len(targets))
        sizes = squared_norms(residuals)
        goals: Array = tol**2 * np.maximum(squared_norms(sides), sizes)
        searches = residuals.copy()
        for _ in range(_MOST_STEPS):
            if not (going := sizes > goals).all():
                rows, goals, sizes, lacks, residuals, searches = (
                    array[going] for array in (rows, goals, sizes, lacks, residuals, searches)
                )
            if len(rows) == 0:
                return solutions
            images = self._times_system(searches, lacks)
            lengths = (sizes / np.vecdot(searches, images))[:, None]
            solutions[rows] += lengths * searches
            residuals -= lengths * images
            sizes, previous = squared_norms(residuals), sizes
            searches = residuals + (sizes / previous)[:, None] * searches
        raise ValueError("the weighted systems are too ill-conditioned: raise the ridge weight")

    def _times_system(self, vectors: Array, lacks: Array) -> Array:
        return vectors - (lacks * (vectors @ self.basis)) @ self.basis.T
