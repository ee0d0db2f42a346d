"""The class-specific and hybrid rivals against their objectives, written out class by class."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso
from sklearn.preprocessing import normalize

from lplc import CLSDDL, DLCOPAR, DLSI, DPL, FDDL, LRSDL
from lplc.methods.class_specific import dpl
from lplc.methods.class_specific.dlsi import SeparateLearner
from lplc.methods.class_specific.fisher import FisherLearner, low_rank_atoms, shrink_singular_values
from lplc.methods.hybrid import clsddl
from lplc.methods.hybrid.dl_copar import CoparLearner
from lplc.methods.lasso_learning import start_atoms
from lplc.methods.learning import class_span
from lplc.solvers.arrays import consecutive
from lplc.solvers.class_codes import exact_class_codes, jacobi_class_codes
from lplc.solvers.descent import descend

pytestmark = pytest.mark.usefixtures("_declared_values")

L1, LAM2, ETA = 0.02, 0.1, 0.05
ROWS = consecutive([4, 6, 5])


def started(kind, tiny, n_shared, l1, init, **weights):
    """A learner with two atoms for each class, as a fit with seed 0 makes it."""
    span, rows = class_span(tiny.X, tiny.y)
    return kind(span, rows, start_atoms(span.coordinates, rows, 2, n_shared, init, 0), n_shared, l1, **weights)


def square(array):
    return np.sum(array**2)


def owners(n_shared):
    """The class of each atom, or -1."""
    return np.repeat([-1, 0, 1, 2], [n_shared, 2, 2, 2])


def own_mask(y, owner):
    return (owner == -1) | (owner == y[:, None])


def fisher_smooth(X, y, D, Z):
    owner = owners(len(D) - 6)
    shared, specific = Z[:, owner < 0], Z[:, owner >= 0]
    fit = square(X - Z @ D) + square(X - (Z * own_mask(y, owner)) @ D)
    fit += sum(square(Z[y != j][:, owner == j] @ D[owner == j]) for j in range(3))
    means = np.array([specific[y == c].mean(axis=0) for c in y])
    fisher = square(specific - means) - square(means - specific.mean(axis=0)) + square(specific)
    return (fit + LAM2 * (fisher + square(shared - shared.mean(axis=0)))) / 2


def incoherence(D):
    owner = owners(len(D) - 6)
    return sum(square(D[owner == i] @ D[owner == j].T) for i, j in combinations(range(-1, 3), 2))


def copar_smooth(X, y, D, Z):
    own = Z * own_mask(y, owners(len(D) - 6))
    return (square(X - Z @ D) + square(X - own @ D) + square(Z - own) + ETA * incoherence(D)) / 2


def assert_lasso_optimal(codes, slope, lam):
    assert 0 < np.count_nonzero(codes) < codes.size
    assert_allclose(slope[codes != 0], -lam * np.sign(codes[codes != 0]), atol=1e-6)
    assert np.abs(slope).max() < lam + 1e-6


def assert_optimal_in_the_ball(atoms, slope):
    """The descent direction is zero, or points straight out of the ball."""
    multipliers = -np.vecdot(slope, atoms)
    assert_allclose(slope, -multipliers[:, None] * atoms, atol=1e-5)
    assert multipliers.min() > -1e-5
    assert_allclose(multipliers * (1 - np.linalg.norm(atoms, axis=1)), 0, atol=1e-5)
    assert np.linalg.norm(atoms, axis=1).max() < 1 + 1e-9


def lasso_cost(query, atoms, lam):
    peer = Lasso(alpha=lam / len(query), fit_intercept=False, tol=1e-12, max_iter=10**6)
    code = peer.fit(atoms.T, query).coef_
    return square(query - code @ atoms) / 2 + lam * np.abs(code).sum()


def class_residuals(query, code, atoms):
    return np.array([square(query - (code * mask) @ atoms) for mask in own_mask(np.arange(3), owners(len(atoms) - 6))])


@pytest.mark.parametrize("n_shared", [0, 2])
@pytest.mark.parametrize(
    ("kind", "smooth"), [(FisherLearner, fisher_smooth), (CoparLearner, copar_smooth)], ids=["fisher", "copar"]
)
class TestLearner:
    @pytest.fixture
    def learner(self, tiny, kind, n_shared):
        learner = started(kind, tiny, n_shared, L1, "samples", lam2=LAM2, eta=ETA)
        learner.update_codes(tol=1e-10, max_steps=10_000)
        return learner

    def test_the_codes_are_optimal(self, tiny, gradient, learner, smooth):
        slope = gradient(lambda Z: smooth(tiny.X, tiny.y, learner.atoms, Z), learner.codes)
        assert_lasso_optimal(learner.codes, slope, L1)

    def test_the_atoms_become_optimal(self, tiny, gradient, learner, smooth, kind):
        if kind is FisherLearner:
            learner.eta = 0  # the nuclear norm has its own test
        for _ in range(500):
            learner.update_atoms()
        slope = gradient(lambda D: smooth(tiny.X, tiny.y, D, learner.codes), learner.atoms)
        assert_optimal_in_the_ball(learner.atoms, slope)

    def test_the_objective_is_the_stated_one_and_falls(self, tiny, learner, smooth, kind, n_shared):
        history = descend(learner.iterate, 8, 0)
        expected = smooth(tiny.X, tiny.y, learner.atoms, learner.codes) + L1 * np.abs(learner.codes).sum()
        if kind is FisherLearner:
            expected += ETA * np.linalg.svd(learner.atoms[:n_shared], compute_uv=False).sum()
        assert_allclose(history[-1], expected)
        assert np.all(np.diff(history) < 0)


@pytest.mark.parametrize(
    ("model", "kind", "n_shared"),
    [
        (FDDL(lam1=L1, lam2=LAM2), FisherLearner, 0),
        (LRSDL(lam1=L1, lam2=LAM2, eta=ETA, shared_atoms=0), FisherLearner, 0),
        (LRSDL(lam1=L1, lam2=LAM2, eta=ETA, shared_atoms=2), FisherLearner, 2),
        (DLCOPAR(lam=2 * L1, eta=ETA, shared_atoms=2), CoparLearner, 2),
    ],
)
def test_the_estimator_hands_its_weights_to_the_learner(tiny, model, kind, n_shared):
    learner = started(kind, tiny, n_shared, L1, "pca", lam2=LAM2, eta=ETA)
    model.set_params(atoms_per_class=2, max_iter=3, random_state=0).fit(tiny.X, tiny.y)
    assert_allclose(model.objective_, descend(learner.iterate, 3, 0))
    assert_allclose(model.atoms_, learner.atoms)


def test_learning_refuses_empty_codes(tiny):
    with pytest.raises(ValueError, match="every training code is empty"):
        FDDL(atoms_per_class=1, lam1=1.99).fit(tiny.X, tiny.y)


def test_fddls_rules(tiny):
    model = FDDL(atoms_per_class=2, gamma=0.05, w=0.3, random_state=0).fit(tiny.X, tiny.y)
    query, D, means = tiny.queries[:1], model.atoms_, model.mean_codes_
    code = model.transform(query)[0]
    assert_allclose(square(query - code @ D) / 2 + 0.05 * np.abs(code).sum(), lasso_cost(query[0], D, 0.05), rtol=1e-3)
    expected = class_residuals(query, code, D) + 0.3 * np.sum((code - means) ** 2, axis=1)
    assert_allclose(-model.decision_function(query)[0], expected)
    assert_allclose(means @ D, [tiny.X[own].mean(axis=0) for own in ROWS], atol=0.1)

    # The distance from the mean code is a further block of features.
    root, blocks = 0.3**0.5, consecutive([2] * 3)
    expected = [
        lasso_cost(np.r_[query[0], root * mean[block]], np.hstack([D[block], root * np.eye(2)]), 0.05)
        for block, mean in zip(blocks, means, strict=True)
    ]
    assert_allclose(-model.set_params(rule="local").decision_function(query)[0], expected, rtol=1e-3)


def test_lrsdls_rule(tiny):
    model = LRSDL(atoms_per_class=2, shared_atoms=2, lam1=L1, lam2=LAM2, w=0.7, random_state=0).fit(tiny.X, tiny.y)
    query, D, means = tiny.queries[:1], model.atoms_, model.mean_codes_
    code = model.transform(query)[0]
    target, atoms = np.r_[query[0], LAM2**0.5 * means[0, :2]], np.hstack([D, LAM2**0.5 * np.eye(8, 2)])
    assert_allclose(
        square(target - code @ atoms) / 2 + L1 * np.abs(code).sum(), lasso_cost(target, atoms, L1), rtol=1e-3
    )
    expected = 0.7 * class_residuals(query, code, D) + 0.3 * np.sum((code - means)[:, 2:] ** 2, axis=1)
    assert_allclose(-model.decision_function(query)[0], expected)


def test_shrinking_equals_a_full_svd():
    atoms = np.random.RandomState(0).randn(6, 4)
    left, values, right = np.linalg.svd(atoms, full_matrices=False)
    assert values.min() < 2 < values.max()
    assert_allclose(shrink_singular_values(atoms, 2), (left * np.maximum(values - 2, 0)) @ right, atol=1e-12)


def test_the_low_rank_step_is_a_fixed_point_of_the_proximal_gradient():
    rng = np.random.RandomState(0)
    codes, targets = rng.randn(30, 5), 0.3 * rng.randn(30, 8)
    atoms = low_rank_atoms(
        normalize(rng.randn(5, 8)), codes.T @ codes, codes.T @ targets, 3.0, tol=1e-10, max_steps=9999
    )
    assert 0 < np.linalg.matrix_rank(atoms, tol=1e-6) < 5
    assert np.linalg.norm(atoms, axis=1).max() < 1
    step = atoms + 0.01 * codes.T @ (targets - codes @ atoms)
    assert_allclose(shrink_singular_values(step, 0.03), atoms, atol=1e-8)


def test_a_larger_eta_lowers_the_rank_of_lrsdls_shared_atoms(digits):
    models = [LRSDL(shared_atoms=12, eta=eta, random_state=0).fit(digits.X, digits.y) for eta in (0, 0.5)]
    ranks = [np.linalg.matrix_rank(model.atoms_[:12], tol=0.05) for model in models]
    assert ranks[0] == 12 > ranks[1] + 3


def test_dl_copars_rules(tiny):
    model = DLCOPAR(atoms_per_class=2, shared_atoms=2, gamma=0.05, random_state=0).fit(tiny.X, tiny.y)
    query, D = tiny.queries[:1], model.atoms_
    code = model.transform(query)[0]
    assert_allclose(square(query - code @ D) / 2 + 0.05 * np.abs(code).sum(), lasso_cost(query[0], D, 0.05), rtol=1e-3)
    assert_allclose(-model.decision_function(query)[0], class_residuals(query, code, D))
    expected = [lasso_cost(query[0], D[mask], 0.05) for mask in own_mask(np.arange(3), owners(2))]
    assert_allclose(-model.set_params(rule="local").decision_function(query)[0], expected, rtol=1e-3)


def test_dlsi_ends_at_a_stationary_point_of_its_objective(tiny, gradient):
    model = DLSI(atoms_per_class=2, lam=0.1, eta=ETA, max_iter=700, tol=0, random_state=0).fit(tiny.X, tiny.y)
    learner = started(SeparateLearner, tiny, 0, 0.1, "pca")
    learner.atoms = model.atoms_
    learner.update_codes(tol=1e-10, max_steps=10_000)
    codes = learner.codes

    def smooth(D, Z):
        return (square(tiny.X - (np.tile(Z, 3) * own_mask(tiny.y, owners(0))) @ D) + ETA * incoherence(D)) / 2

    assert_lasso_optimal(codes, gradient(lambda Z: smooth(model.atoms_, Z), codes), 0.1)
    assert_optimal_in_the_ball(model.atoms_, gradient(lambda D: smooth(D, codes), model.atoms_))
    assert_allclose(model.objective_[-1], smooth(model.atoms_, codes) + 0.1 * np.abs(codes).sum(), rtol=1e-6)
    expected = [lasso_cost(tiny.queries[0], atoms, 0.1) for atoms in np.split(model.atoms_, 3)]
    assert_allclose(-model.decision_function(tiny.queries)[0], expected, rtol=1e-3)


@pytest.mark.parametrize(("tau", "lam"), [(0.3, 0.05), (0.05, 0.3)])
def test_dpls_steps_zero_the_gradients_of_its_objective(tiny, gradient, tau, lam):
    rng, own, others = np.random.RandomState(0), tiny.X[tiny.y == 1], tiny.X[tiny.y != 1]

    def objective(D, P, A):
        return square(own - A @ D) + tau * square(own @ P.T - A) + lam * square(others @ P.T) + 0.01 * square(P)

    pair = dpl.Pair(
        own, dpl.analysis_maps(tiny.X, ROWS, tau, lam, 0.01)[1], tau, normalize(rng.randn(2, 7)), rng.randn(2, 7)
    )
    codes, atoms = pair.best_codes(), pair.atoms
    assert_allclose(gradient(lambda A: objective(pair.atoms, pair.projection, A), codes), 0, atol=1e-8)
    assert_allclose(pair.iterate(), objective(pair.atoms, pair.projection, codes))
    assert_allclose(gradient(lambda P: objective(pair.atoms, P, codes), pair.projection), 0, atol=1e-8)
    assert square(own - codes @ pair.atoms) < 0.9 * square(own - codes @ atoms)


@pytest.mark.parametrize("n_features", [3, 7])
def test_dpls_maps_equal_one_inverse_for_each_class(tiny, n_features):
    X = tiny.X[:, :n_features]
    for label, result in enumerate(dpl.analysis_maps(X, ROWS, 0.3, 0.05, 0.01)):
        own, others = X[tiny.y == label], X[tiny.y != label]
        matrix = 0.3 * own.T @ own + 0.05 * others.T @ others + 0.01 * np.eye(n_features)
        assert_allclose(result, 0.3 * own @ np.linalg.inv(matrix))


def test_dpls_rule(tiny):
    model = DPL(atoms_per_class=2, random_state=0).fit(tiny.X, tiny.y)
    query, pairs = tiny.queries[0], zip(np.split(model.atoms_, 3), np.split(model.projection_, 3), strict=True)
    assert_allclose(-model.decision_function([query])[0], [square(query - (P @ query) @ D) for D, P in pairs])
    assert np.all(np.diff(model.objective_) < 0)


def clsddl_objective(X, y, D, Z, lam=3.0, beta=0.1, gamma=0.4):
    total = square(X - Z @ D) + beta * square(Z) + lam * square(Z * ~own_mask(y, owners(2)))
    for own in (Z[y == c] for c in range(3)):
        laplacian = (len(own) * np.eye(len(own)) - 1) / (len(own) - 1)
        total += gamma * np.trace(own.T @ laplacian @ own)
    return total


def test_clsddls_code_steps_reach_the_minimiser(tiny, gradient):
    D = normalize(np.random.RandomState(0).randn(8, 7))
    problem, weights = (D @ D.T, tiny.X @ D.T, ROWS), {"lam": 3.0, "ridge": 0.1, "gamma": 0.4, "n_shared": 2}
    codes = exact_class_codes(*problem, **weights)
    assert_allclose(gradient(lambda Z: clsddl_objective(tiny.X, tiny.y, D, Z), codes), 0, atol=1e-8)
    stepped = np.zeros_like(codes)
    for _ in range(200):
        stepped = jacobi_class_codes(*problem, stepped, **weights)
    assert_allclose(stepped, codes, atol=1e-9)


def test_a_clsddl_iteration_equals_its_transcription(tiny):
    X, y = tiny.X, tiny.y
    rng = np.random.RandomState(0)
    D = clsddl.start_atoms(X, ROWS, [clsddl.kmeans_atoms(X[rows], 2, X, rng) for rows in ROWS], 2, 0.1, rng)
    Z = exact_class_codes(D @ D.T, X @ D.T, ROWS, lam=3.0, ridge=0.1, gamma=0.4, n_shared=2)
    for j in [*range(2, 8), 0, 1]:
        D[j] = normalize([Z[:, j] @ (X - Z @ D + np.outer(Z[:, j], D[j]))])[0]
    model = CLSDDL(atoms_per_class=2, shared_atoms=2, lam=3, beta=0.1, gamma=0.4, max_iter=1, random_state=0).fit(X, y)
    assert_allclose(model.atoms_, D, atol=1e-10)
    assert_allclose(model.objective_, [clsddl_objective(X, y, D, Z)])


def test_clsddls_rules(tiny):
    model = CLSDDL(atoms_per_class=2, shared_atoms=2, beta=0.1, random_state=0).fit(tiny.X, tiny.y)
    query, D, masks = tiny.queries[0], model.atoms_, own_mask(np.arange(3), owners(2))

    def ridge_code(atoms):
        return np.linalg.solve(atoms @ atoms.T + 0.1 * np.eye(len(atoms)), atoms @ query)

    residuals = class_residuals(query, ridge_code(D), D)
    for rule, expected in {
        "residual": residuals,
        "global": residuals / (masks @ np.abs(ridge_code(D))),
        "local": [square(query - ridge_code(D[mask]) @ D[mask]) for mask in masks],
    }.items():
        assert_allclose(-model.set_params(rule=rule).decision_function([query])[0], expected)
