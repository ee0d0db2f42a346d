"""From a config's ``dataset`` to its samples: a named set, or the user's own folder or file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lplc.config.dataset import Dataset
from lplc.data.checks import checked
from lplc.data.folders import has_class_folders, read_by_pattern, read_folder
from lplc.data.image_lists import MOST_COLUMNS, ImageList, label_files, list_at, read_lists
from lplc.data.images import Images
from lplc.data.named.copies import load_copy, load_local
from lplc.data.named.download import download
from lplc.data.named.manifests import manifest_of
from lplc.data.samples import Samples, as_images, reading_of
from lplc.data.tables.feature_files import has_arrays, read_table
from lplc.data.tables.options import Reading
from lplc.errors import InputError, log
from lplc.features.cache import Cache
from lplc.features.pipeline import Pipeline
from lplc.features.step import Step
from lplc.files import reading_files
from lplc.sources import source_digest
from lplc.workers import Cores


@dataclass(frozen=True)
class Credit:
    """What a table says of its data."""

    title: str
    terms: str = ""
    citation: str = ""


def credit_of(dataset: Dataset) -> Credit:
    if dataset.is_user_data:
        return Credit(Path(str(dataset.path)).name)
    manifest = manifest_of(dataset.loader)
    return Credit(manifest.title, manifest.terms, manifest.citation)


def find_samples(dataset: Dataset) -> Samples | None:
    """Return the checked samples, verified if the set is a named one, or None where they must be downloaded first."""
    if dataset.is_user_data:
        return _ready(_users_samples(dataset), dataset)
    manifest = manifest_of(dataset.loader)
    if dataset.path is None:
        found = load_local(manifest)
        return _ready(found[1], dataset) if found else None
    try:
        samples = load_copy(manifest, Path(dataset.path))
    except InputError as error:
        raise InputError(
            f"dataset.path {dataset.path} is not an intact copy of {manifest.name}: {error}. "
            "Correct the path, or remove it to have the set found or downloaded."
        ) from error
    return _ready(samples, dataset)


def load_samples(dataset: Dataset) -> Samples:
    """Find the samples, or else download them."""
    return find_samples(dataset) or download_samples(dataset)


def download_samples(dataset: Dataset) -> Samples:
    manifest = manifest_of(dataset.loader)
    return _ready(load_copy(manifest, download(manifest)), dataset)


def pipeline_of(
    steps: Sequence[Step], samples: Samples, cores: Cores, *, may_compute: bool = True, used: np.ndarray | None = None
) -> Pipeline:
    """Return the pipeline of all samples or the ``used`` ones. Without ``may_compute``, it only reads the cache."""
    decoder = source_digest(Images.__module__, within=Images.__module__)
    cache = Cache(may_compute, samples.cache_checksums)
    return Pipeline(steps, samples.values, decoder, cores, cache, samples.labels, used)


def _ready(samples: Samples, dataset: Dataset) -> Samples:
    """Check the samples, and turn their rows into images where the config says that they are."""
    if dataset.is_user_data:  # a named set's digest vouches for it
        samples = checked(samples, dataset.accept or [])
    if dataset.subset:
        samples = samples.subset(dataset.subset.classes, dataset.subset.per_class)
    if len(samples.classes) < 2:
        raise InputError(
            f"{dataset.path} has only the class {samples.classes[0]!r}, and a classifier needs at least two"
        )
    if samples.parts and set(samples.parts) == {"train", "validation"}:
        log.info("%s has no test part, so its validation part counts as one.", dataset.path)
        samples = replace(samples, parts=["train" if part == "train" else "test" for part in samples.parts])
    return as_images(samples, dataset.image_shape) if dataset.image_shape else samples


def _users_samples(dataset: Dataset) -> Samples:
    path = Path(str(dataset.path))
    with reading_files("dataset.path: "):
        samples = _read(_options_of_part(dataset, 0), path, None)
    return samples if dataset.test is None else _with_test_part(dataset, samples, Path(dataset.test))


@reading_files("dataset.test: ")
def _with_test_part(dataset: Dataset, samples: Samples, path: Path) -> Samples:
    """Test on the samples at the path, or on their own test part, in place of any that the samples have."""
    test = _read(_options_of_part(dataset, 1), path, samples.reading)
    if samples.in_test_part().any():
        samples = samples.take(~samples.in_test_part())
    if test.in_test_part().any():
        test = test.take(test.in_test_part())
    if test.digest == samples.digest or _files(test) & _files(samples):
        raise InputError(f"dataset.test: {path} has samples of dataset.path itself. Name a test part that is apart")
    return samples.with_test_part(test, f"{path.name}/")


def _files(samples: Samples) -> set[Path]:
    sources = samples.values.sources if isinstance(samples.values, Images) else []
    return {source.absolute() for source in sources if isinstance(source, Path)}


def _options_of_part(dataset: Dataset, part: int) -> Dataset:
    """With ``test``, a list of two names gives one to the training file and one to the test file."""
    pairs = {key: value for key in ("samples", "labels") if isinstance(value := getattr(dataset, key), list)}
    return dataset.model_copy(update={key: value[part] for key, value in pairs.items() if dataset.test})


def _read(dataset: Dataset, path: Path, like: Reading | None) -> Samples:
    if dataset.loader == "images":
        return _read_images(dataset, path)
    try:
        samples = read_table(path, dataset, like)
    except InputError:
        _refuse_a_list(dataset, path)
        raise
    if samples.unused_columns and len(reading_of(samples).roles) <= MOST_COLUMNS:
        _refuse_a_list(dataset, path)
    return samples


def _refuse_a_list(dataset: Dataset, path: Path) -> None:
    found = None if dataset.samples or has_arrays(path) else list_at(path, dataset)
    if found and found.width <= MOST_COLUMNS and found.has_its_images():
        raise InputError(
            f"{path} lists images, such as {found.top[-1][found.column or 0]}. To classify those, set dataset.loader: "
            "images. If its other columns are the features, name them in dataset.samples, as FIRST:LAST"
        )


def _read_images(dataset: Dataset, path: Path) -> Samples:
    """Read a list, or a folder: by its class folders, by the pattern, or else by the lists beside its images."""
    folder = Path(dataset.folder) if dataset.folder else None
    if path.is_file():
        _refuse_options(dataset, ["class_pattern", "class_depth"], f"a folder, and {path} is a file")
        return read_lists(path.parent, [ImageList(path, dataset, folder)])
    is_open = not (dataset.class_pattern or dataset.class_depth)
    if is_open and (lists := label_files(path)) and not has_class_folders(path):
        log.info("The classes are those in %s.", ", ".join(map(str, lists)))
        return read_lists(path, [ImageList(file, dataset, folder or file.parent) for file in lists])
    if dataset.test is None:
        _refuse_options(
            dataset, ["folder", "samples", "labels", "delimiter", "skip_rows"], f"a list, and {path} is none"
        )
    if dataset.class_pattern:
        _refuse_options(dataset, ["class_depth"], "folders of classes, and class_pattern reads the files' names")
        return read_by_pattern(path, dataset.class_pattern, dataset.exclude)
    return read_folder(path, dataset.class_depth, dataset.exclude)


def _refuse_options(dataset: Dataset, options: Sequence[str], use: str) -> None:
    if stated := [option for option in options if getattr(dataset, option) is not None]:
        raise InputError(f"dataset.{stated[0]} is for {use}. Remove it")
