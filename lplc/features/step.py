"""The kinds of feature steps. A step's fields are its options in the config."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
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

    def needing_only(self, side: int) -> Self:
        """Return the same images, of which large JPEG files are decoded smaller, with no side below ``side``."""


Extractor = Callable[[Images], Matrix]


class Step(BaseModel):
    """One entry of a config's ``features``. It is a ``RowStep``, an ``ImageStep`` or a ``Join``."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    name: ClassVar[str]
    libraries: ClassVar[tuple[str, ...]] = ("numpy",)  # those whose release can change the result
    # Whether its result is worth a place in the cache. The other steps are applied whenever rows are read.
    costly: ClassVar[bool] = False
    runs_user_code: ClassVar[bool] = False  # which the command's own process never does

    @abstractmethod
    def describe(self) -> str:
        """Return a few words for a table's note."""

    @property
    def label(self) -> str:
        """Its name in a config."""
        return self.name

    @property
    def cache_name(self) -> str:
        """How the names of its folders in the cache start."""
        return self.name

    @property
    def takes_images(self) -> bool:
        """Whether it is given images, and not rows."""
        return False

    def parts(self) -> list["Step"]:
        """Return the steps that do the work: this one, or those within a join."""
        return [self]

    def stated(self) -> dict[str, Any]:
        """Return it as a config states it: its name, with its options."""
        return {self.name: self.model_dump(exclude_none=True)}

    def width(self, n_given: int | None) -> int | None:
        """Return the number of features that it makes of ``n_given``. None is a number that only running can tell."""
        return n_given

    def require_packages(self) -> None:
        """Raise ``InputError`` if it needs an extra that is not installed."""

    def identity(self, *, may_download: bool = True) -> dict[str, Any]:
        """Return all that decides its result, beside its input and its state: options, code and library versions."""
        source = source_digest(type(self).__module__, "lplc.features")
        versions = {name: metadata.version(name) for name in self.libraries}
        # The pipeline sees to these two, so that a codebook and an image's features serve with and without a mirror.
        options = self.model_dump(exclude={"fit_on", "mirror"})
        return {"step": self.name, "options": options, "source": source, **versions}


def parts_of(*lists: Sequence[Step]) -> list[Step]:
    """Return all steps of these lists, with each join replaced by the steps within it."""
    return [part for steps in lists for step in steps for part in step.parts()]


class Learning(Step):
    """A step that is fitted to samples."""

    learns: ClassVar[str]  # what, for a table's note
    takes_labels: ClassVar[bool] = False  # if so, `fit` is given those of a training part, and never any others

    fit_on: Literal["train", "all"] = "train"

    def check(self, n_samples: int, n_features: int | None) -> None:
        """Raise ``InputError`` if data of this shape cannot serve."""

    @abstractmethod
    def fit(self, values: Any, labels: np.ndarray | None = None) -> State:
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

    mirror: bool = False  # the features are the mean of the image's and its mirror image's

    @property
    def takes_images(self) -> bool:
        return True

    def describe(self) -> str:
        return self.describe_features() + (", averaged with the mirror image's" if self.mirror else "")

    @abstractmethod
    def describe_features(self) -> str:
        """Return a few words on what it takes from one image."""

    def mirrored(self, image: Image.Image) -> Image.Image:
        """Return a new image in which left and right are swapped."""
        return ImageOps.mirror(image)

    @abstractmethod
    def extractor(self, state: State) -> Extractor:
        """Return the function from images to their rows. It is sent to worker processes, which have one thread each."""

    def remembering(self, n_images: int, folder: Callable[[], Path]) -> Self:
        """Return the step for many fits on so many images. It may keep what the fits share in the ``folder()``."""
        return self

    def most_workers(self) -> int | None:
        """Return the most processes that may extract at once, or None for no limit."""
        return None

    def chunk_size(self) -> int | None:
        """Return how many images to hand a worker at a time, if the usual number would take too long."""
        return None


class Shrinking(ImageStep):
    """An image step that shrinks a photo before it looks at it."""

    fast_jpeg: bool = False

    def decoded_for(self, images: Images, side: int) -> Images:
        """With ``fast_jpeg``, spare the decoding of what is lost anyway in shrinking the images to ``side`` pixels."""
        # Twice the side leaves the last halving to the step's own filter.
        return images.needing_only(2 * side) if self.fast_jpeg else images


class ImageByImage(ImageStep):
    """An image step that treats each image by itself."""

    @abstractmethod
    def row(self, image: Image.Image, state: State) -> np.ndarray:
        """Return the (width,) features of one image."""

    def extractor(self, state: State) -> Extractor:
        return lambda images: np.array([self.row(image, state) for image in images], dtype=np.float32)
