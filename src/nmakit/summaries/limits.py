"""The one limit, if any, that the data set on a result which they do not bound on both sides."""

from dataclasses import replace

import numpy as np

from nmakit.arrays import Floats
from nmakit.engine.approximation import Approximation
from nmakit.model.vague import row_units, vague_columns
from nmakit.summaries.columns import tail_probabilities
from nmakit.summaries.likelihood import marginal_likelihood
from nmakit.summaries.plateau import has_plateau, upper_limit
from nmakit.summaries.solved_model import SolvedModel, under_flat_priors
from nmakit.summaries.summary import Summary
from nmakit.summaries.vague_priors import on_vague_slope

_WIDER = 10.0
"""Even flat priors tilt a plateau, through other effects that the data leave open. Priors this much
wider take the tilt away, but are slow to fit, so they serve only where it is not level."""


def with_one_sided_limits(
    solved: SolvedModel, rows: Floats, summary: Summary, level: float, noise: int | None = None
) -> Summary:
    """The summary of these rows, with any limit on those that are vague and have no estimate."""
    found = summary.data_quantiles.copy()
    # Normal data bound a result on both sides or on neither.
    if solved.bound.lgm.likelihood is not None:
        for k in np.flatnonzero(summary.vague & ~summary.flat):
            found[k, ::2] = _cached_limits(solved, rows[k], level, noise)
    return replace(summary, from_data=found)


def _cached_limits(solved: SolvedModel, row: Floats, level: float, noise: int | None) -> Floats:
    """The limits of a row, which it shares with its reverse."""
    sign = np.sign(row[np.flatnonzero(row)[0]])
    key = __name__, (sign * row + 0.0).tobytes(), level, noise
    if key not in solved.cache:
        solved.cache[key] = _limits(under_flat_priors(solved), sign * row, level, noise)
    limits: Floats = solved.cache[key]
    return limits if sign > 0 else -limits[::-1]


def _limits(flat: SolvedModel, row: Floats, level: float, noise: int | None) -> Floats:
    """The lower and upper limit, of which at most one is not NaN."""
    unit, tails = float(row_units(flat.bound, row[None])[0]), tail_probabilities(level)
    limits = np.full(2, np.nan)
    mean, variance = flat.posterior.moments(row[None])
    if on_vague_slope(flat, row[None], variance[0] ** 0.5)[0]:
        return limits
    assert isinstance(flat.posterior, Approximation)
    # The search runs upwards from a plateau below, so a plateau above is mirrored.
    side = -1.0 if mean[0] > 0 else 1.0
    for factor in 1.0, _WIDER:
        widening = np.where(vague_columns(flat.bound), factor, 1.0)
        likelihood = marginal_likelihood(flat.posterior, side * row, noise, unit, widening)
        if has_plateau(likelihood):
            break
    limits[int(side > 0)] = side * unit * upper_limit(likelihood, float(tails[0]))
    return limits
