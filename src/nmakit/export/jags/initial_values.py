"""Scattered initial values. They come from the data alone, so JAGS owes nothing to the fit."""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from nmakit.arrays import Floats
from nmakit.export.jags.arm_table import ArmTable
from nmakit.export.jags.hypers import hyper_values
from nmakit.export.jags.vectors import ParameterVector
from nmakit.model.bound_model import BoundModel
from nmakit.model.terms import Term

Values = dict[str, Floats | float]

# How far each parameter moves the linear predictor, in units of the outcome's scale.
_SCATTER = 0.5


def initial_values(table: ArmTable, vectors: Iterable[ParameterVector], rng: Generator) -> Values:
    """One chain's values for every random node."""
    bound = table.bound
    values: Values = {}
    predictor = np.zeros(len(bound.terms[0].column))
    for vector in vectors:
        term = vector.term
        limit = min(_SCATTER * _unit(bound, term), np.inf if term.hyper else term.sd)
        theta = rng.uniform(-limit, limit, len(term.labels))
        values |= vector.values(theta)
        predictor += (term.value * theta[term.column]).sum(axis=1)
    hypers = _hypers(bound, rng)
    values |= hyper_values(bound, hypers)
    by_arm = table.of(predictor)
    return values | _studies(table, by_arm - by_arm[:, :1], hypers, rng)


def _unit(bound: BoundModel, term: Term) -> float:
    """The size of a parameter that moves some arm by the outcome's scale."""
    return bound.parameterisation.scales.outcome / (float(np.abs(term.value).max()) or 1.0)


def _hypers(bound: BoundModel, rng: Generator) -> list[float]:
    """A value for each hyperparameter, inside its prior."""
    scale, values = bound.parameterisation.scales.outcome, []
    units = {term.hyper: _unit(bound, term) for term in bound.terms}
    for hyper in bound.lgm.hypers:
        low, high = hyper.span
        top = min(max(units.get(hyper.name, scale), 2 * low), high)
        values.append(low + rng.uniform(0.2, 0.9) * (top - low))
    if (baseline := bound.lgm.baseline) is not None:
        values[baseline.slope] = rng.uniform(-0.5, 0.5)
        values[baseline.mean] = baseline.centre + _SCATTER * scale * rng.uniform(-1, 1)
    return values


def _studies(table: ArmTable, delta: Floats, hypers: list[float], rng: Generator) -> Values:
    """The studies' intercepts and random effects.

    No arm starts above the study's highest result, where a risk could reach 1.
    """
    bound, baseline = table.bound, table.bound.lgm.baseline
    observed = table.of(table.bound.observed.y)
    limit = _SCATTER * bound.parameterisation.scales.outcome
    slope, centre = (hypers[baseline.slope], baseline.centre) if baseline else (0.0, 0.0)
    mu = np.nanmean(observed - delta, axis=1) + rng.uniform(-limit, limit, len(delta))
    highest = np.nanmax(observed, axis=1)
    others = (highest - np.nanmax(delta[:, 1:], axis=1) + slope * centre) / (1 + slope)
    mu = np.minimum(mu, np.minimum(highest, others))
    values: Values = {"mu": mu[table.has_intercept]} if table.has_intercept.any() else {}
    if bound.model.effects == "random":
        values["delta"] = random = delta + slope * (mu - centre)[:, None]
        random[:, 0] = np.nan
    return values
