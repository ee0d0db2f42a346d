"""What ``lplc init`` makes of the classes' names."""

import re
from pathlib import Path

import numpy as np

from lplc.config.class_names import plain_words
from lplc.config.dataset import Dataset
from lplc.data.folders import part_named
from lplc.data.named.manifests import manifest_of
from lplc.data.samples import Samples, composed
from lplc.errors import InputError
from lplc.features.deep import INSTALL_COMMAND, has_deep_extra
from lplc.files import reading_files

_MOST_PHOTOS = 8  # of a class; beside more, its name adds little


def require_readable_names(dataset: Dataset) -> None:
    """Raise ``InputError`` unless a network can compare these samples with texts."""
    if not dataset.holds_images:
        raise InputError(
            "--names needs images. If the table has a vector for each class, leave the option out, and add "
            "`class_names: {vectors: ARRAY}` to the config."
        )
    if not has_deep_extra():
        raise InputError(f"--names needs a recent PyTorch and transformers. Install them: {INSTALL_COMMAND}")


@reading_files()
def empty_classes(dataset: Dataset, samples: Samples) -> list[str]:
    """Return the names of the empty folders that lie beside those of the classes."""
    if dataset.loader != "images" or dataset.class_pattern or not (root := Path(str(dataset.path))).is_dir():
        return []
    places = [root, *(part for part in _folders(root) if part_named(part.name) == "train")]
    beside = [place for place in places if {composed(one.name) for one in _folders(place)} & {*samples.classes}]
    empty = [one for place in beside for one in _folders(place) if not any(map(_is_visible, one.iterdir()))]
    return [name for folder in empty if (name := composed(folder.name)) not in samples.classes]


def may_gain_by_names(dataset: Dataset, samples: Samples) -> bool:
    """Tell whether the classes have few photos, and names that are words. class1 and class2 are not."""
    known = () if dataset.is_user_data else manifest_of(dataset.loader).words
    words = {" ".join(re.findall(r"[^\W\d]{3,}", plain_words(label))) for label in known or samples.classes} - {""}
    has_words = len(words) > max(1, len(samples.classes) / 2)
    return has_words and bool(np.median(np.bincount(samples.labels)) <= _MOST_PHOTOS)


def _folders(place: Path) -> list[Path]:
    return sorted(path for path in place.iterdir() if path.is_dir() and _is_visible(path))


def _is_visible(path: Path) -> bool:
    return not path.name.startswith((".", "__MACOSX"))
