"""Make the leaderboard's stored results again: every built-in method on every set, or only the named ones.

    python scripts/update_leaderboard.py [SET ...] [--methods METHOD ...]

The fits are stored in results/leaderboard-renewal/, so only what has changed is run. Each set's results are copied to
leaderboard/ as it ends. Commit the code first, since they name its commit, and leave the machine idle for their times.
"""

import argparse
import json
import logging
import shutil
import sys
from pathlib import Path

import lplc
from lplc.config.loading import load_config
from lplc.methods import METHODS
from lplc.store.leaderboard import SHIPPED_FILES, require_same_protocol, stored_runs
from lplc.studies.leaderboard import VERSION_FOLDER, board_configs

ROOT = Path(__file__).resolve().parents[1]


def replace_rows(folder, target):
    """Put the rows of a result folder in the place of those of the same names in ``target``, or add them."""
    new, stored = (json.loads((path / "manifest.json").read_text("utf-8")) for path in (folder, target))
    for row, outcome in new["rows"].items():
        stored["config"]["methods"][row] = new["config"]["methods"][row]
        stored["rows"][row] = {**outcome, "commit": new["commit"]}
    search, new_search = stored["search"], new.get("search") or {"rows": {}, "edges": []}
    search["rows"] = {row: found for row, found in search["rows"].items() if row not in new["rows"]} | new_search[
        "rows"
    ]
    search["edges"] = [edge for edge in search["edges"] if edge.split(":")[0] not in new["rows"]] + new_search["edges"]
    (target / "manifest.json").write_text(json.dumps(stored, indent=2, ensure_ascii=False) + "\n", "utf-8")

    def row_of(line):
        return line.split(",")[0]

    for file in ("runs.csv", "summary.csv"):
        (_, *new_lines), (header, *lines) = ((path / file).read_text("utf-8").splitlines() for path in (folder, target))
        lines = [line for line in lines if row_of(line) not in new["rows"]] + new_lines
        lines.sort(key=lambda line: list(METHODS).index(row_of(line)))
        (target / file).write_text("\n".join([header, *lines, ""]), "utf-8")


def renew(name, methods):
    """Run one set and store its results. Returns what went wrong, if anything."""
    config, problem = board_configs()[name], None
    folder = ROOT / "results" / "leaderboard-renewal" / VERSION_FOLDER / name
    target = ROOT / "leaderboard" / VERSION_FOLDER / name
    if methods and not target.is_dir():
        return f"{name} has no stored results yet: run it without --methods"
    try:
        if methods:
            require_same_protocol(stored_runs()[name].manifest, load_config(config))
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
