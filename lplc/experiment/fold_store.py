"""Keep the scores of a search's folds, so that it goes on after an interruption."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from lplc.errors import InputError
from lplc.experiment.record_store import FULL_DISK_ADVICE
from lplc.experiment.records import FoldOutcomes, HeldOut
from lplc.experiment.tasks import Task, TaskGroup
from lplc.files import value_digest, writing_to


class FoldStore:
    """One file for each method and fold, with a line of JSON for each setting.

    A score can take less time than waiting for the disk, so lines are only appended. One that a crash has cut short
    is passed over, and its setting is scored again.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._scores: dict[Path, dict[str, HeldOut]] = {}  # as each file was when it was first read

    def read(self, group: TaskGroup) -> dict[str, HeldOut]:
        """Return the stored scores of a group's tasks, by their keys. Rough ones come all together or not at all."""
        path = self._path(group[0])
        if path not in self._scores:
            self._scores[path] = dict(_sound_lines(path, len(group[0].trial.split.test)))
        stored = self._scores[path]
        found = {key: stored[name] for key, name in _names(group).items() if name in stored}
        return {} if group[0].trial.is_rough and len(found) < len(group) else found

    def write(self, group: TaskGroup, outcomes: FoldOutcomes) -> None:
        """Store the scores of those of the group's tasks that did not fail."""
        lines = [
            f"\n{_line(name, held_out)}"
            for key, name in _names(group).items()
            if isinstance(held_out := outcomes[key], HeldOut)
        ]
        with writing_to(self.folder, FULL_DISK_ADVICE), self._path(group[0]).open("ab") as file:
            file.write("".join(lines).encode())

    def _path(self, task: Task) -> Path:
        return self.folder / f"{task.fold_key}.jsonl"


def _names(group: TaskGroup) -> Mapping[str, str]:
    """Map each task's key to that of its line. A rough score may depend on the settings that were scored with it."""
    keys = [task.key for task in group]
    company = f"-{value_digest(keys)[:16]}" if group[0].trial.is_rough else ""
    return {key: key + company for key in keys}


def _line(name: str, held_out: HeldOut) -> str:
    arrays = held_out.is_correct.astype("u1"), held_out.margins.astype("<f8")
    return json.dumps([name, *(b64encode(array.tobytes()).decode() for array in arrays)])


def _sound_lines(path: Path, n_held_out: int) -> Iterator[tuple[str, HeldOut]]:
    try:
        lines = path.read_bytes().splitlines()
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Choose another folder with --out.") from error
    for line in lines:
        with suppress(ValueError, TypeError):
            name, correct_text, margins_text = json.loads(line)
            is_correct = np.frombuffer(b64decode(correct_text), "u1") > 0
            margins = np.frombuffer(b64decode(margins_text), "<f8")
            if len(is_correct) == n_held_out and len(margins) in (0, n_held_out):
                yield str(name), HeldOut(is_correct, margins, seconds=0)
