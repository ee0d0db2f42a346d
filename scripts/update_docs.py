"""Write the manual's result tables from results/reference/. Nothing is fitted.

    python scripts/update_docs.py             # the README and docs/
    python scripts/update_docs.py --report    # first also results/reference/report/, after a change to its code

It replaces what stands between `<!-- generated: NAME -->` and `<!-- end -->`. `blocks` lists the names.
"""

import argparse
import re
import sys
import textwrap
from functools import cache
from pathlib import Path

import pandas as pd

from lplc.config.loading import load_config
from lplc.config.papers import load_paper
from lplc.report.claims import Evidence, claim_tables
from lplc.report.leaderboard import Ranking
from lplc.report.markup import markdown_grid, markdown_text, signed, spread
from lplc.report.names import labels_of
from lplc.report.tables.published import RULE
from lplc.report.tables.timing import timing_table
from lplc.store.leaderboard import Board, stored_runs
from lplc.store.reading import read_folder
from lplc.workflows.reproduce import Reproduction

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "benchmarks"))
import bench  # noqa: E402 (the benchmarks are no package)
import intervals  # noqa: E402
import nine_sets  # noqa: E402
import photos  # noqa: E402

REFERENCE = ROOT / "results" / "reference"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"<!-- generated: (\S+) -->\n.*?<!-- end -->", re.S)

PAPER = load_paper("lplc-hdl")
TITLES = {
    "yale": "Yale",
    "extended-yaleb": "Extended YaleB",
    "lfw": "LFW",
    "caltech101": "Caltech-101",
    "flowers102": "Flowers",
}
# The project's own goals for configs/best/, in percent.
TARGETS = {"yale": 98, "extended-yaleb": 99.6, "lfw": 80, "caltech101": 89.5, "flowers102": 99.5}
# benchmarks/peers.py's settings, in words.
PEER_SETTINGS = {
    "src": "λ 0.01",
    "src:0.001": "λ 0.001",
    "fddl": "λ1, λ2 0.01; 30 iterations",
    "dl-copar": "λ 0.001; η 0.01; 100 iterations",
    "lrsdl": "λ1, λ2 0.01; η 0.1; 30 iterations",
    "dlsi": "100 iterations; it ignores its weights",
    "lc-ksvd": "α, β 1; sparsity 15; 10 iterations",  # noqa: RUF001 (the letter is meant)
    "lc-ksvd:50": "the same; 50 iterations",
    "dpl": "the authors' weights; 20 iterations",
}


@cache
def folder(name):
    return read_folder(REFERENCE / name)


def evidence():
    return Evidence(PAPER, {name: folder(name) for name in (*TITLES, "timing")}, swept=list(TITLES))


def mean(name, row):
    return folder(name).run.finished["mean"][row]


def score(name, row):
    return spread(*folder(name).run.finished.loc[row, ["mean", "std"]])


def grid(table):
    """Write one of lplc's own tables without its title and its notes."""
    cells = [[markdown_text(cell) for cell in row] for row in (table.header, *table.rows)]
    return markdown_grid(cells, table.n_names)


def headline_table():
    header = ["data set", "LPLC-HDL, published", "LPLC-HDL", "WDSRC", "best rival"]
    rows = [[*header, "LPLC-HDL on [better features](docs/best.md)"]]
    for name, title in TITLES.items():
        run = folder(name).run
        published = spread(*run.finished.loc[PAPER.row, ["paper_mean", "paper_std"]], "")
        rival = evidence().contenders(run)["mean"].drop(PAPER.row).idxmax()
        rows.append(
            [
                f"[{title}](results/reference/{name}/table.md)",
                rf"{published}\*" if run.manifest.config.not_comparable else published,
                score(name, PAPER.row),
                score(name, "wdsrc"),
                f"{score(name, rival)} (`{rival}`)",
                score(f"best/{name}", PAPER.row),
            ]
        )
    return markdown_grid(rows, 1)


def per_split_table():
    once, always = "yale", "variants/yale-per-split"
    rows = [
        [f"`{row}`", score(once, row), score(always, row), signed(mean(once, row) - mean(always, row))]
        for row in folder(always).run.finished.index
    ]
    return markdown_grid([["row", "searched on split 0", "in every split", "gap"], *rows], 1)


def best_table():
    methods = [PAPER.row, "crc", "svm", "auto"]
    rows = [["data set", *(f"`{row}`" for row in methods), "target", "verdict"]]
    for name, target in TARGETS.items():
        shortfall = target - max(mean(f"best/{name}", row) for row in methods)
        rows.append(
            [
                f"[{TITLES[name]}](../results/reference/best/{name}/table.md)",
                *(score(f"best/{name}", row) for row in methods),
                f"{target:g}",
                "met" if shortfall <= 0 else f"missed by {shortfall:.2f}",
            ]
        )
    return markdown_grid(rows, 1)


def peers_table():
    rows = [
        [
            f"`{row.method}`",
            row.package,
            PEER_SETTINGS[row.method],
            f"{row.peer_accuracy:.2f}",
            f"{row.lplc_accuracy:.2f}",
        ]
        for row in pd.read_csv(REFERENCE / "peers.csv").itertuples()
    ]
    return markdown_grid([["method", "package", "the peer's settings", "peer", "lplc"], *rows], 3)


def whole_tables_table():
    rows = [["config", "the slowest rows", "fits", "seconds"]]
    for name in TITLES:
        runs = folder(name).run.runs
        seconds = (runs["fit_seconds"] + runs["predict_seconds"]).groupby(runs["method"]).sum()
        slowest = ", ".join(f"`{row}`" for row in seconds.nlargest(2).index)
        rows.append([f"`{name}`", slowest, str(len(runs)), f"{seconds.sum():.0f}"])
    return markdown_grid(rows, 2)


def published_curve(path):
    """Write a sweep's measured means, each with the published one in brackets."""
    frame = pd.read_csv(path)
    labels, axis = labels_of(read_folder(path.parents[1]).run.manifest.config), frame.columns[1]
    rows = [["method", *(f"{value:g}" for value in frame[axis].unique())]]
    for name, row in frame.groupby("method", sort=False):
        measured = ["" if pd.isna(mean) else f"{mean:.2f}" for mean in row["mean"]]
        published = ["" if pd.isna(mean) else f" ({mean:g})" for mean in row["paper_mean"]]
        rows.append([labels[name], *((left + right).strip() for left, right in zip(measured, published, strict=True))])
    return markdown_grid(rows, 1)


def self_tuning_table():
    rows = [
        [
            load_config(row.data).title or row.data,
            f"{row.best_of_grid:.2f}",
            f"{row.cv:.2f}",
            f"{row.best_of_grid - row.cv:.2f}",
        ]
        for row in pd.read_csv(REFERENCE / "auto-weights.csv").itertuples()
    ]
    return markdown_grid([["data", "best of the grid", "`lplc-hdl-cv`", "gap"], *rows], 1)


def blocks():
    """Return the text of every generated block, by its name."""
    answers = zip(PAPER.claims, claim_tables(evidence()), strict=True)
    timing = folder("timing").timing
    return {
        "headline": headline_table(),
        "verdict-rule": textwrap.fill(RULE, 120, initial_indent="> ", subsequent_indent="> "),
        **{f"claim-{kind}": grid(table) for kind, table in answers},
        "per-split": per_split_table(),
        "best": best_table(),
        "bench": markdown_grid([bench.HEADER, *map(bench.cells, pd.read_csv(bench.RESULTS).itertuples())], 2),
        "intervals": markdown_grid(intervals.summary_cells(), 1),
        "nine-sets": markdown_grid(nine_sets.summary_cells(), 1),
        "leaderboard": grid(Ranking(Board(stored_runs())).table()),
        "photos": markdown_grid(photos.summary_cells(), 2),
        "self-tuning": self_tuning_table(),
        **{
            path.relative_to(REFERENCE).with_suffix("").as_posix().replace("/sweeps", ""): published_curve(path)
            for paper in ("dsrc", "rsc")
            for path in (REFERENCE / paper).glob("*/sweeps/*.csv")
        },
        "peers": peers_table(),
        "timing": grid(timing_table(timing.summary, timing.manifest)),
        "whole-tables": whole_tables_table(),
    }


def updated(page, texts):
    """Return a page's text with each of its blocks written anew."""
    return BLOCK.sub(lambda match: f"<!-- generated: {match[1]} -->\n\n{texts[match[1]]}\n\n<!-- end -->", page)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--report", action="store_true", help="also write results/reference/report/")
    if parser.parse_args().report:
        reproduction = Reproduction("lplc-hdl", [], str(REFERENCE), quick=False, jobs=1)
        reproduction.report(PAPER.tables, PAPER.tables, is_timed=True)
    texts = blocks()
    for path in PAGES:
        path.write_text(updated(path.read_text("utf-8"), texts), "utf-8")


if __name__ == "__main__":
    main()
