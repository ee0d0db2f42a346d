"""The lasso and the pursuit against scikit-learn's, and the dictionary steps that go with them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoLars, orthogonal_mp
from sklearn.preprocessing import normalize

from lplc.solvers import lasso, omp
from lplc.solvers.homotopy import follow_paths
from lplc.solvers.ksvd import ksvd, refit_atoms
from lplc.solvers.start import principal_atoms


@pytest.fixture(params=[40, 150], ids=["fewer atoms than features", "more"])
def atoms(request, digits):
    return digits.X[: request.param]


@pytest.fixture
def targets(digits):
    return digits.X_test[:12]


@pytest.fixture(params=["paths", "splitting", "as chosen"])
def route(request, monkeypatch):
    if request.param == "paths":
        monkeypatch.setattr(lasso, "_PATH_PER_DIGIT", 1e6)
        monkeypatch.delattr(lasso._Splitting, "run")
    elif request.param == "splitting":
        monkeypatch.setattr(lasso, "_PATH_PER_DIGIT", 0)


def exact_lasso(targets, atoms, lam):
    # The path ends within 1e-7 of alpha, so the problem is scaled up until that does not matter.
    peer = LassoLars(alpha=1e6 * lam / atoms.shape[1], fit_intercept=False, fit_path=False)
    return peer.fit(atoms.T, 1e6 * targets.T).coef_ / 1e6


def costs(targets, codes, atoms, lam):
    return np.sum((targets - codes @ atoms) ** 2, axis=1) / 2 + lam * np.abs(codes).sum(axis=1)


@pytest.mark.parametrize("lam", [1e-3, 0.1])
def test_the_lasso_equals_scikit_learns(route, targets, atoms, lam):
    expected = exact_lasso(targets, atoms, lam)
    assert 1 < np.count_nonzero(expected) / len(targets) < len(atoms)
    assert_allclose(lasso.lasso_codes(targets, atoms, lam, tol=1e-10), expected, atol=1e-6)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("lam", "tol"), [(1e-4, 1e-2), (1e-3, 1e-3), (0.1, 1e-4)])
def test_the_lasso_is_within_its_tolerance_of_the_optimum(route, targets, atoms, lam, tol, dtype):
    codes = lasso.lasso_codes(targets, atoms.astype(dtype), lam, tol=tol)
    assert codes.dtype == dtype
    least = costs(targets, exact_lasso(targets, atoms, lam), atoms, lam)
    assert np.all(costs(targets, codes, atoms, lam) <= least * (1 + 1.01 * tol) + np.finfo(dtype).eps)


def test_both_precisions_take_the_same_route(digits):
    def on_the_path(dtype):
        return lasso._by_paths(*lasso.products(digits.X_test, digits.X.astype(dtype)), 3e-3, 1e-3)[1]

    assert 0.1 < on_the_path(np.float64).mean() < 0.9
    assert_array_equal(on_the_path(np.float32), on_the_path(np.float64))


def test_the_lasso_takes_targets_of_any_length(route, targets, atoms):
    targets = targets[:4] * [[0], [0.01], [1], [300]]
    codes = lasso.lasso_codes(targets, atoms, 0.1, tol=1e-6)
    assert_array_equal(codes[:2], 0)
    assert_allclose(
        costs(targets, codes, atoms, 0.1), costs(targets, exact_lasso(targets, atoms, 0.1), atoms, 0.1), rtol=2e-6
    )


def test_the_lasso_converges_on_nearly_equal_atoms(route, targets):
    atoms = normalize(targets[0] + 0.002 * np.random.RandomState(0).randn(8, 64))
    least = costs(targets, exact_lasso(targets, atoms, 1e-4), atoms, 1e-4)
    assert np.all(costs(targets, lasso.lasso_codes(targets, atoms, 1e-4, tol=1e-4), atoms, 1e-4) <= 1.0001 * least)


def test_the_lasso_says_when_it_gives_up(targets, atoms, monkeypatch):
    monkeypatch.setattr(lasso, "_CHECKS_PER_RHO", 1)
    monkeypatch.setattr(lasso, "_PATH_PER_DIGIT", 0)
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        lasso.lasso_codes(targets, atoms, 1e-3, tol=1e-10)


@pytest.mark.parametrize(("dtype", "error"), [(np.float64, 1e-9), (np.float32, 1e-3)])
@pytest.mark.parametrize("n_nonzero_coefs", [1, 12])
def test_the_pursuit_equals_scikit_learns(targets, atoms, n_nonzero_coefs, dtype, error):
    expected = orthogonal_mp(atoms.T, targets.T, n_nonzero_coefs=n_nonzero_coefs).T
    assert_allclose(omp.omp_codes(targets, atoms.astype(dtype), n_nonzero_coefs), expected, atol=error)


def test_the_pursuit_stops_for_each_target_where_it_is_explained():
    atoms = np.vstack([np.eye(4) * [[1], [5], [1], [1]], [1, 0, 0, 0], np.zeros(4)])  # long, repeated and zero atoms
    targets = np.array([[0, 0, 0, 0], [2, 0, 0, 0], [3, -5, 0, 0], [1, 2, 3, 4]])
    assert_allclose(omp.omp_codes(targets, atoms, 99), np.hstack([targets / [1, 5, 1, 1], np.zeros((4, 2))]))


def test_the_pursuit_refuses_a_target_whose_length_overflows():
    with pytest.raises(FloatingPointError):
        omp.omp_codes(np.full((1, 3), 1e20), np.eye(3, dtype=np.float32), 2)


def test_the_pursuit_takes_no_dependent_atom(targets):
    rng = np.random.RandomState(0)
    atoms = normalize(rng.randn(9, 3) @ rng.randn(3, 64))
    codes = omp.omp_codes(targets, atoms, 9)
    assert_array_equal(np.count_nonzero(codes, axis=1), 3)
    assert_allclose(codes @ atoms, targets @ np.linalg.pinv(atoms, rcond=1e-10) @ atoms, atol=1e-9)


def test_a_code_does_not_depend_on_the_other_targets(route, targets, atoms, monkeypatch):
    def codes(targets):
        return np.hstack([lasso.lasso_codes(targets, atoms, 0.01, tol=1e-3), omp.omp_codes(targets, atoms, 9)])

    whole = codes(targets)
    assert_allclose(np.vstack([codes(target[None]) for target in targets]), whole, atol=1e-10)
    monkeypatch.setattr(lasso, "_BATCH_ENTRIES", 200)
    assert_allclose(codes(targets), whole, atol=1e-10)


@pytest.mark.parametrize("seed", range(12))
def test_the_lasso_is_optimal_among_ties_copies_and_zero_atoms(seed):
    rng = np.random.RandomState(seed)
    # Small whole numbers make many pulls meet the level at once.
    atoms, targets = rng.randint(-1, 2, (20, 3 + seed)).astype(float), rng.randint(-2, 3, (30, 3 + seed))
    atoms = np.vstack([atoms, atoms[:3], -atoms[3:6], 0 * atoms[:1], (atoms[6] + atoms[7]) / 2])
    codes = lasso.lasso_codes(targets, atoms, 0.05, tol=1e-12)
    pulls = (targets - codes @ atoms) @ atoms.T
    assert np.abs(pulls).max() < 0.05 + 1e-6
    assert_allclose(pulls[codes != 0], 0.05 * np.sign(codes[codes != 0]), atol=1e-6)


def test_a_path_is_given_up_when_it_needs_too_many_atoms(targets, atoms):
    gram, correlations, _ = lasso.products(targets, atoms)
    # scikit-learn leaves rounding where an atom has left the code.
    sizes = np.count_nonzero(np.abs(exact_lasso(targets, atoms, 0.01)) > 1e-12, axis=1)
    assert sizes.min() > 5
    assert not follow_paths(gram, correlations.copy(), 0.01, 5)[1].any()
    codes, reached = follow_paths(gram, correlations.copy(), 0.01, len(atoms))
    assert reached.all()
    assert_array_equal(np.count_nonzero(codes, axis=1), sizes)


def test_the_refit_is_one_power_step_for_each_atom(targets, atoms):
    atoms, codes = atoms.copy(), omp.omp_codes(targets, atoms, 9)
    expected_atoms, expected_codes = atoms.copy(), codes.copy()
    for k in np.flatnonzero(codes.any(axis=0)):
        users = expected_codes[:, k] != 0
        weights, expected_codes[users, k] = expected_codes[users, k], 0
        rest = (targets - expected_codes @ expected_atoms)[users]
        expected_atoms[k] = normalize([weights @ rest])
        expected_codes[users, k] = rest @ expected_atoms[k]
    residuals = refit_atoms(targets, atoms, codes)
    assert_allclose(atoms, expected_atoms, atol=1e-10)
    assert_allclose(codes, expected_codes, atol=1e-10)
    assert_allclose(residuals, targets - codes @ atoms, atol=1e-12)


def test_ksvd_gives_an_unused_atom_the_worst_sample():
    samples = np.array([[1.0, 0, 0], [1, 0, 0], [0, 2, 0]])
    learned = ksvd(samples, np.array([[1.0, 0, 0], [0, 0, 1]]), 1, 5, 0)
    assert_allclose(learned.atoms, np.eye(2, 3))
    assert_allclose(learned.objective, [4, 0])


@pytest.mark.parametrize("shape", [(5, 20), (20, 5)])
def test_the_principal_start_is_the_mean_then_the_directions_then_samples(shape):
    rng = np.random.RandomState(0)
    samples = 1 + rng.randn(*shape)
    atoms = principal_atoms(samples, 8, samples, rng)
    rank = np.linalg.matrix_rank(samples - samples.mean(axis=0))
    expected = np.vstack([normalize([samples.mean(axis=0)]), np.linalg.svd(samples - samples.mean(axis=0))[2][:rank]])
    assert_allclose(np.abs(np.vecdot(atoms[: rank + 1], expected)), 1)
    assert_allclose((atoms[rank + 1 :] @ normalize(samples).T).max(axis=1), 1)
