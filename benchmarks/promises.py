"""Does `lplc fit` keep its word? Its announced accuracy against that on new samples, for every method on unlike sets.

    python benchmarks/promises.py [--seed 0] [--sets NAME ...] [--methods NAME ...]

Each pair has a split of its own, so that no unlucky one counts for all methods. The features are the set's own.
It exits with 1 if under 90% of the intervals hold the accuracy, or if one promise is 15 points too high.
"""

import argparse
import json
import os
import re
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import unlike_sets
from unlike_sets import SETS

import lplc
from lplc.methods import METHODS
from lplc.workflows.fit import fit

LEAST_HELD, MOST_EXCESS = 0.9, 15


def promise(split, method):
    """Return what fit announces, with its interval, and the model's accuracy on the split's test samples."""
    samples, labels, queries, truth = split
    config = {
        "dataset": {"loader": "table", "path": "t.npz", "layout": "rows", "accept": ["scale"]},
        "features": [],
        "protocol": {"train_per_class": 1},
        "methods": {method: {}},
    }
    with TemporaryDirectory() as folder, chdir(folder):
        os.environ["LPLC_CACHE"] = folder
        np.savez("t.npz", X=samples, y=labels)
        Path("t.yaml").write_text(json.dumps(config), "utf-8")
        said = fit("t.yaml", [], method=None, out="model", jobs=1)
        accuracy = 100 * np.mean(lplc.load_model("model").predict(queries) == truth.astype(str))
    figures = map(float, re.search(r"about ([\d.]+)%.*: ([\d.]+) to ([\d.]+)\)", said).groups())
    return dict(zip(["announced", "low", "high"], figures, strict=True)) | {"accuracy": round(accuracy, 1)}


def main():
    unlike_sets.MOST_TESTED = 1500  # with fewer, the test samples' own noise would count against the intervals
    methods = [name for name, method in METHODS.items() if not (method.transductive or method.needs_class_vectors)]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--methods", nargs="+", choices=methods, default=methods)
    arguments, lines = parser.parse_args(), []
    for method in arguments.methods:
        for name in arguments.sets:
            split = SETS[name](1000 * arguments.seed + methods.index(method))
            lines.append({"set": name, "method": method, **promise(split, method)})
            print(*lines[-1].values(), flush=True)
    frame = pd.DataFrame(lines).eval("excess = announced - accuracy").eval("holds = low <= accuracy <= high")
    print(frame.groupby("set").agg(holds=("holds", "mean"), mean=("excess", "mean"), most=("excess", "max")).round(2))
    print(f"{frame.holds.sum()} of {len(frame)} intervals hold. The largest excess is {frame.excess.max():.1f} points.")
    sys.exit(int(frame.holds.mean() < LEAST_HELD or frame.excess.max() >= MOST_EXCESS))


if __name__ == "__main__":
    main()
