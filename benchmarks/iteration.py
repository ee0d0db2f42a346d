"""One iteration of LPLC-HDL, against one matrix product and against a literal transcription of Algorithm 1.

Every contender starts from the same atoms and codes. They take turns, one iteration each, so that a change in the
machine's speed hits all alike. lplc's times include objective (4) and an even share of its change of
coordinates; the transcription's leave the objective out.

Run as a script, it shows where lplc's time goes.
"""

import statistics

import literal
import numpy as np
from measuring import Figure, accuracies, estimator, in_turns, seconds, split
from threadpoolctl import threadpool_limits

from lplc.methods.hybrid import lplc_hdl
from lplc.report.markup import aligned
from lplc.solvers.arrays import consecutive
from lplc.solvers.ridge import ridge_projection
from lplc.solvers.span import Span


class Fast:
    """The steps of ``LPLCHDL.fit`` after its k-means start."""

    def __init__(self, model, dtype, as_printed=False):
        samples, atoms = split().train.astype(dtype), model.atoms_.astype(dtype)
        self.span, rows = Span.of(samples), consecutive(np.bincount(split().train_labels))
        (self.setup_seconds,) = in_turns([lambda: Span.of(samples) and self.span.leave(self.span.enter(atoms))], 3)
        weights = model.lam, model.gamma, model.gamma, model.eta, model.n_neighbors, model.delta
        self.problem = lplc_hdl.Problem(self.span, rows, *weights, as_printed)
        self.state = lplc_hdl.start(self.problem, *np.vsplit(self.span.enter(atoms), [model.shared_atoms]))

    def iterate(self):
        lplc_hdl.iterate(self.problem, self.state)

    def variables(self):
        """D0, Dp, Z0 and Zp."""
        state, leave = self.state, self.span.leave
        return leave(state.shared_atoms).T, leave(state.class_atoms).T, state.shared_codes.T, state.class_codes.T


class Literal:
    setup_seconds = 0

    def __init__(self, model, start, dtype):
        self.model, self.X, self.labels = model, split().train.T.astype(dtype), split().train_labels
        self.D0, self.Dp, self.Z0, self.Zp = (array.astype(dtype) for array in start)

    def iterate(self):
        self.D0, _, self.Z0 = literal.shared_steps(self.X, self.Dp, self.Z0, self.Zp, self.model.eta)
        self.Dp, self.Zp = literal.class_steps(self.X, self.labels, *self.variables(), self.model.lam, self.model.gamma)

    def variables(self):
        return self.D0, self.Dp, self.Z0, self.Zp


def accuracy(contender):
    model = estimator("lplc-hdl", max_iter=0).fit(split().train, split().train_labels)
    model.atoms_ = np.hstack(contender.variables()[:2]).T
    model.projection_ = ridge_projection(model.atoms_, model.gamma)
    return split().accuracy(model.predict(split().test))


def objective(contender, model):
    """(4), summed literally in float64."""
    variables = [array.astype(float) for array in contender.variables()]
    graph, weights = literal.graph_laplacian(variables[0]), (model.lam, model.gamma, model.gamma, model.eta)
    return literal.objective(split().train.T.astype(float), split().train_labels, *variables, graph, *weights)


def figures():
    samples, n_iter = split().train, estimator("lplc-hdl").max_iter
    model = estimator("lplc-hdl", max_iter=0).fit(samples, split().train_labels)
    start = Fast(model, np.float64).variables()
    double, single = (Literal(model, start, dtype) for dtype in (np.float64, np.float32))
    fast, printed = Fast(model, np.float32), Fast(model, np.float64, as_printed=True)
    for dtype in np.float32, np.float64:
        Fast(model, dtype).iterate()  # loads the compiled loops

    times, products = {contender: [] for contender in (double, single, printed, fast)}, []
    for _ in range(n_iter):
        for contender, own in times.items():
            own.append(seconds(contender.iterate) + contender.setup_seconds / n_iter)
        products += in_turns([lambda: samples @ model.atoms_.T], 1)
    median = {contender: statistics.median(own) for contender, own in times.items()}

    what, product = "LPLC-HDL, one iteration", statistics.median(products)
    yield Figure(what, "one product", product, median[fast], is_cost=True, target=5, lplc_quality=accuracy(fast))
    for name, ours, against, theirs in [
        (what, fast, "literal transcription", double),
        (what, fast, "literal, in float32", single),
        ("LPLC-HDL, the printed steps in float64", printed, "literal transcription", double),
    ]:
        # An untrained dictionary is nearly as accurate, so the objective has to agree too.
        if objective(ours, model) > 1.001 * objective(theirs, model):
            raise SystemExit(f"{name}: the objective ends above that of the {against}")
        quality = accuracies(accuracy(theirs), accuracy(ours))
        yield Figure(name, against, median[theirs], median[ours], **quality)


def profile():
    """Each step's time, and the multiplications that its formulas need, both in units of the one product."""
    samples, model = split().train, estimator("lplc-hdl", max_iter=0).fit(split().train, split().train_labels)
    fast, n_iter = Fast(model, np.float32), estimator("lplc-hdl").max_iter
    (n, d), k0, k = samples.shape, model.shared_atoms, len(model.atoms_) - model.shared_atoms
    # A product with the samples' triangle counts half, and so does a Gram matrix. An inverse is k^3 / 2.
    steps = {
        "(a) shared atoms": (lplc_hdl.update_shared_atoms, n * n * k0 + 2 * n * k * k0 + 1.5 * n * k0**2),
        "(a) graph": (lplc_hdl.update_graph, n * k0**2 / 2),
        "(b) shared codes": (lplc_hdl.update_shared_codes, 2 * n * k * k0 + 1.5 * n * k0**2),
        "(c) class atoms": (lplc_hdl.update_class_atoms, n * n * k / 2 + 2 * n * k * k0 + n * k**2),
        "(d) class codes": (lplc_hdl.update_class_codes, n * n * k / 2 + 2 * n * k * k0 + 2 * n * k**2 + k**3 / 2),
        "penalties": (lplc_hdl.penalties, n * k0**2 + 2 * n * k),
    }
    works = [lambda step=step: step(fast.problem, fast.state) for step, _ in steps.values()]
    product, *times = in_turns([lambda: samples @ model.atoms_.T, *works], n_iter)
    rows = [(name, time, count) for (name, (_, count)), time in zip(steps.items(), times, strict=True)]
    reflections = d * n**2 - n**3 / 3 + 2 * (k0 + k) * (2 * d * n - n**2)
    rows.append(("share of the change of coordinates", fast.setup_seconds / n_iter, reflections / n_iter))
    rows.append(("all", sum(row[1] for row in rows), sum(row[2] for row in rows)))
    unit = n * d * (k0 + k)
    lines = [(name, f"{1e3 * time:.1f}", f"{time / product:.2f}", f"{count / unit:.2f}") for name, time, count in rows]
    print(aligned([("step", "ms", "time in products", "arithmetic in products"), *lines]))


if __name__ == "__main__":
    with threadpool_limits(1):
        profile()
