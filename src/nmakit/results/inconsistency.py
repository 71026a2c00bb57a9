"""A model's inconsistency terms, the two sides of a node-split, and the global test."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nmakit.arrays import Bools, Floats
from nmakit.engine.posterior import Quantities
from nmakit.errors import ModelError
from nmakit.model.covariates import View
from nmakit.model.design import Design, Pair
from nmakit.model.inconsistency import DesignByTreatment, NodeSplit
from nmakit.results.between_designs import between_designs
from nmakit.results.borrowed import flag_borrowed
from nmakit.results.effects import contrast_columns, outside
from nmakit.results.estimate import Estimate
from nmakit.results.flags import flagged_summary
from nmakit.results.flat import under_flat_priors
from nmakit.results.summary import (
    VAGUE,
    Columns,
    as_data,
    flat_rows,
    labels,
    scaled_frame,
    stack,
    summarise,
    two_sided_p,
    uninformed,
)

# The cost of margins grows with the square of the rows that are taken together.
_TERMS_AT_ONCE = 64

EFFECT = "effect"
EVIDENCE = ("direct", "indirect", "difference")


def views(design: Design, at: Mapping[str, Any] | None = None) -> dict[str, View]:
    """The quantities whose consistency the model relaxes, by label."""
    kind = design.model.inconsistency
    if kind is None:
        raise ModelError("This is the consistency model, which has no inconsistency terms.")
    effect: dict[str, View] = {} if kind.on == "slope" else {EFFECT: design.point(at)}
    slopes = {} if kind.on == "effect" else design.observed_slopes
    return {**effect, **slopes}


def terms(estimate: Estimate, level: float, exponentiate: bool) -> pd.DataFrame:
    design, parts = estimate.design, []
    for label, view in views(design).items():
        if comparisons := design.departure.comparisons:
            columns = contrast_columns(estimate, comparisons.pairs, view, level)
        else:
            reported = design.departure.reported
            columns = {
                name: labels([getattr(row, name) for row in reported])
                for name in ("design", "treatment", "versus")
            }
            rows = design.inconsistency_rows(view)
            starts = range(0, len(rows), _TERMS_AT_ONCE)
            columns |= stack(
                [_term_columns(estimate, rows[k : k + _TERMS_AT_ONCE], level) for k in starts]
            )
        parts.append({"quantity": labels([label] * len(columns["mean"]))} | columns)
    columns = stack(parts)
    return scaled_frame(columns, design.measure, exponentiate)


def _term_columns(estimate: Estimate, rows: Floats, level: float) -> Columns:
    quantities = Quantities.of(rows)
    margins = estimate.posterior.margins(quantities)
    summary = flagged_summary(estimate, quantities, level, margins=margins)
    return summary | {"p": two_sided_p(margins)} | _flat_p(estimate, quantities, flat_rows(summary))


def _flat_p(estimate: Estimate, quantities: Quantities, rows: Bools) -> Columns:
    """The p that goes with an estimate under flat priors."""
    if not rows.any():
        return {}
    margins = under_flat_priors(estimate).posterior.margins(quantities)
    return as_data({"p": two_sided_p(margins)}, rows, ["p"])


def split_rows(design: Design, view: View) -> Floats:
    """(3, parameters): a node-split's direct and indirect estimates, and their difference."""
    if not isinstance(design.model.inconsistency, NodeSplit):
        raise ModelError("Only a node-split model has direct and indirect estimates.")
    indirect = design.contrasts([_split_pair(design)], view).rows
    difference = design.inconsistency_rows(view)
    return np.vstack([indirect + difference, indirect, difference])


def split_is_outside(design: Design, view: View) -> bool:
    """Whether the split comparison is extrapolated."""
    far = outside(design, [_split_pair(design)], view)
    return far is not None and bool(far[0])


def _split_pair(design: Design) -> Pair:
    (split,), names = design.departure.reported, design.net.treatments
    return names.index(split.treatment), names.index(split.versus)


def split_columns(
    estimate: Estimate, at: Mapping[str, Any] | None = None, level: float = 0.95
) -> Columns:
    """Three rows for each quantity that was split, in the order of EVIDENCE.

    A row is `testable` unless it mostly rests on a prior. A vague prior that only trims its tail
    leaves a valid test.
    """
    design = estimate.design
    chosen = views(design, at)
    rows = np.vstack([split_rows(design, view) for view in chosen.values()])
    quantities = Quantities.of(rows)
    margins = estimate.posterior.margins(quantities)
    (split,) = design.departure.reported
    evidence = labels(EVIDENCE * len(chosen))
    far = np.repeat([split_is_outside(design, view) for view in chosen.values()], len(EVIDENCE))
    summary = flagged_summary(estimate, quantities, level, None, far, margins)
    firm = summary
    if VAGUE in summary:
        firm = flag_borrowed(estimate, quantities, summarise(margins))
    return {
        "treatment": labels([split.treatment] * len(rows)),
        "versus": labels([split.versus] * len(rows)),
        "quantity": labels(list(chosen)).repeat(len(EVIDENCE)),
        "evidence": evidence,
        **summary,
        "p": np.where(evidence == "difference", two_sided_p(margins), np.nan),
        **_flat_p(estimate, quantities, flat_rows(summary) & (evidence == "difference")),
        "testable": ~uninformed(firm["flag"]),
    }


def split(
    estimate: Estimate, at: Mapping[str, Any] | None, level: float, exponentiate: bool
) -> pd.DataFrame:
    columns = split_columns(estimate, at, level)
    del columns["testable"]
    return scaled_frame(columns, estimate.design.measure, exponentiate)


def global_test(estimate: Estimate) -> "pd.Series[float]":
    return pd.Series(global_figures(estimate))


def global_figures(estimate: Estimate) -> dict[str, float]:
    """The test that all design-by-treatment terms are 0.

    `df` is below the number of `terms` when the data cannot tell some of them apart.
    """
    design = estimate.design
    if not isinstance(design.model.inconsistency, DesignByTreatment):
        raise ModelError("The global test belongs to the design-by-treatment model.")
    count = len(design.departure.reported) * len(views(design))
    return between_designs(estimate) | {"terms": count}
