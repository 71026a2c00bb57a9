"""Effects along a covariate, with their pointwise intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.engine.posterior import Quantities
from nmakit.model.design import Pair
from nmakit.results.borrowed import flag_borrowed
from nmakit.results.effects import one_sided
from nmakit.results.estimate import Estimate
from nmakit.results.inconsistency import split_rows
from nmakit.results.summary import Columns, summarise

Points = Sequence[Mapping[str, Any]]
"""Values of covariates, each as for `at=`."""


def effect_curve(estimate: Estimate, pair: Pair, points: Points, level: float) -> Columns:
    """The summary of one relative effect, with an entry for each point."""
    design = estimate.design
    rows = np.vstack([design.contrasts([pair], design.point(at)).rows for at in points])
    return _summary(estimate, rows, level, one_sided(design, [pair] * len(points)))


def split_curves(estimate: Estimate, points: Points, level: float) -> tuple[Columns, Columns]:
    """Likewise a node-split's direct and indirect estimates."""
    design = estimate.design
    rows = np.stack([split_rows(design, design.point(at)) for at in points], axis=1)
    return _summary(estimate, rows[0], level), _summary(estimate, rows[1], level)


def _summary(estimate: Estimate, rows: Floats, level: float, known: Bools | None = None) -> Columns:
    quantities = Quantities.of(rows)
    summary = summarise(estimate.posterior.margins(quantities), level, known)
    return flag_borrowed(estimate, quantities, summary)
