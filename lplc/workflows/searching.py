"""The search inside each split, for the commands that fit a config's rows as its table has them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from lplc.config.schema import Config
from lplc.errors import log
from lplc.experiment.inputs import Inputs
from lplc.experiment.runner import Runner
from lplc.experiment.tasks import Task
from lplc.store.manifest import SplitSearch
from lplc.store.searches import cv_frame, search_manifest
from lplc.studies.tuning import Grid, Tuning, grids_of


@dataclass
class SearchResults:
    """What the searches inside the splits add to a run. It is empty without ``tune: per-split``."""

    tasks: list[Task] = field(default_factory=list)  # each searched row on each split, with what was chosen there
    errors: list[tuple[str, str]] = field(default_factory=list)  # a row and a message, where no setting worked
    csvs: dict[str, pd.DataFrame] = field(default_factory=dict)
    manifest: SplitSearch | None = None
    problems: list[str] = field(default_factory=list)

    def in_place_of(self, configured: Sequence[Task]) -> list[Task]:
        """Put these tasks for those of the searched rows as the config gives them. The order is split by split."""
        searched_rows = self.manifest.rows if self.manifest else {}
        tasks = [task for task in configured if task.row not in searched_rows] + self.tasks
        return sorted(tasks, key=lambda task: task.trial.split_number)


def per_split_grids(config: Config) -> dict[str, Grid]:
    """Return the grids of the rows that are searched inside each split, and warn of grids that are not used."""
    if config.protocol.tune:
        return grids_of(config)
    unused = [f"the grid of {name}" for name, row in config.run_rows.items() if row.grid and row.chosen == "given"]
    if config.feature_grid and not config.features_chosen:
        unused.append("feature_grid")
    for what in unused:
        log.warning("%s is not used. It serves `lplc tune`, or `tune: per-split` in the protocol.", what)
    return {}


def search(tuning: Tuning, runner: Runner, inputs: Inputs) -> SearchResults:
    """Run the searches, and make a task of each winner."""
    tuning.run(runner)
    choices = tuning.choices()
    tasks = [
        tuning.final_task(search_id, best.setting, inputs.splits[search_id.number])
        for search_id, best in choices.items()
    ]
    errors = [
        (name, tuning.failure(name, number))
        for number in range(len(inputs.splits))
        for name in tuning.grids
        if tuning.winner(name, number) is None
    ]
    manifest = search_manifest(tuning, choices)
    for warning in manifest.edges:
        log.warning(warning)
    return SearchResults(
        tasks, errors, {"cv-per-split.csv": cv_frame(tuning, choices)}, manifest, list(tuning.problems())
    )
