"""Checks of single values. Each takes an argument's name and value, and returns the value as one
of Python's own types."""

import reprlib
from collections.abc import Callable, Hashable, Iterable, Sequence
from numbers import Integral, Real
from os import PathLike
from typing import Any

from nmakit.errors import ArgumentTypeError, ModelError
from nmakit.frozen import FrozenDict
from nmakit.text.words import listed, suggestion

Validator = Callable[[str, Any], Any]

LARGEST = 1e50
"""Beyond any unit of measurement, while the square of a product of two still fits in a float."""

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 80


def refusal(name: str, wanted: str, value: object, *, right_type: bool = False) -> ModelError:
    error = ModelError if right_type else ArgumentTypeError
    return error(f"{name} must be {wanted}, not {_SHORT.repr(value)}.")


def refuse_unknown(given: Iterable[str], known: Sequence[str], subject: str) -> None:
    if unknown := [name for name in given if name not in known]:
        hint = suggestion(str(unknown[0]), known)
        raise ArgumentTypeError(f"{subject} has no option {listed(unknown)}. {hint}")


def is_number(value: object, kind: type = Real) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    if not (whole := is_number(value, Integral)) or value < least:
        raise refusal(name, f"a whole number, at least {least:,}", value, right_type=whole)
    if int(value) > most:
        raise refusal(name, f"at most {most:,}", value, right_type=True)
    return int(value)


def real_number(name: str, value: Any, least: float = -LARGEST, most: float = LARGEST) -> float:
    if not is_number(value):
        raise refusal(name, "a number", value)
    number = int(value) if isinstance(value, Integral) else float(value)
    if not least <= number <= most:
        raise refusal(name, f"a number from {least:g} to {most:g}", value, right_type=True)
    return float(number)


def positive_number(name: str, value: Any) -> float:
    if not (is_number(value) and value > 0):
        raise refusal(name, "a number above 0", value, right_type=is_number(value))
    return real_number(name, value, 1 / LARGEST)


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
    return str(value)


path = of_type(str | PathLike, "a path")


def choice(name: str, value: object, choices: Sequence[str]) -> str:
    if isinstance(value, str) and value in choices:
        return str(value)
    from difflib import get_close_matches

    quoted = listed((f'"{each}"' for each in choices), "or")
    error = refusal(name, f"one of {quoted}", value, right_type=isinstance(value, str))
    if isinstance(value, str) and (close := get_close_matches(value, choices, n=1)):
        raise ModelError(f"{error} Did you mean '{close[0]}'?")
    raise error


def anything(_: str, value: object) -> object:
    return value


def label(name: str, value: Any) -> Any:
    """Any one value, such as a name or a numeric code."""
    if not isinstance(value, Hashable) or _is_collection(value):
        raise refusal(name, "a single value", value)
    return value


def scalar(name: str, value: Any) -> Any:
    """One number or text, as Python's own type if it is NumPy's."""
    if is_number(label(name, value)):
        real_number(name, value)
    return value.item() if hasattr(value, "item") else value


def several(name: str, value: Any, each: Validator = label) -> tuple[Any, ...]:
    """A list of values, for which one value may stand."""
    values = value if _is_collection(value) and not isinstance(value, bytes) else [value]
    return tuple(each(f"Each entry of {name}", entry) for entry in values)


def mapping(name: str, value: Any, each: Validator = label) -> FrozenDict[str, Any]:
    """Anything with `items` will do, such as a row of a frame."""
    if not hasattr(value, "items"):
        raise refusal(name, "a mapping from names to values", value)
    return FrozenDict((str(key), each(f"{name}.{key}", entry)) for key, entry in value.items())


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)
