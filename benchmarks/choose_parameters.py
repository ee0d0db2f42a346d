"""Choose the weights of a bundled config's rows by cross-validation on the training part of split 0.

    python benchmarks/choose_parameters.py yale [ROW ...]

Every method gets the same search and the same folds: its default grid, then a finer grid around the
winner. The winner has the best accuracy over repeated stratified five-fold cross-validation, and ties go
to the larger margin. No test sample is scored. The table goes to results/reference/<config>/cv.csv,
where the tests hold the configs to its winners.
"""

import json
import math
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, ParameterGrid, RepeatedStratifiedKFold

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


def evaluate(estimator, settings, samples, labels):
    repeats = math.ceil(PREDICTIONS / len(labels))
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=0)
    grid = [{name: [value] for name, value in setting.items()} for setting in settings]
    search = GridSearchCV(
        estimator, grid, scoring=held_out_scores, cv=folds, refit=False, n_jobs=-1, error_score="raise"
    )
    results = search.fit(samples, labels).cv_results_
    # Rounding makes equal counts equal accuracies, whatever order they were added in.
    return [
        {
            "params": setting,
            "accuracy": round(500 * correct / len(labels), 4),
            "margin": round(5 * margin / len(labels), 5),
        }
        for setting, correct, margin in zip(
            results["params"], results["mean_test_correct"], results["mean_test_margin"], strict=True
        )
    ]


def winner(results):
    return max(results, key=lambda result: (result["accuracy"], result["margin"]))


def finer(grid, best):
    """Half a step of each geometric axis to either side of the best setting, to one digit."""
    half_steps = {name: math.sqrt(values[1] / values[0]) for name, values in grid.items()}
    return {
        name: [float(f"{best[name] * half**power:.0e}") for power in (-1, 0, 1)] for name, half in half_steps.items()
    }


def choose(estimator, samples, labels):
    """Every setting that was tried, with its stage and its scores."""
    coarse = evaluate(estimator, ParameterGrid(estimator.grid), samples, labels)
    best = winner(coarse)["params"]
    fine = evaluate(estimator, [s for s in ParameterGrid(finer(estimator.grid, best)) if s != best], samples, labels)
    return [{"stage": "coarse", **result} for result in coarse] + [{"stage": "fine", **result} for result in fine]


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
        results = choose(estimator, inputs.features[train], inputs.samples.labels[train])
        print(config.name, row_name, winner(results), flush=True)
        table = pd.DataFrame([{"method": row_name, **r, "params": json.dumps(r["params"])} for r in results])
        others = [pd.read_csv(path).query("method != @row_name")] if path.exists() else []
        pd.concat([*others, table]).to_csv(path, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
