"""`lplc tune` of every row of Table 3, as a whole command on all cores: the release's staged search against a race.

Both sides' winners are then tested by this checkout, on the first splits.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from first_table import TOLERANCE
from measuring import Figure, accuracies
from released import AGAINST, sides

TESTED_SPLITS = 3


def figures():
    (released, ours), times, means = sides(), [], []
    with TemporaryDirectory() as folder:
        for side, out, options in [(released, "staged", []), (ours, "race", ["--set", "protocol.search=race"])]:
            times.append(side.command(folder, "tune", "extended-yaleb", "--out", out, *options))
            ours.command(folder, "run", f"{out}/tuned.yaml", "--splits", TESTED_SPLITS, "--out", "tested")
            tuned_rows = pd.read_csv(Path(folder, out, "cv.csv")).method
            runs = pd.read_csv(Path(folder, "tested", "runs.csv"))
            means.append(runs.accuracy[runs.method.isin(tuned_rows)].mean())
    yield Figure("lplc tune of Table 3, as a race", AGAINST, *times, target=5, **accuracies(*means, TOLERANCE))
