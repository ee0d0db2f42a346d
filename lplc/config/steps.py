"""How a config names a feature step."""

from typing import Annotated, Any

from pydantic import BeforeValidator, PlainSerializer, ValidationError

from lplc.config.sections import FieldError, locate, refuse_unknown
from lplc.errors import unknown
from lplc.features import STEPS
from lplc.features.step import Step


def _step(given: Any) -> Step:
    """Make a feature step from its name, or from a mapping of its name to its options."""
    if isinstance(given, str):
        given = {given: None}
    if not isinstance(given, dict) or len(given) != 1:
        raise ValueError("must be a step's name, or one name with its options, as in `pixels: {size: [32, 32]}`")
    ((name, options),) = given.items()
    if name not in STEPS:
        raise ValueError(unknown("feature step", name, STEPS))
    if isinstance(options, dict):
        refuse_unknown("option", options, STEPS[name].model_fields, below=(name,))
        options = {key: value for key, value in options.items() if value is not None}
    try:
        return STEPS[name].model_validate({} if options is None else options)
    except ValidationError as error:
        path, problem = locate(error)
        raise FieldError((name, *path), problem) from error


FeatureStep = Annotated[
    Step, BeforeValidator(_step), PlainSerializer(lambda step: {step.name: step.model_dump(exclude_none=True)})
]
