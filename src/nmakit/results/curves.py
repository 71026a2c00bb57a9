"""Effects along a covariate, with their pointwise intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

from nmakit.model.bound_model import Pair
from nmakit.results.inconsistency import EVIDENCE, split_quantities
from nmakit.summaries.columns import Columns
from nmakit.summaries.quantities import ReportedQuantities
from nmakit.summaries.solved_model import SolvedModel
from nmakit.summaries.summarise import summarise

Points = Sequence[Mapping[str, Any]]
"""Values of covariates, each as for `at=`."""


def effect_curve(
    solved: SolvedModel, pair: Pair, points: Points, level: float, limits: bool
) -> Columns:
    """The summary of one relative effect, with an entry for each point."""
    bound = solved.bound
    parts = [ReportedQuantities.of_pairs(bound, [pair], bound.point(at)) for at in points]
    return summarise(solved, ReportedQuantities.concatenate(parts), level, limits=limits).columns()


def split_curves(solved: SolvedModel, points: Points, level: float, limits: bool) -> list[Columns]:
    """The same for the direct and indirect estimates of a node-split."""
    splits = split_quantities(solved.bound, *map(solved.bound.point, points))
    sides = (splits[k :: len(EVIDENCE)] for k in (0, 1))
    return [summarise(solved, side, level, limits=limits).columns() for side in sides]
