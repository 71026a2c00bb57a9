"""A model's inconsistency terms, the two sides of a node-split, and the global test."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nmakit.arrays import Bools, Floats
from nmakit.engine.posterior import Quantities
from nmakit.errors import ModelError
from nmakit.model.bound_model import BoundModel, Pair
from nmakit.model.covariates import Estimand
from nmakit.model.inconsistency import NodeSplit
from nmakit.results.effects import contrast_columns, outside
from nmakit.summaries.estimate import Estimate
from nmakit.summaries.exchangeable import flag_borrowed
from nmakit.summaries.flags import flagged_summary
from nmakit.summaries.flat_priors import under_flat_priors
from nmakit.summaries.summary import (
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


def estimands(bound: BoundModel, at: Mapping[str, Any] | None = None) -> dict[str, Estimand]:
    """The quantities whose consistency the model relaxes, by label."""
    kind = bound.model.inconsistency
    if kind is None:
        raise ModelError("This is the consistency model, which has no inconsistency terms.")
    effect: dict[str, Estimand] = {} if kind.on == "slope" else {EFFECT: bound.point(at)}
    slopes = {} if kind.on == "effect" else bound.observed_slopes
    return {**effect, **slopes}


def terms(estimate: Estimate, level: float, exponentiate: bool) -> pd.DataFrame:
    bound, parts = estimate.bound, []
    for label, estimand in estimands(bound).items():
        if comparisons := bound.inconsistency.comparisons:
            columns = contrast_columns(estimate, comparisons.pairs, estimand, level)
        else:
            reported = bound.inconsistency.factors
            columns = {
                name: labels([getattr(row, name) for row in reported])
                for name in ("design", "treatment", "versus")
            }
            rows = bound.inconsistency_rows(estimand)
            starts = range(0, len(rows), _TERMS_AT_ONCE)
            columns |= stack(
                [_term_columns(estimate, rows[k : k + _TERMS_AT_ONCE], level) for k in starts]
            )
        parts.append({"quantity": labels([label] * len(columns["mean"]))} | columns)
    columns = stack(parts)
    return scaled_frame(columns, bound.measure, exponentiate)


def _term_columns(estimate: Estimate, rows: Floats, level: float) -> Columns:
    quantities = Quantities.of(rows)
    marginals = estimate.posterior.marginals(quantities)
    summary = flagged_summary(estimate, quantities, level, marginals=marginals)
    return (
        summary | {"p": two_sided_p(marginals)} | _flat_p(estimate, quantities, flat_rows(summary))
    )


def _flat_p(estimate: Estimate, quantities: Quantities, rows: Bools) -> Columns:
    """The p that goes with an estimate under flat priors."""
    if not rows.any():
        return {}
    marginals = under_flat_priors(estimate).posterior.marginals(quantities)
    return as_data({"p": two_sided_p(marginals)}, rows, ["p"])


def split_rows(bound: BoundModel, estimand: Estimand) -> Floats:
    """(3, parameters): a node-split's direct and indirect estimates, and their difference."""
    if not isinstance(bound.model.inconsistency, NodeSplit):
        raise ModelError("Only a node-split model has direct and indirect estimates.")
    indirect = bound.contrasts([_split_pair(bound)], estimand).rows
    difference = bound.inconsistency_rows(estimand)
    return np.vstack([indirect + difference, indirect, difference])


def split_is_outside(bound: BoundModel, estimand: Estimand) -> bool:
    """Whether the split comparison is extrapolated."""
    far = outside(bound, [_split_pair(bound)], estimand)
    return far is not None and bool(far[0])


def _split_pair(bound: BoundModel) -> Pair:
    (split,), names = bound.inconsistency.factors, bound.net.treatments
    return names.index(split.treatment), names.index(split.versus)


def split_columns(
    estimate: Estimate, at: Mapping[str, Any] | None = None, level: float = 0.95
) -> Columns:
    """Three rows for each quantity that was split, in the order of EVIDENCE.

    A row is `testable` unless it mostly rests on a prior. A vague prior that only trims its tail
    leaves a valid test.
    """
    bound = estimate.bound
    chosen = estimands(bound, at)
    rows = np.vstack([split_rows(bound, estimand) for estimand in chosen.values()])
    quantities = Quantities.of(rows)
    marginals = estimate.posterior.marginals(quantities)
    (split,) = bound.inconsistency.factors
    evidence = labels(EVIDENCE * len(chosen))
    far = np.repeat(
        [split_is_outside(bound, estimand) for estimand in chosen.values()], len(EVIDENCE)
    )
    summary = flagged_summary(estimate, quantities, level, None, far, marginals)
    firm = summary
    if VAGUE in summary:
        firm = flag_borrowed(estimate, quantities, summarise(marginals))
    return {
        "treatment": labels([split.treatment] * len(rows)),
        "versus": labels([split.versus] * len(rows)),
        "quantity": labels(list(chosen)).repeat(len(EVIDENCE)),
        "evidence": evidence,
        **summary,
        "p": np.where(evidence == "difference", two_sided_p(marginals), np.nan),
        **_flat_p(estimate, quantities, flat_rows(summary) & (evidence == "difference")),
        "testable": ~uninformed(firm["flag"]),
    }


def split(
    estimate: Estimate, at: Mapping[str, Any] | None, level: float, exponentiate: bool
) -> pd.DataFrame:
    columns = split_columns(estimate, at, level)
    del columns["testable"]
    return scaled_frame(columns, estimate.bound.measure, exponentiate)
