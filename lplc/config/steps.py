"""How a config names a feature step."""

from typing import Annotated, Any

from pydantic import BeforeValidator, PlainSerializer, ValidationError

from lplc.config.sections import FieldError, locate, refuse_unknown
from lplc.errors import unknown
from lplc.features import STEPS
from lplc.features.join import Join
from lplc.features.step import Step
from lplc.plugins.finding import is_user_method
from lplc.plugins.user_step import user_step

_DEEPEST_JOIN = 4


def _step(given: Any, depth: int, *, may_be_users: bool) -> Step:
    """Make a feature step from its name, or from a mapping of its name to its options. It lies in ``depth`` joins."""
    if isinstance(given, str):
        given = {given: None}
    if not isinstance(given, dict) or len(given) != 1:
        raise ValueError("must be a step's name, or one name with its options, as in `pixels: {size: [32, 32]}`")
    ((name, options),) = given.items()
    if name not in STEPS and not is_user_method(name):
        raise ValueError(
            f"{unknown('feature step', name, STEPS)}. One of your own has the form my_module:MyTransformer"
        )
    if name not in STEPS and not may_be_users:
        raise ValueError(f"{name} is not one of lplc's own steps")
    if name == Join.name:
        return _join(options, depth + 1, may_be_users=may_be_users)
    try:
        return _built_in(name, options) if name in STEPS else user_step(name, options)
    except ValidationError as error:
        path, problem = locate(error)
        raise FieldError((name, *path), problem) from error


def _built_in(name: str, options: Any) -> Step:
    if isinstance(options, dict):
        refuse_unknown("option", options, STEPS[name].model_fields, below=(name,))
        options = {key: value for key, value in options.items() if value is not None}
    return STEPS[name].model_validate({} if options is None else options)


def _join(given: Any, depth: int, *, may_be_users: bool) -> Join:
    if not (isinstance(given, list) and len(given) > 1 and all(isinstance(branch, list) for branch in given)):
        problem = "must be two or more lists of steps, as in [[spatial_pyramid], [color_histogram, sqrt]]"
        raise FieldError((Join.name,), problem)
    if depth > _DEEPEST_JOIN:
        raise FieldError((Join.name,), f"makes over {_DEEPEST_JOIN} joins within each other, which is the limit")
    branches: list[list[Step]] = [[] for _ in given]
    for number, branch in enumerate(given):
        for position, step in enumerate(branch):
            try:
                branches[number].append(_step(step, depth, may_be_users=may_be_users))
            except ValueError as error:
                raise FieldError((Join.name, number, position, *getattr(error, "path", ())), str(error)) from error
    return Join(branches=branches)


_AS_STATED = PlainSerializer(lambda step: step.stated())
FeatureStep = Annotated[Step, BeforeValidator(lambda given: _step(given, 0, may_be_users=True)), _AS_STATED]
# Checking a user's step imports its module, which reading a stranger's file must never do.
BuiltInStep = Annotated[Step, BeforeValidator(lambda given: _step(given, 0, may_be_users=False)), _AS_STATED]
