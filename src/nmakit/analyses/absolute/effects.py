"""Risks, rates or means under each treatment, from a baseline and the relative effects."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real

import numpy as np
import pandas as pd

from nmakit.analyses.absolute.nnt import needed_to_treat
from nmakit.analyses.absolute.reference_arms import BaselineDraws, period_of, pooled_baseline
from nmakit.arrays import Bools, Floats, objects
from nmakit.errors import ModelError
from nmakit.model.baseline_risk import BASELINE_RISK
from nmakit.model.bound_model import BoundModel
from nmakit.model.covariates import BaselineRisk, on_link_scale
from nmakit.model.distributions import Normal
from nmakit.model.measures import Measure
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
    stack,
    tail_probabilities,
)
from nmakit.summaries.solved_model import SolvedModel, under_flat_priors
from nmakit.summaries.summarise import derived_flag, spread_flag, summarise_hyper
from nmakit.summaries.summary import Summary
from nmakit.text.flags import Flag
from nmakit.text.numbers import number

_POOLED = ("pooled", "predictive")
"""The baselines that are estimated from the data."""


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
    `effects` summarises each treatment against the first, with the flags of its outcome.
    """

    treatments: list[str]
    draws: Floats
    cuts: Mapping[str, Floats | float]
    effects: Summary
    source: str


def absolute_effects(solved: SolvedModel, net: Network, request: AbsoluteRequest) -> pd.DataFrame:
    """The table of `Fit.absolute_effects`. `net` has every study, those that were left out too."""
    level, found = request.level, _predictors(solved, net, request)
    measure, effects, parts = solved.bound.measure, found.effects, []
    over_time = measure.quantity == "rate" and request.time is not None
    flat = None
    if effects.flat.any():
        flat = _predictors(under_flat_priors(solved), net, replace(request, limits=False))

    def outcomes(category: str, natural: Callable[[Floats], Floats], risks: bool) -> Columns:
        own = _outcomes(found, category, natural, level, risks)
        if flat is None:
            return own
        return _with_flat(own, _outcomes(flat, category, natural, level, False), effects.flat)

    for category in found.cuts:
        columns: Columns = {"treatment": objects(found.treatments)}
        columns["quantity"] = "events" if over_time else measure.quantity
        columns |= {"threshold": category} if category else {}
        columns |= outcomes(category, partial(_natural, measure), measure.quantity == "risk")
        if over_time:
            columns |= _as_risk_columns(outcomes(category, HAZARD_RATIO.inverse_link, True))
        if measure.link_range is not None:
            # Risk ratios and risk differences can imply risks outside 0 to 1.
            columns["capped"] = measure.impossible(found.draws).mean(axis=0)
        columns["flag"] = effects.flag
        parts.append(columns | ({VAGUE: effects.vague} if effects.vague.any() else {}))
    # As a column, the source survives JSON, `to_csv` and other operations that drop `attrs`.
    table = frame(stack(parts)).assign(baseline=found.source)
    table.attrs["baseline"] = found.source
    return table


def absolute_draws(solved: SolvedModel, net: Network, request: AbsoluteRequest) -> pd.DataFrame:
    """The table of `Fit.absolute_draws`."""
    made, order = draw_order(solved.bound, request.n, request.seed)
    found = _predictors(solved, net, replace(request, n=made, limits=False))
    names = [f"{t} [{cut}]" if cut else t for cut in found.cuts for t in found.treatments]
    values = [_natural(solved.bound.measure, found.draws - cut) for cut in found.cuts.values()]
    return pd.DataFrame(np.hstack(values)[order], columns=names)


def _outcomes(
    found: _Predictors,
    category: str,
    natural: Callable[[Floats], Floats],
    level: float,
    risks: bool,
) -> Columns:
    """The summary of each treatment's outcome, and its difference from the first's."""
    predictors = found.draws - found.cuts[category]
    values = natural(predictors)
    summary = Summary.of_draws(values, level)
    difference = Summary.of_draws(values - values[:, :1], level)
    columns = {name: getattr(summary, name) for name in SUMMARY} | {
        "versus": found.treatments[0],
        "difference": difference.median,
        "difference_lower": difference.lower,
        "difference_upper": difference.upper,
    }
    columns |= needed_to_treat(difference) if risks else {}
    if found.effects.from_data is None:
        return columns
    # A limit on an effect, taken with the same end of the baseline, is one on the outcome.
    tails = tail_probabilities(level)[::2]
    for name, tail, limit in zip(LIMITS, tails, found.effects.from_data.T[::2], strict=True):
        ends = natural(predictors[:, :1] + np.nan_to_num(limit))
        for prefix, draws in ("", ends), ("difference_", ends - values[:, :1]):
            columns[prefix + name] = np.where(np.isnan(limit), np.nan, np.quantile(draws, tail, 0))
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


def _natural(measure: Measure, predictors: Floats) -> Floats:
    # The limit keeps a rate that rests on a vague prior, and its square, finite.
    values = measure.inverse_link(np.minimum(predictors, 300) if measure.ratio else predictors)
    return np.clip(values, *measure.natural_range)


def _predictors(solved: SolvedModel, net: Network, request: AbsoluteRequest) -> _Predictors:
    bound, versus = solved.bound, request.versus
    bound.require_whole_effects("absolute effects")
    origin = bound.reference_index if versus is None else bound.find_treatment(versus)
    treatment, point = bound.net.treatments[origin], bound.point(request.at)
    pairs, n = bound.pairs(treatment), request.n
    elsewhere = BASELINE_RISK in (request.at or {}) and point[BASELINE_RISK] != request.baseline
    if bound.model.baseline_risk and (origin != bound.reference_index or elsewhere):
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
    draws, by_position = contrast_draws(solved, pairs, point, n, request.seed)
    hypers = dict(zip(bound.hypers, by_position.T, strict=True))
    baseline = _baseline(solved, net, treatment, request, hypers)
    if bound.model.baseline_risk:
        distance = baseline.draws - on_link_scale(point[BASELINE_RISK])
        draws += (hypers[Role.BASELINE_SLOPE] * distance)[:, None]
        median = float(np.median(baseline.draws))
        point[BASELINE_RISK] = BaselineRisk.from_link(bound.measure, median)
    relative = contrast_summary(solved, pairs, point, request.level, limits=request.limits)
    effects = Summary.concatenate([Summary.constant(0.0, Flag.NONE), relative])
    effects.flag[:] = [derived_flag(flag, baseline.flag) for flag in effects.flag]
    if baseline.vague:
        effects = replace(effects, vague=np.full(len(effects), True), from_data=None)
    gaps = [hypers[label][:, None] for label in bound.hypers_of(Role.CUT_GAP)]
    return _Predictors(
        [treatment, *(bound.net.treatments[t] for t, _ in pairs)],
        (baseline.draws + log_time)[:, None] + np.column_stack([np.zeros(n), draws]),
        dict(zip(bound.net.categories[1:] or [""], [0.0, *np.cumsum(gaps, axis=0)], strict=True)),
        effects,
        baseline.source,
    )


def _log_time(bound: BoundModel, request: AbsoluteRequest) -> float:
    """The log of the period, or 0 without one. A period that the data cannot give is refused."""
    time, measure = request.time, bound.measure
    if time is not None and not measure.takes_time:
        raise ModelError(f"time applies to hazard and rate ratios, not to the {measure.title}.")
    if measure.risk_by_time and (request.baseline in _POOLED or bound.model.baseline_risk):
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
    measure, log_time = bound.measure, _log_time(bound, request)
    if given in _POOLED and bound.model.baseline_risk:
        return _latent_baseline(solved, request, hypers)
    if given in _POOLED:
        return pooled_baseline(bound, net, treatment, given == "predictive", n, seed)
    prior = parse(given) if isinstance(given, str) and "(" in given else given
    if isinstance(prior, Normal):
        median = number(BaselineRisk.from_link(measure, prior.mean + log_time))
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
    link = BaselineRisk.given(measure, float(prior)).link - (
        log_time if measure.risk_by_time else 0
    )
    source = f"The baseline {measure.quantity}, for {treatment}, was given as {float(prior):g}."
    return BaselineDraws(np.full(n, link), source)


def _latent_baseline(
    solved: SolvedModel, request: AbsoluteRequest, hypers: Mapping[str, Floats]
) -> BaselineDraws:
    """The baseline from the distribution that a regression on baseline risk has estimated."""
    draws, study = hypers[Role.BASELINE_MEAN], "the average study"
    if request.baseline == "predictive":
        scores = shuffled_scores(request.n, request.seed, 1)
        draws, study = draws + hypers[Role.BASELINE_SD] * scores, "a new study"
    bound = solved.bound
    period = period_of(bound.net, bound.measure, bound.net.treatment == bound.reference_index)
    source = f"The baseline is {study} in the model's own distribution of baselines.{period}"
    flag = spread_flag(solved, [Role.BASELINE_MEAN, Role.BASELINE_SD])
    return BaselineDraws(
        draws, source, flag, summarise_hyper(solved, Role.BASELINE_MEAN).vague.item()
    )
