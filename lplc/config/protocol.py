"""What a config's ``protocol`` may say."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from lplc.config.sections import MOST_SPLITS, FieldError, Section, Text
from lplc.data.corruption import Kind
from lplc.features.grey import Side

Metric = Literal["accuracy", "balanced_accuracy"]
# A protocol has exactly one of these keys.
TRAINING_RULES = ("train_per_class", "train_fraction", "first_per_class", "split_files", "split")
# The keys of a protocol that have no say in which samples a split holds.
BESIDE_SPLITS = {"splits", "metric", "second_metric", "tune", "folds", "search", "corrupt"}
FILLS = ("noise", "black")  # any other `fill` is the path of an image


class Corrupt(Section):
    """Which images are damaged before the feature steps, and how."""

    kind: Kind
    share: Annotated[float, Field(ge=0, le=1)]
    fill: Text = "noise"
    part: Literal["test", "train", "both"] = "test"
    size: Annotated[list[Side], Field(min_length=2, max_length=2)] | None = None  # to resize an image to first

    def describe(self, share: str = "") -> str:
        """Return a sentence for a table's note. ``share`` has words for a share that varies."""
        images = {"test": "test image", "train": "training image", "both": "image"}[self.part]
        if self.size:
            images += f", resized to {self.size[0]} x {self.size[1]}"
        fill = self.fill if self.fill in FILLS else f"the image {Path(self.fill).name}"
        what = "of the pixels, at random places, is" if self.kind == "pixels" else "of the area, in one block, is"
        return (
            f"In each {images}, {share or f'{100 * self.share:g}%'} {what} replaced by {fill} before the feature steps."
        )


class Protocol(Section):
    """How the samples are split, how a split is scored, and how parameters are searched."""

    train_per_class: PositiveInt | None = None
    train_fraction: Annotated[float, Field(gt=0, lt=1)] | None = None
    first_per_class: PositiveInt | None = None
    split_files: Text | None = None
    split: Literal["official"] | None = None
    use_validation: bool | None = None
    keep_together: Literal["copies", "near_copies"] | None = None
    corrupt: Corrupt | None = None
    splits: Annotated[int, Field(ge=1, le=MOST_SPLITS)] | None = None
    seed: NonNegativeInt = 0
    metric: Metric = "accuracy"
    second_metric: Metric | None = None
    tune: Literal["per-split"] | None = None
    folds: Annotated[int, Field(ge=2, le=1000)] | None = None
    search: Literal["staged", "full", "by-axis", "race"] | None = None

    @property
    def has_one_split(self) -> bool:
        """Whether its rule gives one split, whatever the seed."""
        return bool(self.split or self.first_per_class)

    @property
    def corruption(self) -> Corrupt | None:
        """What is done to the images. A share of 0 is nothing."""
        return self.corrupt if self.corrupt and self.corrupt.share else None

    @property
    def training_corruption(self) -> Corrupt | None:
        """What is done to the training images. It is all of the corruption that a search or a model may see."""
        return self.corruption if self.corrupt and self.corrupt.part != "test" else None

    @model_validator(mode="after")
    def _one_training_rule(self) -> Self:
        given = [rule for rule in TRAINING_RULES if getattr(self, rule) is not None]
        if not given:
            raise ValueError(f"needs one of {', '.join(TRAINING_RULES)}")
        if len(given) > 1:
            raise ValueError(f"has both {given[0]} and {given[1]}. Keep one; null removes an inherited one")
        if self.split is None and self.use_validation is not None:
            raise FieldError(("use_validation",), "needs `split: official`. null removes it")
        if self.has_one_split and self.splits not in (None, 1):
            only = "there is one official split" if self.split else "first_per_class gives one split"
            raise FieldError(("splits",), f"is {self.splits}, but {only}. null removes it")
        # The defaults that depend on other keys. The model is frozen, hence __setattr__.
        if self.split is not None:
            object.__setattr__(self, "use_validation", self.use_validation is not False)
        if self.splits is None and self.split_files is None:
            object.__setattr__(self, "splits", 1 if self.has_one_split else 10)
        if self.second_metric == self.metric:
            object.__setattr__(self, "second_metric", None)
        return self
