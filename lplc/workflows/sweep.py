"""``lplc sweep``."""

from collections.abc import Sequence
from pathlib import Path

from lplc.errors import counted, log
from lplc.report.markup import aligned, markdown
from lplc.report.sweeps import sweep_files
from lplc.store.folder import has_mark, refuse_unmarked, reserve_folder, write_files
from lplc.store.sweeps import FOLDER, MARK, TABLE_MARK, file_names, table_names
from lplc.studies.sweep_tasks import SweepRunner, Swept
from lplc.studies.sweeps import Design, designs_of
from lplc.workflows.request import CommandOutput, Request


def sweep(request: Request, names: Sequence[str], splits: int | None, *, dry_run: bool) -> CommandOutput:
    """Run the named sweeps of the config, or all, and write each one's CSV file, figure and table."""
    config, folder = request.config, request.folder / FOLDER
    designs = designs_of(config, names, splits)
    for design in designs:
        about, *others = file_names(design.name)
        refuse_unmarked(folder, MARK, [about], others)
        if design.sweep.is_curve:
            refuse_unmarked(folder, TABLE_MARK, table_names(design.name))
    if dry_run:
        table = aligned([("sweep", "rows", "settings", "splits", "search"), *map(_described, designs)])
        return CommandOutput(f"{table}\n\nWould fit {request.destination(FOLDER)}\n", [])

    tables, problems = [], []
    with request.executor.opened([cell.planned.method for design in designs for cell in design.cells]):
        reserve_folder(request.folder)
        sweeper = SweepRunner(designs, request.cores, request.executor)
        with request.runner() as runner:
            for design in designs:
                log.info("Sweep %s: %s.", design.name, counted(len(design.cells), "setting"))
                swept = sweeper.run(design, runner)
                if row := _row_without_objective(swept):
                    problems.append(
                        f"sweeps.{design.name}.show: {row} has no objective to show. Its fit must set objective_ to a "
                        "list of numbers, one for each iteration"
                    )
                    continue
                files, written = sweep_files(config, swept, sweeper.samples_of(config.dataset).digest)
                write_files(folder, files, outdated=_earlier_tables(folder, design) - files.keys())
                tables.append(markdown(written))
                problems += swept.problems
                if swept.n_failed:
                    problems.append(f"{counted(swept.n_failed, 'fit')} of the sweep {design.name} failed")
    log.info("The tables and figures are in %s.", folder)
    return CommandOutput("\n".join(tables), list(dict.fromkeys(problems)))


def _described(design: Design) -> tuple[str, ...]:
    """Make a dry run's line for one sweep."""
    searched = [cell for cell in design.cells if cell.is_searched]
    search = "none" if not searched else "again" if any(cell.has_other_inputs for cell in searched) else "the table's"
    n_splits = design.cells[0].config.protocol.splits
    return design.name, ", ".join(design.rows), str(len(design.cells)), str(n_splits or "all"), search


def _row_without_objective(swept: Swept) -> str | None:
    """Only a fit can tell whether a user's method records one."""
    if swept.design.sweep.show != "objective":
        return None
    for name in swept.design.rows:
        cells = zip(swept.design.cells, swept.finished, strict=True)
        records = [record for cell, finished in cells if cell.planned.name == name for record in finished]
        if records and not any(record.objective for record in records):
            return name
    return None


def _earlier_tables(folder: Path, design: Design) -> set[str]:
    """Name the tables that a sweep of this name left. They are outdated if it is no longer a curve."""
    return {name for name in table_names(design.name) if has_mark(folder / name, TABLE_MARK)}
