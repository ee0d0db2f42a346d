"""What one case gave: all that its CSV files and its part of the manifest are made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from lplc.config.schema import Config
from lplc.experiment.inputs import Inputs
from lplc.experiment.records import Outcomes, Record
from lplc.experiment.runner import records_of
from lplc.experiment.tasks import Task

# The records of each row, in the order of the splits.
Finished = Mapping[str, Sequence[Record]]


@dataclass(frozen=True)
class Results:
    """A config, its tasks and their outcomes."""

    config: Config
    inputs: Inputs | None  # None if the config has no row to run
    tasks: Sequence[Task]
    outcomes: Outcomes
    imported: Finished = field(default_factory=dict)  # of the rows that were run elsewhere
    settings: Mapping[str, Any] = field(default_factory=dict)  # what a sweep changed

    def tasks_of(self, row: str) -> list[Task]:
        return [task for task in self.tasks if task.row == row]

    @cached_property
    def finished(self) -> dict[str, list[Record]]:
        """The records of each row that is not only quoted."""
        return {
            row: [*self.imported.get(row, []), *records_of(self.tasks_of(row), self.outcomes)]
            for row in self.config.measured_rows
        }

    @cached_property
    def errors(self) -> dict[str, list[str]]:
        """For each of those rows, the message of every split that failed."""
        return {
            row: [outcome for task in self.tasks_of(row) if isinstance(outcome := self.outcomes[task.key], str)]
            for row in self.config.measured_rows
        }
