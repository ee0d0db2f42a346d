"""The values of one axis of a grid: where a search starts, and which new numbers lie beyond and between them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e300


def is_scale(name: str, values: Sequence[Any]) -> bool:
    """Tell whether the axis is numeric, and so has values between and beyond its own."""
    return len({value for value in values if is_number(value) and value > 0}) > 1 and "random_state" not in name


def nearest(values: Sequence[Any], wanted: Any) -> Any:
    """Return the value that is nearest to ``wanted``, by ratio, or the middle one if they cannot be compared."""
    if wanted in values:
        return values[values.index(wanted)]
    positive = sorted((value for value in values if is_number(value) and value > 0), reverse=True)
    if not (positive and is_number(wanted) and wanted > 0):
        return values[len(values) // 2]
    # Of two equally near values the larger is taken: a stronger penalty is the safer one.
    return min(positive, key=lambda value: round(abs(math.log(value / wanted)), 9))


def sides(values: Iterable[Any], value: Any) -> tuple[list[Any], list[Any]]:
    """Return the numbers below a number and those above it, the nearest first."""
    numbers = sorted(set(filter(is_number, values)))
    return [other for other in reversed(numbers) if other < value], [other for other in numbers if other > value]


def beyond(values: Sequence[Any], value: Any) -> list[Any]:
    """Return one more step of the same ratio, if the value is at an end of the values."""
    if not is_number(value) or value <= 0:
        return []
    below, above = sides(values, value)
    inner = [] if below and above else [other for other in (*below, *above)[:1] if other > 0]
    return _new([value / other * value for other in inner], values)


def between(values: Sequence[Any], value: Any) -> list[Any]:
    """Return the geometric means of the value and its two neighbours."""
    if not is_number(value) or value <= 0:
        return []
    near = [side[0] for side in sides(values, value) if side and side[0] > 0]
    middles = _new([math.sqrt(value) * math.sqrt(other) for other in near], values)
    return [middle for middle in middles if min(value, *near) < middle < max(value, *near)]


def _new(numbers: list[float], values: Sequence[Any]) -> list[Any]:
    """Round the numbers to one digit where that is within 15%, or else to two, and keep those that the values lack.

    On an axis without floats they become whole numbers.
    """
    pairs = [(exact, float(f"{exact:.0e}")) for exact in numbers if exact > 0 and is_number(exact)]
    rounded = [short if abs(short / exact - 1) < 0.15 else float(f"{exact:.1e}") for exact, short in pairs]
    if not any(isinstance(value, float) for value in values):
        rounded = [max(1, round(number)) for number in rounded]
    return [number for number in rounded if number not in values]
