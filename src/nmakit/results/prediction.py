"""The true effect in a new study, and the probability that an effect passes a threshold."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nmakit.arrays import Bools, Floats
from nmakit.errors import ModelError
from nmakit.model.bound_model import BoundModel, Pair
from nmakit.model.parameters import Role
from nmakit.results.draws import contrast_draws, shuffled_scores
from nmakit.results.effects import contrast_summary, pair_labels
from nmakit.settings.types import At, CovariateValues, Versus
from nmakit.summaries.columns import (
    USUAL_LEVEL,
    VAGUE,
    Columns,
    Flags,
    as_data,
    frame,
    labels,
    scaled_frame,
    stack,
)
from nmakit.summaries.flat_priors import under_flat_priors
from nmakit.summaries.limits import with_one_sided_limits
from nmakit.summaries.solved_model import SolvedModel
from nmakit.summaries.summarise import summarise_hyper
from nmakit.summaries.summary import Summary
from nmakit.summaries.vague_priors import may_move_variances, prediction_moves
from nmakit.text.flags import Flag

_DRAWS = 100_000
_PAIRS_AT_ONCE = 30

SIDES = ("prob_below", "prob_above")


@dataclass(frozen=True)
class _NewStudy:
    """Comparisons that share a spread. Its variance is the sum of weight x SD^2, by SD's name."""

    group: str | None
    pairs: Sequence[Pair]
    weights: Mapping[str, float]

    def labels(self, bound: BoundModel) -> Columns:
        group = {} if self.group is None else {"group": labels([self.group] * len(self.pairs))}
        return pair_labels(bound, self.pairs) | group


def prediction(
    solved: SolvedModel,
    *,
    versus: Versus = None,
    at: At = None,
    level: float = 0.95,
    exponentiate: bool = False,
    limits: bool = False,
) -> pd.DataFrame:
    bound, point, parts = solved.bound, solved.bound.point(at), []
    bound.require_whole_effects("predictions")

    def summary(source: SolvedModel, study: _NewStudy) -> Summary:
        if (noise := _noise(bound, study)) is None:
            draws = _noisy_draws(source, study, point)
            return Summary.concatenate([Summary.of_draws(each, level) for each in draws])
        marginals = source.posterior.marginals(bound.contrasts(study.pairs, point), noise)
        return Summary.unflagged(marginals, level)

    for study in _new_studies(bound, bound.pairs(versus), point):
        flag, vague, flat = _flags(solved, study, point, level)
        found = replace(summary(solved, study), flag=flag, vague=vague)
        if flat.any():
            quantiles = summary(under_flat_priors(solved), study).quantiles
            found = replace(found, from_data=np.where(flat[:, None], quantiles, np.nan))
        if limits and vague.any() and (noise := _noise(bound, study)) is not None:
            rows, known = bound.contrasts(study.pairs, point).rows, found.data_quantiles
            from_data = with_one_sided_limits(solved, rows, vague, known, level, noise)
            found = replace(found, from_data=from_data)
        parts.append(study.labels(bound) | found.columns())
    return scaled_frame(stack(parts), bound.measure, exponentiate)


def exceedance(
    solved: SolvedModel,
    *,
    threshold: float,
    versus: Versus = None,
    at: At = None,
    new_study: bool = False,
) -> pd.DataFrame:
    bound = solved.bound
    bound.require_whole_effects("probabilities of passing a threshold")
    limit, point = _on_link_scale(bound, threshold), bound.point(at)

    def sides(source: SolvedModel, study: _NewStudy) -> Columns:
        if (noise := _noise(bound, study)) is None and new_study:
            draws = _noisy_draws(source, study, point)
            return stack([_sides((each < limit).mean(0), (each > limit).mean(0)) for each in draws])
        marginals = source.posterior.marginals(bound.contrasts(study.pairs, point), noise)
        below = np.clip(marginals.cdf(np.full((len(study.pairs), 1), limit))[:, 0], 0, 1)
        return _sides(np.where(marginals.sd == 0, marginals.mean < limit, below), 1 - below)

    pairs, parts = bound.pairs(versus), []
    for study in _new_studies(bound, pairs, point) if new_study else [_NewStudy(None, pairs, {})]:
        flag, vague, flat = _flags(solved, study, point, USUAL_LEVEL)
        columns = study.labels(bound) | {"threshold": np.full(len(pairs), float(threshold))}
        columns |= sides(solved, study) | {"flag": flag}
        if vague.any():
            columns[VAGUE] = vague
        if flat.any():
            columns |= as_data(sides(under_flat_priors(solved), study), flat, SIDES)
        parts.append(columns)
    return frame(stack(parts))


def _sides(below: Floats, above: Floats) -> Columns:
    return dict(zip(SIDES, (below, above), strict=True))


def _on_link_scale(bound: BoundModel, threshold: float) -> float:
    if bound.measure.ratio and threshold <= 0:
        raise ModelError(
            f"Give the threshold as the {bound.measure.title} itself, such as 0.8 or 1.25, and "
            f"not as its logarithm: it cannot be {threshold}."
        )
    return math.log(threshold) if bound.measure.ratio else float(threshold)


def _noise(bound: BoundModel, study: _NewStudy) -> int | None:
    """The position of the SD that is the whole spread, if one is.

    The posterior integrates over one such SD exactly. Several are added to joint draws.
    """
    alone = list(study.weights.values()) == [1]
    return bound.hypers.index(next(iter(study.weights))) if alone else None


def has_prediction(bound: BoundModel, at: Mapping[str, Any] | None) -> bool:
    """Whether the effect at these covariates varies between studies or between designs."""
    return bool(bound.hypers_of(Role.TAU) or _between_designs(bound, bound.point(at)))


def _between_designs(bound: BoundModel, point: CovariateValues) -> dict[str, float]:
    """By SD, the multiple of its square that a new design adds to a contrast's variance."""
    between_designs: dict[str, float] = {}
    for term in bound.terms:
        if term.role is Role.INCONSISTENCY and term.hyper and (weight := term.weight(point)):
            # A contrast is the difference of two of the design's own, independent terms.
            added = round(2 * (term.sd * weight) ** 2, 12)
            between_designs[term.hyper] = between_designs.get(term.hyper, 0) + added
    return between_designs


def _new_studies(
    bound: BoundModel, pairs: Sequence[Pair], point: CovariateValues
) -> list[_NewStudy]:
    between_designs = _between_designs(bound, point)
    taus = [bound.hyperparameters[label] for label in bound.hypers_of(Role.TAU)]
    if not taus and not between_designs:
        raise ModelError(
            "A fixed-effect model assumes that every study has the same true effect, so it has "
            'no prediction for a new one. Use effects="random".'
        )
    if not taus:
        return [_NewStudy(None, pairs, between_designs)]
    return [_NewStudy(tau.subject, pairs, {tau.label: 1.0} | between_designs) for tau in taus]


def _noisy_draws(solved: SolvedModel, study: _NewStudy, point: CovariateValues) -> Iterator[Floats]:
    weights = np.array([study.weights.get(name, 0.0) for name in solved.bound.hypers])
    scores = shuffled_scores(_DRAWS, 0, 0)
    for start in range(0, len(study.pairs), _PAIRS_AT_ONCE):
        pairs = study.pairs[start : start + _PAIRS_AT_ONCE]
        effects, hypers = contrast_draws(solved, pairs, point, _DRAWS, 0)
        noise = (np.sqrt(hypers**2 @ weights) * scores)[:, None]
        yield np.vstack([effects + noise, effects - noise])


def _flags(
    solved: SolvedModel, study: _NewStudy, point: CovariateValues, level: float
) -> tuple[Flags, Bools, Bools]:
    """The predictions' flags, which of them are vague, and which are shown under flat priors.

    A prediction rests on the prior if its mean does, or if its spread does.
    """
    effects = contrast_summary(solved, study.pairs, point)
    flag, vague, flat = effects.flag, effects.vague, effects.flat
    if not study.weights:
        return flag, vague, flat
    noise = _noise(solved.bound, study)
    # A vague prior can move a prediction through tau, where it leaves the effect in place.
    if noise is not None and not vague.all() and may_move_variances(solved):
        rows = solved.bound.contrasts(study.pairs, point).rows
        flat[~vague] = prediction_moves(solved, rows[~vague], level, noise)
    flag[(flag == Flag.FIXED) | (flag == Flag.FLAT_PRIOR)] = Flag.NONE
    if any(summarise_hyper(solved, name).uninformed[0] for name in study.weights):
        flag[flag == Flag.NONE] = Flag.PRIOR_ONLY
    flag[flat & (flag == Flag.NONE)] = Flag.FLAT_PRIOR
    return flag, vague | flat, flat
