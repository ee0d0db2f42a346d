"""How each named set lies on disk: which files are samples, and of which class."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lplc.data.matlab import read_variables
from lplc.data.samples import ImageFiles, Samples
from lplc.errors import InputError
from lplc.files import content_digest, file_digest, value_digest

_LFW_IMAGES_PER_PERSON = range(11, 21)
_CAI_SIDE = 32


def yale(folder: Path) -> Samples:
    """Files such as ``subject01.happy``: GIFs with no extension."""
    chosen: dict[tuple[str, str], Path] = {}
    for path in sorted(folder.iterdir()):
        if match := re.fullmatch(r"(subject\d\d)\.([a-z]+)(\.gif)?", path.name):
            # `subject01.gif` is that person's centre-light image. `subject01.glasses.gif` is a stray
            # copy in some archives, and sorts after the file that it repeats.
            chosen.setdefault((match[1], "centerlight" if match[2] == "gif" else match[2]), path)
    return _image_files(folder, [(person, path) for (person, _), path in sorted(chosen.items())])


def cropped_yale(folder: Path) -> Samples:
    """A folder for each person. The ambient shots and the files marked ``.bad`` are no samples."""
    return _image_files(
        folder, [(person.name, path) for person in _folders(folder) for path in _own_files(person, r"_P00A.+\.pgm")]
    )


def lfw(folder: Path) -> Samples:
    """A folder for each person, of whom those with 11 to 20 images are taken."""
    people = {person.name: _own_files(person, r"_\d{4}\.jpg") for person in _folders(folder)}
    return _image_files(
        folder,
        [(name, path) for name, paths in people.items() if len(paths) in _LFW_IMAGES_PER_PERSON for path in paths],
    )


def cai_matrix(path: Path) -> Samples:
    """A MATLAB file with a 32 x 32 image in each row of ``fea``, column by column, and labels in ``gnd``."""
    pixels, labels = read_variables(path, "fea", "gnd")
    if pixels.shape != (labels.size, _CAI_SIDE**2):
        raise InputError(
            f"expected a row of {_CAI_SIDE**2} pixels in fea for each label in gnd, "
            f"found the shapes {pixels.shape} and {labels.shape}"
        )
    images = pixels.astype(np.float32).reshape(-1, _CAI_SIDE, _CAI_SIDE).transpose(0, 2, 1)
    digest = content_digest([file_digest(path)])
    return _numbered([Image.fromarray(image) for image in images], labels.ravel(), digest)


def digits(_: Path) -> Samples:
    """The 8 x 8 digits that come with scikit-learn, as rows of 64 features."""
    from sklearn.datasets import load_digits

    pixels, labels = load_digits(return_X_y=True)
    return _numbered(pixels, labels, hashlib.sha256(pixels.astype(np.uint8).tobytes()).hexdigest())


def _folders(folder: Path) -> list[Path]:
    return sorted((path for path in folder.iterdir() if path.is_dir()), key=lambda path: path.name)


def _own_files(person: Path, pattern: str) -> list[Path]:
    names = (path.name for path in person.iterdir())
    return [
        person / name
        for name in sorted(names)
        if name.startswith(person.name) and re.fullmatch(pattern, name.removeprefix(person.name))
    ]


def _image_files(folder: Path, files: list[tuple[str, Path]]) -> Samples:
    paths = [path for _, path in files]
    classes, labels = np.unique([name for name, _ in files], return_inverse=True)
    names = [path.relative_to(folder).as_posix() for path in paths]
    digests = [file_digest(path) for path in paths]
    arrangement = value_digest([labels.tolist(), digests])
    return Samples(ImageFiles(paths), names, labels, classes.tolist(), content_digest(digests), arrangement)


def _numbered(values: list[Image.Image] | NDArray[Any], targets: NDArray[Any], digest: str) -> Samples:
    classes, labels = np.unique(targets, return_inverse=True)
    names = [str(row + 1) for row in range(len(labels))]
    return Samples(values, names, labels, [str(name) for name in classes], digest)


@dataclass(frozen=True)
class Layout:
    read: Callable[[Path], Samples]
    holds_images: bool = True


LAYOUTS = {
    "yale": Layout(yale),
    "cropped-yale": Layout(cropped_yale),
    "lfw": Layout(lfw),
    "cai-matrix": Layout(cai_matrix),
    "digits": Layout(digits, holds_images=False),
}
