"""Checks of the numbers that callers pass."""

import math
from numbers import Integral, Real

from nmakit.errors import ModelError


def whole_number(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ModelError(f"{name} must be a whole number, at least {least}, not {value!r}.")
    return int(value)


def real_number(name: str, value: object, least: float = -math.inf) -> float:
    if not isinstance(value, Real) or not math.isfinite(value) or float(value) < least:
        bound = "" if least == -math.inf else f", at least {least}"
        raise ModelError(f"{name} must be a number{bound}, not {value!r}.")
    return float(value)
