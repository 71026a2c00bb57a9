"""Quadrature for a row's tilted density: a Gaussian with its site swapped for the likelihood."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.engine.gaussian.conditional import ConditionalGaussian, Sites

_REACH = 9.0
_LEGENDRE_POINTS, _LEGENDRE_WEIGHTS = np.polynomial.legendre.leggauss(28)
_HERMITE_POINTS, _HERMITE_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True, eq=False)
class Tilted:
    """Quadrature points lie on the first axis. `score` is eta in the Gaussian's standard units.

    `log_ratio` is log E[likelihood / site] under the Gaussian, and `weight` sums to 1.
    """

    eta: Floats
    score: Floats
    weight: Floats
    log_likelihood: Floats
    log_ratio: Floats

    def moments(self) -> tuple[Floats, Floats, Floats]:
        """The score's mean, variance and skewness."""
        mean = (self.weight * self.score).sum(axis=0)
        apart = self.score - mean
        squares = self.weight * apart**2
        variance = np.maximum(squares.sum(axis=0), 0.01)
        return mean, variance, (squares * apart).sum(axis=0) / variance**1.5


@dataclass(frozen=True, eq=False)
class Factors:
    """Likelihoods of one variable each, and the `sites` that stand in for them.

    A likelihood bends most near its `knee`, and is 0 above the `ceiling`.
    """

    log_density: Callable[[Floats], Floats]
    sites: Sites
    knee: Floats
    ceiling: float

    @classmethod
    def of_rows(
        cls, conditional: ConditionalGaussian, rows: Ints, nodes: Ints | slice = slice(None)
    ) -> "Factors":
        lgm, sites = conditional.structure.lgm, conditional.sites.at(nodes)
        assert lgm.likelihood is not None
        return cls(
            partial(lgm.likelihood.take(rows).log_density, nodes=conditional.nodes[nodes]),
            Sites(sites.y.take(rows, 1), sites.precision.take(rows, 1)),
            lgm.y[rows],
            lgm.likelihood.ceiling,
        )

    def tilt(self, mean: Floats, sd: Floats, *, skewed: bool = True) -> Tilted:
        """Tilt Gaussians whose `mean` and `sd` are (..., nodes, factors)."""
        if skewed:
            eta, log_weight = _stretched_points(mean, sd, self.knee, self.ceiling)
            score = (eta - mean) / sd
            log_weight -= 0.5 * score**2
        else:
            score = _HERMITE_POINTS[:, None, None]
            eta, log_weight = mean + sd * score, np.log(_HERMITE_WEIGHTS)[:, None, None]
        log_likelihood, sites = self.log_density(eta), self.sites
        log_weight = log_weight + log_likelihood + (0.5 * sites.precision) * (eta - sites.y) ** 2
        peak = log_weight.max(axis=0)
        weight = np.exp(np.maximum(log_weight - peak, -200))
        total = weight.sum(axis=0)
        log_ratio = peak + np.log(total) - _LOG_ROOT_TWO_PI
        return Tilted(eta, score, weight / total, log_likelihood, log_ratio)


def tilt(conditional: ConditionalGaussian, rows: Ints, *, skewed: bool) -> Tilted:
    """The tilted densities of the rows' own marginals."""
    mean, sd = conditional.mean.take(rows, 1), conditional.sd.take(rows, 1)
    return Factors.of_rows(conditional, rows).tilt(mean, sd, skewed=skewed)


def _stretched_points(
    mean: Floats, sd: Floats, knee: Floats, ceiling: float
) -> tuple[Floats, Floats]:
    """Points that crowd at the likelihood's knee and thin out along the Gaussian's tail.

    With a zero cell the Gaussian can be fifty times wider than the knee is.
    """
    high = np.minimum(mean + _REACH * sd, ceiling)
    inside = np.minimum(mean, ceiling)
    low = inside - _REACH * sd
    centre = np.minimum(np.maximum(knee, inside - 2.5 * sd), np.minimum(mean + 2.5 * sd, ceiling))
    scale = np.minimum(1.5 * sd, 1.5)
    first, last = np.arcsinh((low - centre) / scale), np.arcsinh((high - centre) / scale)
    half = (last - first) / 2
    shape = (-1,) + (1,) * mean.ndim
    grown = np.exp(first + half * (1 + _LEGENDRE_POINTS).reshape(shape))
    shrunk = 1 / grown
    step = (grown + shrunk) * (half * scale / (2 * sd)) * _LEGENDRE_WEIGHTS.reshape(shape)
    return centre + (scale / 2) * (grown - shrunk), np.log(step)
