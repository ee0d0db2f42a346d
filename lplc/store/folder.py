"""Write a result folder, without harm to what else may be in it."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from lplc.errors import InputError, refuse_newer
from lplc.experiment.record_store import FULL_DISK_ADVICE, RecordStore
from lplc.experiment.records import Record
from lplc.files import remove_drafts, take_lock, write_atomically, writing_to
from lplc.store.csv_files import csv
from lplc.store.manifest import FORMAT_VERSION, RUN, Manifest

MANIFEST = "manifest.json"
_CSVS = (
    "runs.csv",
    "summary.csv",
    "timing.csv",
    "confusion.csv",
    "predictions.csv",
    "comparisons.csv",
    "cv-per-split.csv",
)
# The reference's record of split 0, where `lplc report --images` cannot fit that row again.
REFERENCE_RECORD = "reference-split-0.json"
_FILES = (MANIFEST, *_CSVS, REFERENCE_RECORD, "table.md", "table.tex")
_RECORDS = "records"
ELSEWHERE = "Choose another folder with --out."


def store_of(folder: Path) -> RecordStore:
    """Return the stored fits of a result folder."""
    return RecordStore(folder / _RECORDS)


def reserve_folder(folder: Path, command: str = RUN) -> None:
    """Create the folder. Fail now, not after the fits, if it cannot be written or a file in it would be lost."""
    refuse_foreign(folder, command)
    for place in _places(folder, command):
        with writing_to(place, ELSEWHERE), tempfile.TemporaryFile(dir=place):
            pass


@contextmanager
def locked(folder: Path, command: str = RUN) -> Iterator[None]:
    """Reserve the folder and lock it. A second run into it waits here, and then finds the first one's fits done."""
    reserve_folder(folder, command)
    places = _places(folder, command)
    with writing_to(folder, ELSEWHERE):
        lock = take_lock(places[-1] / ".lock", f"Another run is writing to {folder}. Waiting for it to end.")
    with lock:
        with writing_to(folder, ELSEWHERE):
            for place in places:
                remove_drafts(place)
        yield


def write_results(
    folder: Path,
    manifest: Manifest,
    frames: Mapping[str, pd.DataFrame],
    markdown: str,
    latex: str,
    reference_record: Record | None = None,
) -> None:
    """Replace the previous command's files, in a folder that is ``locked``. ``frames`` are by their files' names."""
    csvs = {name: csv(frame) for name, frame in frames.items()}
    texts = {MANIFEST: manifest.as_json(), **csvs, "table.md": markdown, "table.tex": latex}
    if reference_record:
        texts[REFERENCE_RECORD] = reference_record.model_dump_json()
    write_files(folder, texts, outdated={*_CSVS, REFERENCE_RECORD} - texts.keys())


def write_files(
    folder: Path, contents: Mapping[str, str | bytes], outdated: Iterable[str] = (), advice: str = FULL_DISK_ADVICE
) -> None:
    """Write all of the files or none, and then remove the outdated ones. ``advice`` ends the message of a failure."""
    with writing_to(folder, advice):
        write_atomically({folder / name: content for name, content in contents.items()})
        for name in outdated:
            (folder / name).unlink(missing_ok=True)


def refuse_file(folder: Path) -> None:
    """Raise ``InputError`` if a file stands where the folder should be."""
    if os.path.isfile(folder):  # noqa: PTH113 (Path.is_file raises where it may not look)
        raise InputError(f"cannot write to {folder}: it is a file. {ELSEWHERE}")


def refuse_foreign(folder: Path, command: str = RUN) -> None:
    """Raise ``InputError`` if the command would overwrite files of the user, of another command or of a newer lplc."""
    refuse_file(folder)
    owner = _command_that_wrote(folder)
    present = [name for name in _FILES if os.access(folder / name, os.F_OK)]
    if present and owner is None:
        raise InputError(
            f"{folder} holds {', '.join(present)} but no manifest of lplc's, so it will not overwrite them. "
            + ELSEWHERE
        )
    if owner is None and os.access(folder / _RECORDS, os.F_OK):
        owner = RUN  # a run that has not come as far as its manifest
    if owner not in (None, command):
        raise InputError(f"{folder} is a folder of `lplc {owner}`, so it will not be overwritten. {ELSEWHERE}")


def refuse_as_input(folder: Path, path: Path, key: str) -> None:
    """Raise ``InputError`` if a file that a config's ``key`` names is one that a run into the folder replaces."""
    if path.resolve() in {(folder / name).resolve() for name in _FILES}:
        raise InputError(f"{key}: a run replaces {path}. Move it, or give it another name.")


def refuse_unmarked(folder: Path, mark: str, marked: Sequence[str], companions: Sequence[str] = ()) -> None:
    """Raise ``InputError`` unless each ``marked`` file is absent, or has lplc's mark near its start.

    ``companions`` can hold no mark, as pictures cannot. They count as lplc's if the first marked file is there.
    """
    refuse_file(folder)
    names = marked if os.path.lexists(folder / marked[0]) else [*marked, *companions]
    for path in (folder / name for name in names):
        if os.path.lexists(path) and not has_mark(path, mark):
            raise InputError(
                f"{path} was not written by lplc for this command, so it will not be overwritten. {ELSEWHERE}"
            )


def has_mark(path: Path, mark: str) -> bool:
    """Tell whether the file can be read, and has the mark near its start."""
    try:
        with path.open("rb") as file:
            return mark.encode() in file.read(1024)
    except OSError:
        return False


def _places(folder: Path, command: str) -> list[Path]:
    """List the folders that the command writes to. The last one holds its lock."""
    return [folder, folder / _RECORDS] if command == RUN else [folder]


def _command_that_wrote(folder: Path) -> str | None:
    """Return None if the folder has no manifest of lplc's. One with damaged details still counts."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return None
    match manifest:
        case {"format_version": int(version), "versions": {"lplc": _}}:
            refuse_newer(folder, version, FORMAT_VERSION, ", or choose another folder with --out")
            return manifest.get("command", RUN)
    return None
