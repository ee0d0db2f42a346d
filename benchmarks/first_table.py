"""The table that `lplc init` writes, with its search in each split, as whole commands on all cores.

Each side writes its own config for the same file, and so runs the search that it would give a user.
"""

import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from measuring import Figure, accuracies
from released import AGAINST, sides

from lplc.data.named.copies import find_copies
from lplc.data.named.manifests import manifest_of
from lplc.workflows.data import fetch

# The first so many of a config's ten splits. The release takes minutes for one of Extended YaleB.
SPLITS = {"extended-yaleb": 1, "orl": 4, "coil20": 2}
ROWS = "lplc-hdl,wdsrc,crc,svm"  # those that both sides write
TOLERANCE = 0.3


def measured(side, name):
    """Return the seconds of `lplc run`, and the mean accuracy over its rows and splits."""
    fetch(name)
    with TemporaryDirectory() as folder:
        side.command(folder, "init", find_copies(manifest_of(name))[0].resolve(), "--out", "first.yaml")
        time = side.command(folder, "run", "first.yaml", "--splits", SPLITS[name], "--methods", ROWS, "--out", "out")
        return time, pd.read_csv(Path(folder, "out", "runs.csv")).accuracy.mean()


def figures():
    found = []
    for name, n_splits in SPLITS.items():
        (before, old_accuracy), (after, accuracy) = (measured(side, name) for side in sides())
        what = f"init's table of {name}, {n_splits} of 10 splits"
        found.append(Figure(what, AGAINST, before, after, **accuracies(old_accuracy, accuracy, TOLERANCE)))
    yield from found
    times = (statistics.geometric_mean(getattr(figure, side) for figure in found) for side in ("baseline", "lplc"))
    means = (
        statistics.fmean(getattr(figure, side) for figure in found) for side in ("baseline_quality", "lplc_quality")
    )
    yield Figure("Those three, geometric mean", AGAINST, *times, target=10, **accuracies(*means, TOLERANCE))
