"""Quadrature for tilted distributions: a row's cavity times its likelihood.

The cavity is never formed. The row's Gaussian marginal is multiplied by likelihood / site instead,
which is the same, and holds even where the cavity is flat.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.engine import tolerances as tol
from nmakit.engine.gaussian.conditional import ConditionalGaussian, Sites

LEGENDRE_POINTS, LEGENDRE_WEIGHTS = np.polynomial.legendre.leggauss(tol.QUADRATURE_POINTS)
_HERMITE_POINTS, _HERMITE_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True, eq=False)
class Tilted:
    """Tilted distributions as weighted quadrature points, which lie on the first axis.

    `score` is eta in the Gaussian's standard units, `weight` sums to 1, and `log_ratio` is
    log E[likelihood / site] under the Gaussian.
    """

    eta: Floats
    score: Floats
    weight: Floats
    log_likelihood: Floats
    log_ratio: Floats

    def moments(self) -> tuple[Floats, Floats, Floats]:
        """The score's mean, variance and skewness."""
        mean = (self.weight * self.score).sum(axis=0)
        deviation = self.score - mean
        squares = self.weight * deviation**2
        variance = np.maximum(squares.sum(axis=0), tol.MIN_TILTED_VARIANCE)
        return mean, variance, (squares * deviation).sum(axis=0) / variance**1.5


@dataclass(frozen=True, eq=False)
class Factors:
    """Likelihoods of one variable each, and the `sites` that stand in for them.

    A likelihood is most curved near its `estimate`, and is 0 above the `ceiling`.
    """

    log_density: Callable[[Floats], Floats]
    sites: Sites
    estimate: Floats
    ceiling: float

    @classmethod
    def of_rows(
        cls, conditional: ConditionalGaussian, rows: Ints, nodes: Ints | slice = slice(None)
    ) -> "Factors":
        lgm, sites = conditional.lgm, conditional.sites.at(nodes)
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
            eta, log_weight = _sinh_quadrature(mean, sd, self.estimate, self.ceiling)
            score = (eta - mean) / sd
            log_weight -= 0.5 * score**2
        else:
            score = _HERMITE_POINTS[:, None, None]
            eta, log_weight = mean + sd * score, np.log(_HERMITE_WEIGHTS)[:, None, None]
        log_likelihood, sites = self.log_density(eta), self.sites
        log_weight = log_weight + log_likelihood + (0.5 * sites.precision) * (eta - sites.y) ** 2
        peak, weight = scaled_exp(log_weight)
        total = weight.sum(axis=0)
        log_ratio = peak + np.log(total) - _LOG_ROOT_TWO_PI
        return Tilted(eta, score, weight / total, log_likelihood, log_ratio)


def scaled_exp(logs: Floats) -> tuple[Floats, Floats]:
    """The maximum along the first axis, and exp(logs - maximum), floored to avoid underflow."""
    peak = logs.max(axis=0)
    return peak, np.exp(np.maximum(logs - peak, -200))


def tilt(conditional: ConditionalGaussian, rows: Ints, *, skewed: bool) -> Tilted:
    """The tilted distributions of `rows`. Unless `skewed`, Gauss-Hermite points suffice."""
    mean, sd = conditional.mean.take(rows, 1), conditional.sd.take(rows, 1)
    return Factors.of_rows(conditional, rows).tilt(mean, sd, skewed=skewed)


def _sinh_quadrature(
    mean: Floats, sd: Floats, estimate: Floats, ceiling: float
) -> tuple[Floats, Floats]:
    """Points that crowd at the `estimate` and thin out in the tails, and their log weights.

    With a zero cell the Gaussian can be fifty times wider than the likelihood's curved part.
    """
    high = np.minimum(mean + tol.TILTED_RANGE_SDS * sd, ceiling)
    inside = np.minimum(mean, ceiling)
    low = inside - tol.TILTED_RANGE_SDS * sd
    farthest = tol.TILTED_CENTRE_SDS * sd
    centre = np.clip(estimate, inside - farthest, np.minimum(mean + farthest, ceiling))
    scale = tol.TILTED_CORE_WIDTH * np.minimum(sd, 1)
    first, last = np.arcsinh((low - centre) / scale), np.arcsinh((high - centre) / scale)
    half = (last - first) / 2
    shape = (-1,) + (1,) * mean.ndim
    rising = np.exp(first + half * (1 + LEGENDRE_POINTS).reshape(shape))
    falling = 1 / rising
    step = (rising + falling) * (half * scale / (2 * sd)) * LEGENDRE_WEIGHTS.reshape(shape)
    return centre + (scale / 2) * (rising - falling), np.log(step)
