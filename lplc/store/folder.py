"""Name the files of a result folder, lock it, and write it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from lplc.errors import log, refuse_newer
from lplc.experiment.record_store import SEEN, RecordStore
from lplc.files import remove_drafts, take_lock, writing_to
from lplc.outputs.owner import ELSEWHERE, Output
from lplc.store.manifest import FORMAT_VERSION, RUN

MANIFEST = "manifest.json"
# What `run` and `timing` both write.
RESULT_FILES = (MANIFEST, "runs.csv", "summary.csv", "table.md", "table.tex")
# The reference's record of split 0, where `lplc report --images` cannot fit that row again.
REFERENCE_RECORD = "reference-split-0.json"
# What `report` and `leaderboard` write. The document includes the figures.
DOCUMENT, FIGURES = "experiments.tex", "figures"
REPORT_FILES = ("report.html", "tables.md", "tables.tex", DOCUMENT)
_RECORDS = "records"


def store_of(folder: Path) -> RecordStore:
    """Return the stored fits of a result folder."""
    return RecordStore(folder / _RECORDS)


def check_folder(output: Output, names: Iterable[str]) -> None:
    """Raise ``InputError`` if the folder is of a newer lplc, or if writing these files there would lose something."""
    with suppress(OSError, ValueError):
        match json.loads((output.folder / MANIFEST).read_bytes()):
            case {"format_version": int(version), "versions": {"lplc": _}}:
                refuse_newer(output.folder, version, FORMAT_VERSION, ", or choose another folder with --out")
    output.check(names)


def reserve_records(folder: Path) -> None:
    """Create the place for the records. Fail now, not after an extraction, if it cannot serve."""
    Output(folder, RUN).reserve([f"{_RECORDS}/{SEEN}"])
    Output(folder / _RECORDS, RUN).reserve([])


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Lock the folder. A second run into it waits here, and then finds the first one's fits done."""
    with writing_to(folder, ELSEWHERE):
        lock = take_lock(folder / ".lplc-lock", f"Another run is writing to {folder}. Waiting for it to end.")
    with lock:
        with writing_to(folder, ELSEWHERE):
            for place in (folder, folder / _RECORDS):
                remove_drafts(place)
        yield


def write_results(output: Output, files: Mapping[str, str]) -> None:
    """Replace the previous command's files, in a folder that is ``locked``. The manifest comes first in ``files``."""
    replace_results(output, files, output.own_files("predictions.csv", "cv-per-split.csv", REFERENCE_RECORD))


def replace_results(output: Output, contents: Mapping[str, str | bytes], outdated: Iterable[str]) -> None:
    """Write files that a report shows. If they change, its report goes, so as not to pass for a current one."""
    # A manifest has the time, and so differs even where the results are the same.
    is_same = all(output.holds(name, content) for name, content in contents.items() if not name.endswith(".json"))
    report = Output(output.folder, "report", output.inputs)
    stale = [] if is_same else report.own_files(*REPORT_FILES)
    if DOCUMENT in stale:  # a document that the user has edited keeps its figures
        stale += report.own_files(f"{FIGURES}/*", "experiments.sha256")
    output.write(contents, [*outdated, *stale])
    if stale:
        log.info("Removed the report on the earlier results. For a new one: lplc report %s", output.folder)
        for name in (name for name in REPORT_FILES if (output.folder / name).exists()):
            log.warning("%s is kept, since it is not as lplc wrote it. It shows the earlier results.", name)
