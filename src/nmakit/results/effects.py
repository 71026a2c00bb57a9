"""Tables of relative effects, slopes and variances."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nmakit.arrays import Bools, Floats
from nmakit.engine.posterior import Quantities
from nmakit.errors import ModelError
from nmakit.model.baseline_risk import BASELINE
from nmakit.model.bound_model import BoundModel, Pair
from nmakit.model.covariates import Estimand, Slope
from nmakit.model.ranges import beyond_range, extrapolated
from nmakit.model.vague import vague_prior
from nmakit.summaries.estimate import Estimate
from nmakit.summaries.flags import flagged_summary
from nmakit.summaries.flat_priors import hyper_is_vague, under_flat_priors
from nmakit.summaries.limits import with_limits
from nmakit.summaries.statements import statements
from nmakit.summaries.summary import (
    SAME_AS_PRIOR,
    SUMMARY,
    VAGUE,
    Columns,
    as_data,
    frame,
    labels,
    scaled_frame,
    stack,
    summarise,
    vague_rows,
)
from nmakit.text.flags import Flag

_NOT_VARIANCES = ("baseline_slope", "baseline_mean", "cut_gap")


def pair_labels(bound: BoundModel, pairs: Sequence[Pair]) -> Columns:
    names = bound.net.treatments
    return {
        "treatment": labels([names[t] for t, _ in pairs]),
        "versus": labels([names[v] for _, v in pairs]),
    }


def one_sided(bound: BoundModel, pairs: Sequence[Pair]) -> Bools | None:
    if bound.bounded_group is None or not pairs:
        return None
    treatment, versus = bound.bounded_group[np.array(pairs).T]
    return np.asarray(treatment != versus)


def outside(bound: BoundModel, pairs: Sequence[Pair], estimand: Estimand) -> Bools | None:
    """Which of the pairs' effects are extrapolated. A slope never is."""
    return (
        None
        if isinstance(estimand, Slope) or not estimand
        else extrapolated(bound, pairs, estimand)
    )


def contrast_columns(
    estimate: Estimate, pairs: Sequence[Pair], estimand: Estimand, level: float = 0.95
) -> Columns:
    """Labels, summary and flag for the pairs' effects at a point, or for one of their slopes."""
    bound = estimate.bound
    if estimand == Slope(BASELINE) and bound.lgm.baseline:
        return pair_labels(bound, pairs) | _baseline_slopes(estimate, pairs, level)
    contrasts = bound.contrasts(pairs, estimand)
    known = None if isinstance(estimand, Slope) else one_sided(bound, pairs)
    summary = flagged_summary(estimate, contrasts, level, known, outside(bound, pairs, estimand))
    return pair_labels(bound, pairs) | summary


def data_limits(
    estimate: Estimate, versus: object, estimand: Estimand, level: float, exponentiate: bool
) -> pd.DataFrame:
    bound = estimate.bound
    columns = contrast_columns(with_limits(estimate), bound.pairs(versus), estimand, level)
    lower, upper = np.array([(each.lower, each.upper) for each in statements(columns)]).T
    limits = {"lower": lower, "upper": upper, "flag": columns["flag"]}
    labelled = pair_labels(bound, bound.pairs(versus)) | limits
    return scaled_frame(labelled, bound.measure, exponentiate, ("lower", "upper"))


def relative_effects(
    estimate: Estimate,
    versus: object,
    at: Mapping[str, Any] | None,
    level: float,
    exponentiate: bool,
) -> pd.DataFrame:
    bound = estimate.bound
    columns = contrast_columns(estimate, bound.pairs(versus), bound.point(at), level)
    return scaled_frame(columns, bound.measure, exponentiate)


def slopes(estimate: Estimate, versus: object, level: float, exponentiate: bool) -> pd.DataFrame:
    bound = estimate.bound
    if not bound.slopes:
        return pd.DataFrame(columns=["covariate", "treatment", "versus", *SUMMARY, "flag"])
    pairs = bound.pairs(versus)
    columns = stack(
        [
            {"covariate": labels([label] * len(pairs))}
            | contrast_columns(estimate, pairs, slope, level)
            for label, slope in bound.slopes.items()
        ]
    )
    return scaled_frame(columns, bound.measure, exponentiate)


def _baseline_slopes(estimate: Estimate, pairs: Sequence[Pair], level: float) -> Columns:
    reference = estimate.bound.order[0]
    sign = np.array([float(v == reference) - float(t == reference) for t, v in pairs])
    own = hyper_columns(estimate, "baseline_slope", level)
    ends = sign * own["lower"], sign * own["upper"]
    return {
        "mean": sign * own["mean"],
        "sd": np.abs(sign) * own["sd"],
        "lower": np.minimum(*ends),
        "median": sign * own["median"],
        "upper": np.maximum(*ends),
        "flag": np.where(sign == 0, Flag.FIXED, own["flag"]),
    } | ({VAGUE: sign != 0} if vague_rows(own)[0] else {})


def hyper_columns(estimate: Estimate, name: str, level: float = 0.95) -> Columns:
    summary, vague = _hyper_summary(estimate, name, level), np.array([True])
    if not hyper_is_vague(estimate, name):
        return summary
    if vague_prior(estimate.bound, name) is not None:
        return summary | {"flag": labels([Flag.PRIOR_ONLY]), VAGUE: vague}
    flat = _hyper_summary(under_flat_priors(estimate), name, level)
    return (
        summary
        | {"flag": labels([flat["flag"][0] or Flag.FLAT_PRIOR]), VAGUE: vague}
        | as_data(flat, vague)
    )


def _hyper_summary(estimate: Estimate, name: str, level: float) -> Columns:
    marginals = estimate.posterior.hyper(estimate.bound.hypers.index(name))
    flag = Flag.PRIOR_ONLY if marginals.prior_share[0] > SAME_AS_PRIOR else ""
    return summarise(marginals, level) | {"flag": labels([flag])}


def variance_names(bound: BoundModel) -> list[str]:
    return [name for name in bound.hypers if not name.startswith(_NOT_VARIANCES)]


def hyper_table(estimate: Estimate, names: Sequence[str], level: float) -> pd.DataFrame:
    parts = [hyper_columns(estimate, name, level) for name in names]
    table = frame(stack(parts)) if parts else pd.DataFrame(columns=[*SUMMARY, "flag"])
    return table.set_axis(pd.Index(names, name="parameter"))


def study_taus(estimate: Estimate) -> Floats:
    """(studies,) the posterior median of each one's heterogeneity SD."""
    bound, half = estimate.bound, np.array([0.5])
    medians = [estimate.posterior.hyper(k).quantile(half)[0, 0] for k in range(len(bound.hypers))]
    tau = np.zeros(len(bound.net.studies))
    tau[bound.rows.study] = np.append(medians, 0.0)[bound.lgm.row_hyper]
    return tau


def group_effects(estimate: Estimate, level: float, exponentiate: bool) -> pd.DataFrame:
    """The effect of each component, or of each class against the reference's, at the centre."""
    bound, model = estimate.bound, estimate.bound.model
    if not bound.shares_effects:
        raise ModelError(
            "This model has neither components nor common or exchangeable class effects."
        )
    main, point = bound.terms[0], bound.point()
    assert main.loading is not None
    weights = np.eye(len(main.labels))
    if not model.components:
        weights -= main.loading[bound.order[0]]
    rows = np.zeros((len(weights), bound.treatment_rows(point).shape[1]))
    for term, span in zip(bound.terms, bound.spans, strict=True):
        if term.labels == main.labels and term.loading is not None and term.hyper is None:
            rows[:, span] = term.weight(point) * weights
    shown = weights.any(axis=1)
    beyond = beyond_range(bound, point)
    members = (main.loading != 0).T[shown]
    if not model.components:
        members |= (main.loading == main.loading[bound.order[0]]).all(axis=1)
    far = ~(members @ ~beyond) if model.components else members @ beyond
    columns = flagged_summary(estimate, Quantities.of(rows[shown]), level, extrapolated=far)
    columns = {"component" if model.components else "class": labels(main.labels)[shown]} | columns
    return scaled_frame(columns, bound.measure, exponentiate)
