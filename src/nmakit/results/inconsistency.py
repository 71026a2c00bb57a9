"""A model's inconsistency terms, and the two sides of a node-split."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nmakit.arrays import Bools, Floats, objects
from nmakit.engine.posterior import Marginals
from nmakit.errors import ModelError
from nmakit.model.bound_model import BoundModel, Pair
from nmakit.model.covariates import CovariateSlope, Estimand
from nmakit.model.parameters import Role
from nmakit.model.ranges import extrapolated
from nmakit.results.effects import contrast_columns, pair_labels
from nmakit.settings.types import At
from nmakit.summaries.columns import DATA, Columns, scaled_frame, stack
from nmakit.summaries.quantities import ReportedQuantities
from nmakit.summaries.solved_model import SolvedModel, under_flat_priors
from nmakit.summaries.summarise import summarise

EFFECT = Role.EFFECT.value
EVIDENCE = ("direct", "indirect", "difference")


def terms(
    solved: SolvedModel, *, level: float, exponentiate: bool = False, limits: bool = True
) -> pd.DataFrame:
    """A row for each inconsistency term or, for unrelated means, for each comparison."""
    bound, parts = solved.bound, []
    for label, estimand in bound.relaxed_estimands().items():
        if bound.relates_all_pairs:
            columns = {
                name: objects([getattr(factor, name) for factor in bound.inconsistency.factors])
                for name in ("design", "treatment", "versus")
            }
            batches = term_quantities(bound, estimand).batches()
            columns |= stack([_with_p(solved, each, level, limits) for each in batches])
        else:
            columns = contrast_columns(solved, bound.pairs(), estimand, level, limits)
        parts.append({"quantity": label} | columns)
    return scaled_frame(stack(parts), bound.measure, exponentiate)


def split(
    solved: SolvedModel, *, at: At, level: float, exponentiate: bool = False, limits: bool = True
) -> pd.DataFrame:
    """Three rows for each quantity that a node-split splits, in the order of EVIDENCE."""
    bound, estimands = solved.bound, solved.bound.relaxed_estimands(at)
    quantities = split_quantities(bound, *estimands.values())
    evidence = objects(EVIDENCE * len(estimands))
    columns = {
        **pair_labels(bound, _term_pairs(bound) * len(evidence)),
        "quantity": objects(list(estimands)).repeat(len(EVIDENCE)),
        "evidence": evidence,
        **_with_p(solved, quantities, level, limits, tested=evidence == "difference"),
    }
    return scaled_frame(columns, bound.measure, exponentiate)


def split_curves(
    solved: SolvedModel, points: Sequence[At], level: float, limits: bool
) -> list[Columns]:
    """A node-split's direct and indirect estimates, with an entry for each point."""
    splits = split_quantities(solved.bound, *map(solved.bound.point, points))
    sides = (splits[k :: len(EVIDENCE)] for k in (0, 1))
    return [summarise(solved, side, level, limits=limits).columns() for side in sides]


def term_quantities(bound: BoundModel, estimand: Estimand) -> ReportedQuantities:
    """The inconsistency terms. A node-split's is its difference, and is flagged as that is.

    Another model's term changes with the covariates only if it has slopes of its own. It is then
    extrapolated wherever its comparison is.
    """
    if bound.is_split:
        return split_quantities(bound, estimand)[2:]
    rows = bound.inconsistency_rows(estimand)
    if isinstance(estimand, CovariateSlope):
        return ReportedQuantities.of_rows(rows)
    slopes = (
        each for each in bound.relaxed_estimands().values() if isinstance(each, CovariateSlope)
    )
    point = {slope.covariate: estimand[slope.covariate] for slope in slopes}
    beyond = extrapolated(bound, _term_pairs(bound), point) if point else False
    return ReportedQuantities.of_rows(rows, extrapolated=beyond)


def split_quantities(bound: BoundModel, *estimands: Estimand) -> ReportedQuantities:
    """For each estimand, a node-split's direct and indirect estimates and their difference."""
    if not bound.is_split:
        raise ModelError("Only a node-split model has direct and indirect estimates.")
    parts = []
    for estimand in estimands:
        indirect = bound.contrasts(_term_pairs(bound), estimand).rows
        difference = bound.inconsistency_rows(estimand)
        rows = np.vstack([indirect + difference, indirect, difference])
        beyond = _extrapolated_sides(bound, estimand)
        parts.append(ReportedQuantities.of_rows(rows, extrapolated=np.append(beyond, beyond.any())))
    return ReportedQuantities.concatenate(parts)


def _extrapolated_sides(bound: BoundModel, estimand: Estimand) -> Bools:
    """For the direct and the indirect side. Split slopes have only their own side's studies."""
    if isinstance(estimand, CovariateSlope) or not estimand:
        return np.zeros(2, dtype=bool)
    pairs, kind = _term_pairs(bound), bound.model.inconsistency
    direct = bound.net.comparing(*pairs[0])
    sides = (direct, ~direct) if kind and kind.on != "effect" else (True, True)
    return np.concatenate([extrapolated(bound, pairs, estimand, among) for among in sides])


def two_sided_p(marginals: Marginals) -> Floats:
    """2 min(P, 1 - P), where P is the probability of being above 0."""
    below = marginals.cdf(np.zeros((len(marginals.mean), 1)))[:, 0]
    return np.where(marginals.sd == 0, np.nan, 2 * np.clip(np.minimum(below, 1 - below), 0, 0.5))


def _term_pairs(bound: BoundModel) -> list[Pair]:
    return bound.find_pairs((each.treatment, each.versus) for each in bound.inconsistency.factors)


def _with_p(
    solved: SolvedModel,
    quantities: ReportedQuantities,
    level: float,
    limits: bool,
    tested: Bools | bool = True,
) -> Columns:
    """The summary's columns, and each `tested` row's p: under flat priors too, if shown so."""
    marginals = solved.posterior.marginals(quantities.linear)
    summary = summarise(solved, quantities, level, limits=limits, marginals=marginals)
    columns = summary.columns() | {"p": np.where(tested, two_sided_p(marginals), np.nan)}
    if (flat := summary.flat & tested).any():
        marginals = under_flat_priors(solved).posterior.marginals(quantities.linear)
        columns[f"{DATA}p"] = np.where(flat, two_sided_p(marginals), np.nan)
    return columns
