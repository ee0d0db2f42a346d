"""Read the samples that ``lplc predict`` is given."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from sklearn.utils import gen_batches

from lplc.config.layers import Layer, merge, wrong_dataset_option
from lplc.config.schema import TableOptions
from lplc.data.folders import images_at, is_image
from lplc.data.image_lists import glimpse_of, listed_images
from lplc.data.images import decode
from lplc.data.samples import row_numbers
from lplc.data.tables.feature_files import is_text, read_queries
from lplc.data.tables.options import Options
from lplc.errors import InputError, log
from lplc.files import reading_files
from lplc.models.model import Model, images_of
from lplc.workers import Cores, in_workers

Group = tuple[list[str], Any]  # samples: their names, and their images or rows

_CHECKED_AT_ONCE = 512  # images; fewer are checked sooner than a worker starts


@reading_files()
def queries(model: Model, paths: list[Path], layers: Sequence[Layer], cores: Cores, *, skip: bool) -> list[Group]:
    """Return the samples at the paths. With ``skip``, a file that cannot be read is left out with a warning."""
    if model.row_width is None or (model.folding and all(map(_gives_images, paths))):
        if layers:
            raise InputError("--set gives the options for reading a table, and this model takes images")
        groups = list(_images(model, paths, cores, skip=skip))
    elif model.folding and any(map(_gives_images, paths)):
        raise InputError("the model takes images or tables, but not both in one command")
    else:
        groups = list(_tables(model, paths, layers, skip=skip))
    if not groups:
        raise InputError("none of the files could be read")
    return groups


def _images(model: Model, paths: list[Path], cores: Cores, *, skip: bool) -> Iterator[Group]:
    if model.folding and not model.folding.has_usual_levels:
        log.warning("the model's table was standardised or rescaled, so image files may be classified poorly.")
    files: list[Path] = []
    for path in paths:
        with _skipping(skip):
            files += listed_images(path, may_be_absent=skip) if _is_list(path) else images_at(path)
    if skip and files:
        batches = [(files[batch],) for batch in gen_batches(len(files), _CHECKED_AT_ONCE)]
        checked = in_workers(_faults, batches, Cores(min(cores.total, len(batches)), 1))
        faults = {file: fault for of_batch in checked for file, fault in of_batch.items()}
        for fault in faults.values():
            _warn_of_skipped(fault)
        files = [file for file in files if file not in faults]
    if files:
        yield list(map(str, files)), images_of(files)


def _faults(files: list[Path]) -> dict[Path, str]:
    """Say what is wrong with each file that is no readable image. At its smallest, a JPEG is still read to its end."""
    faults = {}
    for file in files:
        try:
            decode(file, least_side=1)
        except InputError as error:
            faults[file] = str(error)
    return faults


def _tables(model: Model, paths: list[Path], layers: Sequence[Layer], *, skip: bool) -> Iterator[Group]:
    assert model.row_width is not None
    stated = model.options.samples  # one variable, or those of a training and a test part
    variable = stated[-1] if isinstance(stated, list) else stated
    for path in paths:
        options = _options(model, path, layers)
        with _skipping(skip):
            table = read_queries(path, options, model.row_width, model.columns, variable)
            names = table.names or row_numbers(len(table.rows))
            values: Any = table.rows
            if model.folding and table.is_stack:
                values = replace(model.folding, order="rows").images(table.rows)
            yield [f"{path}:{name}" for name in names] if len(paths) > 1 else names, values


@contextmanager
def _skipping(skip: bool) -> Iterator[None]:
    """With ``skip``, turn a failure to read into a warning."""
    try:
        with reading_files():
            yield
    except InputError as error:
        if not skip:
            raise
        _warn_of_skipped(str(error))


def _warn_of_skipped(fault: str) -> None:
    log.warning("skipped: %s", fault)


def _gives_images(path: Path) -> bool:
    return path.is_dir() or is_image(path) or _is_list(path)


def _is_list(path: Path) -> bool:
    glimpse = None if is_image(path) else glimpse_of(path, Options())
    return glimpse is not None and glimpse.is_narrow


def _options(model: Model, path: Path, layers: Sequence[Layer]) -> Options:
    """Start from the options of the model's own table that are likely to hold for the next, and apply ``--set``."""
    inherited = ("delimiter", "decimal", "labels") if is_text(path) else ()
    kept = {key: value for key, value in model.options if key in inherited and isinstance(value, str)}
    settings: dict[str, Any] = {"dataset": kept}
    for layer in layers:
        if layer.settings.keys() != {"dataset"}:
            raise InputError(f"{layer.source}: only the options for reading a table can be set, such as dataset.layout")
        settings = merge(settings, layer.settings)
    try:
        return TableOptions.model_validate(settings.get("dataset", {}))
    except ValidationError as error:
        raise wrong_dataset_option(error) from error
