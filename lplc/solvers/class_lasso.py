"""Lasso dictionaries that each serve one class alone. Atoms are sorted by class, the same number for each."""

import numpy as np

from lplc.solvers.arrays import Array, consecutive, inner, squared_norms
from lplc.solvers.atoms import sweep_atoms
from lplc.solvers.lasso import coupled_lasso, lasso_costs, stiffness
from lplc.solvers.start import sample_atoms

_START_ROUNDS = 10


class SeparateCodes:
    """Each sample's lasso code on its own class's atoms. Each solve starts from the last."""

    def __init__(self, samples: Array, rows: list[slice], atoms_per_class: int, lam: float) -> None:
        self.samples, self.rows, self.lam = samples, rows, lam
        self.columns = consecutive([atoms_per_class] * len(rows))
        self._rho = stiffness(lam, float(np.sqrt(squared_norms(samples).max())))
        self._state = np.zeros((len(samples), atoms_per_class), dtype=samples.dtype)

    def solve(self, atoms: Array, *, tol: float = 1e-3, max_steps: int = 50) -> Array:
        """(n_samples, atoms_per_class)."""
        blocks = atoms.reshape(len(self.rows), -1, atoms.shape[1]).astype(np.float64)
        inverses = np.linalg.inv(blocks @ blocks.mT + self._rho * np.eye(blocks.shape[1]))
        parts = zip(self.rows, blocks, inverses, strict=True)
        offsets = np.vstack([self.samples[own] @ block.T @ inverse for own, block, inverse in parts], dtype=atoms.dtype)
        scaled_inverses = (self._rho * inverses).astype(atoms.dtype)

        def proximal(points: Array) -> Array:
            return offsets + np.vstack([points[own] @ m for own, m in zip(self.rows, scaled_inverses, strict=True)])

        return coupled_lasso(self._state, proximal, self.lam / self._rho, tol=tol, max_steps=max_steps)

    def cost(self, atoms: Array, codes: Array) -> float:
        """The sum of the lasso objectives."""
        fits = np.vstack([codes[own] @ atoms[block] for own, block in zip(self.rows, self.columns, strict=True)])
        residuals = self.samples - fits
        return inner(residuals, residuals) / 2 + self.lam * float(np.abs(codes).sum(dtype=np.float64))


def learn_separately(
    samples: Array, rows: list[slice], atoms_per_class: int, lam: float, rng: np.random.RandomState
) -> Array:
    """A start for the lasso methods: each class's samples as atoms, then a few rounds of codes and sweeps."""
    atoms = np.vstack([sample_atoms(samples[own], atoms_per_class, samples, rng) for own in rows])
    if atoms_per_class == 0:
        return atoms
    coder = SeparateCodes(samples, rows, atoms_per_class, lam)
    for _ in range(_START_ROUNDS):
        codes = coder.solve(atoms, max_steps=20)
        for own, block in zip(rows, coder.columns, strict=True):
            atoms[block] = sweep_atoms(atoms[block], codes[own].T @ codes[own], codes[own].T @ samples[own], ball=True)
    return atoms


def class_lasso_costs(queries: Array, atoms: Array, supports: list[Array], lam: float, *, tol: float) -> Array:
    """(n_queries, n_classes): the least ``|query - z @ atoms[support]|^2 / 2 + lam |z|_1`` on each support."""
    queries = queries.astype(atoms.dtype, copy=False)
    gram, correlations, energies = atoms @ atoms.T, queries @ atoms.T, squared_norms(queries)
    return np.column_stack(
        [lasso_costs(gram[np.ix_(own, own)], correlations[:, own], energies, lam, tol=tol) for own in supports]
    )
