"""Compare lplc-hdl-cv with the best that hindsight can do at the same dictionary sizes.

    python benchmarks/auto_weights.py grid [SET ...]     the best setting of a wide grid, picked by its test accuracy
    python benchmarks/auto_weights.py compare [SET ...]  lplc-hdl-cv on the same splits
    python benchmarks/auto_weights.py time [SET ...]     lplc-hdl-cv's time in plain fits; needs an idle machine

The grid is scored on test samples, so its winner is a yardstick and never a result. The fits are stored in
results/auto-weights/, and the figures go to results/reference/auto-weights.csv.
"""

import json
import sys
import time
from itertools import product
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

import lplc
from lplc.config.loading import load_config
from lplc.experiment.inputs import load_inputs
from lplc.workers import Cores

RESULTS = Path(__file__).resolve().parents[1] / "results"
TABLE = RESULTS / "reference" / "auto-weights.csv"
# The splits on which all settings are scored. The best few then run on all.
SCREENING = {"yale": 30, "digits": 5, "extended-yaleb": 2, "lfw": 2, "coil20": 2}
FINALISTS = 5
WIDE = list(product([0.1, 10, 1e3, 1e5], [1e-4, 1e-3, 1e-2, 0.1, 1, 10], [1e-3, 0.1, 10, 1e3]))


def sizes_of(name):
    params = load_config(name).methods["lplc-hdl"].params
    return {key: params[key] for key in ("atoms_per_class", "shared_atoms")}


def config_of(name, rows):
    config = load_config(name).model_dump(mode="json", exclude_none=True, include={"dataset", "features", "protocol"})
    path = RESULTS / "auto-weights" / f"{name}.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({**config, "methods": rows}))
    return path


def accuracies(name, rows, splits=None):
    path = config_of(name, rows)
    return lplc.run(path, path.with_suffix(""), splits=splits).groupby("method")["accuracy"].mean()


def ranked(name, settings, splits=None):
    """Pairs of a setting and its mean accuracy, the best first."""
    weights = {str(setting): setting for setting in settings}
    rows = {
        key: {"method": "lplc-hdl", "params": {**sizes_of(name), "lambda": lam, "gamma": gamma, "eta": eta}}
        for key, (lam, gamma, eta) in weights.items()
    }
    means = accuracies(name, rows, splits).sort_values(ascending=False, kind="stable")
    return [(weights[key], mean) for key, mean in means.items()]


def hindsight(name):
    (lam, gamma, eta), _ = ranked(name, WIDE, SCREENING[name])[0]
    gammas = [float(f"{gamma * factor:.0e}") for factor in (0.3, 1, 3)]
    near = product([lam / 10, lam, lam * 10], gammas, [eta / 10, eta, eta * 10])
    screened = ranked(name, dict.fromkeys([*WIDE, *near]), SCREENING[name])
    return ranked(name, [setting for setting, _ in screened[:FINALISTS]])[0]


def best_of_grid(name):
    (lam, gamma, eta), best = hindsight(name)
    return {"lambda": lam, "gamma": gamma, "eta": eta, "best_of_grid": round(best, 4)}


def compare(name):
    return {"cv": round(accuracies(name, {"lplc-hdl-cv": {"params": sizes_of(name)}}).item(), 4)}


def plain_fits(name):
    inputs = load_inputs(load_config(config_of(name, {"crc": {}})), Cores(1, 1))
    train = inputs.splits[0].train
    samples, labels = inputs.features[0][train], inputs.samples.labels[train]

    def seconds(method):
        started = time.perf_counter()
        method(**sizes_of(name), random_state=0).fit(samples, labels)
        return time.perf_counter() - started

    with threadpool_limits(1):
        plain = min(seconds(lplc.LPLCHDL) for _ in range(3))
        return {"plain_fits": round(seconds(lplc.LPLCHDLCV) / plain, 1)}


def main(command, *names):
    for name in names or SCREENING:
        figures = {"grid": best_of_grid, "compare": compare, "time": plain_fits}[command](name)
        table = pd.read_csv(TABLE, index_col="data") if TABLE.exists() else pd.DataFrame()
        for column, figure in figures.items():
            table.loc[name, column] = figure
        table.to_csv(TABLE, index_label="data")
        print(name, figures, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
