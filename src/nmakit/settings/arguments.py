"""Checks of what callers pass. Each takes an argument's name and value, and returns it plain."""

import reprlib
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from os import PathLike
from typing import Any

from nmakit.errors import ModelError
from nmakit.text.words import listed

Validator = Callable[[str, Any], Any]

LARGEST = 1e50
"""Beyond any unit of measurement, while the square of a product of two still fits in a float."""

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 80


def refusal(name: str, wanted: str, value: object) -> ModelError:
    return ModelError(f"{name} must be {wanted}, not {_SHORT.repr(value)}.")


def whole_number(name: str, value: object, least: int, most: int = 2**64 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise refusal(name, f"a whole number, at least {least:,}", value)
    if int(value) > most:
        raise refusal(name, f"at most {most:,}", value)
    return int(value)


def real_number(name: str, value: Any, least: float = -LARGEST, most: float = LARGEST) -> float:
    if not is_number(value):
        raise refusal(name, "a number", value)
    number = int(value) if isinstance(value, Integral) else float(value)
    if not least <= number <= most:
        raise refusal(name, f"a number from {least:g} to {most:g}", value)
    return float(number)


def positive_number(name: str, value: Any) -> float:
    if not (is_number(value) and value > 0):
        raise refusal(name, "a number above 0", value)
    return real_number(name, value, 1 / LARGEST)


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def switch(name: str, value: Any) -> bool:
    if isinstance(value, Iterable) or value not in (True, False):
        raise refusal(name, "True or False", value)
    return bool(value)


def of_type(kind: Any, wanted: str) -> Validator:
    def check(name: str, value: object) -> object:
        if not isinstance(value, kind):
            raise refusal(name, wanted, value)
        return value

    return check


def text(name: str, value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise refusal(name, "text", value)
    return value


path = of_type(str | PathLike, "a path")


def choice(name: str, value: object, choices: Iterable[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise refusal(name, f"one of {listed(map(repr, choices))}", value)
    return value


def label(name: str, value: object) -> object:
    """A name, which may be a numeric code."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise refusal(name, "a single value", value)
    return value


def several(name: str, value: object, each: Validator = label) -> list[Any]:
    """One value stands for a list of it."""
    many = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    values = value if many and isinstance(value, Iterable) else [value]
    return [each(f"Each of {name}", entry) for entry in values]


def mapping(name: str, value: Any, each: Validator = label) -> dict[str, Any]:
    """Anything with `items` will do, such as a row of a frame."""
    if not hasattr(value, "items"):
        raise refusal(name, "a mapping from names to values", value)
    return {str(key): each(f"{name} {key}", entry) for key, entry in value.items()}
