"""Read the samples that ``lplc predict`` is given."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from sklearn.utils import gen_batches

from lplc.config.dataset import QueryOptions
from lplc.config.layers import Layer, merge, wrong_dataset_option
from lplc.data.folders import images_at, is_image
from lplc.data.image_lists import MOST_COLUMNS, ImageList, list_at
from lplc.data.images import decode
from lplc.data.samples import row_numbers
from lplc.data.tables.feature_files import has_arrays, is_text, read_queries
from lplc.data.tables.options import Options, Reading
from lplc.errors import InputError, log
from lplc.files import reading_files
from lplc.models.model import Model, images_of
from lplc.workers import Cores, in_workers

Group = tuple[list[str], Any]  # samples: their names, and their images or rows

_CHECKED_AT_ONCE = 512  # images; fewer are checked sooner than a worker starts


@reading_files()
def queries(model: Model, paths: list[Path], layers: Sequence[Layer], cores: Cores, *, skip: bool) -> list[Group]:
    """Return the samples at the paths. With ``skip``, a file that cannot be read is left out with a warning."""
    if model.reading is None or (model.folding and all(map(_gives_images, paths))):
        groups = list(_images(model, paths, _options({}, layers), cores, skip=skip))
    elif model.folding and any(map(_gives_images, paths)):
        raise InputError("the model takes images or tables, but not both in one command")
    else:
        groups = list(_tables(model, model.reading, paths, layers, skip=skip))
    if not groups:
        raise InputError("none of the files could be read")
    return groups


def _images(model: Model, paths: list[Path], options: QueryOptions, cores: Cores, *, skip: bool) -> Iterator[Group]:
    if model.folding and not model.folding.has_usual_levels:
        log.warning("the model's table was standardised or rescaled, so image files may be classified poorly.")
    files: list[Path] = []
    for path in paths:
        with _skipping(skip):
            if _is_list(path) or (options.samples and path.is_file()):
                listed = ImageList(path, options, Path(options.folder) if options.folder else None)
                files += listed.images(listed.entries(), may_be_absent=skip)
            else:
                files += images_at(path, options.exclude)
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


def _tables(
    model: Model, reading: Reading, paths: list[Path], layers: Sequence[Layer], *, skip: bool
) -> Iterator[Group]:
    """Read each table as the model's own was read. ``--set`` can say where a file differs."""
    classes = set(map(str, model.classes_))
    for path in paths:
        inherited = ("delimiter", "decimal", "labels") if is_text(path) else () if has_arrays(path) else ("labels",)
        kept = {key: value for key, value in reading.options if key in inherited and isinstance(value, str)}
        options = _options(kept, layers)
        with _skipping(skip):
            table = read_queries(path, options, reading, classes)
            names = table.names or row_numbers(len(table.rows))
            yield [f"{path}:{name}" for name in names] if len(paths) > 1 else names, table.rows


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
    found = None if is_image(path) or has_arrays(path) else list_at(path, Options())
    return found is not None and (found.width <= MOST_COLUMNS or found.has_its_images())


def _options(inherited: dict[str, str], layers: Sequence[Layer]) -> QueryOptions:
    settings: dict[str, Any] = {"dataset": inherited}
    for layer in layers:
        if layer.settings.keys() != {"dataset"}:
            raise InputError(f"{layer.source}: only the options for reading a table can be set, such as dataset.layout")
        settings = merge(settings, layer.settings)
    try:
        return QueryOptions.model_validate(settings.get("dataset", {}))
    except ValidationError as error:
        raise wrong_dataset_option(error) from error
