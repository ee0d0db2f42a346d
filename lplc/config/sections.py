"""What all parts of a config share: strict types, and errors that name their key."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from lplc.errors import shown, unknown_key

MOST_SPLITS = 10_000
MOST_TASKS = 200_000
KeyPath = tuple[str | int, ...]


class FieldError(ValueError):
    """A mistake at a key below the section that found it."""

    def __init__(self, path: KeyPath, problem: str) -> None:
        super().__init__(problem)
        self.path = path


def locate(error: ValidationError) -> tuple[KeyPath, str]:
    """Return the key and the description of the first mistake."""
    first = error.errors()[0]
    cause = first.get("ctx", {}).get("error")
    if cause is not None:
        return (*first["loc"], *getattr(cause, "path", ())), str(cause)
    if first["type"] == "missing":
        return first["loc"], "is missing"
    if first["type"] in ("too_short", "string_too_short") and not first["input"]:
        return first["loc"], "must not be empty"
    is_mapping = first["type"] in ("model_type", "dict_type")
    expected = "must be a mapping" if is_mapping else first["msg"].replace("Input should", "must")
    return first["loc"], f"{expected}, not {shown(first['input'])}"


def dotted(key: KeyPath) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key).removeprefix(".")


def value_text(value: Any) -> str:
    """Write a value as a config might have it."""
    if isinstance(value, list):
        return f"[{', '.join(map(value_text, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {value_text(item)}' for key, item in value.items())}}}"
    if isinstance(value, float):
        return f"{value:.12g}"
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def spelt_out(params: Mapping[str, Any]) -> str:
    """Write parameters for a sentence, as in ``lambda 0.1, max_iter 3``."""
    return ", ".join(f"{key} {value_text(value)}" for key, value in params.items())


def refuse_unknown(kind: str, names: Iterable[str], valid: Iterable[str], below: KeyPath = ()) -> None:
    choices = list(valid)
    for name in names:
        if name not in choices:
            raise FieldError((*below, name), unknown_key(kind, name, choices))


def number_as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


Text = Annotated[str, BeforeValidator(number_as_text), Field(min_length=1)]
Percent = Annotated[float, Field(ge=0, le=100)]


class Section(BaseModel):
    """A mapping in a config. An unknown key is an error, and a key that is null counts as absent."""

    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        refuse_unknown("key", given, cls.model_fields)
        return {key: value for key, value in given.items() if value is not None}


def _axes(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    for key, values in given.items():
        if values is not None and not (isinstance(values, list) and values):
            raise FieldError((key,), f"must be a list of one value or more, as in [0.1, 1, 10], not {shown(values)}")
    return {key: values for key, values in given.items() if values is not None}


def _no_alias(axes: dict[str, list[Any]]) -> dict[str, list[Any]]:
    if {"lam", "lambda"} <= axes.keys():
        raise FieldError(("lam",), "is another name for lambda, which is set too. Write lambda")
    return axes


# The values to try, by parameter.
Axes = Annotated[dict[str, list[Any]], BeforeValidator(_axes), AfterValidator(_no_alias)]
