"""Finding the normal sites that stand in for the likelihood, at a batch of nodes.

Expectation propagation matches each row's mean and variance to those of its tilted density. Where
that density is nearly normal, five values of the log likelihood give its Hermite series
a0 + a1 He1 + ... + a4 He4, and the matching site follows in closed form. The same series over a
tiny stencil gives the derivatives that INLA needs. Only skewed rows pay for full quadrature.
"""

from dataclasses import dataclass
from math import factorial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from nmakit.arrays import Bools, Floats, Ints
from nmakit.engine.ep.tilted import tilt
from nmakit.engine.gaussian.conditional import ConditionalGaussian, Sites
from nmakit.engine.gaussian.structure import PrecisionStructure

_POINTS, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_TO_SERIES = (np.polynomial.hermite_e.hermevander(_POINTS, 4).T * _WEIGHTS / _WEIGHTS.sum()) / [
    [factorial(k)] for k in range(5)
]
_STENCIL = _POINTS[:, None, None]
_DERIVATIVE_STEP = 0.03
_LARGEST_SERIES_TERMS = 0.06
_WIDEST_SERIES = 1.0
_SMALLEST_PRECISION = 1e-6
_TOLERANCE = 0.07
_FEW_NODES = 24
_MOST_ROUNDS = 100


@dataclass(frozen=True, eq=False)
class EPState:
    """Arrays are (nodes, ...). `skew` and `shift` are those of the likelihood rows' tilted
    densities, in standard units; `skewed` marks the rows that needed quadrature."""

    sites: Sites
    log_evidence: Floats
    skew: Floats
    shift: Floats
    skewed: Bools
    unsettled: Bools

    @classmethod
    def exactly(cls, sites: Sites, log_evidence: Floats) -> "EPState":
        """For data that are all normal."""
        nothing = np.zeros((len(log_evidence), 0))
        never = np.zeros(len(log_evidence), dtype=bool)
        return cls(sites, log_evidence, nothing, nothing, never[:0], never)

    @classmethod
    def join(cls, parts: list["EPState"]) -> "EPState":
        if len(parts) == 1:
            return parts[0]

        def stack(name: str) -> Any:
            return np.concatenate([attrgetter(name)(part) for part in parts])

        sites = Sites(stack("sites.y"), stack("sites.precision"))
        skewed = np.logical_or.reduce([part.skewed for part in parts])
        evidence, unsettled = stack("log_evidence"), stack("unsettled")
        return cls(sites, evidence, stack("skew"), stack("shift"), skewed, unsettled)

    def at(self, nodes: slice | Ints) -> "EPState":
        by_node = self.log_evidence[nodes], self.skew[nodes], self.shift[nodes]
        return EPState(self.sites.at(nodes), *by_node, self.skewed, self.unsettled[nodes])


@dataclass(eq=False)
class _Proposal:
    """New log sites, linear * s - curvature * s^2 / 2 in each row's standard score s."""

    linear: Floats
    curvature: Floats
    skew: Floats
    log_ratio: Floats


def run_ep(
    structure: PrecisionStructure, sites: Sites, nodes: Floats, log_prior: Floats, *, laplace: bool
) -> EPState:
    """Update all sites at once until they stop moving, wherever a node has any weight."""
    count = structure.lgm.likelihood_rows
    sites = Sites(sites.y.copy(), sites.precision.copy())
    skewed, skew = np.zeros(count, dtype=bool), np.empty((len(nodes), count))
    log_evidence, moved = np.empty((2, len(nodes)))
    active: slice | Ints = slice(None)
    step, previous = 1.0, np.inf
    for turn in range(_MOST_ROUNDS):
        conditional = ConditionalGaussian(structure, sites.at(active), nodes[active])
        update = _update(conditional, skewed, step, laplace)
        sites.y[active, :count], sites.precision[active, :count] = update.y, update.precision
        log_evidence[active], skew[active], moved[active] = (
            update.log_evidence,
            update.skew,
            update.moved,
        )
        log_weight = log_evidence + log_prior
        error = moved * np.minimum(1, 3 * np.exp((log_weight - log_weight.max()) / 2))
        worst, unsettled = error.max(), ~(error < _TOLERANCE)
        if worst < _TOLERANCE:
            break
        if turn > 1 and worst > 0.8 * previous:
            step = max(0.3, 0.75 * step)
        previous = worst
        if turn > 0 and len(nodes) > _FEW_NODES:
            active = np.flatnonzero(unsettled)
    shift = skew / 2 if laplace else np.zeros_like(skew)
    return EPState(sites, log_evidence, skew, shift, skewed, unsettled)


class _Update(NamedTuple):
    y: Floats
    precision: Floats
    log_evidence: Floats
    skew: Floats
    moved: Floats


def _update(conditional: ConditionalGaussian, skewed: Bools, step: float, laplace: bool) -> _Update:
    """Take the likelihood's sites a `step` of the way to their matches."""
    count, sites = len(skewed), conditional.sites
    mean, sd = conditional.mean[:, :count], conditional.sd[:, :count]
    variance, offset = sd**2, (sites.y[:, :count] - mean) / sd
    curvature = sites.precision[:, :count] * variance
    linear = curvature * offset
    if laplace:
        new = _by_derivatives(conditional, mean, sd)
        new.log_ratio += 0.5 * linear * offset
    else:
        new = _by_series(conditional, mean, sd, skewed)
        new.log_ratio += 0.5 * (linear * offset + curvature)
        if skewed.any():
            _by_quadrature(conditional, skewed, linear, curvature, new)
            _blunt(new, conditional.structure.sharpest_sites * variance)
    pushed, sharpened = new.linear - linear, new.curvature - curvature
    # Skewed rows converge slowly, so the same move leaves them further from their goal.
    moved = np.sqrt((pushed**2 + 0.5 * sharpened**2) @ np.where(skewed | laplace, 9.0, 1.0))
    precision = np.maximum((curvature + step * sharpened) / variance, _SMALLEST_PRECISION)
    y = mean + (linear + step * pushed) / (sd * precision)
    log_evidence = conditional.log_evidence + new.log_ratio.sum(axis=1)
    if skewed.any():
        log_evidence += _shared_skew(conditional, new.skew)
    return _Update(y, precision, log_evidence, new.skew, moved)


def _blunt(new: _Proposal, sharpest: Floats) -> None:
    """Hold the sites' curvature to what the algebra can carry, and keep their centres."""
    if (new.curvature > sharpest).any():
        share = sharpest / np.maximum(new.curvature, sharpest)
        new.linear *= share
        new.curvature *= share


def _shared_skew(conditional: ConditionalGaussian, skew: Floats) -> Floats:
    """The leading term that matching rows one by one leaves out of the log evidence (Opper,
    Paquet and Winther 2013). Over dozens of sparse trials it adds up, and moves tau."""
    structure = conditional.structure
    pairs = np.searchsorted(structure.first, skew.shape[1])
    link = conditional.pair_correlation()[:, :pairs]
    both = skew.take(structure.first[:pairs], 1) * skew.take(structure.second[:pairs], 1)
    term: Floats = np.vecdot(both, link * link * link) / 6
    return term


def _series(conditional: ConditionalGaussian, mean: Floats, sd: Floats) -> Floats:
    likelihood = conditional.structure.lgm.likelihood
    assert likelihood is not None
    values = likelihood.log_density(mean + sd * _STENCIL, conditional.nodes)
    series: Floats = _TO_SERIES @ values.reshape(5, -1)
    return series.reshape(values.shape)


def _by_derivatives(conditional: ConditionalGaussian, mean: Floats, sd: Floats) -> _Proposal:
    """Newton's step. A mean that has overshot the ceiling is pulled back inside first."""
    lgm = conditional.structure.lgm
    assert lgm.likelihood is not None
    room = lgm.likelihood.ceiling - mean
    at = np.where(room > 1e-4, mean, lgm.y[: mean.shape[1]] / 4)
    width = _DERIVATIVE_STEP * np.minimum(np.minimum(sd, 1), lgm.likelihood.ceiling - at)
    a0, a1, a2, a3, a4 = _series(conditional, at, width)
    stretch = sd / width
    curvature = -2 * (a2 - 6 * a4) * stretch**2
    linear = (a1 - 3 * a3) * stretch + curvature * (at - mean) / sd
    return _Proposal(linear, curvature, 6 * a3 * stretch**3, a0 - a2 + 3 * a4)


def _by_series(
    conditional: ConditionalGaussian, mean: Floats, sd: Floats, skewed: Bools
) -> _Proposal:
    """The site that matches to second order in a3. Marks in `skewed` where that is not enough."""
    likelihood = conditional.structure.lgm.likelihood
    assert likelihood is not None
    a0, a1, a2, a3, a4 = _series(conditional, mean, sd)
    skewed |= (np.abs(a3) + np.abs(a4)).max(axis=0) > _LARGEST_SERIES_TERMS
    skewed |= sd.max(axis=0) > _WIDEST_SERIES
    if np.isfinite(likelihood.ceiling):
        skewed |= (mean + 4 * sd).max(axis=0) > likelihood.ceiling
    square = a3**2
    return _Proposal(a1 + 24 * a3 * a4, -2 * a2 - 18 * square, 6 * a3, a0 + 3 * square)


def _by_quadrature(
    conditional: ConditionalGaussian,
    skewed: Bools,
    linear: Floats,
    curvature: Floats,
    new: _Proposal,
) -> None:
    rows = np.flatnonzero(skewed)
    tilted = tilt(conditional, rows, skewed=True)
    centre, variance, new.skew[:, rows] = tilted.moments()
    before = curvature.take(rows, axis=1)
    after = np.maximum(before + 1 / variance - 1, 0.1 * before)
    new.curvature[:, rows] = after
    new.linear[:, rows] = linear.take(rows, axis=1) + centre * (1 + after - before)
    new.log_ratio[:, rows] = tilted.log_ratio
