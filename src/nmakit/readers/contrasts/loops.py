"""Checking that a trial's effects add up: C - B must equal (C - A) - (B - A)."""

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.network.read_error import choice
from nmakit.readers.arms import Arms

# Beyond rounding, a loop within a study may miss by this share of its smallest se.
_TOLERATED_GAP = 0.1
# Adjustment seldom moves an estimate by half its se, so a larger change suggests a slip.
_LARGE_CHANGE = 0.5
_RECONCILE = choice(
    "They were adjusted separately: use the nearest effects that do add up", reconcile=True
)


def closed_loops(
    arms: Arms, group: Ints, diff: Floats, se: Floats, rounding: Floats, variance: Floats
) -> Floats:
    """A value for each arm whose differences are the (studies, arms, arms) effects."""
    level: Floats = diff.mean(axis=2)
    implied = diff[:, :, :1] + diff[:, :1, :]
    smallest_se = np.where(se > 0, se, np.inf).min(axis=(1, 2), keepdims=True)
    allowed = rounding + rounding[:, :, :1] + rounding[:, :1, :] + _TOLERATED_GAP * smallest_se
    excess = np.tril(abs(diff - implied) - allowed, -1)
    for index in np.flatnonzero((excess > 0).any(axis=(1, 2))):
        study = group[index]
        a, b = np.unravel_index(excess[index].argmax(), excess[index].shape)
        names = [arms.treatment[arm] for arm in arms.of(study)]
        if_flipped, text = _gap(diff[index], names, int(a), int(b))
        flipped = if_flipped <= allowed[index, a, b]
        if arms.sheet.options.reconcile:
            level[index] = _reconciled(
                arms, study, diff[index], se[index], variance[index], flipped
            )
        else:
            arms.reject_study(
                study,
                text + (", as if its sign were wrong" if flipped else ""),
                "The effects within a study must add up, on the log scale for ratios. Check that "
                "all point the same way; standardised differences need one SD for the whole study.",
                [] if flipped else [_RECONCILE],
            )
    return level


def _reconciled(
    arms: Arms, study: np.intp, diff: Floats, se: Floats, variance: Floats, flipped: bool
) -> Floats:
    """The arms' values by least squares, weighting a pair by the product of its precisions."""
    weights = 1 / variance if np.isfinite(variance).all() else np.ones(len(variance))
    level: Floats = diff @ weights / weights.sum()
    change = np.nanmax(abs(level[:, None] - level - diff) / np.where(se > 0, se, np.nan))
    doubtful = bool(flipped or change > _LARGE_CHANGE)
    advice = " Check their signs and digits against the paper." if doubtful else ""
    arms.sheet.issues.note(
        "effects-reconciled",
        f"The effects of {arms.studies[study]} do not add up, and were replaced by the nearest "
        f"that do. None moved by more than {change:.2f} of its se.{advice}",
        warning=doubtful,
    )
    return level


def _gap(diff: Floats, names: list[str], a: int, b: int) -> tuple[float, str]:
    """The gap left by the sign change that best closes the loop, and that row's fault in words."""
    stories = []
    for i, j, via in ((a, 0, b), (b, 0, a), (a, b, 0)):
        given, implied = diff[i, j], diff[i, via] + diff[via, j]
        text = (
            f"{names[i]} minus {names[j]} is given as {given:.3g}, but the rows with "
            f"{names[via]} imply {implied:.3g}"
        )
        stories.append((float(abs(given + implied)), text))
    return min(stories)
