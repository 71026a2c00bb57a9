"""Tables of relative effects, slopes and variances."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nmakit.arrays import Floats, objects
from nmakit.errors import ModelError
from nmakit.model.bound_model import BoundModel, Pair
from nmakit.model.covariates import Estimand
from nmakit.model.parameters import Role
from nmakit.model.ranges import beyond_range
from nmakit.settings.types import At, Versus
from nmakit.summaries.columns import (
    SUMMARY,
    USUAL_LEVEL,
    Columns,
    Flags,
    frame,
    scaled_frame,
    stack,
)
from nmakit.summaries.quantities import ReportedQuantities
from nmakit.summaries.solved_model import SolvedModel
from nmakit.summaries.summarise import summarise, summarise_hyper
from nmakit.summaries.summary import Summary
from nmakit.text.flags import Flag


def pair_labels(bound: BoundModel, pairs: Sequence[Pair]) -> Columns:
    """The columns `treatment` and `versus`."""
    names = bound.net.treatments
    return {
        "treatment": objects([names[t] for t, _ in pairs]),
        "versus": objects([names[v] for _, v in pairs]),
    }


def contrast_summary(
    solved: SolvedModel,
    pairs: Sequence[Pair],
    estimand: Estimand,
    level: float = USUAL_LEVEL,
    *,
    limits: bool = True,
) -> Summary:
    """The pairs' effects at a point, or one of their slopes. `limits` is as for `summarise`."""
    bound = solved.bound
    if bound.latent and estimand == bound.slopes[bound.latent]:
        return _baseline_slopes(solved, pairs, level)
    quantities = ReportedQuantities.of_pairs(bound, pairs, estimand)
    return summarise(solved, quantities, level, limits=limits)


def contrast_flags(solved: SolvedModel, pairs: Sequence[Pair], estimand: Estimand) -> Flags:
    """The flags alone of a `contrast_summary`."""
    return contrast_summary(solved, pairs, estimand, limits=False).flag


def contrast_columns(
    solved: SolvedModel,
    pairs: Sequence[Pair],
    estimand: Estimand,
    level: float,
    limits: bool = True,
) -> Columns:
    """A `contrast_summary` as a table, with the pairs' labels."""
    summary = contrast_summary(solved, pairs, estimand, level, limits=limits)
    return pair_labels(solved.bound, pairs) | summary.columns()


def data_limits(
    solved: SolvedModel, *, versus: Versus, estimand: Estimand, level: float, exponentiate: bool
) -> pd.DataFrame:
    """The limits that outputs print: NaN on a side where the data set none."""
    bound, pairs = solved.bound, solved.bound.pairs(versus)
    summary = contrast_summary(solved, pairs, estimand, level)
    lower, upper = np.array([(each.lower, each.upper) for each in summary.statements()]).T
    labelled = pair_labels(bound, pairs) | {"lower": lower, "upper": upper, "flag": summary.flag}
    return scaled_frame(labelled, bound.measure, exponentiate)


def relative_effects(
    solved: SolvedModel,
    *,
    versus: Versus = None,
    at: At = None,
    level: float = USUAL_LEVEL,
    exponentiate: bool = False,
    limits: bool = True,
) -> pd.DataFrame:
    """A row for each treatment against `versus`."""
    bound = solved.bound
    columns = contrast_columns(solved, bound.pairs(versus), bound.point(at), level, limits)
    return scaled_frame(columns, bound.measure, exponentiate)


def slopes(
    solved: SolvedModel,
    *,
    versus: Versus = None,
    level: float = USUAL_LEVEL,
    exponentiate: bool = False,
    limits: bool = True,
) -> pd.DataFrame:
    """A row for each slope of each treatment against `versus`."""
    bound = solved.bound
    if not bound.slopes:
        return pd.DataFrame(columns=["covariate", "treatment", "versus", *SUMMARY, "flag"])
    parts = [
        {"covariate": label} | contrast_columns(solved, bound.pairs(versus), slope, level, limits)
        for label, slope in bound.slopes.items()
    ]
    return scaled_frame(stack(parts), bound.measure, exponentiate)


def _baseline_slopes(solved: SolvedModel, pairs: Sequence[Pair], level: float) -> Summary:
    """All treatments share one slope against the reference, which is a hyperparameter."""
    reference, own = (
        solved.bound.reference_index,
        summarise_hyper(solved, Role.BASELINE_SLOPE, level),
    )
    by_sign = Summary.concatenate([-own, Summary.constant(0.0, Flag.FIXED), own])
    return by_sign[np.array([1 + (v == reference) - (t == reference) for t, v in pairs])]


def hyper_table(solved: SolvedModel, names: Sequence[str], level: float) -> pd.DataFrame:
    """A row for each of these hyperparameters."""
    parts = [summarise_hyper(solved, name, level).columns() for name in names]
    table = frame(stack(parts)) if parts else pd.DataFrame(columns=[*SUMMARY, "flag"])
    return table.set_axis(pd.Index(names, name="parameter"))


def study_taus(solved: SolvedModel) -> Floats:
    """(studies,) the posterior median of each one's heterogeneity SD."""
    bound, half = solved.bound, np.array([0.5])
    medians = [solved.posterior.hyper(k).quantile(half)[0, 0] for k in range(len(bound.hypers))]
    tau = np.zeros(len(bound.net.studies))
    tau[bound.rows.study] = np.append(medians, 0.0)[bound.lgm.row_hyper]
    return tau


def group_effects(
    solved: SolvedModel, *, level: float, exponentiate: bool = False, limits: bool = True
) -> pd.DataFrame:
    """The effect of each component, or of each class against the reference's, at the centre."""
    bound, model = solved.bound, solved.bound.model
    if not bound.shares_effects:
        raise ModelError(
            "This model has neither components nor common or exchangeable class effects."
        )
    main, point = bound.terms[0], bound.point()
    assert main.loading is not None
    weights = np.eye(len(main.labels))
    if not model.components:
        weights -= main.loading[bound.reference_index]
    rows = np.zeros((len(weights), bound.size))
    for term, span in zip(bound.terms, bound.spans, strict=True):
        if term.labels == main.labels and term.loading is not None and term.hyper is None:
            rows[:, span] = term.weight(point) * weights
    shown = weights.any(axis=1)
    beyond, members = beyond_range(bound, point), (main.loading != 0).T[shown]
    if model.components:
        far = ~(members @ ~beyond)
    else:
        far = (members | (main.loading == main.loading[bound.reference_index]).all(axis=1)) @ beyond
    quantities = ReportedQuantities.of_rows(rows[shown], extrapolated=far)
    columns = summarise(solved, quantities, level, limits=limits).columns()
    columns = {"component" if model.components else "class": objects(main.labels)[shown]} | columns
    return scaled_frame(columns, bound.measure, exponentiate)


def effect_curve(
    solved: SolvedModel, pair: Pair, points: Sequence[At], level: float, limits: bool
) -> Columns:
    """The summary of one relative effect, with an entry for each point."""
    bound = solved.bound
    parts = [ReportedQuantities.of_pairs(bound, [pair], bound.point(at)) for at in points]
    return summarise(solved, ReportedQuantities.concatenate(parts), level, limits=limits).columns()
