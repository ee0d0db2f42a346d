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

from lplc.config.papers import load_paper
from lplc.methods import METHODS
from lplc.report.claims import Evidence, claim_tables
from lplc.report.leaderboard import Ranking
from lplc.report.markup import markdown_grid, markdown_text, spread
from lplc.report.names import labels_of
from lplc.report.statistics.ranks import ranks_of
from lplc.report.tables.published import RULE
from lplc.report.tables.timing import timing_table
from lplc.store.leaderboard import Board, stored_runs
from lplc.store.reading import read_folder
from lplc.workflows.reproduce import Reproduction

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "benchmarks"))
import bench  # noqa: E402 (the benchmarks are no package)
import intervals  # noqa: E402
import photos  # noqa: E402

REFERENCE = ROOT / "results" / "reference"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"<!-- generated: (\S+) -->\n.*?<!-- end -->", re.S)

PAPER = load_paper("lplc-hdl")
TITLES = {
    "yale": "Yale",
    "extended-yaleb": "Extended YaleB",
    "lfw": "LFW",
    "caltech101": "Caltech-101",
    "flowers102": "Flowers",
}
# The parts of benchmarks/bench.py in each table of docs/performance.md, and the heading of its last column.
BENCHMARKS = {
    "packages": (["packages"], "accuracy"),
    "coders": (["sparse_codes"], "duality gap or accuracy"),
    "formulas": (["iteration", "prediction", "robust"], "accuracy"),
    "growth": (["growth", "many_classes", "blend"], "accuracy"),
    "cores": (["threads"], "accuracy"),
    "networks": (["extraction"], "least cosine"),
}
# By the folder of a method's module.
FAMILIES = {
    "linear": "Linear",
    "representation": "Representation",
    "class_specific": "Class dictionaries",
    "shared": "One dictionary",
    "hybrid": "Hybrid",
    "blend": "Blend",
}


@cache
def folder(name):
    return read_folder(REFERENCE / name)


def evidence():
    return Evidence(PAPER, {name: folder(name) for name in (*TITLES, "timing")}, swept=list(TITLES))


def score(name, row):
    return spread(*folder(name).run.finished.loc[row, ["mean", "std"]])


def grid(table):
    """Write one of lplc's own tables without its title and its notes."""
    cells = [[markdown_text(cell) for cell in row] for row in (table.header, *table.rows)]
    return markdown_grid(cells, table.n_names)


def headline_table():
    rows = [["data set", "LPLC-HDL, published", "LPLC-HDL", "WDSRC", "best rival"]]
    for name, title in TITLES.items():
        run = folder(name).run
        published = spread(*run.finished.loc[PAPER.row, ["paper_mean", "paper_std"]], "")
        rival = evidence().contenders(run)["mean"].drop(PAPER.row).idxmax()
        rows.append(
            [
                f"[{title}](results/reference/{name}/table.md)",
                rf"{published}\*" if run.case.config.not_comparable else published,
                score(name, PAPER.row),
                score(name, "wdsrc"),
                f"{score(name, rival)} (`{rival}`)",
            ]
        )
    return markdown_grid(rows, 1)


def best_table():
    methods = [PAPER.row, "crc", "svm", "auto"]
    rows = [
        [f"[{title}](../results/reference/best/{name}/table.md)", *(score(f"best/{name}", row) for row in methods)]
        for name, title in TITLES.items()
    ]
    return markdown_grid([["data set", *(f"`{row}`" for row in methods)], *rows], 1)


def bench_table(parts, quality):
    """Write benchmarks without what only a developer needs: the targets, and the ratios to an earlier release."""
    frame, rows = pd.read_csv(bench.RESULTS), [["what", "against", "baseline", "lplc", "ratio", quality]]
    for row in frame[frame["part"].isin(parts) & ~frame["against"].str.startswith("commit")].itertuples():
        what, against, baseline, measured, ratio, _, qualities = bench.cells(row)
        if against.endswith(" GB"):  # a limit, which was not measured
            against = baseline = ratio = ""
        rows.append([what, against, baseline, measured, ratio, qualities])
    return markdown_grid(rows, 2)


def leaderboard_top(ranking):
    """Write the first five rows, and those of the two methods that the README is about."""
    named = tuple(f". {METHODS[name].published_name}" for name in (PAPER.row, "wdsrc"))
    rows = [row[:3] for number, row in enumerate(ranking.rows) if number < 5 or row[0].endswith(named)]
    return markdown_grid([["method", "mean rank", "mean accuracy, %"], *rows], 1)


def families_table():
    """Write the best accuracy of each family of methods, for each set of the leaderboard."""
    board = Board(stored_runs())
    scores = board.accuracies()
    single_ranks = ranks_of(scores.drop("auto"))
    best = scores.groupby(lambda name: METHODS[name].__module__.split(".")[2]).max().loc[list(FAMILIES)]
    rows = [["data set", *FAMILIES.values(), "best single method"]]
    for name, run in board.stored.items():
        top = f"{best[name].drop('blend').max():.1f}"
        cells = [f"{value:.1f}" for value in best[name]]
        cells[:-1] = [f"**{cell}**" if cell == top else cell for cell in cells[:-1]]
        winners = single_ranks[name].nsmallest(1, keep="all").index
        rows.append([run.case.config.title, *cells, ", ".join(METHODS[row].published_name for row in winners)])
    return markdown_grid(rows, 1)


def published_curve(path):
    """Write a sweep's measured means, each with the published one in brackets."""
    frame = pd.read_csv(path)
    labels, axis = labels_of(read_folder(path.parents[1]).run.case.config), frame.columns[1]
    rows = [["method", *(f"{value:g}" for value in frame[axis].unique())]]
    for name, row in frame.groupby("method", sort=False):
        measured = ["" if pd.isna(mean) else f"{mean:.2f}" for mean in row["mean"]]
        published = ["" if pd.isna(mean) else f" ({mean:g})" for mean in row["paper_mean"]]
        rows.append([labels[name], *((left + right).strip() for left, right in zip(measured, published, strict=True))])
    return markdown_grid(rows, 1)


def blocks():
    """Return the text of every generated block, by its name."""
    answers = zip(PAPER.claims, claim_tables(evidence()), strict=True)
    timing, ranking = folder("timing").timing, Ranking(Board(stored_runs())).table()
    return {
        "headline": headline_table(),
        "verdict-rule": textwrap.fill(RULE, 120, initial_indent="> ", subsequent_indent="> "),
        **{f"claim-{kind}": grid(table) for kind, table in answers},
        "best": best_table(),
        **{f"bench-{topic}": bench_table(*parts) for topic, parts in BENCHMARKS.items()},
        "intervals": markdown_grid(intervals.summary_cells(), 1),
        "leaderboard": grid(ranking),
        "leaderboard-top": leaderboard_top(ranking),
        "families": families_table(),
        "photos": markdown_grid(photos.summary_cells(), 2),
        **{
            path.relative_to(REFERENCE).with_suffix("").as_posix().replace("/sweeps", ""): published_curve(path)
            for paper in ("dsrc", "rsc")
            for path in (REFERENCE / paper).glob("*/sweeps/*.csv")
        },
        "timing": grid(timing_table(timing.summary, timing.manifest)),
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
