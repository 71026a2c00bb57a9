"""Risks, rates or means under each treatment, from a baseline and the relative effects."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real

import numpy as np
import pandas as pd

from nmakit.analyses.absolute.nnt import needed_to_treat
from nmakit.analyses.absolute.reference_arms import BaselineDraws, period_of, pooled
from nmakit.arrays import Bools, Floats
from nmakit.errors import ModelError
from nmakit.model.baseline_risk import BASELINE_RISK
from nmakit.model.baseline_risk_scale import BaselineRisk, on_link_scale
from nmakit.model.bound_model import BoundModel
from nmakit.model.distributions import Normal
from nmakit.model.measures.hazard_ratio import HAZARD_RATIO
from nmakit.model.parameters import Role
from nmakit.model.periods import is_timed
from nmakit.model.prior_text import parse
from nmakit.network.network import Network
from nmakit.results.draws import contrast_draws, draw_order, shuffled_scores
from nmakit.results.effects import contrast_summary
from nmakit.settings.types import ABSOLUTE_DRAWS, At, Versus
from nmakit.summaries.columns import (
    FROM_DATA,
    LIMITS,
    QUANTILES,
    SUMMARY,
    USUAL_LEVEL,
    VAGUE,
    Columns,
    frame,
    labels,
    stack,
    tail_probabilities,
)
from nmakit.summaries.solved_model import SolvedModel, under_flat_priors
from nmakit.summaries.summarise import derived_flag, spread_flag, summarise_hyper
from nmakit.summaries.summary import Summary
from nmakit.text.numbers import number

ESTIMATED = ("pooled", "predictive")


@dataclass(frozen=True)
class AbsoluteRequest:
    """The arguments that `Fit.absolute_effects` describes, and `limits` as for `summarise`."""

    baseline: float | Normal | str = "pooled"
    versus: Versus = None
    at: At = None
    time: float | None = None
    n: int = ABSOLUTE_DRAWS
    seed: int = 0
    level: float = USUAL_LEVEL
    limits: bool = True


@dataclass(frozen=True, eq=False)
class _Predictors:
    """(n, treatments) draws on the link scale, the baseline's treatment first.

    `cuts` holds draws of an ordered outcome's cut points by category, and otherwise 0 under "".
    `vague` marks what depends on a vague prior's width, and `limits` has any that the data set on
    those treatments' effects. Those that are `flat` have an estimate under flat priors.
    """

    treatments: list[str]
    draws: Floats
    cuts: Mapping[str, Floats | float]
    flags: list[str]
    source: str
    vague: Bools
    limits: Mapping[str, Floats]
    flat: Bools


def absolute_effects(solved: SolvedModel, net: Network, request: AbsoluteRequest) -> pd.DataFrame:
    """The table of `Fit.absolute_effects`. `net` has every study, those that were left out too."""
    bound, level, found = solved.bound, request.level, _predictors(solved, net, request)
    quantity, count, parts = bound.measure.quantity, len(found.treatments), []
    if quantity == "rate" and request.time is not None:
        quantity = "events"
    flat = None
    if found.flat.any():
        flat = _predictors(under_flat_priors(solved), net, replace(request, limits=False))

    def outcomes(category: str, natural: Callable[[Floats], Floats], risks: bool) -> Columns:
        own = _outcomes(found, found.cuts[category], natural, level, risks)
        if flat is None:
            return own
        other = _outcomes(flat, flat.cuts[category], natural, level, False)
        return _with_flat(own, other, found.flat)

    for category in found.cuts:
        columns = {"treatment": labels(found.treatments), "quantity": labels([quantity] * count)}
        columns |= {"threshold": labels([category] * count)} if category else {}
        columns |= outcomes(category, partial(_natural, bound), quantity == "risk")
        if quantity == "events":
            risks = outcomes(category, HAZARD_RATIO.inverse_link, True)
            columns |= _as_risk_columns(risks)
        columns |= _capped(bound, found.draws) | {"flag": labels(found.flags)}
        parts.append(columns | ({VAGUE: found.vague} if found.vague.any() else {}))
    # As a column, the source survives JSON, `to_csv` and other operations that drop `attrs`.
    table = frame(stack(parts)).assign(baseline=found.source)
    table.attrs["baseline"] = found.source
    return table


def absolute_draws(solved: SolvedModel, net: Network, request: AbsoluteRequest) -> pd.DataFrame:
    made, order = draw_order(solved.bound, request.n, request.seed)
    found = _predictors(solved, net, replace(request, n=made, limits=False))
    names = [f"{t} [{cut}]" if cut else t for cut in found.cuts for t in found.treatments]
    values = [_natural(solved.bound, found.draws - cut) for cut in found.cuts.values()]
    return pd.DataFrame(np.hstack(values)[order], columns=names)


def _outcomes(
    found: _Predictors,
    cut: Floats | float,
    natural: Callable[[Floats], Floats],
    level: float,
    risks: bool,
) -> Columns:
    """The summary of each treatment's outcome, and its difference from the first's."""
    values = natural(found.draws - cut)
    summary = Summary.of_draws(values, level)
    difference = Summary.of_draws(values - values[:, :1], level)
    columns = {name: getattr(summary, name) for name in SUMMARY} | {
        "versus": labels(found.treatments[:1] * len(found.treatments)),
        "difference": difference.median,
        "difference_lower": difference.lower,
        "difference_upper": difference.upper,
    }
    columns |= needed_to_treat(difference) if risks else {}
    # A limit on an effect, taken with the same end of the baseline, is one on the outcome.
    for name, tail in zip(found.limits, tail_probabilities(level)[::2], strict=False):
        limits = natural(found.draws[:, :1] - cut + np.nan_to_num(found.limits[name]))
        for prefix, draws in ("", limits), ("difference_", limits - values[:, :1]):
            ends = np.quantile(draws, tail, axis=0)
            columns[prefix + name] = np.where(np.isnan(found.limits[name]), np.nan, ends)
    return columns


def _with_flat(own: Columns, flat: Columns, rows: Bools) -> Columns:
    """The outcomes, where these rows' FROM_DATA columns are their quantiles under flat priors."""
    columns = dict(own)
    for prefix in "", "difference_":
        for name, end in zip(FROM_DATA, QUANTILES, strict=True):
            values = flat[(prefix + end).removesuffix("_median")]
            columns[prefix + name] = np.where(rows, values, columns.pop(prefix + name, np.nan))
    return columns


def _as_risk_columns(risks: Columns) -> Columns:
    """The columns beside a rate's expected events: `risk`, `risk_lower` and so on."""
    names = {"median": "risk", "nnt": "nnt", "nnt_text": "nnt_text"}
    kept = (name for name in risks if name not in ("mean", "sd", "versus"))
    return {names.get(name, f"risk_{name}"): risks[name] for name in kept}


def _natural(bound: BoundModel, predictors: Floats) -> Floats:
    # The limit keeps a rate that rests on a vague prior, and its square, finite.
    values = bound.measure.inverse_link(
        np.minimum(predictors, 300) if bound.measure.ratio else predictors
    )
    return np.clip(values, *bound.measure.natural_range)


def _capped(bound: BoundModel, predictors: Floats) -> Columns:
    """The share of draws outside 0 to 1, which risk ratios and risk differences can imply."""
    if bound.measure.link_range is None:
        return {}
    return {"capped": bound.measure.impossible(predictors).mean(axis=0)}


def _predictors(solved: SolvedModel, net: Network, request: AbsoluteRequest) -> _Predictors:
    bound, versus = solved.bound, request.versus
    bound.require_whole_effects("absolute effects")
    origin = bound.order[0] if versus is None else bound.find_treatment(versus)
    treatment, point = bound.net.treatments[origin], bound.point(request.at)
    pairs, n = bound.pairs(treatment), request.n
    elsewhere = BASELINE_RISK in (request.at or {}) and point[BASELINE_RISK] != request.baseline
    if bound.model.baseline_risk and (origin != bound.order[0] or elsewhere):
        raise ModelError(
            f"In this model the effects depend on the baseline, which is that of "
            f"{bound.reference}. Give it with baseline= alone, and not with versus= or at=."
        )
    log_time = _log_time(bound, request)
    hazard_by_then = bound.measure.risk_by_time and log_time != 0
    if bound.model.baseline_risk and hazard_by_then and BASELINE_RISK in (request.at or {}):
        raise ModelError(
            f"baseline= is the risk by time {request.time:g}, but the baseline in at= is the risk "
            "in one unit of time, so they describe different patients. Give baseline= alone."
        )
    effects, by_position = contrast_draws(solved, pairs, point, n, request.seed)
    hypers = dict(zip(bound.hypers, by_position.T, strict=True))
    baseline = _baseline(solved, net, treatment, request, hypers)
    if bound.model.baseline_risk:
        distance = baseline.draws - on_link_scale(point[BASELINE_RISK])
        effects += (hypers[Role.BASELINE_SLOPE] * distance)[:, None]
        point[BASELINE_RISK] = BaselineRisk.from_link(
            bound.measure, float(np.median(baseline.draws))
        )
    relative = contrast_summary(solved, pairs, point, request.level, limits=request.limits)
    ends = {}
    if relative.from_data is not None and not baseline.vague:
        ends = dict(zip(LIMITS, relative.from_data.T[::2], strict=True))
    gaps = [hypers[label][:, None] for label in bound.hypers_of(Role.CUT_GAP)]
    cuts = [0.0, *np.cumsum(gaps, axis=0)]
    return _Predictors(
        treatments=[treatment, *(bound.net.treatments[t] for t, _ in pairs)],
        draws=(baseline.draws + log_time)[:, None] + np.column_stack([np.zeros(n), effects]),
        cuts=dict(zip(bound.net.categories[1:] or [""], cuts, strict=True)),
        flags=[baseline.flag, *(derived_flag(flag, baseline.flag) for flag in relative.flag)],
        source=baseline.source,
        vague=np.append(False, relative.vague) | baseline.vague,
        limits={name: np.append(np.nan, end) for name, end in ends.items()},
        flat=np.append(False, relative.flat & (not baseline.vague)),
    )


def _log_time(bound: BoundModel, request: AbsoluteRequest) -> float:
    """The log of the period, or 0 without one. A period that the data cannot give is refused."""
    time, measure = request.time, bound.measure
    if time is not None and not measure.takes_time:
        raise ModelError(f"time applies to hazard and rate ratios, not to the {measure.title}.")
    if measure.risk_by_time and (request.baseline in ESTIMATED or bound.model.baseline_risk):
        timed = is_timed(bound.net)
        if time is None and timed:
            raise ModelError("A risk needs a period: give time=, in the data's units of time.")
        if time is not None and not timed:
            raise ModelError(
                "The data have no time column, so the baseline is the risk over a trial's "
                "follow-up, and cannot be moved to another time."
            )
    return 0.0 if time is None else math.log(time)


def _baseline(
    solved: SolvedModel,
    net: Network,
    treatment: str,
    request: AbsoluteRequest,
    hypers: Mapping[str, Floats],
) -> BaselineDraws:
    """Draws of the baseline, whether it is estimated, given as a distribution, or known."""
    bound, given, n, seed = solved.bound, request.baseline, request.n, request.seed
    if given in ESTIMATED and bound.model.baseline_risk:
        return _latent_baseline(solved, request, hypers)
    if given in ESTIMATED:
        return pooled(bound, net, treatment, given == "predictive", n, seed)
    prior = parse(given) if isinstance(given, str) and "(" in given else given
    if isinstance(prior, Normal):
        median = number(
            BaselineRisk.from_link(bound.measure, prior.mean + _log_time(bound, request))
        )
        source = (
            f"The baseline, for {treatment}, was given as {prior} on the link scale, which puts "
            f"its median at {median}."
        )
        return BaselineDraws(prior.mean + prior.sd * shuffled_scores(n, seed, 1), source)
    if isinstance(prior, bool) or not isinstance(prior, Real):
        raise ModelError(
            'baseline must be a number, a Normal(mean, sd) on the link scale, "pooled" or '
            f'"predictive", not {given!r}.'
        )
    draws = np.full(n, BaselineRisk.given(bound.measure, float(prior)).link)
    if bound.measure.risk_by_time:
        draws -= _log_time(bound, request)
    source = (
        f"The baseline {bound.measure.quantity}, for {treatment}, was given as {float(prior):g}."
    )
    return BaselineDraws(draws, source)


def _latent_baseline(
    solved: SolvedModel, request: AbsoluteRequest, hypers: Mapping[str, Floats]
) -> BaselineDraws:
    """The baseline from the distribution that a regression on baseline risk has estimated."""
    draws, study = hypers[Role.BASELINE_MEAN], "the average study"
    if request.baseline == "predictive":
        scores = shuffled_scores(request.n, request.seed, 1)
        draws, study = draws + hypers[Role.BASELINE_SD] * scores, "a new study"
    bound = solved.bound
    period = period_of(bound.net, bound.measure, bound.net.treatment == bound.order[0])
    source = f"The baseline is {study} in the model's own distribution of baselines.{period}"
    flag = spread_flag(solved, [Role.BASELINE_MEAN, Role.BASELINE_SD])
    return BaselineDraws(
        draws, source, flag, summarise_hyper(solved, Role.BASELINE_MEAN).vague.item()
    )
