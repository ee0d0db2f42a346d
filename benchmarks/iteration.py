"""Time one iteration of LPLC-HDL against a literal transcription of Algorithm 1, on one thread.

    python benchmarks/iteration.py [CONFIG]

The data is split 0 of CONFIG (default: extended-yaleb), with the settings of its row lplc-hdl. Every
contender starts from the same atoms and codes. They take turns, one iteration each, so that a change in the
machine's speed hits all alike. lplc's times include objective (4) and an even share of its change of
coordinates; the transcription's leave the objective out. The last column is (4) after all iterations, summed
literally in float64, to show that the speed is not bought with a worse model.
"""

import statistics
import sys
import time

import literal
import numpy as np
from threadpoolctl import threadpool_limits

from lplc import LPLCHDL
from lplc.experiment.config import load_config
from lplc.experiment.execution import share_cores
from lplc.experiment.inputs import load_inputs
from lplc.experiment.provenance import cpu_name
from lplc.methods.hybrid import lplc_hdl
from lplc.report.markup import aligned
from lplc.solvers.arrays import sort_by_class
from lplc.solvers.span import Span


class Fast:
    """The steps of ``LPLCHDL.fit`` after its k-means start."""

    def __init__(self, model, samples, rows, dtype, as_printed=False):
        samples, atoms = samples.astype(dtype), model.atoms_.astype(dtype)
        started = time.perf_counter()
        self.span = Span.of(samples)
        atoms = self.span.enter(atoms)
        self.span.leave(atoms)
        self.setup_seconds = time.perf_counter() - started
        weights = model.lam, model.gamma, model.gamma, model.eta, model.n_neighbors, model.delta
        self.problem = lplc_hdl.Problem(self.span.coordinates, rows, *weights, as_printed)
        self.state = lplc_hdl.start(self.problem, *np.vsplit(atoms, [model.shared_atoms]))

    def iterate(self):
        lplc_hdl.iterate(self.problem, self.state)

    def variables(self):
        """D0, Dp, Z0 and Zp."""
        state, leave = self.state, self.span.leave
        return leave(state.shared_atoms).T, leave(state.class_atoms).T, state.shared_codes.T, state.class_codes.T


class Literal:
    setup_seconds = 0

    def __init__(self, model, samples, labels, start, dtype):
        self.model, self.X, self.labels = model, samples.T.astype(dtype), labels
        self.D0, self.Dp, self.Z0, self.Zp = (array.astype(dtype) for array in start)

    def iterate(self):
        self.D0, _, self.Z0 = literal.shared_steps(self.X, self.Dp, self.Z0, self.Zp, self.model.eta)
        self.Dp, self.Zp = literal.class_steps(self.X, self.labels, *self.variables(), self.model.lam, self.model.gamma)

    def variables(self):
        return self.D0, self.Dp, self.Z0, self.Zp


def objective(contender, model, samples, labels):
    variables = [array.astype(float) for array in contender.variables()]
    graph = literal.graph_laplacian(variables[0])
    return literal.objective(samples.T, labels, *variables, graph, model.lam, model.gamma, model.gamma, model.eta)


def main(name="extended-yaleb"):
    config = load_config(name)
    inputs = load_inputs(config, share_cores(None, 1))
    train = inputs.splits[0].train
    samples, rows = sort_by_class(inputs.features[0][train].astype(float), inputs.samples.labels[train])
    labels = np.sort(inputs.samples.labels[train])
    params = config.methods["lplc-hdl"].resolved_params()
    model = LPLCHDL(**{**params, "max_iter": 0, "random_state": 0}).fit(samples, labels)

    start = Fast(model, samples, rows, np.float64).variables()
    contenders = {
        "literal, float64": Literal(model, samples, labels, start, np.float64),
        "literal, float32": Literal(model, samples, labels, start, np.float32),
        "lplc, float32": Fast(model, samples, rows, np.float32),
        "lplc, float64": Fast(model, samples, rows, np.float64),
        "lplc, float64, solver paper": Fast(model, samples, rows, np.float64, as_printed=True),
    }
    times = {name: [] for name in contenders}
    for _ in range(params["max_iter"]):
        for name, contender in contenders.items():
            started = time.perf_counter()
            contender.iterate()
            times[name].append(time.perf_counter() - started + contender.setup_seconds / params["max_iter"])

    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    lines = [("", "median ms", "range", "vs literal float64", "vs literal float32", "objective")]
    for name, contender in contenders.items():
        lines.append(
            (
                name,
                f"{1e3 * medians[name]:.0f}",
                f"{1e3 * min(times[name]):.0f} to {1e3 * max(times[name]):.0f}",
                f"{medians['literal, float64'] / medians[name]:.1f}x",
                f"{medians['literal, float32'] / medians[name]:.1f}x",
                f"{objective(contender, model, samples, labels):.4f}",
            )
        )
    print(f"{config.name}: {samples.shape[0]} samples, {samples.shape[1]} features, {len(model.atoms_)} atoms")
    print(f"{cpu_name()}, one thread\n\n{aligned(lines)}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
