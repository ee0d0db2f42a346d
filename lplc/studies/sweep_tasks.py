"""Carry out the cells of sweeps. With ``tune: per-split`` they start from what the table's search chooses."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from lplc.config.schema import Config, Dataset
from lplc.data.samples import Samples
from lplc.errors import InputError
from lplc.experiment.datasets import load_samples
from lplc.experiment.executor import Executor
from lplc.experiment.inputs import Inputs, prepare
from lplc.experiment.records import Record
from lplc.experiment.runner import Runner, records_of
from lplc.experiment.scales import suited
from lplc.experiment.tasks import Task
from lplc.studies.sweeps import Cell, Design
from lplc.studies.tuning import Grid, Tuning, per_split_tuning
from lplc.workers import Cores


@dataclass(frozen=True)
class Swept:
    """The outcome of one sweep. The lists have an item for each of its cells."""

    design: Design
    finished: list[list[Record]]
    n_splits: list[int]  # that were planned
    problems: list[str]  # of its searches

    @property
    def n_failed(self) -> int:
        return sum(self.n_splits) - sum(map(len, self.finished))


class SweepRunner:
    """Runs the sweeps of one command. Making it prepares every cell's inputs, and so checks all that needs no fit."""

    def __init__(self, designs: Sequence[Design], cores: Cores, executor: Executor) -> None:
        self._cores = cores
        # Cells share these wherever their settings allow, so each is kept under the text of what decides it.
        self._samples: dict[str, Samples] = {}
        self._inputs: dict[str, Inputs] = {}
        self._tunings: dict[str, Tuning | None] = {}
        for cell in chain(*(design.cells for design in designs)):
            try:
                trials = self._inputs_of(cell.config).trials_of(cell.planned.name)
                self._tuning_of(cell.config)
            except InputError as error:
                if not cell.has_other_inputs:
                    raise
                raise InputError(f"{cell.where}: {error}") from error
            shape = max(len(trial.split.train) for trial in trials), trials[0].features.width, len(trials[0].classes)
            executor.limit_to_memory([(cell.planned.name, cell.planned.method, cell.params)], shape)

    def samples_of(self, dataset: Dataset) -> Samples:
        if repr(dataset) not in self._samples:
            self._samples[repr(dataset)] = load_samples(dataset)
        return self._samples[repr(dataset)]

    def run(self, design: Design, runner: Runner) -> Swept:
        """Do the searches that the sweep needs, and then its fits."""
        tunings = dict.fromkeys(filter(None, (self._tuning_of(cell.config) for cell in design.cells)))
        for tuning in tunings:
            if not tuning.has_run:
                tuning.run(runner)
        tasks = [self._tasks(cell) for cell in design.cells]
        # Split by split, so that the first tasks' pace predicts the time left.
        outcomes = runner.outcomes_of([task for split in zip_longest(*tasks) for task in split if task])
        return Swept(
            design,
            [records_of(cell_tasks, outcomes) for cell_tasks in tasks],
            [len(self._inputs_of(cell.config).trials) for cell in design.cells],
            list(dict.fromkeys(problem for tuning in tunings for problem in tuning.problems())),
        )

    def _tasks(self, cell: Cell) -> list[Task]:
        """Make the cell's task on each split. A split where every setting of the search failed has none."""
        name, inputs, tuning = cell.planned.name, self._inputs_of(cell.config), self._tuning_of(cell.config)
        if tuning is None or name not in tuning.grids:
            params = cell.params
            return [cell.planned.task(params, trial) for trial in inputs.trials_of(name)]
        winners = filter(None, (tuning.winner(name, number) for number in range(len(inputs.splits))))
        return [
            cell.planned.task(
                cell.params_with(best.setting), tuning.final_trial(search_id, inputs.splits[search_id.number])
            )
            for search_id, best in winners
        ]

    def _inputs_of(self, config: Config) -> Inputs:
        row_steps = {name: row.features for name, row in config.methods.items() if row.features is not None}
        key = repr([config.dataset, config.features, config.protocol, row_steps])
        if key not in self._inputs:
            config.require_packages()
            samples = self.samples_of(config.dataset)
            self._inputs[key] = prepare(suited(config, samples), samples, self._cores)
        return self._inputs[key]

    def _tuning_of(self, config: Config) -> Tuning | None:
        """Plan the search of a cell's config, if it has one. Fits that `lplc run` has stored are not made again."""
        key = repr([config.dataset, config.features, config.feature_grid, config.protocol, config.methods])
        if key not in self._tunings:
            rows = config.searched_rows if config.protocol.tune else {}
            grids, inputs = {name: Grid(name, row) for name, row in rows.items()}, self._inputs_of(config)
            self._tunings[key] = per_split_tuning(suited(config, inputs.samples), grids, inputs, self._cores)
        return self._tunings[key]
