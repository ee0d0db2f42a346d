import copy
import tracemalloc

import literal
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lplc import LPLCHDL
from lplc.methods.hybrid import lplc_hdl as steps
from lplc.solvers.arrays import consecutive
from lplc.solvers.span import Span

pytestmark = pytest.mark.usefixtures("_declared_values")


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def begin(sizes=(1, 4, 6, 9), n_shared=5, as_printed=False, **weights):
    """A problem with three atoms for each class, its labels, and its starting state."""
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    samples = unit(rng.standard_normal((len(sizes), 16))[labels] + rng.standard_normal((len(labels), 16)) + 1)
    weights = {"lam": 3.0, "beta": 0.2, "gamma": 0.5, "eta": 0.1, **weights}
    span, rows = Span(samples, None), consecutive(sizes)
    problem = steps.Problem(span, rows, n_neighbors=1, delta=4.0, as_printed=as_printed, **weights)
    atoms = unit(rng.standard_normal((n_shared + 3 * len(sizes), 16)))
    return problem, labels, steps.start(problem, atoms[:n_shared], atoms[n_shared:])


def literal_objective(problem, labels, state):
    matrices = state.shared_atoms, state.class_atoms, state.shared_codes, state.class_codes, state.laplacian
    weights = problem.lam, problem.beta, problem.gamma, problem.eta
    return literal.objective(problem.samples.coordinates.T, labels, *(matrix.T for matrix in matrices), *weights)


@pytest.mark.parametrize("as_printed", [False, True])
@pytest.mark.parametrize("n_shared", [0, 1, 5])
def test_the_recorded_objective_is_the_literal_sum(n_shared, as_printed):
    problem, labels, state = begin(n_shared=n_shared, as_printed=as_printed)
    for _ in range(3):
        recorded = steps.iterate(problem, state)
        assert recorded == pytest.approx(literal_objective(problem, labels, state), rel=1e-12)


@pytest.mark.parametrize("lam", [0.0, 3.0, 1e4])
def test_every_step_lowers_the_objective_while_the_graph_is_fixed(lam):
    problem, labels, state = begin(lam=lam)
    history = [literal_objective(problem, labels, state)]
    for step in 8 * [
        lambda: steps.update_shared_atoms(problem, state),
        lambda: steps.update_shared_codes(problem, state),
        lambda: steps.update_class_atoms(problem, state),
        lambda: steps.update_class_codes(problem, state),
    ]:
        step()
        history.append(literal_objective(problem, labels, state))
    assert np.all(np.diff(history) < 0)


@pytest.mark.parametrize("name", ["shared_codes", "class_codes"])
def test_the_code_steps_zero_the_gradient_of_the_literal_objective(name):
    problem, labels, state = begin()
    direction = 1e-3 * np.random.default_rng(1).standard_normal(getattr(state, name).shape)

    def slope():
        ahead, behind = copy.copy(state), copy.copy(state)
        setattr(ahead, name, getattr(state, name) + direction)
        setattr(behind, name, getattr(state, name) - direction)
        return literal_objective(problem, labels, ahead) - literal_objective(problem, labels, behind)

    assert abs(slope()) > 1e-4
    if name == "shared_codes":
        steps.update_shared_codes(problem, state)
    else:
        steps.update_class_codes(problem, state)
    assert abs(slope()) < 1e-12


def test_the_paper_solver_takes_the_printed_steps():
    problem, labels, state = begin(sizes=(4, 6, 9), as_printed=True, beta=0.5)
    X, Dp, Z0, Zp = problem.samples.coordinates.T, state.class_atoms.T, state.shared_codes.T, state.class_codes.T
    for _ in range(3):
        D0, L0, Z0 = literal.shared_steps(X, Dp, Z0, Zp, problem.eta)
        Dp, Zp = literal.class_steps(X, labels, D0, Dp, Z0, Zp, problem.lam, problem.gamma)
        steps.iterate(problem, state)
    ours = state.shared_atoms, state.laplacian, state.shared_codes, state.class_atoms, state.class_codes
    for matrix, expected in zip(ours, (D0, L0, Z0, Dp, Zp), strict=True):
        assert_allclose(matrix.T, expected, atol=1e-4)


@pytest.mark.parametrize("rule", ["residual", "normalized", "l1"])
def test_classification_follows_23_and_24(digits, rule):
    model = LPLCHDL(atoms_per_class=3, shared_atoms=4, gamma=2.0, beta=0.1, rule=rule, random_state=0)
    D = model.fit(digits.X, digits.y).atoms_.T
    for x, scores in zip(digits.X_test[:5], model.decision_function(digits.X_test[:5]), strict=True):
        z = np.linalg.solve(D.T @ D + 0.1 * np.eye(34), D.T @ x)
        assert_allclose(model.transform([x])[0], z, atol=1e-10)
        for i in range(10):
            own = slice(4 + 3 * i, 7 + 3 * i)
            divisor = {"residual": 1, "normalized": z[own] @ z[own], "l1": np.abs(z[own]).sum()}[rule]
            assert -scores[i] == pytest.approx(np.sum((x - D[:, :4] @ z[:4] - D[:, own] @ z[own]) ** 2) / divisor)


@pytest.mark.parametrize("solver", ["exact", "paper"])
def test_learning_lowers_the_objective_and_keeps_unit_atoms(digits, solver):
    model = LPLCHDL(solver=solver, tol=0, random_state=0).fit(digits.X, digits.y)
    assert model.n_iter_ == len(model.objective_) == 20
    assert model.objective_[-1] < 0.97 * model.objective_[0]
    assert_allclose(np.linalg.norm(model.atoms_, axis=1), 1)


def test_learning_stops_at_the_first_small_change(digits):
    history = LPLCHDL(tol=3e-3, max_iter=200, random_state=0).fit(digits.X, digits.y).objective_
    changes = np.abs(np.diff(history)) / history[1:]
    assert changes[-1] < 3e-3 <= changes[:-1].min()


def test_working_in_the_span_of_the_samples_is_exact(digits, monkeypatch):
    X, y = digits.X[::4], digits.y[::4]
    assert len(X) < X.shape[1]
    in_span = LPLCHDL(atoms_per_class=2, random_state=0).fit(X, y)
    monkeypatch.setattr(Span, "of", lambda samples: Span(samples, None))
    plain = LPLCHDL(atoms_per_class=2, random_state=0).fit(X, y)
    assert_allclose(in_span.objective_, plain.objective_, rtol=1e-10)
    assert_allclose(in_span.atoms_, plain.atoms_, atol=1e-9)


@pytest.mark.parametrize("shared_atoms", [0, 3])
@pytest.mark.parametrize(("lam", "gamma"), [(0.0, 0.3), (2.0, 0.3), (1e5, 1e-3)])
def test_many_atoms_learn_the_same_on_the_side_of_the_features(monkeypatch, shared_atoms, lam, gamma):
    labels = np.repeat(np.arange(24), [1, 2, 5, 8] * 6)
    samples = unit(np.random.default_rng(0).standard_normal((len(labels), 12)) + 1)
    params = {"atoms_per_class": 3, "shared_atoms": shared_atoms, "lam": lam, "gamma": gamma, "beta": 0.05}
    assert steps.many_atoms(3 * 24, 12, as_printed=False)
    by_features = LPLCHDL(**params, max_iter=3, random_state=0).fit(samples, labels)
    monkeypatch.setattr(steps, "many_atoms", lambda *shape: False)
    by_atoms = LPLCHDL(**params, max_iter=3, random_state=0).fit(samples, labels)
    assert_allclose(by_features.objective_, by_atoms.objective_, rtol=1e-9)
    assert_allclose(by_features.atoms_, by_atoms.atoms_, atol=1e-8)


def test_many_atoms_need_no_matrix_of_atoms_by_atoms():
    samples, labels = unit(np.random.default_rng(0).standard_normal((100, 8))), np.arange(100) // 2
    model = LPLCHDL(atoms_per_class=40, max_iter=1, random_state=0).fit(samples, labels)  # loads the compiled loops
    tracemalloc.start()
    model.fit(samples, labels).predict(samples[:5])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.least_memory(100, 8, 50) < peak < 8 * 2000**2 / 4


@pytest.mark.parametrize("atoms_per_class", [8, 20], ids=["few atoms", "many"])
@pytest.mark.parametrize("lam", [1.0, 1e5])
def test_float32_follows_float64(digits, lam, atoms_per_class):
    # At sizes between these, rounding decides k-means' ties, and so the two would start apart.
    single, double = (
        LPLCHDL(atoms_per_class=atoms_per_class, lam=lam, dtype=dtype, random_state=0).fit(digits.X, digits.y)
        for dtype in ("float32", "float64")
    )
    assert single.atoms_.dtype == np.float32
    assert_allclose(single.objective_, double.objective_, rtol=1e-4)
    assert_array_equal(single.predict(digits.X_test), double.predict(digits.X_test))


@pytest.mark.parametrize(("gamma", "dtype"), [(1e-3, np.float32), (9e-4, np.float64)])
def test_a_small_ridge_weight_moves_float32_samples_to_float64(digits, gamma, dtype):
    model = LPLCHDL(gamma=gamma, max_iter=1).fit(digits.X.astype(np.float32), digits.y)
    assert model.atoms_.dtype == model.projection_.dtype == dtype


def test_the_group_term_can_go_while_the_ridge_stays(digits):
    assert LPLCHDL(gamma=0, beta=0.05, random_state=0).fit(digits.X, digits.y).score(digits.X, digits.y) > 0.95


@pytest.mark.parametrize("solver", ["exact", "paper"])
def test_with_more_atoms_than_samples_every_atom_still_belongs_to_its_class(digits, solver):
    X = np.vstack([digits.X[digits.y == 0][:1], *3 * [digits.X[digits.y == 1][:1]], digits.X[digits.y == 2][:2]])
    y = np.array([0, 1, 1, 1, 2, 2])
    model = LPLCHDL(atoms_per_class=4, shared_atoms=9, solver=solver, random_state=0).fit(X, y)
    assert_array_equal(y[(model.atoms_[9:] @ X.T).argmax(axis=1)], np.repeat([0, 1, 2], 4))
    assert_array_equal(model.predict(X), y)


def test_a_wrong_rule_set_after_fitting_is_refused(digits):
    model = LPLCHDL(max_iter=0).fit(digits.X, digits.y).set_params(rule="normalised")
    with pytest.raises(ValueError, match="rule must be"):
        model.predict(digits.X_test)
