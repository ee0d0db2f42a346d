"""Make the leaderboard's stored results again: every built-in method on every set, or only the named ones.

    python scripts/update_leaderboard.py [SET ...] [--methods METHOD ...]

The fits are stored in results/leaderboard-renewal/, so only what has changed is run. Each set's results are copied to
leaderboard/ as it ends. Commit the code first, since they name its commit, and leave the machine idle for their times.
"""

import argparse
import logging
import shutil
import sys
from pathlib import Path

import pandas as pd

import lplc
from lplc.config.loading import load_config
from lplc.methods import METHODS
from lplc.store.csv_files import csv
from lplc.store.leaderboard import VERSION_FOLDER, board_configs, require_same_protocol, stored_runs
from lplc.store.reading import read_folder

ROOT = Path(__file__).resolve().parents[1]
# Of a result folder. They hold each split's accuracy and times, and the parameters that were chosen there.
SHIPPED_FILES = ("manifest.json", "runs.csv", "summary.csv")


def replace_rows(folder, target):
    """Put the rows of a result folder in the place of those of the same names in ``target``, or add them."""
    new, stored = read_folder(folder).run, read_folder(target).run
    rows = {row: outcome.model_copy(update={"commit": new.manifest.commit}) for row, outcome in new.case.rows.items()}
    config = stored.case.config.model_copy(update={"methods": stored.case.config.methods | new.case.config.methods})
    case = stored.case.model_copy(update={"config": config, "rows": stored.case.rows | rows})
    (target / "manifest.json").write_text(stored.manifest.model_copy(update={"cases": [case]}).as_json(), "utf-8")
    places = {row: place for place, row in enumerate(config.methods)}
    for file, old, renewed in [("runs.csv", stored.runs, new.runs), ("summary.csv", stored.summary, new.summary)]:
        lines = pd.concat([old[~old["method"].isin(rows)], renewed])[list(renewed)]
        lines = lines.sort_values("method", key=lambda names: names.map(places), kind="stable")
        (target / file).write_text(csv(lines), "utf-8")


def renew(name, methods):
    """Run one set and store its results. Returns what went wrong, if anything."""
    config, problem = board_configs()[name], None
    folder = ROOT / "results" / "leaderboard-renewal" / VERSION_FOLDER / name
    target = ROOT / "leaderboard" / VERSION_FOLDER / name
    if methods and not target.is_dir():
        return f"{name} has no stored results yet: run it without --methods"
    try:
        if methods:
            require_same_protocol(stored_runs()[name].case, load_config(config))
        lplc.run(config, folder, methods=methods)
    except lplc.RunError as error:  # the folder is written all the same, and states the cause
        problem = f"{name}: {error}"
    except lplc.InputError as error:
        return f"{name} was not renewed: {error}"
    if methods:
        replace_rows(folder, target)
    else:
        target.mkdir(parents=True, exist_ok=True)
        for file in SHIPPED_FILES:
            shutil.copy(folder / file, target)
    return problem


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", metavar="SET", nargs="*", help=f"any of {', '.join(board_configs())} (default: all)")
    parser.add_argument("--methods", metavar="METHOD", nargs="+", choices=METHODS, help="keep the other stored rows")
    arguments = parser.parse_args()
    names = arguments.sets or list(board_configs())
    if unknown := [name for name in names if name not in board_configs()]:
        parser.error(f"no set {', '.join(unknown)}")
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    problems = [problem for name in names if (problem := renew(name, arguments.methods))]
    sys.exit("\n".join(problems) or 0)


if __name__ == "__main__":
    main()
