"""Copy what the reference runs found into the configs of the paper's tables.

    python scripts/update_configs.py weights yale lfw    # after `lplc tune`
    python scripts/update_configs.py bounds yale lfw     # after `lplc run`

Both read results/reference/NAME. It replaces whole lines, so a row must be a block in which each key has one line.
If a config is not so, none is changed.
"""

import argparse
import math
import re
from pathlib import Path

import numpy as np
import yaml

from lplc.config.loading import load_config
from lplc.config.sections import value_text
from lplc.errors import InputError
from lplc.store.reading import read_folder

ROOT = Path(__file__).resolve().parents[1]
# How far a mean may lie from the reference run's, in points. docs/development.md gives the reasons.
REACH = 0.5
PURSUIT_REACH = 1.2
UNTUNED_REACH = 3
CODEBOOK_REACH = 1
PURSUITS = {"ksvd", "d-ksvd", "lc-ksvd", "lcle-dl", "jbdc"}
OBJECTIVE_SHARE = 0.02


def flow(value):
    """YAML on one line, with numbers as short as a person would write them."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {flow(own)}" for key, own in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if isinstance(value, float) and value and not 0.1 <= value < 1000:
        return np.format_float_scientific(value, trim="-", exp_digits=1).replace("+", "")
    return f"{value:g}" if isinstance(value, float) else value_text(value)


def with_key(text, row, key, value):
    """A key that the row lacks goes after its bounds, or else last."""
    block = re.search(rf"^  {re.escape(row)}:\n(?:    .*\n)+", text, re.M)
    if not block or re.search(rf"^    {key}:( *$|.* #)", block[0], re.M):
        raise InputError(f"the row {row} must be a block with {key} on one line, and no comment there")
    line = f"    {key}: {value}\n"
    changed, n_found = re.subn(rf"^    {key}: .*\n", line, block[0], flags=re.M)
    if not n_found:
        changed, n_found = re.subn(r"^    bounds: .*\n", rf"\g<0>{line}", block[0], flags=re.M)
    return text[: block.start()] + (changed if n_found else block[0] + line) + text[block.end() :]


def weights(text, config, folder):
    tuned = load_config(folder / "tuned.yaml")
    for name in yaml.safe_load((folder / "tuned.yaml").read_bytes())["methods"]:
        text = with_key(text, name, "params", flow(tuned.methods[name].params))
    return text


def deciding(config):
    rows = {name: (row.get("method"), row["params"]) for name, row in config["methods"].items()}
    return config["features"], config["protocol"], rows


def bounds(text, config, folder):
    has_codebook = any(step.name == "spatial_pyramid" for step in config.features)
    run = read_folder(folder).run
    stated = config.model_dump(mode="json", exclude_none=True)
    if not run or deciding(run.case.config.as_dict()) != deciding(stated) or len(run.finished) != len(config.run_rows):
        raise InputError(f"{folder} is not a whole run of the config as it is now. Run it first.")
    for name, runs in run.runs.groupby("method"):
        row, mean = config.methods[name], runs[config.protocol.metric].mean()
        reach = UNTUNED_REACH if row.tune is False else PURSUIT_REACH if row.method in PURSUITS else REACH
        reach = max(reach, CODEBOOK_REACH * has_codebook)
        lowest, highest = math.floor(10 * (mean - reach)) / 10, math.ceil(10 * (mean + reach)) / 10
        text = with_key(text, name, "bounds", f"[{max(lowest, 0):g}, {min(highest, 100):g}]")
        if row.method == "lplc-hdl":
            lowest, highest = runs["objective"].mean() * (1 + np.array([-1, 1]) * OBJECTIVE_SHARE)
            text = with_key(text, name, "objective_bounds", f"[{lowest:.4g}, {highest:.4g}]")
    return text


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["weights", "bounds"])
    parser.add_argument("names", metavar="NAME", nargs="+")
    arguments = parser.parse_args()
    update = weights if arguments.what == "weights" else bounds
    texts = {}
    for name in arguments.names:
        path, folder = ROOT / "configs" / f"{name}.yaml", ROOT / "results" / "reference" / name
        try:
            texts[path] = update(path.read_text("utf-8"), load_config(path), folder)
        except (InputError, OSError) as error:
            parser.exit(2, f"{name}: {error}\n")
    for path, text in texts.items():
        path.write_text(text, "utf-8")


if __name__ == "__main__":
    main()
