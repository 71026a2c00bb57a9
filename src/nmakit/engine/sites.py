"""Finding the normal sites that stand in for the likelihood, at a batch of nodes.

Expectation propagation matches each row's mean and variance to those of its tilted density. Where
that density is nearly normal, five values of the log likelihood give its Hermite series
a0 + a1 He1 + ... + a4 He4, and the matching site follows in closed form. The same series over a
tiny stencil gives the derivatives that INLA needs. Only skewed rows pay for full quadrature.
"""

from dataclasses import dataclass
from math import factorial
from operator import attrgetter
from typing import Any

import numpy as np

from nmakit.arrays import Bools, Floats, Ints
from nmakit.engine.conditional import Conditional, Sites
from nmakit.engine.layout import Layout
from nmakit.engine.tilted import tilt

_POINTS, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_TO_SERIES = (np.polynomial.hermite_e.hermevander(_POINTS, 4).T * _WEIGHTS / _WEIGHTS.sum()) / [
    [factorial(k)] for k in range(5)
]
_STENCIL = _POINTS[:, None, None]
_DERIVATIVE_STEP = 0.03
_LARGEST_CUBIC = 0.075
_SMALLEST_PRECISION = 1e-6
_TOLERANCE = 0.04
_MOST_ROUNDS = 100


@dataclass(frozen=True, eq=False)
class Settled:
    """Arrays are (nodes, ...). `skew` and `shift` are those of the likelihood rows' tilted
    densities, in standard units; `skewed` marks the rows that needed quadrature."""

    sites: Sites
    log_evidence: Floats
    skew: Floats
    shift: Floats
    skewed: Bools
    unsettled: Bools

    @classmethod
    def exactly(cls, sites: Sites, log_evidence: Floats) -> "Settled":
        """For data that are all normal."""
        nothing = np.zeros((len(log_evidence), 0))
        never = np.zeros(len(log_evidence), dtype=bool)
        return cls(sites, log_evidence, nothing, nothing, never[:0], never)

    @classmethod
    def join(cls, parts: list["Settled"]) -> "Settled":
        if len(parts) == 1:
            return parts[0]

        def stack(name: str) -> Any:
            return np.concatenate([attrgetter(name)(part) for part in parts])

        sites = Sites(stack("sites.y"), stack("sites.precision"))
        skewed = np.logical_or.reduce([part.skewed for part in parts])
        evidence, unsettled = stack("log_evidence"), stack("unsettled")
        return cls(sites, evidence, stack("skew"), stack("shift"), skewed, unsettled)

    def at(self, nodes: slice | Ints) -> "Settled":
        by_node = self.log_evidence[nodes], self.skew[nodes], self.shift[nodes]
        return Settled(self.sites.at(nodes), *by_node, self.skewed, self.unsettled[nodes])


@dataclass(eq=False)
class _Proposal:
    """New log sites, linear * s - curvature * s^2 / 2 in each row's standard score s."""

    linear: Floats
    curvature: Floats
    skew: Floats
    log_ratio: Floats


def settle(
    layout: Layout, sites: Sites, nodes: Floats, log_prior: Floats, *, laplace: bool
) -> Settled:
    """Update all sites at once until they stop moving, wherever a node has any weight."""
    count = layout.problem.likelihood_rows
    skewed = np.zeros(count, dtype=bool)
    step, previous = 1.0, np.inf
    for turn in range(_MOST_ROUNDS):
        conditional = Conditional(layout, sites, nodes)
        mean, sd = conditional.mean[:, :count], conditional.sd[:, :count]
        precision = sites.precision[:, :count]
        curvature, offset = precision * sd**2, (sites.y[:, :count] - mean) / sd
        linear = curvature * offset
        if laplace:
            new = _by_derivatives(conditional, mean, sd)
            new.log_ratio += 0.5 * linear * offset
        else:
            new = _by_series(conditional, mean, sd, skewed)
            new.log_ratio += 0.5 * (linear * offset + curvature)
            if skewed.any():
                _by_quadrature(conditional, skewed, linear, curvature, new)
        log_evidence = conditional.log_evidence + new.log_ratio.sum(axis=1)
        moves = (new.linear - linear) ** 2 + 0.5 * (new.curvature - curvature) ** 2
        # Skewed rows converge slowly, so the same move leaves them further from their goal.
        moved = np.sqrt(moves @ np.where(skewed | laplace, 9.0, 1.0))
        log_weight = log_evidence + log_prior
        error = moved * np.minimum(1, 3 * np.exp((log_weight - log_weight.max()) / 2))
        worst = error.max()
        if turn > 1 and worst > 0.8 * previous:
            step = max(0.3, 0.75 * step)
        previous = worst
        precision = (curvature + step * (new.curvature - curvature)) / sd**2
        precision = np.maximum(precision, _SMALLEST_PRECISION)
        y = mean + (linear + step * (new.linear - linear)) / (sd * precision)
        sites = _replace_leading(sites, y, precision)
        if worst < _TOLERANCE:
            break
    shift = new.skew / 2 if laplace else np.zeros_like(new.skew)
    return Settled(sites, log_evidence, new.skew, shift, skewed, ~(error < _TOLERANCE))


def _replace_leading(sites: Sites, y: Floats, precision: Floats) -> Sites:
    count = y.shape[1]
    if count == sites.y.shape[1]:
        return Sites(y, precision)
    return Sites(
        np.hstack([y, sites.y[:, count:]]), np.hstack([precision, sites.precision[:, count:]])
    )


def _series(conditional: Conditional, mean: Floats, sd: Floats) -> Floats:
    likelihood = conditional.layout.problem.likelihood
    assert likelihood is not None
    values = likelihood.log_density(mean + sd * _STENCIL, conditional.nodes)
    return (_TO_SERIES @ values.reshape(5, -1)).reshape(values.shape)


def _by_derivatives(conditional: Conditional, mean: Floats, sd: Floats) -> _Proposal:
    """Newton's step. A mean that has overshot the ceiling is pulled back inside first."""
    problem = conditional.layout.problem
    assert problem.likelihood is not None
    room = problem.likelihood.ceiling - mean
    at = np.where(room > 1e-4, mean, problem.y[: mean.shape[1]] / 4)
    width = _DERIVATIVE_STEP * np.minimum(np.minimum(sd, 1), problem.likelihood.ceiling - at)
    a0, a1, a2, a3, a4 = _series(conditional, at, width)
    stretch = sd / width
    curvature = -2 * (a2 - 6 * a4) * stretch**2
    linear = (a1 - 3 * a3) * stretch + curvature * (at - mean) / sd
    return _Proposal(linear, curvature, 6 * a3 * stretch**3, a0 - a2 + 3 * a4)


def _by_series(conditional: Conditional, mean: Floats, sd: Floats, skewed: Bools) -> _Proposal:
    """The site that matches to second order in a3. Marks in `skewed` where that is not enough."""
    likelihood = conditional.layout.problem.likelihood
    assert likelihood is not None
    a0, a1, a2, a3, a4 = _series(conditional, mean, sd)
    skewed |= (np.abs(a3) + np.abs(a4)).max(axis=0) > 1.2 * _LARGEST_CUBIC
    if np.isfinite(likelihood.ceiling):
        skewed |= (mean + 4 * sd).max(axis=0) > likelihood.ceiling
    square = a3**2
    return _Proposal(a1 + 24 * a3 * a4, -2 * a2 - 18 * square, 6 * a3, a0 + 3 * square)


def _by_quadrature(
    conditional: Conditional, skewed: Bools, linear: Floats, curvature: Floats, new: _Proposal
) -> None:
    rows = np.flatnonzero(skewed)
    tilted = tilt(conditional, rows, skewed=True)
    centre = (tilted.weight * tilted.score).sum(axis=0)
    apart = tilted.score - centre
    squares = tilted.weight * apart**2
    variance = np.maximum(squares.sum(axis=0), 0.01)
    before = curvature.take(rows, axis=1)
    after = np.maximum(before + 1 / variance - 1, 0.1 * before)
    new.curvature[:, rows] = after
    new.linear[:, rows] = linear.take(rows, axis=1) + centre * (1 + after - before)
    new.skew[:, rows] = (squares * apart).sum(axis=0) / variance**1.5
    new.log_ratio[:, rows] = tilted.log_ratio
