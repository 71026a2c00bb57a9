"""The true effect in a new study, and the probability that an effect passes a threshold."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nmakit.arrays import Bools, Floats
from nmakit.engine.posterior import Marginals
from nmakit.errors import ModelError
from nmakit.model.bound_model import BoundModel, Pair
from nmakit.results.draws import contrast_draws, shuffled_scores, summarise_draws
from nmakit.results.effects import contrast_columns, hyper_columns, pair_labels
from nmakit.results.one_scale import require_whole_effects
from nmakit.settings.arguments import real_number
from nmakit.summaries.estimate import Estimate
from nmakit.summaries.flags import moved
from nmakit.summaries.flat_priors import strains_variances, under_flat_priors
from nmakit.summaries.limits import data_columns, with_limits
from nmakit.summaries.summary import (
    FROM_DATA,
    QUANTILES,
    VAGUE,
    Columns,
    as_data,
    flat_rows,
    frame,
    labels,
    scaled_frame,
    stack,
    summarise,
    uninformed,
    vague_rows,
)
from nmakit.text.flags import Flag

_DRAWS = 100_000
_PAIRS_AT_ONCE = 30

SIDES = ("prob_below", "prob_above")

Point = Mapping[str, float | str]


@dataclass(frozen=True)
class _NewStudy:
    """Comparisons that share a spread. Its variance is the sum of weight x SD^2, by SD's name."""

    group: str | None
    pairs: Sequence[Pair]
    weights: Mapping[str, float]


def prediction(
    estimate: Estimate,
    versus: object = None,
    at: Mapping[str, Any] | None = None,
    level: float = 0.95,
    exponentiate: bool = False,
) -> pd.DataFrame:
    columns = _in_new_studies(
        estimate,
        versus,
        estimate.bound.point(at),
        level,
        lambda marginals: summarise(marginals, level),
        lambda draws: summarise_draws(draws, level),
    )
    return scaled_frame(columns, estimate.bound.measure, exponentiate)


def exceedance(
    estimate: Estimate,
    threshold: float,
    versus: object = None,
    at: Mapping[str, Any] | None = None,
    new_study: bool = False,
) -> pd.DataFrame:
    bound = estimate.bound
    require_whole_effects(bound, "probabilities of passing a threshold")
    limit, point = _on_link_scale(bound, threshold), bound.point(at)

    def sides(below: Floats, above: Floats) -> Columns:
        given = np.full(len(below), float(threshold))
        return {"threshold": given, "prob_below": below, "prob_above": above}

    def exactly(marginals: Marginals) -> Columns:
        below = np.clip(marginals.cdf(np.full((len(marginals.sd), 1), limit))[:, 0], 0, 1)
        return sides(np.where(marginals.sd == 0, marginals.mean < limit, below), 1 - below)

    def by_draws(draws: Floats) -> Columns:
        return sides((draws < limit).mean(axis=0), (draws > limit).mean(axis=0))

    if new_study:
        return frame(_in_new_studies(estimate, versus, point, None, exactly, by_draws))
    pairs = bound.pairs(versus)
    contrasts, effects = bound.contrasts(pairs, point), _effects(estimate, pairs, point)
    columns = exactly(estimate.posterior.marginals(contrasts))
    columns |= {name: effects[name] for name in ("flag", VAGUE) if name in effects}
    if (flat := flat_rows(effects)).any():
        found = exactly(under_flat_priors(estimate).posterior.marginals(contrasts))
        columns |= as_data(found, flat, SIDES)
    return frame(pair_labels(bound, pairs) | columns)


def _on_link_scale(bound: BoundModel, threshold: float) -> float:
    real_number("The threshold", threshold)
    if bound.measure.ratio and threshold <= 0:
        raise ModelError(
            f"Give the threshold as the {bound.measure.title} itself, such as 0.8 or 1.25, and "
            f"not as its logarithm: it cannot be {threshold}."
        )
    return math.log(threshold) if bound.measure.ratio else float(threshold)


def _in_new_studies(
    estimate: Estimate,
    versus: object,
    point: Point,
    level: float | None,
    exactly: Callable[[Marginals], Columns],
    by_draws: Callable[[Floats], Columns],
) -> Columns:
    """`level` is that of the summary, and None for probabilities."""
    bound, parts = estimate.bound, []
    require_whole_effects(bound, "predictions")
    for study in _new_studies(bound, bound.pairs(versus), point):
        rows, noise = bound.contrasts(study.pairs, point).rows, _noise(bound, study)
        effects = _effects(estimate, study.pairs, point)
        vague, flat = vague_rows(effects), flat_rows(effects)
        # A vague prior can move a prediction through tau, where it leaves the effect in place.
        if noise is not None and not vague.all() and strains_variances(estimate):
            flat[~vague] = moved(estimate, rows[~vague], level or 0.95, noise)
            vague |= flat
        found = _predicted(estimate, study, point, exactly, by_draws)
        found["flag"] = _flags(estimate, study, effects["flag"], flat)
        found |= {VAGUE: vague} if vague.any() else {}
        if flat.any():
            other = _predicted(under_flat_priors(estimate), study, point, exactly, by_draws)
            found |= as_data(other, flat, QUANTILES if level else SIDES)
        if level and noise is not None and vague.any():
            known = np.column_stack([found.get(k, np.full(len(rows), np.nan)) for k in FROM_DATA])
            found |= data_columns(estimate, rows, vague, known, level, noise)
        group = {} if study.group is None else {"group": labels([study.group] * len(study.pairs))}
        parts.append(pair_labels(bound, study.pairs) | group | found)
    return stack(parts)


def _predicted(
    estimate: Estimate,
    study: _NewStudy,
    point: Point,
    exactly: Callable[[Marginals], Columns],
    by_draws: Callable[[Floats], Columns],
) -> Columns:
    """One SD is integrated with the posterior. Several are added to joint draws."""
    if (noise := _noise(estimate.bound, study)) is None:
        return stack([by_draws(draws) for draws in _noisy_draws(estimate, study, point)])
    return exactly(
        estimate.posterior.marginals(estimate.bound.contrasts(study.pairs, point), noise)
    )


def _noise(bound: BoundModel, study: _NewStudy) -> int | None:
    """The position of the SD that is the whole spread, if one is."""
    alone = list(study.weights.values()) == [1]
    return bound.hypers.index(next(iter(study.weights))) if alone else None


def _effects(estimate: Estimate, pairs: Sequence[Pair], point: Point) -> Columns:
    return contrast_columns(with_limits(estimate, False), pairs, point)


def _new_studies(bound: BoundModel, pairs: Sequence[Pair], point: Point) -> list[_NewStudy]:
    between_designs: dict[str, float] = {}
    for term in bound.terms:
        if term.role == "inconsistency" and term.hyper and (weight := term.weight(point)):
            # A contrast is the difference of two of the design's own, independent terms.
            added = round(2 * (term.sd * weight) ** 2, 12)
            between_designs[term.hyper] = between_designs.get(term.hyper, 0) + added
    taus = [name for name in bound.hypers if name.partition("[")[0] == "tau"]
    if not taus and not between_designs:
        raise ModelError(
            "A fixed-effect model assumes that every study has the same true effect, so it has "
            'no prediction for a new one. Use effects="random".'
        )
    if taus in ([], ["tau"]):
        return [_NewStudy(None, pairs, dict.fromkeys(taus, 1.0) | between_designs)]
    return [_NewStudy(tau[4:-1], pairs, {tau: 1.0} | between_designs) for tau in taus]


def _noisy_draws(estimate: Estimate, study: _NewStudy, point: Point) -> Iterator[Floats]:
    weights = np.array([study.weights.get(name, 0.0) for name in estimate.bound.hypers])
    scores = shuffled_scores(_DRAWS, 0, 0)
    for start in range(0, len(study.pairs), _PAIRS_AT_ONCE):
        pairs = study.pairs[start : start + _PAIRS_AT_ONCE]
        effects, hypers = contrast_draws(estimate, pairs, point, _DRAWS, 0)
        noise = (np.sqrt(hypers**2 @ weights) * scores)[:, None]
        yield np.vstack([effects + noise, effects - noise])


def _flags(estimate: Estimate, study: _NewStudy, of_effects: Any, flat: Bools) -> Any:
    """A prediction rests on the prior if its mean does, or if its spread does."""
    flags = np.where(np.isin(of_effects, [Flag.FIXED, Flag.FLAT_PRIOR]), "", of_effects)
    if any(uninformed(hyper_columns(estimate, name)["flag"][0]) for name in study.weights):
        flags[flags == ""] = Flag.PRIOR_ONLY
    flags[flat & (flags == "")] = Flag.FLAT_PRIOR
    return flags
