import literal
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans

from lplc.solvers.arrays import consecutive
from lplc.solvers.atoms import dual_atoms, minimize_in_unit_ball, sweep_atoms
from lplc.solvers.graphs import neighbor_laplacian
from lplc.solvers.residuals import class_code_norms, class_residuals
from lplc.solvers.ridge import invert_positive, ridge_projection, solve_positive
from lplc.solvers.span import Span
from lplc.solvers.start import kmeans_atoms


@pytest.fixture
def rng():
    return np.random.RandomState(0)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


@pytest.mark.parametrize("n_atoms", [1, 5, 70])
def test_the_sweep_equals_one_residual_per_atom(rng, n_atoms):
    atoms, codes, targets = unit(rng.randn(n_atoms, 12)), rng.randn(40, n_atoms), rng.randn(40, 12)
    expected = atoms.copy()
    for j in range(n_atoms):
        residual = targets - codes @ expected + np.outer(codes[:, j], expected[j])
        expected[j] = unit(codes[:, j] @ residual)
    assert np.abs(expected - atoms).max() > 0.1
    assert_allclose(sweep_atoms(atoms, codes.T @ codes, codes.T @ targets), expected, atol=1e-10)


@pytest.mark.parametrize("update", [sweep_atoms, dual_atoms])
def test_an_unused_atom_stays(rng, update):
    atoms, codes, targets = unit(rng.randn(4, 12)), rng.randn(40, 4), rng.randn(40, 12)
    codes[:, 2] = 0
    updated = update(atoms, codes.T @ codes, codes.T @ targets)
    assert_array_equal(updated[2], atoms[2])
    assert_allclose(np.linalg.norm(updated, axis=1), 1)


def test_the_dual_meets_the_optimality_conditions(rng):
    codes, targets = rng.randn(40, 6) * [0.05, 0.1, 0.2, 1, 3, 9], rng.randn(40, 12)
    atoms = minimize_in_unit_ball(codes.T @ codes, codes.T @ targets)
    norms = np.linalg.norm(atoms, axis=1)
    descent = codes.T @ (targets - codes @ atoms)
    multipliers = np.vecdot(descent, atoms) / norms**2

    on_the_sphere = norms > 0.999
    assert 0 < on_the_sphere.sum() < 6
    assert_allclose(norms[on_the_sphere], 1, atol=1e-4)
    assert_allclose(descent, multipliers[:, None] * atoms, atol=1e-8)
    assert np.all(multipliers[on_the_sphere] > 0)
    assert_allclose(multipliers[~on_the_sphere], 0, atol=1e-4)


@pytest.mark.parametrize("n_neighbors", [0, 1, 3, 50])
def test_the_graph_equals_its_transcription(rng, n_neighbors):
    atoms = unit(rng.randn(9, 5))
    assert_allclose(neighbor_laplacian(atoms, n_neighbors, 0.7), literal.graph_laplacian(atoms.T, n_neighbors, 0.7))


def test_the_graph_joins_an_atom_to_its_nearest_by_the_unsquared_distance():
    near, far = np.exp(-3 / 4), np.exp(-5 / 4)
    laplacian = neighbor_laplacian(np.array([[0.0], [3.0], [8.0]]), 1, 4.0)
    assert_allclose(laplacian, [[near, -near, 0], [-near, near + far, -far], [0, -far, far]])


@pytest.mark.parametrize("size", [3, 150])
def test_the_inverse(rng, size):
    half = rng.randn(size, 2 * size)
    assert_allclose(invert_positive(half @ half.T), np.linalg.inv(half @ half.T), atol=1e-12)


def test_a_singular_system_names_the_way_out():
    with pytest.raises(ValueError, match="raise the ridge weight"):
        solve_positive(np.ones((3, 3)), np.ones(3))


@pytest.mark.parametrize("shape", [(6, 15), (15, 6)])
def test_ridge_codes_zero_the_gradient(rng, shape):
    atoms, query = rng.randn(*shape), rng.randn(shape[1])
    code = ridge_projection(atoms, 0.3) @ query
    assert_allclose(atoms @ (query - code @ atoms), 0.3 * code, atol=1e-12)


def test_class_residuals_equal_reconstructions(rng):
    atoms, codes, targets = rng.randn(9, 7), rng.randn(5, 9), rng.randn(5, 7)
    columns = consecutive([1, 5, 3])
    residuals = [np.sum((targets - codes[:, block] @ atoms[block]) ** 2, axis=1) for block in columns]
    assert_allclose(class_residuals(targets, codes, atoms, columns), np.transpose(residuals))
    for order in (1, 2):
        norms = [np.linalg.norm(codes[:, block], order, axis=1) for block in columns]
        assert_allclose(class_code_norms(codes, columns, order), np.transpose(norms))


@pytest.mark.parametrize("shape", [(4, 10), (10, 4)])
def test_the_span_keeps_inner_products(rng, shape):
    samples = rng.randn(*shape)
    span = Span.of(samples)
    assert span.coordinates.shape == (shape[0], 4)
    assert_allclose(span.coordinates @ span.coordinates.T, samples @ samples.T)
    assert_allclose(span.enter(samples), span.coordinates, atol=1e-12)
    assert_allclose(span.leave(span.coordinates), samples)


@pytest.mark.parametrize("shape", [(300, 310), (96, 200), (1, 5), (30, 8)])
def test_products_that_skip_the_zeros_of_the_span_are_whole(rng, shape):
    span = Span.of(rng.randn(*shape))
    atoms, codes = rng.randn(7, min(shape)), rng.randn(shape[0], 7)
    assert_allclose(span.correlations(atoms), span.coordinates @ atoms.T, atol=1e-11)
    assert_allclose(span.pulls(codes), codes.T @ span.coordinates, atol=1e-11)
    assert_allclose(span.enter(span.leave(atoms)), atoms, atol=1e-12)


def test_the_start_of_many_samples_draws_from_all_of_them(rng, monkeypatch):
    sizes, fit = [], KMeans.fit
    monkeypatch.setattr(KMeans, "fit", lambda self, samples: sizes.append(len(samples)) or fit(self, samples))
    samples = np.repeat(np.eye(3), 5000, axis=0) + 0.01 * rng.randn(15000, 3)
    atoms = kmeans_atoms(samples, 3, samples, rng)
    assert sizes == [4096]
    assert_allclose(atoms[np.argsort(atoms.argmax(axis=1))], np.eye(3), atol=0.002)


def test_the_start_finds_clusters(rng):
    samples = np.repeat(np.eye(3), 10, axis=0) + 0.01 * rng.randn(30, 3)
    atoms = kmeans_atoms(samples, 3, samples, rng)
    assert_allclose(atoms[np.argsort(atoms.argmax(axis=1))], np.eye(3), atol=0.02)


def test_the_start_fills_up_with_distinct_copies_of_the_non_zero_samples(rng):
    pool = unit(rng.randn(6, 20))
    atoms = kmeans_atoms(np.vstack([pool[0], np.zeros(20), pool[0], pool[1]]), 5, pool, rng)
    assert_allclose(atoms[:2], pool[:2])
    assert_allclose((atoms @ pool[:2].T).max(axis=1), 1, atol=1e-3)
    assert np.linalg.matrix_rank(atoms) == 5


@pytest.mark.parametrize("signs", [[0, 0], [1, -1]], ids=["zero samples", "a zero centre"])
def test_the_start_replaces_a_zero_atom(rng, signs):
    pool = unit(rng.randn(6, 20))
    atoms = kmeans_atoms(np.outer(signs, pool[0]), 1, pool, rng)
    assert_allclose(np.linalg.norm(atoms, axis=1), [1])
