"""The true effect in a new study, and the probability that an effect passes a threshold."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from nmakit.arrays import Bools, Floats, objects
from nmakit.engine.posterior import Quantities
from nmakit.errors import ModelError
from nmakit.model.bound_model import BoundModel, Pair
from nmakit.model.parameters import Role
from nmakit.results.draws import contrast_draws, shuffled_scores
from nmakit.results.effects import contrast_summary, pair_labels
from nmakit.settings.types import At, CovariateValues, Versus
from nmakit.summaries.columns import (
    DATA,
    USUAL_LEVEL,
    VAGUE,
    Columns,
    Flags,
    frame,
    scaled_frame,
    stack,
)
from nmakit.summaries.limits import with_one_sided_limits
from nmakit.summaries.solved_model import SolvedModel, under_flat_priors
from nmakit.summaries.summarise import derived_flag, spread_flag
from nmakit.summaries.summary import Summary
from nmakit.summaries.vague_priors import may_move_variances, prediction_moves
from nmakit.text.flags import Flag

_DRAWS = 100_000
_PAIRS_AT_ONCE = 30


@dataclass(frozen=True, eq=False)
class _NewStudy:
    """Some effects at a point, plus the spread of a new study's effects about them.

    The spread's variance is the sum of weight x SD^2, by the SD's name. `group` is that of its tau.
    """

    bound: BoundModel
    pairs: Sequence[Pair]
    point: CovariateValues
    weights: Mapping[str, float]
    group: str | None = None

    @property
    def labels(self) -> Columns:
        group = {} if self.group is None else {"group": self.group}
        return pair_labels(self.bound, self.pairs) | group

    @cached_property
    def quantities(self) -> Quantities:
        return self.bound.contrasts(self.pairs, self.point)

    @cached_property
    def noise(self) -> int | None:
        """The position of the SD that is the whole spread, if one is.

        The posterior integrates over one such SD exactly. Several are added to joint `draws`.
        """
        alone = list(self.weights.values()) == [1]
        return self.bound.hypers.index(next(iter(self.weights))) if alone else None

    def draws(self, solved: SolvedModel) -> Iterator[Floats]:
        """(draws, pairs), for a few of the pairs at a time."""
        weights = np.array([self.weights.get(name, 0.0) for name in self.bound.hypers])
        scores = shuffled_scores(_DRAWS, 0, 0)
        for start in range(0, len(self.pairs), _PAIRS_AT_ONCE):
            pairs = self.pairs[start : start + _PAIRS_AT_ONCE]
            effects, hypers = contrast_draws(solved, pairs, self.point, _DRAWS, 0)
            noise = (np.sqrt(hypers**2 @ weights) * scores)[:, None]
            yield np.vstack([effects + noise, effects - noise])

    def summary(self, solved: SolvedModel, level: float) -> Summary:
        """The numbers, without flags."""
        if self.noise is None:
            return Summary.concatenate([Summary.of_draws(d, level) for d in self.draws(solved)])
        return Summary.unflagged(solved.posterior.marginals(self.quantities, self.noise), level)

    def sides(self, solved: SolvedModel, limit: float) -> Floats:
        """(2, pairs) the probabilities of being below the limit, and above it."""
        if self.weights and self.noise is None:
            return np.hstack([np.mean([d < limit, d > limit], axis=1) for d in self.draws(solved)])
        marginals = solved.posterior.marginals(self.quantities, self.noise)
        below = np.clip(marginals.cdf(np.full((len(self.pairs), 1), limit))[:, 0], 0, 1)
        return np.array([np.where(marginals.sd == 0, marginals.mean < limit, below), 1 - below])

    def flags(self, solved: SolvedModel, level: float) -> tuple[Flags, Bools, Bools]:
        """The results' flags, which of them are vague, and which are shown under flat priors."""
        effects = contrast_summary(solved, self.pairs, self.point, limits=False)
        flag, vague, flat = effects.flag, effects.vague, effects.flat
        if not self.weights:
            return flag, vague, flat
        # A vague prior can move a prediction through tau, where it leaves the effect in place.
        if self.noise is not None and not vague.all() and may_move_variances(solved):
            flat[~vague] = prediction_moves(solved, self.quantities.rows[~vague], level, self.noise)
        flag[flag == Flag.FIXED] = Flag.NONE
        flag[flat & (flag == Flag.NONE)] = Flag.FLAT_PRIOR
        spread = spread_flag(solved, self.weights)
        return objects([derived_flag(each, spread) for each in flag]), vague | flat, flat


def prediction(
    solved: SolvedModel,
    *,
    versus: Versus = None,
    at: At = None,
    level: float = 0.95,
    exponentiate: bool = False,
    limits: bool = True,
) -> pd.DataFrame:
    """A row for the true effect of each pair in a new study, for each tau."""
    bound, parts = solved.bound, []
    bound.require_whole_effects("predictions")
    for study in _new_studies(bound, bound.pairs(versus), bound.point(at)):
        flag, vague, flat = study.flags(solved, level)
        found = replace(study.summary(solved, level), flag=flag, vague=vague)
        if flat.any():
            quantiles = study.summary(under_flat_priors(solved), level).quantiles
            found = replace(found, from_data=np.where(flat[:, None], quantiles, np.nan))
        if limits and vague.any() and study.noise is not None:
            found = with_one_sided_limits(solved, study.quantities.rows, found, level, study.noise)
        parts.append(study.labels | found.columns())
    return scaled_frame(stack(parts), bound.measure, exponentiate)


def exceedance(
    solved: SolvedModel, *, threshold: float, versus: Versus, at: At, new_study: bool
) -> pd.DataFrame:
    """A row for each pair, with the probabilities on either side of the threshold."""
    bound, parts = solved.bound, []
    bound.require_whole_effects("probabilities of passing a threshold")
    limit, point, pairs = _on_link_scale(bound, threshold), bound.point(at), bound.pairs(versus)
    for study in (
        _new_studies(bound, pairs, point) if new_study else [_NewStudy(bound, pairs, point, {})]
    ):
        flag, vague, flat = study.flags(solved, USUAL_LEVEL)
        below, above = study.sides(solved, limit)
        columns = study.labels | {"threshold": float(threshold)}
        columns |= {"prob_below": below, "prob_above": above, "flag": flag}
        if vague.any():
            columns[VAGUE] = vague
        if flat.any():
            below, above = np.where(flat, study.sides(under_flat_priors(solved), limit), np.nan)
            columns |= {f"{DATA}prob_below": below, f"{DATA}prob_above": above}
        parts.append(columns)
    return frame(stack(parts))


def _on_link_scale(bound: BoundModel, threshold: float) -> float:
    if bound.measure.ratio and threshold <= 0:
        raise ModelError(
            f"Give the threshold as the {bound.measure.title} itself, such as 0.8 or 1.25, and "
            f"not as its logarithm: it cannot be {threshold}."
        )
    return math.log(threshold) if bound.measure.ratio else float(threshold)


def has_prediction(bound: BoundModel, at: At) -> bool:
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
        return [_NewStudy(bound, pairs, point, between_designs)]
    return [
        _NewStudy(bound, pairs, point, {tau.label: 1.0} | between_designs, tau.subject)
        for tau in taus
    ]
