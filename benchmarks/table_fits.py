"""All fits and predictions of Tables 3 and 5 on split 0, at the configs' weights, with one worker for each core.

Both sides read this checkout's features from a file, so the release need not extract them. The seconds are the sum of
those that the run records. Whether all splits stay within their bounds is for `lplc run --check`.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measuring import Figure, accuracies
from released import AGAINST, sides

from lplc.config.layers import layer_for_key
from lplc.config.loading import load_config
from lplc.experiment.inputs import load_inputs
from lplc.workers import share_cores

TABLES = {"Table 3": "extended-yaleb", "Table 5": "caltech101"}


def write_config(name, folder):
    config = load_config(name, [layer_for_key("protocol.splits", 1, "the benchmark")])
    (trial,), arrays = load_inputs(config, share_cores(None)).trials, {}
    for part, positions in (("train", trial.split.train), ("test", trial.split.test)):
        arrays |= {f"X_{part}": trial.features[positions], f"y_{part}": trial.labels[positions]}
    np.savez(folder / "split.npz", **arrays)
    rows = {name: {"method": row.method, "params": row.params} for name, row in config.run_rows.items()}
    protocol = {"split": "official", "tune": None}
    settings = {"dataset": {"loader": "table", "path": "split.npz"}, "features": [], "protocol": protocol}
    (folder / "table.yaml").write_text(json.dumps({**settings, "methods": rows}))


def measured(side, folder, out):
    side.command(folder, "run", "table.yaml", "--out", out)
    runs = pd.read_csv(Path(folder, out, "runs.csv"), index_col="method")
    return runs.assign(seconds=runs.fit_seconds + runs.predict_seconds)


def figure(what, before, after, target=None):
    quality = accuracies(before.accuracy.mean(), after.accuracy.mean())
    return Figure(what, AGAINST, before.seconds.sum(), after.seconds.sum(), target=target, **quality)


def figures():
    found = []
    for title, name in TABLES.items():
        with TemporaryDirectory() as folder:
            write_config(name, Path(folder))
            found.append([measured(side, folder, out) for side, out in zip(sides(), ("before", "after"), strict=True)])
        print(pd.concat([runs[["seconds", "accuracy"]] for runs in found[-1]], axis=1, keys=[AGAINST, "lplc"]).round(2))
        yield figure(f"All fits of {title}, split 0", *found[-1])
    yield figure("Both tables", *map(pd.concat, zip(*found, strict=True)), target=2)
