"""The exact likelihood of a two-arm study's contrast, with its flat level integrated out.

The arms of a tiny trial are strongly skewed and strongly dependent, so correcting them one by one
is not enough. Their joint effect on everything else is this one function, which no
hyperparameter changes.
"""

from collections.abc import Callable

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.engine.ep.tilted import Factors
from nmakit.engine.gaussian.conditional import Sites
from nmakit.engine.latent_model import NONE, LatentGaussianModel

# Cubics through this many knots hold the log likelihood to about 0.001.
_KNOTS = 64
# The knots reach this far on the link scale: twenty SDs of the default prior.
_REACH = 200.0
# A count's log likelihood falls by at least 1 per unit in a tail, so this leaves out e^-14.
_DROP = 14.0
_SCAN = np.linspace(0, 1, 11)[:, None, None]
_FEWEST_INSIDE = 5
_MOST_ZOOMS = 10
_SMALLEST_SHARE = 0.05
_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(28)
_TO_CUBIC = np.linalg.inv(np.vander([-1.0, 0.0, 1.0, 2.0]))


class TwoArmStudies:
    """A study is named by its first row, and is tabulated when it is first needed.

    Attributes:
        first: For each row that has a likelihood, the first row of its study, or NONE unless that
            has two arms and a flat level, and a likelihood that is free of the hyperparameters.
    """

    def __init__(self, lgm: LatentGaussianModel) -> None:
        self._problem, likelihood = lgm, lgm.likelihood
        study = lgm.study[: lgm.likelihood_rows]
        suitable = np.bincount(study)[study] == 2
        suitable &= lgm.baseline is None and not (likelihood and likelihood.uses_hypers)
        if likelihood is not None and np.isfinite(likelihood.ceiling):
            # A far more precise arm makes the wall too sharp for the knots. It also leaves the
            # two arms nearly independent, so that they can be corrected one by one.
            weight = 1 / lgm.variance[: len(study)]
            share = weight / np.bincount(study, weight)[study]
            suitable &= np.minimum(share, 1 - share) > _SMALLEST_SHARE
        self.first: Ints = np.where(suitable, lgm.starts[study], NONE)
        self._cubics: dict[int, Floats] = {}

    def factors(self, first: Ints, sites: Sites) -> Factors:
        """For the first arm's eta less the second's. `sites` are those of all the rows."""
        knee, scale, step = self._axes(first)
        if new := [row for row in first.tolist() if row not in self._cubics]:
            self._cubics.update(zip(new, self._tabulate(np.array(new)), strict=True))
        cubics = np.hstack([self._cubics[row] for row in first.tolist()])
        starts = np.arange(len(first)) * (_KNOTS - 3)

        def log_density(contrast: Floats) -> Floats:
            place = np.arcsinh((contrast - knee) / scale) / step + (_KNOTS - 3) / 2
            cell = np.clip(place.astype(np.intp), 0, _KNOTS - 4)
            place -= cell
            cell += starts
            value: Floats = cubics[0].take(cell)
            for coefficients in cubics[1:]:
                value *= place
                value += coefficients.take(cell)
            return value

        y = sites.y[:, first] - sites.y[:, first + 1]
        variance = 1 / sites.precision[:, first] + 1 / sites.precision[:, first + 1]
        return Factors(log_density, Sites(y, 1 / variance), knee, np.inf)

    def _width(self, first: Ints) -> Floats:
        """The contrast's standard error, or 1 if that is less: no count's knee is wider."""
        variance = self._problem.variance
        return np.minimum(np.sqrt(variance[first] + variance[first + 1]), 1)

    def _axes(self, first: Ints) -> tuple[Floats, Floats, Floats]:
        """The knots lie at knee + scale * sinh(k * step), for k in whole steps about 0."""
        y, scale = self._problem.y, self._width(first)
        # With both arms at the ceiling there is a corner at 0, where the knots must crowd.
        corner = self._problem.peaks_at_ceiling[first] & self._problem.peaks_at_ceiling[first + 1]
        knee = np.where(corner, 0, y[first] - y[first + 1])
        scale = np.where(corner, scale / 100, scale)
        return knee, scale, 2 * np.arcsinh(_REACH / scale) / (_KNOTS - 1)

    def _tabulate(self, first: Ints) -> Floats:
        """(studies, 4, cells): the coefficients of each cell's cubic, the highest power first."""
        lgm, (knee, scale, step) = self._problem, self._axes(first)
        assert lgm.likelihood is not None
        contrast = knee + scale * np.sinh((np.arange(_KNOTS)[:, None] - (_KNOTS - 1) / 2) * step)
        one, other = lgm.likelihood.take(first), lgm.likelihood.take(first + 1)
        nodes = np.zeros((1, len(lgm.hypers)))

        def joint(intercept: Floats) -> Floats:
            return one.log_density(intercept + contrast, nodes) + other.log_density(
                intercept, nodes
            )

        # The integrand peaks between the levels that each arm would choose, or not far beyond.
        chosen = lgm.y[first] - contrast, lgm.y[first + 1]
        marginal = (_DROP + 2) * self._width(first)
        wall = lgm.likelihood.ceiling - np.maximum(contrast, 0)
        high = np.minimum(np.maximum(*chosen) + marginal, wall)
        values = _log_integral(joint, np.minimum(np.minimum(*chosen), wall) - marginal, high)
        return _TO_CUBIC @ np.lib.stride_tricks.sliding_window_view(values.T, 4, axis=1).mT


def _log_integral(log_density: Callable[[Floats], Floats], low: Floats, high: Floats) -> Floats:
    """Of log-concave functions, elementwise: zoom in on each one's mass, then use quadrature."""
    for _ in range(_MOST_ZOOMS):
        scanned = log_density(low + (high - low) * _SCAN)
        inside = scanned >= scanned.max(axis=0) - _DROP
        cell = (high - low) / (len(_SCAN) - 1)
        low = low + cell * np.maximum(inside.argmax(axis=0) - 1, 0)
        high = high - cell * np.maximum(inside[::-1].argmax(axis=0) - 1, 0)
        if inside.sum(axis=0).min() >= _FEWEST_INSIDE:
            break
    half = np.maximum(high - low, 1e-300) / 2
    values = log_density(low + half * (1 + _POINTS[:, None, None]))
    peak = values.max(axis=0)
    total = np.tensordot(_WEIGHTS, np.exp(np.maximum(values - peak, -200)), 1)
    return np.asarray(peak + np.log(half * total))
