"""The flags of parameters under the names that draws give them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nmakit.arrays import Floats
from nmakit.engine.posterior import Quantities
from nmakit.results.effects import contrast_columns, hyper_columns
from nmakit.results.sampling import parameter_rows
from nmakit.summaries.estimate import Estimate
from nmakit.summaries.flags import flagged_summary
from nmakit.summaries.statements import Statement, statements

_ROWS_AT_ONCE = 64


def parameter_statements(
    estimate: Estimate,
    at: Mapping[str, Any] | None = None,
    more: Mapping[str, Floats] | None = None,
) -> dict[str, Statement]:
    """For every column of `draws`, and any `more` rows, what the tables would say of it."""
    bound = estimate.bound
    rows, pairs = parameter_rows(bound, at), bound.pairs()
    effects = statements(contrast_columns(estimate, pairs, bound.point(at)))
    found = dict(zip(rows, effects, strict=False))
    found |= {name: statements(hyper_columns(estimate, name))[0] for name in bound.hypers}
    rest = [(name, row) for name, row in {**rows, **(more or {})}.items() if name not in found]
    for start in range(0, len(rest), _ROWS_AT_ONCE):
        names, part = zip(*rest[start : start + _ROWS_AT_ONCE], strict=True)
        summary = flagged_summary(estimate, Quantities.of(np.array(part)), 0.95)
        found |= dict(zip(names, statements(summary), strict=True))
    return found
