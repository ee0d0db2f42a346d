"""``lplc tune``."""

import shlex
from collections.abc import Collection, Mapping

from lplc.config.loading import load_config
from lplc.config.schema import Config
from lplc.errors import InputError, counted, log
from lplc.experiment.datasets import find_samples, load_samples
from lplc.experiment.scales import suited
from lplc.experiment.splitting import splits_of
from lplc.report.markup import markdown
from lplc.report.tables.findings import choices_table
from lplc.store.csv_files import csv
from lplc.store.folder import check_folder, reserve_records
from lplc.store.searches import cv_frame, edge_warnings
from lplc.studies.tuned_config import base_of, tuned_text
from lplc.studies.tuning import Grid, Tuning, grids_of
from lplc.workers import Cores
from lplc.workflows.request import CommandOutput, Request


def tune(request: Request, *, dry_run: bool) -> CommandOutput:
    """Search each row's grid on split 0's training part, and write ``cv.csv`` and ``tuned.yaml``."""
    config, folder = request.config, request.folder
    grids = grids_of(config)
    if not config.run_rows:
        config.require_fitted_here(config.methods, "there is nothing to tune")
    if not grids:
        raise InputError(
            f"there is nothing to tune in {', '.join(config.run_rows)}. "
            "A row needs a grid, such as `grid: {C: [1, 10]}`."
        )
    if idle := [name for name, row in config.run_rows.items() if name not in grids and row.tune is not False]:
        log.info("Not tuned, for lack of a grid: %s.", ", ".join(idle))
    target = folder / "tuned.yaml"
    base = base_of(request.source, request.layers, target)
    _warn_of_other_rows(load_config(request.source, request.layers), grids)
    output = request.output("tune")
    check_folder(output, [target.name, "cv.csv"])
    if dry_run:
        search = f"search for {', '.join(grids)}"
        if find_samples(config.dataset) is None:
            return CommandOutput(f"Would download {config.dataset.loader}, then {search} {request.destination()}\n", [])
        fits = counted(_tuning(config, grids, request.cores).most_tasks, "fit")
        return CommandOutput(f"Would {search} with at most {fits} {request.destination()}\n", [])

    request.forget_if_forced(config)
    with request.executor.opened([grid.planned.method for grid in grids.values()]):
        reserve_records(folder)
        tuning = _tuning(config, grids, request.cores)
        with request.runner() as runner:
            tuning.run(runner)
            pipeline = tuning.best_pipeline()
            choices = tuning.choices(pipeline)
            text = tuned_text(
                base, config, {search_id.row: best.setting for search_id, best in choices.items()}, pipeline
            )
            cv = cv_frame(tuning, choices)
            output.write({target.name: text, "cv.csv": csv(cv)})
    for warning in edge_warnings(tuning, choices):
        log.warning(warning)
    log.info("Wrote cv.csv and tuned.yaml to %s. Run it with: lplc run %s", folder, shlex.quote(str(target)))
    table = choices_table(cv, config, n_folds=len(tuning.folds[0]), n_train=len(tuning.trains[0]))
    return CommandOutput(markdown(table), list(tuning.problems()))


def _tuning(config: Config, grids: Mapping[str, Grid], cores: Cores) -> Tuning:
    samples = load_samples(config.dataset)
    config = suited(config, samples)
    first = config.model_copy(update={"protocol": config.protocol.model_copy(update={"splits": 1})})
    return Tuning(config, grids, samples, [splits_of(first, samples, cores)[0].train], cores)


def _warn_of_other_rows(whole: Config, tuned: Collection[str]) -> None:
    others = [name for name in whole.run_rows if name not in tuned]
    if untuned := [name for name in others if name in whole.searched_rows and whole.methods[name].chosen == "given"]:
        log.warning(
            "tuned.yaml will run %s with no search. For a fair table, tune all rows at once.", ", ".join(untuned)
        )
    if others and whole.feature_grid:
        log.warning("tuned.yaml will give the chosen features to %s too.", ", ".join(others))
