"""What the data alone say of a result whose posterior depends on a vague prior.

Where the likelihood falls away on both sides, that is its median and interval under flat priors.
Otherwise it is a limit on one side at most, which `plateau` finds.
"""

from copy import copy
from typing import TypeVar

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.engine.approximation import Approximation
from nmakit.model.vague import row_units, vague_columns
from nmakit.summaries.estimate import Estimate
from nmakit.summaries.flat_priors import bounded_marginals, on_vague_slope, under_flat_priors
from nmakit.summaries.likelihood import MarginalLikelihood
from nmakit.summaries.plateau import is_level, upper_limit
from nmakit.summaries.summary import FROM_DATA, Columns, tail_probabilities

_Estimate = TypeVar("_Estimate", bound=Estimate)

_WIDER = 10.0
"""Even flat priors tilt a plateau, through other effects that the data leave open. Priors this much
wider take the tilt away, but are slow to fit, so they serve only where it is not level."""


def with_limits(estimate: _Estimate, wanted: bool = True) -> _Estimate:
    """The same estimate, whose tables have the columns FROM_DATA wherever they have `vague`.

    A limit on one side takes several refits, so tables go without until laid out for people.
    """
    twin = copy(estimate)
    vars(twin)["finds_limits"] = wanted
    return twin


def flat_quantiles(estimate: Estimate, rows: Floats, wanted: Bools, level: float) -> Floats:
    """(rows, 3) under flat priors. NaN unless a row is wanted, and bounded on both sides."""
    quantiles = np.full((len(rows), 3), np.nan)
    if wanted.any():
        marginals, bounded = bounded_marginals(estimate, rows[wanted])
        found = marginals.quantile(tail_probabilities(level))
        quantiles[wanted] = np.where(bounded[:, None], found, np.nan)
    return quantiles


def data_columns(
    estimate: Estimate,
    rows: Floats,
    vague: Bools,
    quantiles: Floats,
    level: float,
    noise: int | None = None,
) -> Columns:
    """FROM_DATA: the `quantiles` under flat priors, and any limit on the other `vague` rows."""
    if not estimate.finds_limits and np.isnan(quantiles).all():
        return {}
    found = quantiles.copy()
    for k in np.flatnonzero(vague & np.isnan(found[:, 1]) & estimate.finds_limits):
        found[k, ::2] = _recalled(estimate, rows[k], level, noise)
    return dict(zip(FROM_DATA, found.T, strict=True))


def _recalled(estimate: Estimate, row: Floats, level: float, noise: int | None) -> Floats:
    """A contrast and its reverse share the work."""
    sign = np.sign(row[np.flatnonzero(row)[0]])
    key = __name__, (sign * row + 0.0).tobytes(), level, noise
    if key not in estimate.memory:
        estimate.memory[key] = _limits(under_flat_priors(estimate), sign * row, level, noise)
    limits: Floats = estimate.memory[key]
    return limits if sign > 0 else -limits[::-1]


def _limits(flat: Estimate, row: Floats, level: float, noise: int | None) -> Floats:
    """The lower and upper limit, of which at most one is not NaN."""
    unit, tails = float(row_units(flat.bound, row[None])[0]), tail_probabilities(level)
    limits = np.full(2, np.nan)
    mean, variance = flat.posterior.moments(row[None])
    if on_vague_slope(flat, row[None], variance[0] ** 0.5)[0]:
        return limits
    if flat.bound.lgm.likelihood is None:
        return limits
    assert isinstance(flat.posterior, Approximation)
    # The search runs upwards from a plateau below, so a plateau above is mirrored.
    side = -1.0 if mean[0] > 0 else 1.0
    for factor in 1.0, _WIDER:
        widening = np.where(vague_columns(flat.bound), factor, 1.0)
        likelihood = MarginalLikelihood(
            flat.posterior, side * row / unit, noise, 1 / unit, widening
        )
        if is_level(likelihood):
            break
    limits[int(side > 0)] = side * unit * upper_limit(likelihood, float(tails[0]))
    return limits
