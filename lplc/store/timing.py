"""Turn the results of ``lplc timing`` into its CSV files."""

from collections.abc import Sequence

import pandas as pd

from lplc.config.rows import TIMES, figures
from lplc.metrics import METRICS
from lplc.store.results import Results
from lplc.store.runs import runs_frame, with_unit_times

CPU_TIMES = [f"cpu_{name}" for name in TIMES]
_MEDIANS = ["fit_seconds", "fit_cpu_seconds", "n_iter", *TIMES, *CPU_TIMES]


def timed_runs(cases: Sequence[Results]) -> pd.DataFrame:
    """Make runs.csv, which has a line for each config, row and split that finished."""
    by_config = {results.config.name: runs_frame(results.finished) for results in cases}
    return with_unit_times(pd.concat(by_config, names=["config"]).reset_index("config").reset_index(drop=True))


def timed_summary(runs: pd.DataFrame, cases: Sequence[Results]) -> pd.DataFrame:
    """Make summary.csv, which has a line for each config and row, with its median times and its mean scores."""
    lines = []
    for config in (results.config for results in cases):
        for name, row in config.methods.items():
            splits = runs[(runs["config"] == config.name) & (runs["method"] == name)]
            lines.append(
                {"config": config.name, "method": name, "n_splits": len(splits)}
                | {column: splits[column].astype(float).dropna().median() for column in _MEDIANS}
                | {metric: splits[metric].mean() for metric in METRICS}
                | {f"paper_{key}": figures(row.paper, TIMES).get(key, float("nan")) for key in TIMES}
            )
    return pd.DataFrame(lines)
