"""Which priors are vague: those whose width says nothing, and so must decide nothing."""

from dataclasses import replace

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.engine.latent_model import NONE, LatentGaussianModel
from nmakit.model.bound_model import BoundModel
from nmakit.model.distributions import Normal
from nmakit.model.parameters import Role

NARROWEST = 4.0
"""The least SD of a vague prior, in units of the outcome's scale. For a log ratio, its 95% interval
runs from 1/2500 to 2500. The narrowest column of a default prior has 5."""

FLAT = 100.0
"""An SD, in the same units, that stands for no prior at all. It is the one in NICE's examples."""


def column_units(bound: BoundModel) -> Floats:
    """The size of a large effect in each column: the outcome's scale, per SD of any covariate."""
    units = np.full(len(bound.lgm.prior_sd), bound.parameterisation.scales.effect)
    for term, span in zip(bound.terms, bound.spans, strict=True):
        if term.regressor is not None:
            units[span] /= term.regressor.covariate.sd
    return units


def row_units(bound: BoundModel, rows: Floats) -> Floats:
    """The size of a large effect for each row, which grows with distance from the studies."""
    units = column_units(bound)
    return np.asarray((np.abs(rows[:, : len(units)]) * units).max(axis=1))


def vague_columns(bound: BoundModel) -> Bools:
    """Which columns have a vague prior."""
    lgm = bound.lgm
    wide = lgm.prior_sd >= NARROWEST * column_units(bound)
    return np.asarray(wide & (lgm.prior_hyper == NONE))


def vague_prior(bound: BoundModel, hyper: str) -> Normal | None:
    """A hyperparameter's prior, if it is vague.

    Only the slope and the mean of baseline risk can have one. The slope has no units.
    """
    prior = bound.lgm.hypers[bound.hypers.index(hyper)].prior
    is_slope = hyper in bound.hypers_of(Role.BASELINE_SLOPE)
    unit = 1.0 if is_slope else bound.parameterisation.scales.outcome
    return prior if isinstance(prior, Normal) and prior.sd >= NARROWEST * unit else None


def flattened(bound: BoundModel) -> LatentGaussianModel:
    """The engine's model with its vague priors made flat; the same object if they are already."""
    lgm = bound.lgm
    wide = np.maximum(lgm.prior_sd, FLAT * column_units(bound) * vague_columns(bound))
    return lgm if np.array_equal(wide, lgm.prior_sd) else replace(lgm, prior_sd=wide)
