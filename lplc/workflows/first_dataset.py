"""The ``dataset`` section that ``lplc init`` writes, chosen by a look at the data.

Throughout, ``choices`` collects what was told from the data, in sentences for the config and for the user.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lplc.config.dataset import Dataset
from lplc.config.layers import Layer, merge, wrong_dataset_option
from lplc.data.folders import has_class_folders, has_images, images_at, proposed_patterns
from lplc.data.image_lists import MOST_COLUMNS, label_files, list_at, part_of_list
from lplc.data.images import Images
from lplc.data.named.copies import load_copy
from lplc.data.named.manifests import Manifest, manifests
from lplc.data.proposals import line_length
from lplc.data.samples import Samples, reading_of
from lplc.data.tables.feature_files import has_arrays
from lplc.data.tables.options import OptionNeededError, Options
from lplc.errors import InputError
from lplc.experiment.datasets import load_samples
from lplc.files import content_digest, file_digest, reading_files

# No named set is a larger file, and hashing a huge one would take minutes.
_MOST_NAMED_FILE_BYTES = 2**27


@reading_files()
def first_dataset(source: Path, layers: Sequence[Layer], choices: list[str]) -> tuple[Dataset, Samples]:
    """Propose how to read the data, and read it. What the layers state is not overruled."""
    settings: dict[str, Any] = {"dataset": {"path": str(source)}}
    for layer in layers:
        if layer.settings.keys() != {"dataset"} or not isinstance(layer.settings["dataset"], dict):
            raise InputError(f"{layer.source}: init takes only the keys of dataset. Edit the others in the file.")
        settings = merge(settings, layer.settings)
    stated = settings["dataset"]
    if stated.keys() == {"path"} and (named := _named_set(source)):
        if source.is_dir():
            choices.append(
                f"This is the named set {named.name}, so its own loader picks the samples and their classes."
            )
            return _loaded({"loader": named.name} | stated, choices)
        choices.append(f"This is the file of the named set {named.name}. `loader: {named.name}` credits its makers.")
    return (_from_folder if source.is_dir() else _from_file)(source, stated, choices)


def proposed_shape(dataset: Dataset, samples: Samples, choices: list[str]) -> tuple[list[str], list[int] | None]:
    """Return the config's line for a table whose rows look like images, and the image shape that is then in force."""
    rows = samples.values
    if isinstance(rows, Images) or dataset.loader != "table" or not (length := line_length(rows)):
        return [], dataset.image_shape
    shape = [rows.shape[1] // length, length]
    if reading_of(samples).pixel_order == "columns":
        shape.reverse()
    if reading_of(samples).shape not in (None, shape):
        return [], None  # a stack of images in colour
    seen = f"The rows look like images, {shape[0]} high and {shape[1]} wide"
    if rows.min() < 0:
        choices.append(f"{seen}. image_shape is left as a comment: it would shift their levels, and so the results.")
        return [f"  # image_shape: {shape}"], None
    choices.append(
        f"{seen}, so image_shape is set. The step pixels rescales them to 0 to 1 and lists them row by row, "
        "which can move a result a little."
    )
    return [f"  image_shape: {shape}"], shape


def _from_file(source: Path, stated: dict[str, Any], choices: list[str]) -> tuple[Dataset, Samples]:
    """Read a list of images or a table, with the test file beside a training file if it has one that fits."""
    is_open = "loader" not in stated and ":" not in str(stated.get("samples")) and not has_arrays(source)
    listed = list_at(source, Options()) if is_open else None
    is_list = (listed and (listed.width <= MOST_COLUMNS or listed.has_its_images())) or (is_open and "folder" in stated)
    if is_list:
        choices.append("The file lists images, so they are the samples, and no other column is a feature.")
    settings = {"loader": "images" if is_list else "table"} | stated
    words = {"train": "test", "Train": "Test", "TRAIN": "TEST"}
    test = source.with_name(re.sub("train|Train|TRAIN", lambda match: words[match[0]], source.name))
    dataset, samples = _loaded(settings, choices)
    if test == source or not test.is_file() or dataset.test or samples.parts:
        return dataset, samples
    try:
        # The two lists' images may lie in two folders.
        folder = {"folder": str(source.parent)} if dataset.folder and "folder" not in stated else {}
        both = _loaded(dataset.model_dump(exclude_none=True) | folder | {"test": str(test)}, choices)
    except InputError as error:
        choices.append(f"{test.name} is not used as dataset.test: {error}")
        return dataset, samples
    if both[1].parts:
        choices.append(f"{test.name} is the test part.")
    return both if both[1].parts else (dataset, samples)


def _from_folder(source: Path, stated: dict[str, Any], choices: list[str]) -> tuple[Dataset, Samples]:
    """Take the classes from a file of labels, or else from the folders, or else from the files' names."""
    settings = {"loader": "images"} | stated
    if stated.keys() & {"class_pattern", "class_depth"} or settings["loader"] != "images":
        return _loaded(settings, choices)
    if not has_images(source) and (tables := [path for path in source.iterdir() if has_arrays(path)]):
        largest = max(tables, key=lambda path: path.stat().st_size)
        choices.append(f"The folder has no images, so the data is its largest file of arrays, {largest.name}.")
        return _from_file(largest, stated | {"path": str(largest)}, choices)
    if (lists := label_files(source)) and has_class_folders(source):
        told: list[str] = []
        first = min(lists, key=lambda path: part_of_list(path) != "train")
        with suppress(InputError):
            dataset, samples = _from_file(first, settings | {"path": str(first)}, told)
            if 2 * len(samples.labels) > len(images_at(source)) and len(samples.labels) >= 2 * len(samples.classes):
                choices += [f"The classes are those in {first.name}. For the folders, set class_depth: 1.", *told]
                return dataset, samples
        choices.append(f"The classes are the folders. For those in {first.name}, run init on that file.")
    if not lists and (patterns := proposed_patterns(source)):
        rivals = "".join(f" '{pattern}' would fit too, and give other classes." for pattern in patterns[1:])
        choices.append(f"The classes were told from the files' names, by class_pattern '{patterns[0]}'.{rivals}")
        settings["class_pattern"] = patterns[0]
    return _loaded(settings, choices)


def _loaded(settings: dict[str, Any], choices: list[str]) -> tuple[Dataset, Samples]:
    """Read the data, adding each option that the reader asks for, so that the config will show it."""
    for _ in Dataset.model_fields:
        try:
            dataset = Dataset.model_validate(settings)
            return dataset, load_samples(dataset)
        except ValidationError as error:
            raise wrong_dataset_option(error) from error
        except OptionNeededError as error:
            failure: InputError = error
            value = [*(dataset.exclude or []), *error.value] if isinstance(error.value, list) else error.value
            choices.append(f"dataset.{error.option} is set, since {error.problem}.")
            settings = settings | {error.option: value}
        except InputError as error:
            failure = error
            break
    hint = " (here, with --set dataset.KEY=VALUE)" if "dataset." in str(failure) else ""
    raise InputError(f"{failure}{hint}") from failure


def _named_set(source: Path) -> Manifest | None:
    """Return the manifest of the set that the folder or file is a sound copy of."""
    if not source.is_dir():
        is_small = source.is_file() and source.stat().st_size <= _MOST_NAMED_FILE_BYTES
        digest = content_digest([file_digest(source)]) if is_small else None
        return next((manifest for manifest in manifests().values() if manifest.digest == digest), None)
    for manifest in manifests().values():
        if manifest.location and not Path(manifest.location).suffix:
            with suppress(InputError):
                load_copy(manifest, source)
                return manifest
    return None
