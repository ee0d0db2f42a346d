"""What a config may say of its data. The line below each key is that key's entry in the site's reference."""

import re
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from lplc.config.sections import FieldError, Section, Text
from lplc.data.checks import Finding
from lplc.data.named.manifests import manifests
from lplc.data.tables.options import Options
from lplc.errors import unknown
from lplc.features.grey import Side

_USERS_LOADERS = {"images": "a folder of images, or a list of them", "table": "a .mat, .npz or .csv file"}

# The keys of `dataset` that each of them takes, beside the path.
_LOADER_OPTIONS = {
    "images": [
        "test",
        "exclude",
        "folder",
        "class_depth",
        "class_pattern",
        "samples",
        "labels",
        "delimiter",
        "skip_rows",
    ],
    "table": ["test", *Options.model_fields, "image_shape"],
}


class QueryOptions(Section, Options):
    """How to read a table or a list of images. ``lplc predict`` takes these keys of ``dataset`` too."""

    folder: Text | None = None
    """For a list of images: the folder that holds them."""


class Subset(Section):
    """How much of a named set is taken. Classes and samples come in the order of their names' SHA-256 digests."""

    classes: Annotated[int, Field(ge=2)] | None = None
    """Take at most so many classes."""
    per_class: Annotated[int, Field(ge=1)] | None = None
    """Take at most so many samples of each class, and as many again of a test part."""


class Dataset(QueryOptions):
    """Where the samples come from."""

    loader: str
    """A name from ``lplc data list``, or ``images`` or ``table`` for your own data."""
    path: Text | None = None
    """Your folder or file, or a particular copy of a named set."""
    test: Text | None = None
    """A second folder, list or table, as the official test part."""
    class_depth: Annotated[int, Field(ge=1)] | None = None
    """For ``images``: how many levels of folders name a class."""
    class_pattern: Text | None = None
    """For ``images``: a regular expression whose one group finds the class in a file's name."""
    image_shape: list[Side] | None = None
    """``[height, width]``, each at most 512, to read the rows of a table or of a named set as images."""
    accept: list[Finding] | None = None
    """The findings of the data check that are as you mean them. Its message names each one."""
    subset: Subset | None = None
    """Take only a fixed part of a named set."""

    @field_validator("class_pattern")
    @classmethod
    def _one_group(cls, pattern: str) -> str:
        try:
            n_groups = re.compile(pattern).groups
        except (re.error, OverflowError) as error:
            raise ValueError(f"is no regular expression: {error}") from error
        if n_groups != 1:
            raise ValueError(r"must have one pair of brackets around the class, as in '(.+)_\d+'. (?:...) is not one")
        return pattern

    @field_validator("image_shape", mode="before")
    @classmethod
    def _two_sides(cls, shape: Any) -> Any:
        if not isinstance(shape, list) or len(shape) != 2:
            raise ValueError("must be [height, width], of a grey image")
        return shape

    @model_validator(mode="after")
    def _known_loader(self) -> Self:
        if self.loader not in (loaders := [*manifests(), *_USERS_LOADERS]):
            raise FieldError(("loader",), unknown("loader", self.loader, loaders))
        if self.is_user_data and self.path is None:
            raise FieldError(("path",), f"is missing: the loader {self.loader} needs {_USERS_LOADERS[self.loader]}")
        if not self.is_user_data and self.path is not None and manifests()[self.loader].location is None:
            raise FieldError(("path",), f"{self.loader} comes with a package and takes no path")
        if self.is_user_data and self.subset:
            raise FieldError(("subset",), f"is for named sets, and not for the loader {self.loader}. null removes it")
        for option, value in self:
            takers = [loader for loader, options in _LOADER_OPTIONS.items() if option in options]
            if option == "image_shape" and not (self.is_user_data or manifests()[self.loader].holds_images):
                continue  # a named set of plain rows, such as the digits
            if value is not None and takers and self.loader not in takers:
                raise FieldError((option,), f"is an option of the loader {' or '.join(takers)} only. null removes it")
        return self

    @property
    def is_user_data(self) -> bool:
        """Whether it is the user's folder or file, and not a named set with a manifest."""
        return self.loader in _USERS_LOADERS

    @property
    def holds_images(self) -> bool:
        if self.image_shape is not None:
            return True
        return self.loader == "images" if self.is_user_data else manifests()[self.loader].holds_images

    def differs_from(self, other: "Dataset") -> bool:
        """All copies of a named set hold the same data."""
        return (
            self.model_copy(update={"accept": other.accept}) != other
            if self.is_user_data
            else (self.loader, self.subset) != (other.loader, other.subset)
        )
