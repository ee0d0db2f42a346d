"""Choose the weights of a bundled config's rows by cross-validation on the training part of split 0.

    python benchmarks/choose_parameters.py yale [ROW ...]

Every method gets the same search and the same folds: its default grid, then a finer grid around the
winner. The winner has the best accuracy over repeated stratified five-fold cross-validation, and ties go
to the larger margin. No test sample is scored. The table goes to results/reference/<config>/cv.csv,
where the tests hold the configs to its winners. Settings that the table already has are not scored again,
so an interrupted search goes on where it stopped: delete the table when the data or a method changes.
"""

import json
import math
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid, RepeatedStratifiedKFold, cross_validate

from lplc.experiment.config import load_config
from lplc.experiment.inputs import find_samples, prepare
from lplc.methods import METHODS

REFERENCE = Path(__file__).resolve().parents[1] / "results" / "reference"
# The folds are repeated until about this many held-out predictions stand behind each score.
PREDICTIONS = 900


def held_out_scores(estimator, samples, labels):
    """Correct predictions, and the true class's lead in units of each sample's spread of scores."""
    scores = estimator.decision_function(samples)
    own = estimator.classes_ == labels[:, None]
    leads = scores[own] - np.where(own, -np.inf, scores).max(axis=1)
    margins = leads / np.maximum(scores.std(axis=1), np.finfo(float).tiny)
    return {"correct": np.sum(leads > 0), "margin": margins.sum()}


def evaluate(estimator, samples, labels):
    repeats = math.ceil(PREDICTIONS / len(labels))
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=0)
    scores = cross_validate(
        estimator, samples, labels, scoring=held_out_scores, cv=folds, n_jobs=-1, error_score="raise"
    )
    # Rounding makes equal counts equal accuracies, whatever order they were added in.
    return {
        "accuracy": round(500 * scores["test_correct"].mean() / len(labels), 4),
        "margin": round(5 * scores["test_margin"].mean() / len(labels), 5),
    }


def winner(results):
    return max(results, key=lambda result: (result["accuracy"], result["margin"]))


def finer(grid, best):
    """Half a step of each geometric axis to either side of the best setting, to one digit."""
    half_steps = {name: math.sqrt(values[1] / values[0]) for name, values in grid.items()}
    return {
        name: [float(f"{best[name] * half**power:.0e}") for power in (-1, 0, 1)] for name, half in half_steps.items()
    }


def choose(grid, score):
    """The winner of both stages. `score` takes a stage's name and a setting."""
    coarse = [score("coarse", setting) for setting in ParameterGrid(grid)]
    best = winner(coarse)["params"]
    return winner(coarse + [score("fine", s) for s in ParameterGrid(finer(grid, best)) if s != best])


def scored(path, row_name, estimator, samples, labels, stage, setting):
    """One setting's scores: read from the table, or measured and appended to it."""
    key = {"method": row_name, "stage": stage, "params": json.dumps(setting)}
    for line in pd.read_csv(path).to_dict("records") if path.exists() else []:
        if key.items() <= line.items():
            return {**line, "params": setting}
    line = {**key, **evaluate(clone(estimator).set_params(**setting), samples, labels)}
    pd.DataFrame([line]).to_csv(path, mode="a", header=not path.exists(), index=False)
    return {**line, "params": setting}


def main(name, *rows):
    config = load_config(name)
    inputs = prepare(config, find_samples(config.dataset))
    train = inputs.splits[0].train
    path = REFERENCE / config.name / "cv.csv"
    path.parent.mkdir(parents=True, exist_ok=True)
    for row_name in rows or [row_name for row_name in config.methods if row_name in METHODS]:
        row = config.methods[row_name]
        estimator = METHODS[row.method](**row.resolved_params())
        if "random_state" in estimator.domains:
            estimator.set_params(random_state=0)
        score = partial(scored, path, row_name, estimator, inputs.features[train], inputs.samples.labels[train])
        print(config.name, choose(estimator.grid, score), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
