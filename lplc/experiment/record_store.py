"""The folder that keeps the records, and can say why it has none for a task."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from lplc.errors import InputError, log, refuse_newer
from lplc.experiment.records import RECORD_VERSION, Record, metrics_of
from lplc.experiment.tasks import Task
from lplc.files import value_digest, write_atomically, writing_to

FULL_DISK_ADVICE = "Finished tasks are kept. Free some space, or choose another folder with --out."
SEEN = "seen.txt"
_MOST_NAMED = 4


class RecordStore:
    """One JSON file for each task's key. Nothing is ever deleted.

    A key is one digest of many things, and cannot tell which of them has changed. So ``seen.txt`` has a digest of each
    single thing that a task here was ever made of: its parameters, its split, each file of its code, and so on.
    """

    def __init__(self, folder: Path, advice: str = FULL_DISK_ADVICE) -> None:
        self.folder, self._seen_file, self._advice = folder, folder / SEEN, advice
        # As the folder was before this command, whose own earlier tasks are no reason for anything.
        self._had_records, self._seen = False, set()
        with suppress(OSError):
            self._had_records = any(folder.glob("*.json"))
            self._seen = set(self._seen_file.read_bytes().split())
        self._written = set(self._seen)

    def read(self, task: Task) -> Record | None:
        """Return the task's record, or None if there is no sound one."""
        path = self.folder / f"{task.key}.json"
        try:
            return _require_of(task, read_record(path))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}. Remove it.") from error
        except ValueError:
            log.warning("%s is damaged, so its task counts as not done.", path)
            return None

    def write(self, key: str, record: Record) -> None:
        with writing_to(self.folder, self._advice):
            write_atomically({self.folder / f"{key}.json": record.model_dump_json()})

    def remember(self, tasks: Sequence[Task]) -> None:
        """Note what the tasks are made of, for the commands to come."""
        if new := {digest for task in tasks for _, digest in _part_digests(task)} - self._written:
            with writing_to(self.folder, self._advice), self._seen_file.open("ab") as file:
                file.write(b"\n" + b"\n".join(sorted(new)))
            self._written |= new

    def why_missing(self, task: Task) -> str | None:
        """Say why the task has no record, in words that follow "because". None if the folder had no records at all."""
        if not self._had_records:
            return None
        if not self._seen:
            return "the stored fits are from an earlier release of lplc"
        changed = [name for name, digest in _part_digests(task) if digest not in self._seen]
        if "the method" in changed:
            return "the method is new in this folder"
        if len(changed) > _MOST_NAMED:
            changed[_MOST_NAMED - 1 :] = [f"{len(changed) - _MOST_NAMED + 1} more"]
        if changed:
            return f"of a change in {', '.join(changed)}"
        return "no fit with these settings and this code was finished"


def read_record(path: Path) -> Record:
    """Read a record of any version. Raises ``ValueError`` if it is damaged, and ``InputError`` if it is too new."""
    fields = json.loads(path.read_bytes())
    match fields:
        case {"format_version": int(version)}:
            refuse_newer(path, version, RECORD_VERSION)
    record = Record.model_validate(fields)
    if record.format_version == 1:
        metrics = metrics_of(record.labels, record.predictions)
        return record.model_copy(update={"format_version": RECORD_VERSION, "metrics": metrics})
    return record


def _require_of(task: Task, record: Record) -> Record:
    """Return the record if it is about the task's samples and their labels."""
    trial, split = task.trial, task.trial.split
    stored = record.method, record.split, record.classes, record.train, record.test, record.labels
    positions = split.train.tolist(), split.test.tolist(), trial.labels[split.test].tolist()
    if stored != (task.method.name, trial.split_number, trial.classes, *positions):
        raise ValueError("it is the record of another task")
    return record


def _part_digests(task: Task) -> Iterator[tuple[str, bytes]]:
    """Yield the name and a short digest of each thing that the task's key is made of."""
    # A seed that comes from the split is not a parameter that the user changed.
    params = {name: value for name, value in task.params.items() if (name, value) != ("random_state", task.trial.seed)}
    parts = {
        "the method": "",
        **task.software,
        **task.trial.digests,
        "the features": " ".join(trial.digests["the features"] for trial in task.trials),
        "the parameters": repr(sorted(params.items())),
        "the search": repr([value for name, value in task.search.items() if name not in ("groups", "seed")]),
    }
    return ((name, _short_digest(task.method.name, name, value)) for name, value in parts.items())


@lru_cache(4096)
def _short_digest(*texts: str) -> bytes:
    return value_digest(texts)[:16].encode()
