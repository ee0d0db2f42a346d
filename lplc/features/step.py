"""The kinds of feature steps. A step's fields are its options in the config."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import metadata
from typing import Annotated, Any, ClassVar, Literal, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field

from lplc.sources import source_digest

MOST_FEATURES = 2**20

Matrix = NDArray[np.float32]
State = dict[str, NDArray[Any]]  # what a step has learned or drawn
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class NotCachedError(Exception):
    """Something would have to be computed or downloaded, and that was not allowed."""


class Images(Protocol):
    """Images in the mode L, F or RGB, with levels from 0 to 255."""

    @property
    def digests(self) -> Sequence[str]: ...

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Image.Image]: ...

    def take(self, positions: Iterable[int]) -> Self: ...


Extractor = Callable[[Images], Matrix]


class Step(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    name: ClassVar[str]
    libraries: ClassVar[tuple[str, ...]] = ("numpy",)  # those whose release can change the result
    source: ClassVar[str]

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        # Taken at import, because the files may be edited while this process goes on running the old code.
        cls.source = source_digest(cls.__module__, "lplc.features")

    @abstractmethod
    def describe(self) -> str:
        """A few words for a table's note."""

    def width(self, n_given: int | None) -> int | None:
        """The number of features that it makes of so many. None is a number that only running can tell."""
        return n_given

    def require_packages(self) -> None:
        """Raise ``InputError`` if it needs an extra that is not installed."""

    def identity(self, *, may_download: bool = True) -> dict[str, Any]:
        """All that its result depends on, beside its input and its state."""
        versions = {name: metadata.version(name) for name in self.libraries}
        return {"step": self.name, "options": self.model_dump(exclude={"fit_on"}), "source": self.source, **versions}


class Learning(Step):
    """A step that is fitted to samples, without their labels."""

    learns: ClassVar[str]  # what, for a table's note

    fit_on: Literal["train", "all"] = "train"

    def check(self, n_samples: int, n_features: int | None) -> None:
        """Raise ``InputError`` if data of this shape cannot serve."""

    @abstractmethod
    def fit(self, values: Any) -> State:
        """From images, or from a matrix that it may overwrite."""


class RowStep(Step):
    """From features to features, each row by itself."""

    # Whether its result is worth a place in the cache. The others are applied whenever rows are read.
    costly: ClassVar[bool] = False

    @abstractmethod
    def apply(self, rows: Matrix, state: State) -> Matrix:
        """The given rows stay unchanged."""

    def draw(self, n_features: int) -> State:
        """The state of a step that learns nothing."""
        return {}


class ImageStep(Step):
    """From images to features."""

    libraries: ClassVar[tuple[str, ...]] = ("numpy", "pillow")

    @abstractmethod
    def extractor(self, state: State) -> Extractor:
        """A function for worker processes, which each have one thread."""

    def most_workers(self) -> int | None:
        return None


class ImageByImage(ImageStep):
    @abstractmethod
    def row(self, image: Image.Image, state: State) -> NDArray[Any]:
        """The features of one image."""

    def extractor(self, state: State) -> Extractor:
        return lambda images: np.array([self.row(image, state) for image in images], dtype=np.float32)
