"""Numbers needed to treat, from a risk difference and its interval (Altman 1998).

Where the difference may be 0, the interval runs out through infinity and comes back in the other
direction. A mean, or quantiles of 1 / difference, would hide that.
"""

import math

import numpy as np

from nmakit.arrays import objects
from nmakit.summaries.columns import Columns
from nmakit.summaries.summary import Summary
from nmakit.text.numbers import number


def needed_to_treat(difference: Summary) -> Columns:
    """`nnt` is signed like the difference: patients treated for one more event, or one fewer."""
    median, lower, upper = difference.median, difference.lower, difference.upper
    nnt = np.divide(1, median, out=np.full(len(median), np.nan), where=median != 0)
    texts = [in_words(*each) for each in zip(median, lower, upper, strict=True)]
    return {"nnt": nnt, "nnt_text": objects(texts)}


def limits_in_words(lower: float, upper: float) -> str:
    """From the one limit on a difference that has no estimate; "" unless it rules out 0."""
    if not (lower > 0 or upper < 0):
        return ""
    return f"at most {_with_direction(lower if lower > 0 else upper)}"


def in_words(median: float, lower: float, upper: float) -> str:
    if lower == upper == 0:
        return ""
    far, near = (upper, lower) if median > 0 else (lower, upper)
    if lower < 0 < upper:
        limits = f"{_with_direction(far)} to ∞ to {_with_direction(near)}"
    else:
        limits = f"{_patients(far)} to {_patients(near)}"
    return f"{_with_direction(median)} ({limits})"


def _patients(difference: float) -> str:
    patients = 1 / abs(difference) if difference else math.inf
    return number(patients, 2)


def _with_direction(difference: float) -> str:
    return f"{_patients(difference)} for one {'more' if difference > 0 else 'fewer'}"
