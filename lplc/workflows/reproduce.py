"""``lplc reproduce``: run the other commands on a paper's configs, and answer its claims."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from lplc.config.papers import PaperTable, load_paper
from lplc.data.named.copies import find_copies
from lplc.data.named.manifests import Manifest, manifest_of
from lplc.errors import InputError, RunError, counted, log, require_known
from lplc.experiment.cases import designs_of
from lplc.features.deep import Deep
from lplc.features.step import parts_of
from lplc.outputs.owner import Output
from lplc.report import claims
from lplc.report.chapters import Exhibit, looks_of
from lplc.report.markup import aligned
from lplc.report.names import named_together
from lplc.report.tables.sweeps import sweep_table
from lplc.store.folder import REPORT_FILES, RESULT_FILES, check_folder
from lplc.store.manifest import TIMING
from lplc.store.reading import read_folder
from lplc.workers import share_cores
from lplc.workflows.report import report_with_pictures, write_report
from lplc.workflows.request import CommandOutput, Request, make_request, out_folder, protocol_layers
from lplc.workflows.run import check_run, run_request
from lplc.workflows.sweep import sweep, sweep_output
from lplc.workflows.timing import timing

_REPORT = "report"


class Reproduction:
    """A paper with only the tables that were asked for, and how to run it."""

    def __init__(
        self, name_or_path: str, names: Sequence[str], out: str, *, quick: bool, jobs: int | None, images: bool = False
    ) -> None:
        """Check the command. A folder that holds the user's own files is refused now, and not after hours."""
        paper, self.folder = load_paper(name_or_path), out_folder(out, Path())
        known = [table.name for table in paper.tables]
        require_known("table", names, known)
        if quick and not names:
            names = [table.name for table in paper.tables if table.quick]
        tables = [table for table in paper.tables if table.name in (names or known)]
        self.paper = paper.model_copy(update={"tables": tables})
        self.quick, self.images = quick, images
        self.workers = share_cores(jobs, 1).workers
        Output(self.folder, "reproduce").check([])
        for table in (table for table in tables if not _why_left_out(table)):
            check_run(request := self._request(table))
            if table.loaded.sweeps and not quick:
                # This also finds a mistake in a sweep, which would else show after all tables.
                sweep_output(request, designs_of(table.loaded, [], None))
        check_folder(Output(self.folder / TIMING, TIMING), RESULT_FILES)
        Output(self.folder / _REPORT, "report").check([*REPORT_FILES, *claims.TEXTS, *claims.PICTURES])

    def describe(self) -> str:
        """List the tables, what would be downloaded, and how long it would take."""
        lines = [
            (
                table.number or "",
                table.name,
                str(self._splits(table) or "all"),
                _data_state(table),
                str(math.ceil(self._minutes(table)) or ""),
            )
            for table in self.paper.tables
        ]
        possible = [table for table in self.paper.tables if not _why_left_out(table)]
        downloads = [text for table in possible for text in _downloads(table)]
        sentences = downloads or ["Downloads nothing, unless a copy proves damaged."]
        sentences += filter(None, map(_why_left_out, self.paper.tables))
        if possible and all(map(self._minutes, possible)):
            sentences.append(
                f"Takes about {counted(math.ceil(sum(map(self._minutes, possible))), 'minute')} on "
                f"{counted(self.workers, 'core')} beside the downloads, and less where features or fits are stored."
            )
        sentences.append(f"Writes to {self.folder}, and replaces these tables and the report there.")
        plan = aligned([("table", "config", "splits", "data", "minutes"), *lines])
        return "\n\n".join([self.paper.title, plan, "\n".join(sentences)])

    def carry_out(self) -> CommandOutput:
        """Make the tables, then their sweeps, the timings and the report. A step that fails stops no other."""
        problems: list[str] = []
        made = [table for table in self.paper.tables if _step(_title(table), partial(self._run, table), problems)]
        swept, is_timed = [], False
        if not self.quick:
            for table in made:
                if table.loaded.sweeps and _step(f"The sweeps of {table.name}", partial(self._sweep, table), problems):
                    swept.append(table)
            if self.paper.timing and (timed := [table for table in made if table.timed]):
                title = f"Table {self.paper.timing.number}" if self.paper.timing.number else "The timings"
                is_timed = bool(_step(title, partial(self._time, timed, self.paper.timing.rows), problems))
        answered = _step("The report", partial(self.report, made, swept, is_timed), problems) if made else None
        return CommandOutput(answered.shown if answered else "", problems)

    def report(self, made: Sequence[PaperTable], swept: Sequence[PaperTable], is_timed: bool) -> CommandOutput:
        """Write the report and the answers on these results only: the folder may hold an earlier command's too."""
        folders = {table.name: read_folder(self.folder / table.name) for table in made}
        if is_timed:
            folders[TIMING] = read_folder(self.folder / TIMING)
        evidence = claims.Evidence(self.paper, folders, [table.name for table in swept])
        named = named_together(list(folders.values()))
        tables, overview = claims.claim_tables(evidence), claims.overview_chart(evidence, looks_of(named))
        report = report_with_pictures(named, images=self.images)
        chapter = "The paper's claims"
        answers = [*(Exhibit(table, chapter) for table in tables), Exhibit(overview, chapter)]
        results = [exhibit for exhibit in report.exhibits if exhibit.chapter == "Results"]
        report = replace(report, exhibits=[*results, *answers, *report.exhibits[len(results) :]])
        write_report(Output(self.folder / _REPORT, "report"), report, claims.claim_files(tables, overview))
        log.info("The report is %s.", self.folder / _REPORT / "report.html")
        # A published table of several columns is a sweep, and so is part of the answer.
        sweeps = [sweep for table in swept for sweep in folders[table.name].sweeps if "paper_mean" in sweep.frame]
        shown = [*tables, *map(sweep_table, sweeps)]
        if shown:  # the summary names the best methods, so it goes with the question about the rivals if there is one
            place = next((place for place, table in enumerate(shown) if table.key == "claim-rival"), 0)
            shown[place] = replace(shown[place], finding=report.summary)
        return CommandOutput(shown, [])

    def _splits(self, table: PaperTable) -> int | None:
        """Count the splits to run. None stands for all of a config's split files."""
        n_splits = table.loaded.protocol.splits
        return min(table.quick_splits, n_splits or table.quick_splits) if self.quick else n_splits

    def _minutes(self, table: PaperTable) -> float:
        """Estimate a table's time, which is 0 if unknown. All workers share the work, except for the timings."""
        if not self.quick:
            shared = table.minutes.features + table.minutes.fits + table.minutes.sweeps
            return shared / self.workers + table.minutes.timing
        share_of_splits = min(table.quick_splits / (table.loaded.protocol.splits or 1), 1)
        return (table.minutes.features + table.minutes.fits * share_of_splits) / self.workers

    def _request(self, table: PaperTable) -> Request:
        layers = protocol_layers(splits=self._splits(table) if self.quick else None)
        return make_request(table.config, self.folder / table.name, layers, jobs=self.workers, threads=1, force=False)

    def _run(self, table: PaperTable) -> CommandOutput:
        return run_request(self._request(table))[1]

    def _sweep(self, table: PaperTable) -> CommandOutput:
        return sweep(self._request(table), [], None, dry_run=False)

    def _time(self, tables: Sequence[PaperTable], rows: Sequence[str]) -> CommandOutput:
        configs = [str(table.config) for table in tables]
        present = [row for row in rows if any(row in table.loaded.methods for table in tables)]
        out = str(self.folder / TIMING)
        return timing(configs, out, [], methods=",".join(present), splits=None, threads=1)


def _title(table: PaperTable) -> str:
    return f"Table {table.number} ({table.name})" if table.number else f"The table {table.name}"


def _missing_data(table: PaperTable) -> Manifest | None:
    """Return the table's data set if this machine has no copy of it."""
    if table.loaded.dataset.is_user_data or table.loaded.dataset.path:
        return None
    dataset = manifest_of(table.loaded.dataset.loader)
    return dataset if dataset.location and not find_copies(dataset) else None


def _data_state(table: PaperTable) -> str:
    if dataset := _missing_data(table):
        return "to download" if dataset.mirrors else "missing"
    return "found"


def _networks(table: PaperTable) -> list[Deep]:
    pipelines = [table.loaded.features, *(row.features or [] for row in table.loaded.run_rows.values())]
    return list({step.model: step for step in parts_of(*pipelines) if isinstance(step, Deep)}.values())


def _why_left_out(table: PaperTable) -> str | None:
    """Say why this machine cannot make a table, if that is known beforehand."""
    dataset = _missing_data(table)
    if dataset and not dataset.mirrors:
        return f"{_title(table)} will be left out: {dataset.by_hand}"
    try:
        for network in _networks(table):
            network.require_packages()
    except InputError as error:
        return f"{_title(table)} will be left out. The cause is in its {error}"
    return None


def _downloads(table: PaperTable) -> Iterator[str]:
    """Tell of the data and the networks that a table would download."""
    if dataset := _missing_data(table):
        size = f", {table.megabytes} MB or more," if table.megabytes else ""
        yield f"Downloads {dataset.title}{size} from {dataset.mirrors[0].url}\n  Terms: {dataset.terms}"
    for network in _networks(table):
        yield f"Downloads the network {network.model} from the Hugging Face Hub, unless it is cached."


def _step(title: str, work: Callable[[], CommandOutput], problems: list[str]) -> CommandOutput | None:
    """Do one step, and add what went wrong to ``problems``. Return None if it wrote no files."""
    log.info("\n== %s", title)
    try:
        outcome = work()
    except (InputError, RunError, MemoryError) as error:
        log.error("%s", "the memory ran out." if isinstance(error, MemoryError) else error)
        problems.append(f"{title} could not be made, for the reason given above")
        return None
    problems.extend(f"{title}: {problem}" for problem in outcome.problems)
    return outcome
