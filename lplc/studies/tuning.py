"""Choose parameters and features by cross-validation on training parts. No test sample is ever scored."""

import math
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product, zip_longest
from statistics import fmean
from typing import Any

import numpy as np

from lplc.config.rows import Row
from lplc.config.schema import Config
from lplc.config.sections import MOST_TASKS, spelt_out
from lplc.data.duplicates import exact_groups
from lplc.data.samples import Samples
from lplc.data.splits import Split, stratified_folds
from lplc.errors import InputError, counted, log
from lplc.experiment.inputs import Inputs, TrialMaker
from lplc.experiment.planning import PlannedRow
from lplc.experiment.records import FoldOutcomes
from lplc.experiment.runner import Runner
from lplc.experiment.scheduling import Course, Scheduler
from lplc.experiment.splitting import near_groups
from lplc.experiment.tasks import Task, Trial
from lplc.features.step import Step
from lplc.plugins.method import Params
from lplc.studies.race import Race
from lplc.studies.search import Attempt, Score, Search, Setting
from lplc.workers import Cores

FOLDS = 5
_MOST_CELLS = 10_000


class Grid:
    """A row's axes, and its parameters in each cell. All cells are checked now, so that none fails after hours."""

    def __init__(self, name: str, row: Row) -> None:
        self.planned, self.axes = PlannedRow(name, row), row.axes()
        if (n_cells := math.prod(map(len, self.axes.values()))) > _MOST_CELLS:
            raise InputError(f"methods.{name}.grid has {n_cells:,} cells, and the limit is {_MOST_CELLS:,}")
        self._params: dict[str, Params] = {}
        self.cells = [self.params(dict(zip(self.axes, cell, strict=True))) for cell in product(*self.axes.values())]

    def params(self, setting: Setting) -> Params:
        """Return all parameters of the row with this setting. Raises ``InputError`` if the method refuses them."""
        if (key := repr(setting)) not in self._params:
            error_prefix = f"methods.{self.planned.name}.grid, with {spelt_out(setting)}"
            self._params[key] = self.planned.params(setting, error_prefix)
        return self._params[key]

    def allows(self, setting: Setting) -> bool:
        """Tell whether the method takes this setting."""
        # A user's method is asked in a worker, which another fit's crash may end at that moment.
        for _ in range(2 if self.planned.method.user_code else 1):
            with suppress(InputError):
                self.params(setting)
                return True
        return False

    def new_search(self, config: Config, fold_labels: Sequence[np.ndarray]) -> Search:
        """Start a search of this grid. It may widen a method's default grid, but not one that the row states."""
        axes = {name: self.planned.method.check_axis(name, values) for name, values in self.axes.items()}
        integer_axes = {name for name, values in axes.items() if not any(isinstance(value, float) for value in values)}
        style, may_widen = config.protocol.search or "staged", self.planned.row.grid is None
        arguments = axes, config.protocol.metric, style, self.allows, integer_axes, may_widen, fold_labels
        if style != "race":
            return Search(*arguments)
        method = self.planned.method
        return Race(*arguments, defaults={method.config_name(name): value for name, value in method.defaults.items()})

    def family(self) -> str:
        """Return a text that is equal for rows that differ only in how they treat a query, and so share fits."""
        method = self.planned.method
        learning = {
            name: "searched" if method.config_name(name) in self.axes else value
            for name, value in self.cells[0].items()
            if name not in method.query_params
        }
        return repr([method.name, method.user_code, learning])


def grids_of(config: Config) -> dict[str, Grid]:
    """Return the grid of each row for which a search has something to choose."""
    grids = {name: Grid(name, row) for name, row in config.searched_rows.items()}
    for name, grid in grids.items():
        row = grid.planned.row
        replaced = [key for key in row.params if grid.planned.method.config_name(key) in grid.axes]
        if replaced and row.grid is None and row.chosen == "given":
            log.warning(
                "the search replaces %s in the params of %s. To keep a value, give the row a grid without it, "
                "or `tune: false`.",
                ", ".join(replaced),
                name,
            )
    return grids


@dataclass(frozen=True)
class SearchId:
    """Names one search: that of a row, on one split, with one candidate for the features."""

    row: str
    number: int  # of the split
    pipeline: int  # a position in the row's ``Tuning.candidates``


class Tuning:
    """A search for each row, training part and feature pipeline. Making it checks all that needs no fit.

    ``trains`` has the positions of each split's training samples, and ``cores`` extract the features.
    """

    def __init__(
        self, config: Config, grids: Mapping[str, Grid], samples: Samples, trains: Sequence[Any], cores: Cores
    ) -> None:
        self.config, self.grids, self.samples, self.trains, self.cores = config, grids, samples, trains, cores
        # For each row, the lists of feature steps that it chooses among.
        self.candidates = {name: config.candidates_of(grid.planned.row) for name, grid in grids.items()}
        self._makers: dict[str, TrialMaker] = {}  # by their steps, which most rows share
        self.folds = _folds(config, samples, trains, cores)
        fold_labels = [[samples.labels[fold.test] for fold in folds] for folds in self.folds]
        self.searches = {
            SearchId(name, number, pipeline): grid.new_search(config, fold_labels[number])
            for name, grid in grids.items()
            for number, pipeline in product(range(len(trains)), range(len(self.candidates[name])))
        }
        self.most_tasks = sum(search.most_settings * len(search.fold_labels) for search in self.searches.values())
        if self.most_tasks > MOST_TASKS:
            raise InputError(
                f"the search may take {self.most_tasks:,} fits, and the limit is {MOST_TASKS:,}. "
                "Use fewer rows or splits, smaller grids, or `search: race` in the protocol."
            )

    @property
    def has_run(self) -> bool:
        return any(search.attempts for search in self.searches.values())

    def run(self, runner: Runner) -> None:
        """Carry out all searches. Those that can share fits go in step, and the others each at their own pace."""
        for name, grid in self.grids.items():
            width = max(self._maker(steps).clean.width or 1 for steps in self.candidates[name])
            fits = [(name, grid.planned.method, cell) for cell in grid.cells]
            runner.executor.limit_to_memory(fits, (max(map(len, self.trains)), width, len(self.samples.classes)))
        families: dict[tuple[str, int, str], list[SearchId]] = {}
        for search_id in self.searches:
            key = self.grids[search_id.row].family(), search_id.number, repr(self.steps(search_id))
            families.setdefault(key, []).append(search_id)
        fold_trials, courses = cache(self._fold_trials), []
        for search_ids in families.values():
            first = search_ids[0]
            trials = fold_trials(self._maker(self.steps(first)), first.number, len(self.searches[first].fold_labels))
            n_to_come = partial(self._n_scores_to_come, search_ids)
            courses.append(Course(first.row, self._in_step(search_ids, trials), n_to_come))
        Scheduler(runner, courses).run()

    def winner(self, row: str, number: int, pipeline: int | None = None) -> tuple[SearchId, Attempt] | None:
        """Return a row's best attempt on a split, or None if every setting failed.

        ``pipeline`` holds a row that chooses its features to that position in the config's ``feature_grid``.
        """
        n_candidates = len(self.candidates[row])
        pipelines = range(n_candidates) if pipeline is None or n_candidates == 1 else [pipeline]
        search_ids = [SearchId(row, number, position) for position in pipelines]
        found = [(search_id, best) for search_id in search_ids if (best := self.searches[search_id].best)]
        return max(found, key=lambda pair: self._rank(pair[1]), default=None)

    def choices(self, pipeline: int | None = None) -> dict[SearchId, Attempt]:
        """Return each row's ``winner``, split by split. A row has no entry for a split where every setting failed."""
        winners = (self.winner(row, number, pipeline) for number in range(len(self.trains)) for row in self.grids)
        return dict(filter(None, winners))

    def best_pipeline(self) -> int:
        """Choose on split 0, by the mean over the rows of their best scores, so that no row decides for all."""

        def mean_rank(pipeline: int) -> list[float]:
            winners = [self.winner(row, 0, pipeline) for row in self.grids]
            ranks = [self._rank(winner[1]) if winner else (0, -1) for winner in winners]
            return [round(fmean(figures), 9) for figures in zip(*ranks, strict=True)]

        return max(range(len(self.config.feature_grid or [()])), key=mean_rank)

    def final_task(self, search_id: SearchId, setting: Setting, split: Split) -> Task:
        """Return the task that fits a chosen setting on the split's whole training part, and tests it."""
        return self._task(search_id, setting, self.final_trial(search_id, split))

    def final_trial(self, search_id: SearchId, split: Split) -> Trial:
        """Return the whole split, with the features that this search had."""
        return self._maker(self.steps(search_id)).split_trial(search_id.number, split)

    def steps(self, search_id: SearchId) -> list[Step]:
        return self.candidates[search_id.row][search_id.pipeline]

    def failure(self, row: str, number: int) -> str:
        """Say why a row has no winner on a split."""
        return f"every setting of the search failed. {self.searches[SearchId(row, number, 0)].attempts[0].outcome}"

    def problems(self) -> Iterator[str]:
        """Name the rows that failed on their grid. A setting that the search made up itself may fail."""
        for name in self.grids:
            searches = [search for search_id, search in self.searches.items() if search_id.row == name]
            attempts = [attempt for search in searches for attempt in search.attempts if attempt.stage == "coarse"]
            if failed := {repr(attempt.setting) for attempt in attempts if isinstance(attempt.outcome, str)}:
                yield f"{name} failed with {counted(len(failed), 'setting')} of its grid"

    def _fold_trials(self, maker: TrialMaker, number: int, n_folds: int) -> list[Trial]:
        """Return the first folds of a split. In a race they are marked, so that rough scores get keys of their own."""
        trials = maker.fold_trials(number, self.trains[number], self.folds[number][:n_folds])
        if self.config.protocol.search != "race":
            return trials
        return [
            replace(trial, is_rough=True, digests={**trial.digests, "the kind of search": "race"}) for trial in trials
        ]

    def _in_step(self, search_ids: Sequence[SearchId], trials: Sequence[Trial]) -> Generator[list[Task], FoldOutcomes]:
        """Take some searches through their rounds together: yield the tasks of each step, and be sent the outcomes."""
        searches = [self.searches[search_id] for search_id in search_ids]
        for rounds in zip_longest(*(search.rounds() for search in searches)):
            running = {
                search_id: search.steps_of_round(*this_round)
                for search_id, search, this_round in zip(search_ids, searches, rounds, strict=True)
                if this_round and this_round[1]
            }
            steps = {search_id: next(generator) for search_id, generator in running.items()}
            while steps:
                tasks = {
                    search_id: [self._task(search_id, setting, trials[fold]) for setting, fold in step]
                    for search_id, step in steps.items()
                }
                outcomes = yield [task for asked in tasks.values() for task in asked]
                steps = {}
                for search_id, asked in tasks.items():
                    with suppress(StopIteration):
                        steps[search_id] = running[search_id].send([outcomes[task.key] for task in asked])

    def _n_scores_to_come(self, search_ids: Sequence[SearchId]) -> float:
        return sum(self.searches[search_id].n_scores_to_come for search_id in search_ids)

    def _maker(self, steps: list[Step]) -> TrialMaker:
        if repr(steps) not in self._makers:
            self._makers[repr(steps)] = TrialMaker(self.config, steps, self.samples, self.cores)
        return self._makers[repr(steps)]

    def _rank(self, attempt: Attempt) -> tuple[float, float]:
        assert isinstance(attempt.outcome, Score)
        return attempt.outcome.rank(self.config.protocol.metric)

    def _task(self, search_id: SearchId, setting: Setting, trial: Trial) -> Task:
        grid = self.grids[search_id.row]
        return grid.planned.task(grid.params(setting), trial)


def per_split_tuning(config: Config, grids: Mapping[str, Grid], inputs: Inputs, cores: Cores) -> Tuning | None:
    """Plan a search on each split's training part, if there is a grid."""
    trains = [split.train for split in inputs.splits]
    return Tuning(config, grids, inputs.samples, trains, cores) if grids else None


def folds_of(config: Config, samples: Samples, trains: Mapping[int, Any], cores: Cores) -> list[list[Split]]:
    """Divide each training part into folds, of which there may be none. ``trains`` has them by their splits' numbers.

    A copy in another fold would reward remembering, so exact copies share a fold whatever the protocol says.
    """
    protocol, n_folds = config.protocol, config.protocol.folds or FOLDS
    groups = near_groups(samples, cores) if protocol.keep_together == "near_copies" else exact_groups(samples.values)
    return [
        stratified_folds(train, samples.labels, groups, n_folds, protocol.seed, number)
        for number, train in trains.items()
    ]


def _folds(config: Config, samples: Samples, trains: Sequence[Any], cores: Cores) -> list[list[Split]]:
    """Return the folds of a search, and refuse or warn if they cannot serve it well."""
    folds, n_folds = folds_of(config, samples, dict(enumerate(trains)), cores), config.protocol.folds or FOLDS
    if not all(folds):
        raise InputError(
            "a search must hold samples out, and no class has two different training samples. "
            "Train on more, or do without the search by removing protocol.tune."
        )
    if (fewest := min(map(len, folds))) < n_folds:
        log.warning("the classes have too few training samples for %d folds, so the search uses %d.", n_folds, fewest)
    unscored = np.setdiff1d(samples.labels, samples.labels[np.concatenate([fold.test for fold in folds[0]])])
    if unscored.size:
        log.warning(
            "the search cannot score %s, such as %r: no fold can spare their training samples.",
            counted(len(unscored), "class"),
            samples.classes[unscored[0]],
        )
    return folds
