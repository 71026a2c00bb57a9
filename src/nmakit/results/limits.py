"""The limits that the data alone set on a result whose posterior depends on a vague prior.

Where the likelihood falls away on both sides, they are its own equal-tailed interval. Where it
rises to a plateau, as it does for a treatment with no events, its share of that plateau is the
chance of seeing no events. The limit is where that chance is 2.5%, for a level of 95%: for one
trial of rates, the exact conditional confidence limit.
"""

import math
from copy import copy
from functools import cache
from typing import TypeVar

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.engine.approximation import Approximation
from nmakit.engine.posterior import Quantities
from nmakit.model.vague import row_units, vague_prior
from nmakit.results.estimate import Estimate
from nmakit.results.flat import WIDEST_INFORMED, on_vague_slope, under_flat_priors
from nmakit.results.likelihood import MarginalLikelihood
from nmakit.results.summary import LIMITS, Columns, tail_probabilities

_Estimate = TypeVar("_Estimate", bound=Estimate)

# In units of the outcome's scale. A risk ratio of exp(-20) leaves no event expected in any trial.
_PLATEAU, _FURTHER, _STEP = 20.0, 30.0, 2.0
# A chain of two one-sided links has no plateau: its log likelihood gains log(30 / 20) = 0.4.
_LEVEL_ENOUGH = 0.15


def with_limits(estimate: _Estimate, wanted: bool = True) -> _Estimate:
    """The same estimate, whose tables have the columns LIMITS wherever they have `vague`.

    A limit on one side takes several refits, so tables go without until laid out for people.
    """
    twin = copy(estimate)
    vars(twin)["finds_limits"] = wanted
    return twin


def limit_columns(
    estimate: Estimate,
    quantities: Quantities,
    vague: Bools,
    level: float,
    noise: int | None = None,
    trimmed: Bools | None = None,
) -> Columns:
    """NaN where the data set no limit, and for rows that are not `vague`.

    The data bound `trimmed` rows on both sides, and the fit under flat priors that showed a prior
    to trim them has their limits too. So those are given even to a table that finds no others.
    """
    trimmed = np.zeros_like(vague) if trimmed is None else trimmed
    if not (estimate.finds_limits or trimmed.any()):
        return {}
    limits = np.full((len(vague), 2), np.nan)
    if trimmed.any():
        limits[trimmed] = _intervals(under_flat_priors(estimate), quantities.rows[trimmed], level)
    for k in np.flatnonzero(vague & np.isnan(limits[:, 0]) & estimate.finds_limits):
        limits[k] = _recalled(estimate, quantities.rows[k], level, noise)
    return dict(zip(LIMITS, limits.T, strict=True))


def hyper_limits(estimate: Estimate, name: str, level: float) -> Columns:
    """Likewise for a hyperparameter that the effects' vague prior moves."""
    if not estimate.finds_limits or vague_prior(estimate.design, name) is not None:
        return {}
    margins = under_flat_priors(estimate).posterior.hyper(estimate.design.hypers.index(name))
    return dict(zip(LIMITS, margins.quantile(tail_probabilities(level)[::2]).T, strict=True))


def _recalled(estimate: Estimate, row: Floats, level: float, noise: int | None) -> Floats:
    """A contrast and its reverse share the work."""
    sign = np.sign(row[np.flatnonzero(row)[0]])
    key = __name__, (sign * row + 0.0).tobytes(), level, noise
    if key not in estimate.memory:
        estimate.memory[key] = _limits(under_flat_priors(estimate), sign * row, level, noise)
    limits: Floats = estimate.memory[key]
    return limits if sign > 0 else -limits[::-1]


def _intervals(flat: Estimate, rows: Floats, level: float, noise: int | None = None) -> Floats:
    """(rows, 2): the equal-tailed limits of those that the data inform, and NaN for the rest."""
    margins = flat.posterior.margins(Quantities.of(rows), noise)
    informed = margins.sd <= WIDEST_INFORMED * row_units(flat.design, rows)
    informed &= ~on_vague_slope(flat, rows, margins.sd)
    return np.where(informed[:, None], margins.quantile(tail_probabilities(level)[::2]), np.nan)


def _limits(flat: Estimate, row: Floats, level: float, noise: int | None) -> Floats:
    unit, tails = float(row_units(flat.design, row[None])[0]), tail_probabilities(level)
    limits = _intervals(flat, row[None], level, noise).ravel()
    mean, variance = flat.posterior.moments(row[None])
    if not np.isnan(limits[0]) or on_vague_slope(flat, row[None], variance[0] ** 0.5)[0]:
        return limits
    if flat.design.problem.likelihood is not None:
        assert isinstance(flat.posterior, Approximation)
        # The search runs upwards from a plateau below, so a plateau above is mirrored.
        side = -1.0 if mean[0] > 0 else 1.0
        likelihood = MarginalLikelihood(flat.posterior, side * row / unit, noise, 1 / unit)
        limits[int(side > 0)] = side * unit * _end_of_plateau(likelihood, float(tails[0]))
    return limits


def _end_of_plateau(likelihood: MarginalLikelihood, share: float) -> float:
    """Where the likelihood has fallen to this share of its plateau. NaN if it lacks either."""
    from scipy.optimize import brentq

    @cache
    def excess(value: float) -> float:
        return likelihood.log_ratio(value, -_PLATEAU) - math.log(share)

    if not abs(likelihood.log_ratio(-_FURTHER, -_PLATEAU)) < _LEVEL_ENOUGH:
        return math.nan
    step = _STEP if excess(-_STEP) > 0 else -_STEP
    near = -_STEP
    while (excess(near + step) > 0) == (step > 0):
        near += step
        if abs(near) >= _PLATEAU:
            return math.nan
    if math.isnan(excess(near) + excess(near + step)):
        return math.nan
    return float(brentq(excess, near, near + step, xtol=1e-3))
