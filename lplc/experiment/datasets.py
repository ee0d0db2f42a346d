"""From a config's ``dataset`` to its samples: a named set, or the user's own folder or file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lplc.config.schema import Dataset
from lplc.data.folders import read_by_pattern, read_folder
from lplc.data.image_lists import glimpse_of, read_list
from lplc.data.images import Images
from lplc.data.named.copies import load_copy, load_local
from lplc.data.named.download import download
from lplc.data.named.manifests import manifest_of
from lplc.data.samples import Samples, as_images
from lplc.data.tables.feature_files import read_table
from lplc.data.tables.options import Options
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
    """Return the samples, verified if the set is a named one, or None where they must be downloaded first."""
    if dataset.is_user_data:
        return _users_samples(dataset, Path(str(dataset.path)))
    manifest = manifest_of(dataset.loader)
    if dataset.path is None:
        found = load_local(manifest)
        return _folded(found[1], dataset) if found else None
    try:
        return _folded(load_copy(manifest, Path(dataset.path)), dataset)
    except InputError as error:
        raise InputError(
            f"dataset.path {dataset.path} is not a sound copy of {manifest.name}: {error}. "
            "Correct the path, or remove it to have the set found or downloaded."
        ) from error


def load_samples(dataset: Dataset) -> Samples:
    """Find the samples, or else download them."""
    return find_samples(dataset) or download_samples(dataset)


def download_samples(dataset: Dataset) -> Samples:
    manifest = manifest_of(dataset.loader)
    return _folded(load_copy(manifest, download(manifest)), dataset)


def pipeline_of(steps: Sequence[Step], samples: Samples, cores: Cores, *, may_compute: bool = True) -> Pipeline:
    """Return the pipeline that makes the samples' features. Without ``may_compute``, it only reads the cache."""
    decoder = source_digest(Images.__module__, within=Images.__module__)
    return Pipeline(steps, samples.values, decoder, cores, Cache(may_compute, samples.cache_checksums), samples.labels)


@reading_files("dataset.path: ")
def _users_samples(dataset: Dataset, path: Path) -> Samples:
    samples = _users_images(dataset, path) if dataset.loader == "images" else _users_table(dataset, path)
    if len(samples.classes) < 2:
        raise InputError(f"{path} has only the class {samples.classes[0]!r}, and a classifier needs at least two")
    if samples.parts and "train" in samples.parts:
        _warn_of_untrained_classes(path, samples, np.equal(samples.parts, "train"))
    if samples.parts and set(samples.parts) == {"train", "validation"}:
        log.info("%s has no test part, so its validation part counts as one.", path)
        return replace(samples, parts=["train" if part == "train" else "test" for part in samples.parts])
    return samples


def _users_images(dataset: Dataset, path: Path) -> Samples:
    if path.is_file():
        if dataset.class_pattern:
            raise InputError(f"dataset.class_pattern is for a folder, and {path} is a file. Remove it")
        return read_list(path, dataset)
    for option in Options.model_fields:
        if getattr(dataset, option) is not None:
            raise InputError(f"dataset.{option} is for a table or a list of images, and {path} is no file. Remove it")
    return read_by_pattern(path, dataset.class_pattern) if dataset.class_pattern else read_folder(path)


def _users_table(dataset: Dataset, path: Path) -> Samples:
    if dataset.samples is None and (glimpse := glimpse_of(path, dataset)):
        doubt = (
            f"{path} lists images, such as {glimpse.image}. To classify those, set dataset.loader: images. "
            "If its other columns are the features, name them in dataset.samples, as FIRST:LAST."
        )
        if glimpse.image_exists and glimpse.is_narrow:
            raise InputError(doubt)
        log.warning("%s", doubt)
    return _folded(read_table(path, dataset), dataset)


def _folded(samples: Samples, dataset: Dataset) -> Samples:
    """Turn the rows into images, where the config says that they are."""
    return as_images(samples, dataset.image_shape, samples.pixel_order) if dataset.image_shape else samples


def _warn_of_untrained_classes(path: Path, samples: Samples, in_training: np.ndarray) -> None:
    """Name the classes that only the other parts have, such as a misspelt one or a folder of unlabelled images."""
    if untrained := [samples.classes[label] for label in np.setdiff1d(samples.labels, samples.labels[in_training])]:
        more = f" and {len(untrained) - 5} more" if len(untrained) > 5 else ""
        log.warning(
            "%s: the training part has no sample of class %s%s.", path, ", ".join(map(repr, untrained[:5])), more
        )
