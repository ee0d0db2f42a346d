"""Choose the weights of a bundled config's rows by cross-validation on the training part of split 0.

    python benchmarks/choose_parameters.py yale [ROW ...]

Every method is searched in the same two stages: its default grid, then half steps around the
winner. The winner has the best accuracy over repeated stratified five-fold cross-validation, and ties go
to the larger margin. On the large sets both stages move along one axis at a time, and an official validation
part takes the place of the folds. No test sample is scored. The table goes to results/reference/<config>/cv.csv,
where the tests hold the configs to its winners. Settings that the table already has are not scored again,
so an interrupted search goes on where it stopped: delete a row's lines when the data or its method changes.
"""

import json
import math
import sys
from functools import partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from joblib import Memory, Parallel, delayed
from sklearn.model_selection import ParameterGrid, RepeatedStratifiedKFold

from lplc.experiment.config import load_config
from lplc.experiment.execution import share_cores
from lplc.experiment.inputs import load_inputs
from lplc.methods import METHODS

REFERENCE = Path(__file__).resolve().parents[1] / "results" / "reference"
# The folds are repeated until about this many held-out predictions stand behind each score.
PREDICTIONS = 900
# For the rivals that learn a dictionary the full search would take hours. They get fewer repeats, and their
# second stage moves along one axis at a time, passing over all axes this often.
SHORT_PREDICTIONS = 600
SHORT_ROUNDS = 3
# A fit takes time with the square of its sparsity, so a winner beyond this is not refined.
MOST_REFINED_SPARSITY = 100
# From this many training samples a set is large. It has thousands of queries, so its codes are kept this short.
LARGE = 1000
LARGE_LIMITS = {"n_nonzero_coefs": 100, "n_neighbors": 300}


def is_short(method):
    return "atoms_per_class" in method.domains and method is not METHODS["lplc-hdl"]


def fitted(method, params, samples, labels):
    return METHODS[method](**params).fit(samples, labels)


def fold_scores(fit, method, params, samples, labels, train, held_out):
    """Correct predictions, and the true class's lead in units of each sample's spread of scores."""
    learning = {name: value for name, value in params.items() if name not in METHODS[method].query_params}
    model = fit(method, learning, samples[train], labels[train]).set_params(**params)
    scores = model.decision_function(samples[held_out])
    own = model.classes_ == labels[held_out, None]
    leads = scores[own] - np.where(own, -np.inf, scores).max(axis=1)
    margins = leads / np.maximum(scores.std(axis=1), np.finfo(float).tiny)
    return np.sum(leads > 0), margins.sum()


def folds_of(method, labels, validation):
    """`validation` marks the training samples that are an official validation part."""
    if validation.any():
        return [(np.flatnonzero(~validation), np.flatnonzero(validation))]
    share = (SHORT_PREDICTIONS if is_short(method) else PREDICTIONS) / len(labels)
    folds = list(RepeatedStratifiedKFold(n_splits=5, n_repeats=math.ceil(share), random_state=0).split(labels, labels))
    return folds[: math.ceil(5 * share)] if len(labels) >= LARGE else folds


def evaluate(fit, method, samples, labels, folds, params):
    scores = Parallel(-1)(delayed(fold_scores)(fit, method, params, samples, labels, *fold) for fold in folds)
    correct, margin = np.sum(scores, axis=0) / sum(len(held_out) for _, held_out in folds)
    # Rounding makes equal counts equal accuracies, whatever order they were added in.
    return {"accuracy": round(100 * float(correct), 4), "margin": round(float(margin), 5)}


def winner(results):
    return max(results, key=lambda result: (result["accuracy"], result["margin"]))


def around(method, name, value):
    """A value and those half a step of its axis to either side, to one digit. A word has no neighbours."""
    if isinstance(value, str):
        return [value]
    axis, domain = [step for step in method.grid[name] if step > 0], method.domains[name]
    half = (axis[-1] / axis[0]) ** (0.5 / (len(axis) - 1))
    lower, upper = (float(f"{value * half**power:.0e}") for power in (-1, 1))
    return sorted({domain.canonical(near) for near in (lower, value, upper) if domain.contains(near)})


def nearest_to_default(method, name):
    default = getattr(method, name) or 30  # an unset sparsity
    return min(method.grid[name], key=lambda value: abs(math.log(value / default)) if value else math.inf)


def choose(method, score, large):
    """The winner of both stages. `score` takes a stage's name and a setting."""
    results = []

    def add(stage, axes):
        tried = [result["params"] for result in results]
        results.extend(score(stage, setting) for setting in ParameterGrid(axes) if setting not in tried)

    def vary(stage, axes):
        add(stage, {name: axes.get(name, [value]) for name, value in winner(results)["params"].items()})

    def finer(name):
        values = around(method, name, winner(results)["params"][name])
        return [value for value in values if not large or value <= LARGE_LIMITS.get(name, math.inf)]

    if large:
        add("coarse", {name: [nearest_to_default(method, name)] for name in method.grid})
        for name, values in method.grid.items():
            vary("coarse", {name: values})
    else:
        add("coarse", method.grid)
    if large or is_short(method):
        for name in [*method.grid] * SHORT_ROUNDS:
            sparsity = winner(results)["params"].get("n_nonzero_coefs", 0)
            if sparsity <= MOST_REFINED_SPARSITY or "n_nonzero_coefs" in method.query_params:
                vary("fine", {name: finer(name)})
    else:
        vary("fine", {name: finer(name) for name in method.grid})
    return winner(results)


def scored(path, row_name, params, measure, stage, setting):
    """One setting's scores: read from the table, or measured and appended to it."""
    key = {"method": row_name, "stage": stage, "params": json.dumps(setting)}
    for line in pd.read_csv(path).to_dict("records") if path.exists() else []:
        if key.items() <= line.items():
            return {**line, "params": setting}
    line = {**key, **measure({**params, **setting})}
    pd.DataFrame([line]).to_csv(path, mode="a", header=not path.exists(), index=False)
    return {**line, "params": setting}


def main(name, *row_names):
    config = load_config(name)
    inputs = load_inputs(config, share_cores(None, 1))
    train = inputs.splits[0].train
    samples, labels = inputs.features[0][train], inputs.samples.labels[train]
    validation = np.array([bool(config.protocol.split) and inputs.samples.parts[i] == "validation" for i in train])
    path = REFERENCE / config.name / "cv.csv"
    path.parent.mkdir(parents=True, exist_ok=True)
    # A row such as lplc-hdl-l1 borrows the weights of the row that has its method's name.
    rows = {key: row for key, row in config.methods.items() if not row.quoted}
    own = [key for key, row in rows.items() if key == row.method or row.method not in rows]
    for method, group in groupby(row_names or own, key=lambda key: rows[key].method):
        # Settings and rows that differ only in how they treat a query share their fits.
        with TemporaryDirectory() as folder:
            fit = Memory(folder, verbose=0).cache(fitted)
            measure = partial(evaluate, fit, method, samples, labels, folds_of(METHODS[method], labels, validation))
            for row_name in group:
                params = rows[row_name].resolved_params()
                if "random_state" in METHODS[method].domains:
                    params["random_state"] = 0
                score = partial(scored, path, row_name, params, measure)
                print(config.name, choose(METHODS[method], score, len(train) >= LARGE), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
