"""Quadrature for a row's tilted density: a Gaussian with its site swapped for the likelihood."""

from dataclasses import dataclass

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.engine.conditional import Conditional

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


def tilt(
    conditional: Conditional,
    rows: Ints,
    *,
    skewed: bool,
    gaussian: tuple[Floats, Floats] | None = None,
    nodes: Ints | slice = slice(None),
) -> Tilted:
    """Tilt the rows' marginals, or another `gaussian`: a mean and SD of (..., nodes, rows)."""
    problem = conditional.layout.problem
    assert problem.likelihood is not None
    mean, sd = gaussian or (conditional.mean.take(rows, 1), conditional.sd.take(rows, 1))
    if skewed:
        eta, log_weight = _stretched_points(mean, sd, problem.y[rows], problem.likelihood.ceiling)
        score = (eta - mean) / sd
        log_weight -= 0.5 * score**2
    else:
        score = _HERMITE_POINTS[:, None, None]
        eta, log_weight = mean + sd * score, np.log(_HERMITE_WEIGHTS)[:, None, None]
    sites = conditional.sites.at(nodes)
    y, precision = sites.y.take(rows, 1), sites.precision.take(rows, 1)
    log_likelihood = problem.likelihood.take(rows).log_density(eta, conditional.nodes[nodes])
    log_weight = log_weight + log_likelihood + (0.5 * precision) * (eta - y) ** 2
    peak = log_weight.max(axis=0)
    weight = np.exp(np.maximum(log_weight - peak, -200))
    total = weight.sum(axis=0)
    log_ratio = peak + np.log(total) - _LOG_ROOT_TWO_PI
    return Tilted(eta, score, weight / total, log_likelihood, log_ratio)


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
