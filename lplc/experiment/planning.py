"""Turn a config's rows and inputs into tasks, each with the key under which its record is stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from lplc.config.rows import Row
from lplc.errors import InputError
from lplc.experiment.fitting import software_of
from lplc.experiment.inputs import Inputs
from lplc.experiment.records import RECORD_VERSION
from lplc.experiment.tasks import Task, Trial, seeded
from lplc.files import value_digest
from lplc.plugins.method import Method, Params


@dataclass(frozen=True)
class PlannedRow:
    """A config's row, with its method's code as it was when the command planned its work."""

    name: str
    row: Row

    @cached_property
    def method(self) -> Method:
        try:
            return self.row.find_method()
        except ValueError as error:  # a file was edited since the config was read
            raise InputError(f"methods.{self.name}: {error}") from error

    @cached_property
    def software(self) -> dict[str, str]:
        return software_of(self.method)

    def params(self, changes: Params, error_prefix: str) -> Params:
        """Resolve the row's parameters with these changes. ``error_prefix`` starts the message if they are wrong."""
        try:
            return self.row.with_params(changes).resolved_params()
        except ValueError as error:
            key = "".join(f"{part}: " for part in getattr(error, "path", ())[1:])
            raise InputError(f"{error_prefix}: {key}{error}") from error

    def task(self, params: Params, trial: Trial) -> Task:
        params = seeded(params, trial.seed)
        learning_params = {name: value for name, value in params.items() if name not in self.method.query_params}
        fold_key = value_digest([self._method_key, trial.digests])
        key, fit_key = value_digest([fold_key, params]), value_digest([fold_key, learning_params])
        return Task(self.name, self.method, params, trial, self.software, key, fit_key, fold_key)

    @cached_property
    def _method_key(self) -> str:
        return value_digest([RECORD_VERSION, self.method.name, self.software])


def plan(rows: Mapping[str, Row], inputs: Inputs) -> list[Task]:
    """Make a task for each row on each split: split by split, so that the first tasks' pace predicts the time left."""
    planned = [PlannedRow(name, row) for name, row in rows.items()]
    params = {row.name: row.params({}, f"methods.{row.name}") for row in planned}
    numbers = range(len(inputs.trials))
    return [row.task(params[row.name], inputs.trials_of(row.name)[number]) for number in numbers for row in planned]
