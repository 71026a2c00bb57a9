"""The upper limit that a likelihood sets if it does not fall away below.

Where it rises to a plateau, as it does for a treatment with no events, its share of that plateau is
the chance of seeing no events. The limit is where that chance is 2.5%, for a level of 95%: for one
trial of rates, the exact conditional confidence limit.

A trial with no events in one arm and only events in the other leaves its intercept free over a
range that grows with the effect. So does the middle of a chain of two one-sided links. Each such
range integrates the chance once more: with k of them the likelihood grows as a power k, and it is
the k-th derivative that has the plateau.
"""

import math
from collections.abc import Callable

import numpy as np

from nmakit.summaries.likelihood import PLATEAU, LogLikelihood

# In units of the outcome's scale.
_STEP, _SMALL_STEP = 2.0, 0.25
_FURTHER = np.array([30.0, 45.0, 60.0])
# The slowest growth is linear, by which the log likelihood gains about log(30 / 20) = 0.4.
_LEVEL_ENOUGH = 0.15
_POWERS = np.arange(1, 21)


def has_plateau(height: LogLikelihood) -> bool:
    """Whether the likelihood neither falls nor grows far below 0."""
    return abs(height(-_FURTHER[0])) < _LEVEL_ENOUGH


def upper_limit(height: LogLikelihood, share: float) -> float:
    """Where the chance of such data has fallen to this share. NaN if it never does."""
    if not height(-_FURTHER[0]) > -_LEVEL_ENOUGH:
        return math.nan
    limit = _crossing(lambda value: height(value) - math.log(share), -_STEP)
    if math.isnan(limit) or has_plateau(height):
        return limit
    power, log_plateau = _growth(height)

    def excess(value: float) -> float:
        # If L is log-concave, L (L' / L)^k is its k-th derivative for k = 1, and otherwise more.
        fall = (height(value - _SMALL_STEP) - height(value + _SMALL_STEP)) / (2 * _SMALL_STEP)
        log_fall = math.log(fall) if fall > 0 else math.nan
        return height(value) + power * log_fall - log_plateau - math.log(share)

    return limit if excess(limit) <= 0 else _crossing(excess, limit)


def _growth(height: LogLikelihood) -> tuple[int, float]:
    """The k for which the likelihood's k-th root is straightest, and its log k-th derivative."""
    roots = np.exp(np.array([height(-far) for far in _FURTHER]) / _POWERS[:, None])
    near, far = (np.diff(roots) / np.diff(_FURTHER)).T
    best = int(np.abs(far / near - 1).argmin())
    power = int(_POWERS[best])
    log_slope = math.log(near[best]) if near[best] > 0 else math.nan
    return power, math.lgamma(power + 1) + power * log_slope


def _crossing(excess: Callable[[float], float], near: float) -> float:
    """Where a falling function is 0, sought in steps from `near`. NaN if that is far out."""
    from scipy.optimize import brentq

    step = _STEP if excess(near) > 0 else -_STEP
    while (excess(near + step) > 0) == (step > 0):
        near += step
        if abs(near) >= PLATEAU:
            return math.nan
    if math.isnan(excess(near) + excess(near + step)):
        return math.nan
    return float(brentq(excess, near, near + step, xtol=1e-3))
