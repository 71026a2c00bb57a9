"""Effects along a covariate, with their pointwise intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

from nmakit.model.bound_model import Pair
from nmakit.results.inconsistency import split_quantities
from nmakit.summaries.estimate import Estimate
from nmakit.summaries.quantities import ReportedQuantities
from nmakit.summaries.summarise import summarise
from nmakit.summaries.summary import Columns

Points = Sequence[Mapping[str, Any]]
"""Values of covariates, each as for `at=`."""


def effect_curve(
    estimate: Estimate, pair: Pair, points: Points, level: float, limits: bool = False
) -> Columns:
    """The summary of one relative effect, with an entry for each point."""
    bound = estimate.bound
    parts = [ReportedQuantities.of_pairs(bound, [pair], bound.point(at)) for at in points]
    return _curve(estimate, parts, level, limits)


def split_curves(estimate: Estimate, points: Points, level: float) -> tuple[Columns, Columns]:
    """The same for a node-split's direct and indirect estimates."""
    splits = [split_quantities(estimate.bound, estimate.bound.point(at)) for at in points]
    direct, indirect = [each[:1] for each in splits], [each[1:2] for each in splits]
    return _curve(estimate, direct, level, False), _curve(estimate, indirect, level, False)


def _curve(
    estimate: Estimate, parts: Sequence[ReportedQuantities], level: float, limits: bool
) -> Columns:
    quantities = ReportedQuantities.concatenate(parts)
    return summarise(estimate, quantities, level, limits=limits).columns()
