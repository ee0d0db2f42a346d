"""The kinds of feature steps. A step's fields are its options in the config."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from importlib import metadata
from typing import Annotated, Any, ClassVar, Literal, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field

from lplc.sources import source_digest

MOST_FEATURES = 2**20

Matrix = NDArray[np.float32]  # features have a row for each sample
State = dict[str, np.ndarray]  # what a step has learned or drawn
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class NotCachedError(Exception):
    """Something would have to be computed or downloaded, and that was not allowed."""


class Images(Protocol):
    """Images in the mode L, F or RGB, with levels from 0 to 255. ``lplc.data.images.Images`` fits this."""

    @property
    def digests(self) -> Sequence[str]:
        """A digest of each image's content."""

    def __len__(self) -> int:
        """Count the images."""

    def __iter__(self) -> Iterator[Image.Image]:
        """Decode the images one at a time."""

    def take(self, positions: Collection[int]) -> Self:
        """Return the images at these positions, still undecoded."""


Extractor = Callable[[Images], Matrix]


class Step(BaseModel):
    """One entry of a config's ``features``. Each is a ``RowStep`` or an ``ImageStep``, and may also be ``Learning``."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    name: ClassVar[str]
    libraries: ClassVar[tuple[str, ...]] = ("numpy",)  # those whose release can change the result
    # Whether its result is worth a place in the cache. The other steps are applied whenever rows are read.
    costly: ClassVar[bool] = False

    @abstractmethod
    def describe(self) -> str:
        """Return a few words for a table's note."""

    def width(self, n_given: int | None) -> int | None:
        """Return the number of features that it makes of ``n_given``. None is a number that only running can tell."""
        return n_given

    def require_packages(self) -> None:
        """Raise ``InputError`` if it needs an extra that is not installed."""

    def identity(self, *, may_download: bool = True) -> dict[str, Any]:
        """Return all that decides its result, beside its input and its state: options, code and library versions."""
        source = source_digest(type(self).__module__, "lplc.features")
        versions = {name: metadata.version(name) for name in self.libraries}
        return {"step": self.name, "options": self.model_dump(exclude={"fit_on"}), "source": source, **versions}


class Learning(Step):
    """A step that is fitted to samples, without their labels."""

    learns: ClassVar[str]  # what, for a table's note

    fit_on: Literal["train", "all"] = "train"

    def check(self, n_samples: int, n_features: int | None) -> None:
        """Raise ``InputError`` if data of this shape cannot serve."""

    @abstractmethod
    def fit(self, values: Any) -> State:
        """Learn from images, or from a (n_samples, n_features) matrix that it may overwrite."""


class RowStep(Step):
    """A step from features to features, which treats each row by itself."""

    @abstractmethod
    def apply(self, rows: Matrix, state: State) -> Matrix:
        """Return a new (n_rows, width) matrix, and leave the given rows unchanged."""

    def fitted_width(self, n_given: int, state: State) -> int:
        """Return ``width``, where that may depend on what the step has learned."""
        return self.width(n_given) or n_given

    def draw(self, n_features: int) -> State:
        """Return the state of a step that learns nothing, such as its random numbers."""
        return {}


class ImageStep(Step):
    """A step from images to features."""

    libraries: ClassVar[tuple[str, ...]] = ("numpy", "pillow")
    costly: ClassVar[bool] = True

    @abstractmethod
    def extractor(self, state: State) -> Extractor:
        """Return the function from images to their rows. It is sent to worker processes, which have one thread each."""

    def most_workers(self) -> int | None:
        """Return the most processes that may extract at once, or None for no limit."""
        return None


class ImageByImage(ImageStep):
    """An image step that treats each image by itself."""

    @abstractmethod
    def row(self, image: Image.Image, state: State) -> np.ndarray:
        """Return the (width,) features of one image."""

    def extractor(self, state: State) -> Extractor:
        return lambda images: np.array([self.row(image, state) for image in images], dtype=np.float32)
