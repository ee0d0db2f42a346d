import literal
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import solve_sylvester

from lplc.solvers.arrays import consecutive
from lplc.solvers.class_codes import exact_class_codes, jacobi_class_codes

# At a large lam one inverse serves all sizes. Otherwise few sizes have an inverse each, and many share eigenvectors.
SIZES = {"equal": [5, 5, 5], "unequal": [1, 2, 7, 7], "all different": [1, 2, 3, 4, 5, 6, 9]}


def unit_rows(rng, n_rows, n_features):
    # The offset makes the rows nearly parallel, as face images are.
    rows = rng.standard_normal((n_rows, n_features)) + 2
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def problem(sizes, n_features=30):
    rng = np.random.default_rng(0)
    atoms, targets = unit_rows(rng, 3 * len(sizes), n_features), unit_rows(rng, sum(sizes), n_features)
    return atoms @ atoms.T, targets @ atoms.T, consecutive(sizes)


def sylvester_codes(gram, correlations, rows, lam, ridge, gamma):
    """Setting the gradient of (20) to zero gives (G + lam P + ridge I) Z + Z (gamma L) = B."""
    blocks = []
    for i, own in enumerate(rows):
        left = gram + np.diag(lam * ~literal.own_atoms(i, len(gram), len(rows)) + ridge)
        right = gamma * literal.class_laplacian(own.stop - own.start)
        blocks.append(solve_sylvester(left, right, correlations[own].T).T)
    return np.vstack(blocks)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-9), (np.float32, 1e-4)])
@pytest.mark.parametrize("sizes", SIZES.values(), ids=SIZES)
@pytest.mark.parametrize("n_features", [30, 7], ids=["few atoms", "more atoms than features"])
@pytest.mark.parametrize(
    ("lam", "ridge", "gamma"),
    [(1e3, 0.05, 0.05), (1e4, 1e-2, 1e-2), (0.3, 0.1, 5.0), (0.0, 0.05, 0.05), (2.0, 0.1, 0.0), (30.0, 0.1, 0.3)],
)
def test_exact_codes_equal_the_sylvester_solution(sizes, n_features, lam, ridge, gamma, dtype, tolerance):
    gram, correlations, rows = problem(sizes, n_features)
    expected = sylvester_codes(gram, correlations, rows, lam, ridge, gamma)
    assert np.abs(expected).max() > 0.05

    codes = exact_class_codes(gram.astype(dtype), correlations.astype(dtype), rows, lam=lam, ridge=ridge, gamma=gamma)
    assert codes.dtype == dtype
    assert_allclose(codes, expected, atol=tolerance)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-7), (np.float32, 1e-4)])
@pytest.mark.parametrize("sizes", SIZES.values(), ids=SIZES)
def test_a_huge_label_weight_codes_each_class_on_its_own_atoms(sizes, dtype, tolerance):
    gram, correlations, rows = problem(sizes)
    codes = exact_class_codes(gram.astype(dtype), correlations.astype(dtype), rows, lam=1e9, ridge=0.05, gamma=0.0)
    expected = np.zeros_like(correlations)
    for own, block in zip(rows, consecutive([3] * len(rows)), strict=True):
        system = gram[block, block] + 0.05 * np.eye(3)
        expected[own, block] = np.linalg.solve(system, correlations[own, block].T).T
    assert_allclose(codes, expected, atol=tolerance)


@pytest.mark.parametrize("sizes", SIZES.values(), ids=SIZES)
def test_repeated_jacobi_steps_converge_to_the_exact_codes(sizes):
    gram, correlations, rows = problem(sizes)
    weights = {"lam": 10.0, "ridge": 0.1, "gamma": 0.3}
    exact = exact_class_codes(gram, correlations, rows, **weights)

    codes = jacobi_class_codes(gram, correlations, rows, np.zeros_like(exact), **weights)
    assert np.abs(codes - exact).max() > 1e-2
    for _ in range(100):
        codes = jacobi_class_codes(gram, correlations, rows, codes, **weights)
    assert_allclose(codes, exact, atol=1e-10)
