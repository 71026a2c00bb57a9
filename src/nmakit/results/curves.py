"""Effects along a covariate, with their pointwise intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nmakit.engine.posterior import Quantities
from nmakit.model.bound_model import Pair
from nmakit.model.ranges import extrapolated
from nmakit.results.effects import one_sided
from nmakit.results.inconsistency import split_is_outside, split_rows
from nmakit.summaries.estimate import Estimate
from nmakit.summaries.flags import flagged_summary
from nmakit.summaries.summary import Columns

Points = Sequence[Mapping[str, Any]]
"""Values of covariates, each as for `at=`."""


def effect_curve(estimate: Estimate, pair: Pair, points: Points, level: float) -> Columns:
    """The summary of one relative effect, with an entry for each point."""
    bound = estimate.bound
    estimands = [bound.point(at) for at in points]
    rows = np.vstack([bound.contrasts([pair], estimand).rows for estimand in estimands])
    far = np.concatenate([extrapolated(bound, [pair], estimand) for estimand in estimands])
    known = one_sided(bound, [pair] * len(points))
    return flagged_summary(estimate, Quantities.of(rows), level, known, far)


def split_curves(estimate: Estimate, points: Points, level: float) -> tuple[Columns, Columns]:
    """Likewise a node-split's direct and indirect estimates."""
    bound = estimate.bound
    estimands = [bound.point(at) for at in points]
    rows = np.stack([split_rows(bound, estimand) for estimand in estimands], axis=1)
    far = np.array([split_is_outside(bound, estimand) for estimand in estimands])
    direct, indirect = (
        flagged_summary(estimate, Quantities.of(side), level, None, far) for side in rows[:2]
    )
    return direct, indirect
