"""Holm's step-down adjustment for multiple testing."""

import numpy as np

from nmakit.arrays import Bools, Floats


def holm(p: Floats, reserved: Floats | float = 0.0) -> Floats:
    """Adjusted p-values. A NaN is no test, and stays NaN.

    Args:
        reserved: The fixed share of alpha of each test that has one, and otherwise 0. Without
            any, this is the usual unweighted method.
    """
    adjusted, left, level = np.full(len(p), np.nan), np.isfinite(p), 0.0
    while left.any():
        needed = p[left] / alpha_shares(left, reserved)[left]
        rejected = np.flatnonzero(left)[needed.argmin()]
        adjusted[rejected] = level = min(max(level, needed.min()), 1.0)
        left[rejected] = False
    return adjusted


def alpha_shares(left: Bools, reserved: Floats | float = 0.0) -> Floats:
    """Each test's part of alpha: those that are `left` divide what is not `reserved` equally."""
    fixed = reserved * left
    equal = left & (fixed == 0)
    shares: Floats = fixed + equal * (1 - fixed.sum()) / max(equal.sum(), 1)
    return shares / shares.sum() if left.any() else shares
