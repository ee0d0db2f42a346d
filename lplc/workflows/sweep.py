"""``lplc sweep``."""

from collections.abc import Sequence

from lplc.config.loading import named_files
from lplc.errors import counted, log
from lplc.outputs.owner import Output
from lplc.report.markup import aligned, markdown
from lplc.report.sweeps import sweep_files
from lplc.store.folder import check_folder, replace_results, reserve_records
from lplc.store.sweeps import FOLDER, file_names, table_names
from lplc.studies.sweep_tasks import SweepRunner, Swept
from lplc.studies.sweeps import Design, designs_of
from lplc.workflows.request import CommandOutput, Request


def sweep(request: Request, names: Sequence[str], splits: int | None, *, dry_run: bool) -> CommandOutput:
    """Run the named sweeps of the config, or all, and write each one's CSV file, figure and table."""
    config, folder = request.config, request.folder / FOLDER
    designs = designs_of(config, names, splits)
    output = sweep_output(request, designs)
    if dry_run:
        table = aligned([("sweep", "rows", "settings", "splits", "search"), *map(_described, designs)])
        return CommandOutput(f"{table}\n\nWould fit {request.destination(FOLDER)}\n", [])

    request.forget_if_forced(*(cell.config for design in designs for cell in design.cells))
    tables, problems = [], []
    with request.executor.opened([cell.planned.method for design in designs for cell in design.cells]):
        reserve_records(request.folder)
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
                # Its tables are outdated if it is no longer a curve.
                replace_results(output, files, output.own_files(*table_names(design.name)))
                tables.append(markdown(written))
                problems += swept.problems
                if swept.n_failed:
                    problems.append(f"{counted(swept.n_failed, 'fit')} of the sweep {design.name} failed")
    log.info("The tables and figures are in %s.", folder)
    return CommandOutput("\n".join(tables), list(dict.fromkeys(problems)))


def sweep_output(request: Request, designs: Sequence[Design]) -> Output:
    """Return the way to write the sweeps' files. Raises ``InputError`` if that would lose a file."""
    varied = {file for design in designs for cell in design.cells for file in named_files(cell.config)}
    output = Output(request.folder, "sweep", [*request.inputs, *varied])
    names = [name for design in designs for name in file_names(design.name)]
    names += [name for design in designs if design.sweep.is_curve for name in table_names(design.name)]
    check_folder(output, names)
    return output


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
