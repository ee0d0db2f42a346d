"""A loaded data set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from PIL import Image

from lplc.errors import InputError


@dataclass(frozen=True)
class ImageFiles:
    """Images that are decoded one at a time, as they are used."""

    paths: Sequence[Path]

    def __len__(self) -> int:
        return len(self.paths)

    def __iter__(self) -> Iterator[Image.Image]:
        for path in self.paths:
            try:
                with Image.open(path) as image:
                    image.load()
            except (OSError, ValueError) as error:
                raise InputError(f"{path} is not a readable image ({error})") from error
            yield image


@dataclass(frozen=True)
class Samples:
    """Samples in the loader's sorted order, on which the splits depend."""

    values: ImageFiles | list[Image.Image] | NDArray[Any]  # images, or a row of features for each sample
    names: list[str]
    labels: NDArray[Any]  # positions in `classes`
    classes: list[str]
    digest: str
    arrangement: str | None = None  # where file names give the labels and the order: a digest of both
