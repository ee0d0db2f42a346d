"""Apply fitted steps to new samples, as a model does. Nothing is cached."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from lplc.features.extraction import Mirrored
from lplc.features.join import Join, side_by_side
from lplc.features.step import ImageStep, Matrix, RowStep, State, Step


def function_of(steps: Sequence[tuple[Step, State]]) -> Callable[[Any], Matrix]:
    """Return the function that takes images or rows through these steps, each with its state."""
    functions = [_function_of_one(step, state) for step, state in steps]
    return lambda samples: reduce(lambda values, function: function(values), functions, samples)


def _function_of_one(step: Step, state: State) -> Callable[[Any], Matrix]:
    if isinstance(step, Join):
        branches = [function_of(branch) for branch in step.unpacked(state)]
        return lambda values: side_by_side([branch(values) for branch in branches])
    if isinstance(step, RowStep):
        return partial(step.apply, state=state)
    assert isinstance(step, ImageStep)
    extractor = step.extractor(state)
    if step.mirror:
        return lambda images: (extractor(images) + extractor(Mirrored(images, step))) / 2
    return extractor
