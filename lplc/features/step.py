"""The base of feature steps."""

from abc import abstractmethod
from typing import Any, ClassVar

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict


class Step(BaseModel):
    """A step's fields are its options in the config."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    name: ClassVar[str]
    takes_images: ClassVar[bool] = False

    @abstractmethod
    def apply(self, values: Any) -> NDArray[Any]:
        """Images, or rows of features, to rows of features."""

    @abstractmethod
    def describe(self) -> str:
        """A few words for a table's note."""
