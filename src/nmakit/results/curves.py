"""Effects along a covariate, with their pointwise intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nmakit.model.bound_model import Pair
from nmakit.model.ranges import extrapolated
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


def split_curves(
    solved: SolvedModel, pair: Pair, points: Points, level: float, limits: bool
) -> list[Columns]:
    """The same for the direct and indirect estimates of the node-split of a `pair`.

    If the slopes are split, each side is extrapolated beyond the range of its own studies.
    """
    bound, kind = solved.bound, solved.bound.model.inconsistency
    estimands = list(map(bound.point, points))
    splits = split_quantities(bound, *estimands)
    sides = [splits[k :: len(EVIDENCE)] for k in (0, 1)]
    if kind and kind.on != "effect":
        direct = np.logical_and(*bound.net.incidence[:, pair].T)
        for k, studies in enumerate([direct, ~direct]):
            beyond = [extrapolated(bound, [pair], point, studies) for point in estimands]
            sides[k] = replace(sides[k], extrapolated=np.concatenate(beyond))
    return [summarise(solved, side, level, limits=limits).columns() for side in sides]
