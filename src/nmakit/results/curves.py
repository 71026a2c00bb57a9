"""Effects along a covariate, with their pointwise intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nmakit.engine.posterior import Quantities
from nmakit.model.design import Pair
from nmakit.model.ranges import extrapolated
from nmakit.results.effects import one_sided
from nmakit.results.estimate import Estimate
from nmakit.results.flags import flagged_summary
from nmakit.results.inconsistency import split_is_outside, split_rows
from nmakit.results.summary import Columns

Points = Sequence[Mapping[str, Any]]
"""Values of covariates, each as for `at=`."""


def effect_curve(estimate: Estimate, pair: Pair, points: Points, level: float) -> Columns:
    """The summary of one relative effect, with an entry for each point."""
    design = estimate.design
    views = [design.point(at) for at in points]
    rows = np.vstack([design.contrasts([pair], view).rows for view in views])
    far = np.concatenate([extrapolated(design, [pair], view) for view in views])
    known = one_sided(design, [pair] * len(points))
    return flagged_summary(estimate, Quantities.of(rows), level, known, far)


def split_curves(estimate: Estimate, points: Points, level: float) -> tuple[Columns, Columns]:
    """Likewise a node-split's direct and indirect estimates."""
    design = estimate.design
    views = [design.point(at) for at in points]
    rows = np.stack([split_rows(design, view) for view in views], axis=1)
    far = np.array([split_is_outside(design, view) for view in views])
    direct, indirect = (
        flagged_summary(estimate, Quantities.of(side), level, None, far) for side in rows[:2]
    )
    return direct, indirect
