"""The lasso and the pursuit, against SPAMS and scikit-learn: all test samples, coded on the training samples.

Each side's time includes its Gram matrix. The peers' lasso is LARS, which has no tolerance, so lplc is asked for
the worst duality gap that the peer's codes have, and never for a larger one than SRC's default.
Gaps are relative and in float64, and both sides' are taken at one
dual point: the scaled residual of an exact solution. Any point gives a true bound, so this one favours neither.
"""

import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import Figure, accuracies, in_turns, split
from peers import HERE, peers_python

from lplc import SRC
from lplc.solvers.arrays import consecutive, squared_norms
from lplc.solvers.homotopy import follow_paths
from lplc.solvers.lasso import lasso_codes
from lplc.solvers.omp import omp_codes
from lplc.solvers.residuals import class_residuals

# A smaller gap than this is the rounding of its own sums.
SMALLEST_GAP = 1e-10


def problem(dtype):
    return split().test.astype(dtype), split().train.astype(dtype)


def peer_codes(coder, setting, dtype):
    with TemporaryDirectory() as name:
        arrays, codes = Path(name, "problem.npz"), Path(name, "codes.npy")
        np.savez(arrays, **dict(zip(("queries", "atoms"), problem(dtype), strict=True)))
        output = subprocess.check_output([peers_python(), HERE / "sparse_side.py", arrays, coder, str(setting), codes])
        return float(output), np.load(codes)


@cache
def dual_values(lam):
    queries, atoms = problem(float)
    residuals = queries - follow_paths(atoms @ atoms.T, queries @ atoms.T, lam, len(atoms))[0] @ atoms
    points = residuals * np.minimum(1, lam / np.abs(residuals @ atoms.T).max(axis=1, keepdims=True))
    return np.vecdot(points, queries - points / 2)


def worst_gap(codes, lam):
    (queries, atoms), codes = problem(float), codes.astype(float)
    objectives = squared_norms(queries - codes @ atoms) / 2 + lam * np.abs(codes).sum(axis=1)
    return max(float(np.max(1 - dual_values(lam) / objectives)), SMALLEST_GAP)


def accuracy(codes):
    """By SRC's rule."""
    (queries, atoms), columns = problem(float), consecutive(np.bincount(split().train_labels))
    return split().accuracy(class_residuals(queries, codes.astype(float), atoms, columns).argmin(axis=1))


def lasso(package, lam, dtype, target):
    (theirs, codes), arrays = peer_codes(f"{package} lasso", lam, dtype), problem(dtype)
    their_gap = worst_gap(codes, lam)
    tol = min(their_gap, SRC.tol)
    (ours,) = in_turns([lambda: lasso_codes(*arrays, lam, tol=tol)], 3)
    gap = worst_gap(lasso_codes(*arrays, lam, tol=tol), lam)
    quality = {"quality": "gap", "baseline_quality": their_gap, "lplc_quality": gap, "is_as_good": gap <= their_gap}
    return Figure(f"Lasso, λ {lam}, {dtype}", package, theirs, ours, target=target, **quality)


def pursuit(package, n_nonzero_coefs, dtype):
    (theirs, codes), arrays = peer_codes(f"{package} OMP", n_nonzero_coefs, dtype), problem(dtype)
    (ours,) = in_turns([lambda: omp_codes(*arrays, n_nonzero_coefs)], 3)
    quality = accuracies(accuracy(codes), accuracy(omp_codes(*arrays, n_nonzero_coefs)))
    return Figure(f"OMP, {n_nonzero_coefs} atoms, {dtype}", package, theirs, ours, **quality)


def figures():
    for dtype in "float64", "float32":
        yield from (lasso("SPAMS", lam, dtype, 1) for lam in (0.1, 0.01, 0.001))
    yield lasso("scikit-learn", 0.01, "float64", None)
    # SPAMS's "omp" picks atoms by another rule, so it is no peer of this one.
    yield pursuit("scikit-learn", 30, "float64")
