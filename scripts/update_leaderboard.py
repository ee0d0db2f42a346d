"""Make the leaderboard's stored results again: every built-in method on every set, or on the named sets.

    python scripts/update_leaderboard.py [SET ...]

The fits are stored in results/leaderboard-renewal/, so only what has changed is run. Each set's results are copied to
leaderboard/ as it ends. Commit the code first, since they name its commit, and leave the machine idle for their times.
"""

import argparse
import logging
import shutil
import sys
from pathlib import Path

import lplc
from lplc.store.leaderboard import SHIPPED_FILES
from lplc.studies.leaderboard import VERSION_FOLDER, board_configs

ROOT = Path(__file__).resolve().parents[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", metavar="SET", nargs="*", help=f"any of {', '.join(board_configs())} (default: all)")
    names, problems = parser.parse_args().sets or list(board_configs()), []
    if unknown := [name for name in names if name not in board_configs()]:
        parser.error(f"no set {', '.join(unknown)}")
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    for name in names:
        folder = ROOT / "results" / "leaderboard-renewal" / VERSION_FOLDER / name
        try:
            lplc.run(board_configs()[name], folder)
        except lplc.RunError as error:  # the folder is written all the same, and states the cause
            problems.append(f"{name}: {error}")
        except lplc.InputError as error:
            problems.append(f"{name} was not renewed: {error}")
            continue
        (target := ROOT / "leaderboard" / VERSION_FOLDER / name).mkdir(parents=True, exist_ok=True)
        for file in SHIPPED_FILES:
            shutil.copy(folder / file, target)
    sys.exit("\n".join(problems) or 0)


if __name__ == "__main__":
    main()
