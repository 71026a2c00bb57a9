"""Exact thresholds, found by refitting the model to shifted data."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from nmakit.analyses.refits import solve_from
from nmakit.arrays import Floats
from nmakit.engine.latent_model import NONE, LatentGaussianModel
from nmakit.fitting import FittedModel

# How far a refit looks, in units of the outcome's scale. With counts in greater conflict than this,
# expectation propagation does not converge.
_FARTHEST_NORMAL, _FARTHEST_COUNTS = 10.0, 5.0

_TOLERANCE = 1e-3


class _UnreliableFitError(Exception):
    """A shift made the computation less sure than it is for the real data."""


def exact_threshold(
    fit: FittedModel, leads: Floats, moves: Any, item: tuple[int, float]
) -> tuple[float, int]:
    """The shift and the rival that takes over, or NaN if a refit could not be trusted.

    The `item` is a threshold's number and its linear value. Those of move k are 2k and 2k + 1.
    """
    from scipy.optimize import brentq

    bound, (number, linear) = fit.bound, item
    side = np.sign(linear) or 2 * (number % 2) - 1
    by_arm = side * moves[[number // 2]].toarray()[0]
    by_row = (by_arm[bound.rows.arm] * bound.rows.mix).sum(axis=1)
    rows = np.insert(leads, len(bound.lgm.prior_sd), 0, axis=1)

    @cache
    def leads_at(size: float) -> Floats:
        posterior = solve_from(fit, _with_offset(bound.lgm, -size * by_row), np.arange(len(by_row)))
        if set(posterior.warnings) - set(fit.posterior.warnings):
            raise _UnreliableFitError
        return posterior.moments(rows)[0]

    reach = _FARTHEST_NORMAL if bound.lgm.likelihood is None else _FARTHEST_COUNTS
    farthest = reach * bound.parameterisation.scales.outcome
    near, far = 0.0, min(max(abs(linear), 1e-9 * farthest), farthest)
    try:
        while leads_at(far).min() > 0:
            if far == farthest:
                return side * np.inf, 0
            near, far = far, min(1.5 * far, farthest)
        size = near
        if leads_at(near).min() > 0:
            size = brentq(lambda x: leads_at(x).min(), near, far, xtol=1e-9 * far, rtol=_TOLERANCE)
        return side * size, int(leads_at(size).argmin())
    except (_UnreliableFitError, np.linalg.LinAlgError):
        return np.nan, 0


def _with_offset(lgm: LatentGaussianModel, offset: Floats) -> LatentGaussianModel:
    """Add to each row's linear predictor, as a column whose coefficient is held at 1.

    Taking a shift off the predictor adds it to the data, and has a meaning for counts too.
    """
    return replace(
        lgm,
        column=np.column_stack([lgm.column, np.full(len(offset), len(lgm.prior_sd))]),
        value=np.column_stack([lgm.value, offset]),
        prior_mean=np.append(lgm.prior_mean, 1.0),
        prior_sd=np.append(lgm.prior_sd, 1e-12),
        prior_hyper=np.append(lgm.prior_hyper, NONE),
        block=np.append(lgm.block, NONE),
    )
