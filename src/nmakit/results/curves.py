"""Effects along a covariate, with their pointwise intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

from nmakit.model.bound_model import Pair
from nmakit.results.inconsistency import split_quantities
from nmakit.summaries.columns import Columns
from nmakit.summaries.quantities import ReportedQuantities
from nmakit.summaries.solved_model import SolvedModel
from nmakit.summaries.summarise import summarise

Points = Sequence[Mapping[str, Any]]
"""Values of covariates, each as for `at=`."""


def effect_curve(
    solved: SolvedModel, pair: Pair, points: Points, level: float, limits: bool = False
) -> Columns:
    """The summary of one relative effect, with an entry for each point."""
    bound = solved.bound
    parts = [ReportedQuantities.of_pairs(bound, [pair], bound.point(at)) for at in points]
    return _curve(solved, parts, level, limits)


def split_curves(solved: SolvedModel, points: Points, level: float) -> tuple[Columns, Columns]:
    """The same for a node-split's direct and indirect estimates."""
    splits = [split_quantities(solved.bound, solved.bound.point(at)) for at in points]
    direct, indirect = [each[:1] for each in splits], [each[1:2] for each in splits]
    return _curve(solved, direct, level, False), _curve(solved, indirect, level, False)


def _curve(
    solved: SolvedModel, parts: Sequence[ReportedQuantities], level: float, limits: bool
) -> Columns:
    quantities = ReportedQuantities.concatenate(parts)
    return summarise(solved, quantities, level, limits=limits).columns()
