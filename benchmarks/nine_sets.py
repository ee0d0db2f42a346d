"""On nine sets with few training samples, compare `auto` with the single methods, and their defaults with CRC's.

    python benchmarks/nine_sets.py blend       # `auto` and the quick methods, tuned in each of three splits
    python benchmarks/nine_sets.py slow        # the other methods, tuned on the first of those splits
    python benchmarks/nine_sets.py defaults    # every method's defaults, on that split

Each search is a race on the split's training part. The fits are stored in results/nine-sets/, and each command replaces
its lines of results/reference/nine-sets.csv. PIE must be in a data root, and the other sets are downloaded.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import lplc
from lplc.config.loading import load_config
from lplc.experiment.inputs import load_inputs
from lplc.methods import METHODS
from lplc.workers import share_cores

RESULTS = Path(__file__).resolve().parents[1] / "results"
TABLE = RESULTS / "reference" / "nine-sets.csv"
TRAIN_PER_CLASS = {
    "orl": 3,
    "georgia-tech": 5,
    "umist": 4,
    "pie": 3,
    "extended-yaleb": 8,
    "coil20": 10,
    "usps": 20,
    "isolet": 10,
    "chars74k": 5,
}
SINGLE = [name for name, method in METHODS.items() if not method.tunes_itself]
SLOW = [name for name in SINGLE if name == "rsc" or (name != "lplc-hdl" and "atoms_per_class" in METHODS[name].domains)]
# Each command's rows, and its number of splits.
COMMANDS = {
    "blend": (["auto", *(name for name in SINGLE if name not in SLOW)], 3),
    "slow": (SLOW, 1),
    "defaults": ([name for name in METHODS if name != "auto"], 1),
}
BINS = 10


def config_of(name, rows, n_splits, *, tuned=False):
    """Write a config with the bundled one's data and features."""
    config = load_config(name).model_dump(mode="json", exclude_none=True, include={"dataset", "features"})
    protocol = {"train_per_class": TRAIN_PER_CLASS[name], "splits": n_splits, "keep_together": "copies"}
    protocol |= {"tune": "per-split", "search": "race"} if tuned else {}
    path = RESULTS / "nine-sets" / f"{name}.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({**config, "protocol": protocol, "methods": {row: {} for row in rows}}))
    return path


def trials_of(name, n_splits):
    return load_inputs(load_config(config_of(name, ["crc"], n_splits)), share_cores(1, 1)).trials


def calibration_error(trial):
    """Return the mean gap between `auto`'s top probability and its accuracy, in equal bins of that probability."""
    train, test = trial.split.train, trial.split.test
    model = lplc.AutoClassifier(random_state=trial.seed).fit(trial.features[train], trial.labels[train])
    probabilities = model.predict_proba(trial.features[test])
    top, is_right = probabilities.max(axis=1), probabilities.argmax(axis=1) == trial.labels[test]
    return np.abs(np.bincount(np.minimum(top * BINS, BINS - 1).astype(int), top - is_right)).sum() / len(test)


def measured(command, name):
    rows, n_splits = COMMANDS[command]
    path = config_of(name, rows, n_splits, tuned=command != "defaults")
    runs = lplc.run(path, path.with_suffix(""))[["method", "split", "accuracy"]]
    outcomes = json.loads((path.with_suffix("") / "manifest.json").read_bytes())["rows"]
    runs["warned"] = [int(bool(outcomes[row]["warnings"])) for row in runs["method"]]
    if "auto" in rows:
        runs.loc[runs["method"] == "auto", "calibration_error"] = list(
            map(calibration_error, trials_of(name, n_splits))
        )
    return runs.assign(command=command, data=name)


def summary_cells():
    """Return the manual's table: each set's mean accuracies, and the best of the quick single methods on it."""
    runs = pd.read_csv(TABLE).query("command == 'blend'")
    means = runs.pivot_table("accuracy", "data", "method", sort=False)
    means.loc["mean"] = means.mean()
    errors = runs.groupby("data")["calibration_error"].mean()
    errors["mean"] = errors.mean()
    shown, singles = ["crc", "lda", "wdsrc", "lplc-hdl"], means.drop(columns="auto")
    rows = [["data set, training samples a class", *shown, "best single method", "auto", "its calibration error"]]
    for name, line in means.iterrows():
        title = f"{load_config(name).title}, {TRAIN_PER_CLASS[name]}" if name in TRAIN_PER_CLASS else name
        best = f"{singles.loc[name].max():.1f} (`{singles.loc[name].idxmax()}`)"
        rows.append([title, *(f"{line[row]:.1f}" for row in shown), best, f"{line['auto']:.1f}", f"{errors[name]:.3f}"])
    return rows


def main(command):
    new = pd.concat(measured(command, name) for name in TRAIN_PER_CLASS)
    kept = [pd.read_csv(TABLE).query("command != @command")] if TABLE.exists() else []
    table = pd.concat([*kept, new]).round(4)
    table.to_csv(TABLE, index=False, columns=["command", "data", *table.columns.drop(["command", "data"])])
    print(new.pivot_table("accuracy", "method", "data", margins=True, margins_name="mean").sort_values("mean").round(1))


if __name__ == "__main__":
    main(*sys.argv[1:])
