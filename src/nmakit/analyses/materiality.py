"""Whether an estimate changes materially from one analysis to another.

Size decides, and never the bare crossing of a line. It is measured in the first analysis's
posterior SDs, so that units do not matter.
"""

from dataclasses import dataclass
from math import log

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.model.bound_model import BoundModel, Pair
from nmakit.model.covariates import CovariateSlope, Estimand
from nmakit.model.measures import Measure
from nmakit.summaries.statements import NOT_ESTIMABLE, Statement
from nmakit.summaries.summary import Summary
from nmakit.text.labels import comparison_label
from nmakit.text.numbers import percent

MOVE_IN_SDS = 0.5
"""Such a move turns even odds of being above the old median into 69 to 31."""
WIDTH_FACTOR = 2.0
"""Such a change in width is that of having four times the evidence, or a quarter of it."""
SMALL_RATIO, LARGE_RATIO = 1.1, 1.5
"""A ratio has a scale of its own. Under 10% is no change by the usual change-in-estimate rule for
confounding; 50% is as large as many a treatment's whole effect, however imprecise the estimate."""
_INFLUENTIAL_SDS = 1.0
"""The usual cut-off for DFBETAS in meta-analysis. Such a move counts, even if it is under 10%."""

BELOW, ABOVE, UNCLEAR, UNKNOWN = "lower", "higher", "unclear", NOT_ESTIMABLE
MOVED, CROSSED, WIDER, NARROWER, KNOWN = "moved", "crossed", "wider", "narrower", "estimable"


@dataclass(frozen=True, eq=False)
class MaterialChanges:
    """How each estimate changes.

    Attributes:
        what: The first of these that is material: CROSSED for a limit that passes no effect, MOVED
            for the median, and WIDER or NARROWER. UNKNOWN or KNOWN if the estimate ceases to be or
            becomes estimable. "" if there is no material change.
        size: The larger move, or else the change in log width, as a multiple of the least that is
            material. NaN unless the data inform the estimate in both analyses.
        move: The same for the median alone.
    """

    what: np.ndarray
    size: Floats
    move: Floats

    @property
    def material(self) -> Bools:
        return np.asarray(self.what != "")


def estimable(summary: Summary) -> Bools:
    return ~np.isnan(summary.median) & ~summary.uninformed


def verdicts(summary: Summary) -> np.ndarray:
    """Where each interval lies against no effect."""
    verdict = np.full(len(summary), UNCLEAR, dtype=object)
    lower, _, upper = summary.shown_quantiles.T
    verdict[upper < 0] = BELOW
    verdict[lower > 0] = ABOVE
    verdict[~estimable(summary)] = UNKNOWN
    return verdict


def material_changes(
    before: Summary, after: Summary, measure: Measure, estimand: Estimand | None = None
) -> MaterialChanges:
    """How each estimate changes. `after` may repeat the rows of `before` many times."""
    before = before[np.arange(len(after)) % len(before)]
    least = MOVE_IN_SDS * before.sd
    # A slope's ratio is per unit of its covariate, so its size in percent means nothing.
    if measure.ratio and not isinstance(estimand, CovariateSlope):
        floor = np.minimum(log(SMALL_RATIO), _INFLUENTIAL_SDS * before.sd)
        least = np.clip(least, floor, log(LARGE_RATIO))
    was, now = estimable(before), estimable(after)
    old, new = before.shown_quantiles.T, after.shown_quantiles.T
    with np.errstate(divide="ignore", invalid="ignore"):  # An estimate that is fixed has no width.
        of_lower, of_median, of_upper = np.abs(new - old) / least
        width = np.log((new[2] - new[0]) / (old[2] - old[0])) / log(WIDTH_FACTOR)
    crossing = np.fmax(
        np.where((old[0] > 0) != (new[0] > 0), of_lower, 0),
        np.where((old[2] < 0) != (new[2] < 0), of_upper, 0),
    )
    moved = np.fmax(of_median, crossing)
    size = np.where(moved >= 1, moved, np.fmax(moved, np.abs(width)))
    what = np.select(
        [was & ~now, ~was & now, ~was | (size < 1), crossing >= 1, moved >= 1, width > 0],
        [UNKNOWN, KNOWN, "", CROSSED, MOVED, WIDER],
        NARROWER,
    )
    size, move = (np.where(was & now, each, np.nan) for each in (size, of_median))
    return MaterialChanges(what.astype(object), size, move)


def rule(measure: Measure) -> str:
    """The thresholds in a sentence."""
    small, large = (percent(each - 1) for each in (SMALL_RATIO, LARGE_RATIO))
    ratios = (
        f" A ratio's move always counts from {large}, and under {small} only from "
        f"{_INFLUENTIAL_SDS:g} SD."
    )
    return (
        f"A change is material if the median moves by {MOVE_IN_SDS:g} posterior SD, a limit moves "
        f"as far in crossing {int(measure.ratio)}, or the interval's width changes by a factor of "
        f"{WIDTH_FACTOR:g}.{ratios if measure.ratio else ''}"
    )


def estimate_name(bound: BoundModel, estimand: Estimand, pair: Pair) -> str:
    """Such as "the odds ratio for B vs A", or "the slope on age for B vs A"."""
    what = bound.measure.title
    if isinstance(estimand, CovariateSlope):
        what = f"slope on {estimand.label}"
    return f"the {what} for {comparison_label(*(bound.net.treatments[t] for t in pair))}"


def compared(summary: Summary) -> Statement:
    """One estimate as it is compared: without any number that rests on the prior."""
    (stated,) = summary.statements()
    if estimable(summary)[0] or stated.has_only_limits:
        return stated
    return Statement(np.nan, np.nan, np.nan, stated.flag, withheld=True)
