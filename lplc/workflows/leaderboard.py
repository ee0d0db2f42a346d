"""``lplc leaderboard``: print the stored ranking, or run methods on its splits and rank them in it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from lplc.config.layers import Layer, anchored
from lplc.config.loading import load_config
from lplc.errors import InputError, log, require_known
from lplc.experiment.datasets import load_samples
from lplc.files import bundled
from lplc.methods import METHODS
from lplc.outputs.owner import ELSEWHERE, Output
from lplc.plugins.finding import find_method
from lplc.plugins.method import Method
from lplc.plugins.user_code import LoadError
from lplc.report.leaderboard import Ranking
from lplc.report.names import title_of
from lplc.sources import module_file
from lplc.store.csv_files import csv
from lplc.store.folder import REPORT_FILES
from lplc.store.leaderboard import TRACKS, Board, require_same_protocol
from lplc.store.reading import StoredRun, read_folder
from lplc.workflows.report import write_report
from lplc.workflows.request import CommandOutput, make_request, out_folder
from lplc.workflows.run import check_run, run_request

_CSV = "leaderboard.csv"


def leaderboard(
    methods: Sequence[str], *, track: str, sets: str | None, out: str | None, jobs: int | None, scheduler: str | None
) -> CommandOutput:
    """Rank the stored methods, and these with them. Files are written if a method is run, or ``out`` is given."""
    require_known("track", [track], TRACKS)
    known = list(TRACKS[track].configs())
    names = known if sets is None else [name.strip() for name in sets.split(",") if name.strip()]
    require_known("data set", names, known)
    if not names:
        raise InputError(f"--sets names no data set. Choose from {', '.join(known)}")
    board = TRACKS[track].board(names)
    if not methods and out is None:
        return CommandOutput([Ranking(board).table()], [])

    folder = out_folder(out, Path("results", "leaderboard", board.track.subfolder))
    problems: list[str] = []
    if folder.resolve().is_relative_to(bundled("leaderboard")):
        raise InputError(f"{folder} holds lplc's own stored results, which would be lost. {ELSEWHERE}")
    output = Output(folder, "leaderboard")
    output.check([*REPORT_FILES, _CSV])
    if methods:
        board, problems = _with_entrants(
            board, entrants_of(methods), folder / board.track.results.name, jobs, scheduler
        )
    ranking = Ranking(board)
    write_report(output, ranking.report(), beside={_CSV: csv(ranking.frame())})
    log.info("Wrote %s, with its tables as LaTeX and %s beside it.", folder / REPORT_FILES[0], _CSV)
    return CommandOutput([ranking.table()], problems)


def entrants_of(names: Sequence[str]) -> dict[str, Method]:
    """Find the methods, by the names of their rows. A user's module is sought in the working folder first."""
    methods = list(dict.fromkeys(names))
    short = Counter(method.rpartition(":")[2] for method in methods)
    entrants = {}
    for method in methods:
        module, _, member = method.rpartition(":")
        is_free = short[member] == 1 and member not in METHODS
        try:
            folder = str(Path.cwd()) if module and module_file(Path.cwd(), module) else None
            entrants[member if is_free else method] = find_method(method, folder)
        except LoadError as error:
            raise InputError(str(error)) from error
    return entrants


def entry_layer(entrants: Mapping[str, Method]) -> Layer:
    """Add a row for each method of a user's, with nothing set."""
    rows = {}
    for row, method in entrants.items():
        if method.user_code is None:
            continue
        try:
            method.user_code.require_unedited()  # or one row would have the results of two versions
        except LoadError as error:
            raise InputError(str(error)) from error
        rows[row] = {"method": method.name}
    return Layer("the method", anchored({"methods": rows}, Path()))


def _with_entrants(
    board: Board, entrants: Mapping[str, Method], folder: Path, jobs: int | None, scheduler: str | None
) -> tuple[Board, list[str]]:
    """Run the entrants alone on each set that can be had. Returns the board on those sets, and what failed."""
    requests, configs, rows = {}, board.track.configs(), list(entrants)
    for name in board.sets:
        for case, layers in board.track.cases(name).items():
            require_same_protocol(board.stored[case].case, load_config(configs[name], layers))
            requests[case] = make_request(
                configs[name],
                folder / case,
                [*layers, entry_layer(entrants)],
                methods=rows,
                jobs=jobs,
                threads=1,
                force=False,
                scheduler=scheduler,
            )
            check_run(requests[case])
    entered: dict[str, StoredRun] = {}
    left_out, problems = [], []
    for number, (name, stored) in enumerate(board.sets.items(), 1):
        log.info("\n== %s, %d of %d", title := title_of(stored), number, len(board.sets))
        try:
            load_samples(load_config(configs[name]).dataset)
        except InputError as error:
            log.warning("%s is left out: %s", title, error)
            left_out.append(title)
            continue
        for case in board.track.cases(name):
            problems += [f"{case}: {problem}" for problem in run_request(requests[case])[1].problems]
            if run := read_folder(requests[case].folder).run:
                entered[case] = run
    if not entered:
        raise InputError(
            "none of the data sets could be had, for the reasons above. The classic track's `--sets digits` needs no "
            "download."
        )
    return Board(board.track, {case: board.stored[case] for case in entered}, entered, left_out), problems
