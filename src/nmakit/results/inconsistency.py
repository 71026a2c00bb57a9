"""A model's inconsistency terms, the two sides of a node-split, and the global test."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nmakit.arrays import Bools, Floats
from nmakit.engine.posterior import Marginals
from nmakit.errors import ModelError
from nmakit.model.bound_model import BoundModel, Pair
from nmakit.model.covariates import Estimand
from nmakit.model.parameters import Role
from nmakit.results.effects import contrast_summary, pair_labels
from nmakit.settings.types import At
from nmakit.summaries.columns import (
    USUAL_LEVEL,
    Columns,
    as_data,
    labels,
    scaled_frame,
    stack,
)
from nmakit.summaries.exchangeable import uninformed_exchangeable
from nmakit.summaries.flat_priors import under_flat_priors
from nmakit.summaries.quantities import ReportedQuantities
from nmakit.summaries.solved_model import SolvedModel
from nmakit.summaries.summarise import by_prior_share, summarise
from nmakit.summaries.summary import Summary

EFFECT = Role.EFFECT.value
EVIDENCE = ("direct", "indirect", "difference")


def terms(
    solved: SolvedModel, *, level: float, exponentiate: bool = False, limits: bool = False
) -> pd.DataFrame:
    bound, parts = solved.bound, []
    for label, estimand in bound.relaxed_estimands().items():
        if not bound.relates_all_pairs:
            summary = contrast_summary(solved, bound.pairs(), estimand, level, limits=limits)
            columns = pair_labels(bound, bound.pairs()) | summary.columns()
        else:
            reported = bound.inconsistency.factors
            columns = {
                name: labels([getattr(row, name) for row in reported])
                for name in ("design", "treatment", "versus")
            }
            batches = term_quantities(bound, estimand).batches()
            columns |= stack([_term_columns(solved, each, level, limits) for each in batches])
        parts.append({"quantity": labels([label] * len(columns["mean"]))} | columns)
    columns = stack(parts)
    return scaled_frame(columns, bound.measure, exponentiate)


def term_quantities(bound: BoundModel, estimand: Estimand) -> ReportedQuantities:
    """The inconsistency terms. A node-split's is its difference, and is flagged as that is."""
    if bound.is_split:
        return split_quantities(bound, estimand)[2:]
    return ReportedQuantities.of_rows(bound.inconsistency_rows(estimand))


def _term_columns(
    solved: SolvedModel, quantities: ReportedQuantities, level: float, limits: bool
) -> Columns:
    marginals = solved.posterior.marginals(quantities.linear)
    summary = summarise(solved, quantities, level, limits=limits, marginals=marginals)
    p = {"p": _two_sided_p(marginals)} | _flat_p(solved, quantities, summary.flat)
    return summary.columns() | p


def _two_sided_p(marginals: Marginals) -> Floats:
    """2 min(P, 1 - P), where P is the probability of being above 0."""
    below = marginals.cdf(np.zeros((len(marginals.mean), 1)))[:, 0]
    return np.where(marginals.sd == 0, np.nan, 2 * np.clip(np.minimum(below, 1 - below), 0, 0.5))


def _flat_p(solved: SolvedModel, quantities: ReportedQuantities, rows: Bools) -> Columns:
    """The p that goes with an estimate under flat priors."""
    if not rows.any():
        return {}
    marginals = under_flat_priors(solved).posterior.marginals(quantities.linear)
    return as_data({"p": _two_sided_p(marginals)}, rows, ["p"])


def split_quantities(bound: BoundModel, estimand: Estimand) -> ReportedQuantities:
    """A node-split's direct and indirect estimates, and their difference."""
    if not bound.is_split:
        raise ModelError("Only a node-split model has direct and indirect estimates.")
    indirect = ReportedQuantities.of_pairs(bound, [_split_pair(bound)], estimand)
    difference = bound.inconsistency_rows(estimand)
    rows = np.vstack([indirect.rows + difference, indirect.rows, difference])
    return ReportedQuantities.of_rows(rows, extrapolated=indirect.extrapolated)


def _split_pair(bound: BoundModel) -> Pair:
    (split,) = bound.inconsistency.factors
    return bound.find_treatment(split.treatment), bound.find_treatment(split.versus)


@dataclass(frozen=True, eq=False)
class SplitSummary:
    """A node-split's results, with three rows for each quantity, in the order of EVIDENCE.

    Attributes:
        rows: Those three, by the quantity's label.
        p: Of each row against 0.
        testable: Whether the data say more of each row than the prior does.
    """

    rows: Mapping[str, slice]
    quantities: ReportedQuantities
    summary: Summary
    p: Floats
    testable: Bools


def summarise_split(
    solved: SolvedModel, at: At = None, level: float = USUAL_LEVEL, *, limits: bool = False
) -> SplitSummary:
    bound, chosen = solved.bound, solved.bound.relaxed_estimands(at)
    rows = {label: slice(3 * k, 3 * k + 3) for k, label in enumerate(chosen)}
    parts = [split_quantities(bound, estimand) for estimand in chosen.values()]
    quantities = ReportedQuantities.concatenate(parts)
    marginals = solved.posterior.marginals(quantities.linear)
    summary = summarise(solved, quantities, level, limits=limits, marginals=marginals)
    untestable = summary.uninformed
    if summary.vague.any():
        first = by_prior_share(quantities, marginals)
        untestable = first.uninformed | uninformed_exchangeable(solved, quantities.linear, first)
    return SplitSummary(rows, quantities, summary, _two_sided_p(marginals), ~untestable)


def split(
    solved: SolvedModel, *, at: At, level: float, exponentiate: bool = False, limits: bool = False
) -> pd.DataFrame:
    bound, found = solved.bound, summarise_split(solved, at, level, limits=limits)
    evidence = labels(EVIDENCE * len(found.rows))
    tested = evidence == "difference"
    columns = {
        **pair_labels(bound, [_split_pair(bound)] * len(evidence)),
        "quantity": labels(list(found.rows)).repeat(len(EVIDENCE)),
        "evidence": evidence,
        **found.summary.columns(),
        "p": np.where(tested, found.p, np.nan),
        **_flat_p(solved, found.quantities, found.summary.flat & tested),
    }
    return scaled_frame(columns, bound.measure, exponentiate)
