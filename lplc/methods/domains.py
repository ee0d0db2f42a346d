"""The values that a parameter may take, in a form that can both check a value and describe itself."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Domain:
    text: str  # completes "must be ..."
    contains: Callable[[Any], bool]
    # One spelling for equal values, so that 1000 and 1e3 are the same setting.
    canonical: Callable[[Any], Any] = lambda value: value


def _is_number(value: Any) -> bool:
    number: Any = value.item() if isinstance(value, np.generic) else value
    is_real = isinstance(number, Real) and not isinstance(number, bool)
    return is_real and abs(number) <= sys.float_info.max


def whole(minimum: int) -> Domain:
    return Domain(
        f"a whole number from {minimum}",
        lambda value: _is_number(value) and value >= minimum and value == int(value),
        int,
    )


def one_of(*choices: str) -> Domain:
    return Domain(
        f"{', '.join(choices[:-1])} or {choices[-1]}", lambda value: isinstance(value, str) and value in choices
    )


def optional(domain: Domain) -> Domain:
    return Domain(
        f"{domain.text}, or unset",
        lambda value: value is None or domain.contains(value),
        lambda value: None if value is None else domain.canonical(value),
    )


POSITIVE = Domain("a number above 0", lambda value: _is_number(value) and value > 0, float)
NON_NEGATIVE = Domain("a number from 0", lambda value: _is_number(value) and value >= 0, float)
SEED = Domain(
    "a whole number from 0 to 2**32 - 1, or unset",
    lambda value: (
        value is None
        or isinstance(value, np.random.RandomState)
        or (isinstance(value, Integral) and not isinstance(value, bool) and 0 <= int(value) < 2**32)
    ),
)
PRECISION = Domain(
    "auto, float32 or float64",
    lambda value: (
        isinstance(value, str | type | np.dtype) and value in ("auto", "float32", "float64", np.float32, np.float64)
    ),
)
