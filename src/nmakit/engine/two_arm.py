"""The exact likelihood of a two-arm study's contrast, with its flat intercept integrated out.

The arms of a tiny trial are strongly skewed and strongly dependent, so correcting them one by one
is not enough. Their joint effect on everything else is this one function, which no
hyperparameter changes.
"""

from collections.abc import Callable

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.engine import tolerances as tol
from nmakit.engine.ep.tilted import LEGENDRE_POINTS, LEGENDRE_WEIGHTS, Factors, scaled_exp
from nmakit.engine.gaussian.conditional import Sites
from nmakit.engine.latent_model import NONE, LatentGaussianModel

_SCAN = np.linspace(0, 1, 11)[:, None, None]
_FEWEST_INSIDE = 5
_MOST_ZOOMS = 10
_TO_CUBIC = np.linalg.inv(np.vander([-1.0, 0.0, 1.0, 2.0]))


class TwoArmStudies:
    """The contrast likelihoods of a model's two-arm studies, each tabulated when first needed.

    Attributes:
        first: For each row that has a likelihood, the first row of its study, or NONE unless that
            has two arms and a flat intercept, and a likelihood free of the hyperparameters.
    """

    def __init__(self, lgm: LatentGaussianModel) -> None:
        self._lgm, likelihood = lgm, lgm.likelihood
        study = lgm.study[: lgm.likelihood_rows]
        suitable = np.bincount(study)[study] == 2
        suitable &= lgm.baseline is None and not (likelihood and likelihood.uses_hypers)
        if np.isfinite(lgm.ceiling):
            # A far more precise arm makes the ceiling too sharp for the knots. It also leaves the
            # two arms nearly independent, so that they can be corrected one by one.
            weight = 1 / lgm.variance[: len(study)]
            share = weight / np.bincount(study, weight)[study]
            suitable &= np.minimum(share, 1 - share) > tol.TWO_ARM_MIN_SHARE
        self.first: Ints = np.where(suitable, lgm.starts[study], NONE)
        self._cubics: dict[int, Floats] = {}

    def factors(self, first: Ints, sites: Sites) -> Factors:
        """The studies as factors in the first arm's eta less the second's. `sites` has all rows."""
        estimate, scale, step = self._axes(first)
        if new := [row for row in first.tolist() if row not in self._cubics]:
            self._cubics.update(zip(new, self._tabulate(np.array(new)), strict=True))
        cubics = np.hstack([self._cubics[row] for row in first.tolist()])
        starts = np.arange(len(first)) * (tol.TWO_ARM_KNOTS - 3)

        def log_density(contrast: Floats) -> Floats:
            place = np.arcsinh((contrast - estimate) / scale) / step + (tol.TWO_ARM_KNOTS - 3) / 2
            cell = np.clip(place.astype(np.intp), 0, tol.TWO_ARM_KNOTS - 4)
            place -= cell
            cell += starts
            value: Floats = cubics[0].take(cell)
            for coefficients in cubics[1:]:
                value *= place
                value += coefficients.take(cell)
            return value

        y = sites.y[:, first] - sites.y[:, first + 1]
        variance = 1 / sites.precision[:, first] + 1 / sites.precision[:, first + 1]
        return Factors(log_density, Sites(y, 1 / variance), estimate, np.inf)

    def _width(self, first: Ints) -> Floats:
        """The width of the likelihood's curved part: the contrast's standard error, up to 1."""
        variance = self._lgm.variance
        return np.minimum(np.sqrt(variance[first] + variance[first + 1]), 1)

    def _axes(self, first: Ints) -> tuple[Floats, Floats, Floats]:
        """The knots lie at estimate + scale * sinh(k * step), for k in whole steps about 0."""
        y, scale = self._lgm.y, self._width(first)
        # With both arms at the ceiling there is a corner at 0, where the knots must crowd.
        corner = self._lgm.peaks_at_ceiling[first] & self._lgm.peaks_at_ceiling[first + 1]
        estimate = np.where(corner, 0, y[first] - y[first + 1])
        scale = np.where(corner, scale / 100, scale)
        return estimate, scale, 2 * np.arcsinh(tol.TWO_ARM_RANGE / scale) / (tol.TWO_ARM_KNOTS - 1)

    def _tabulate(self, first: Ints) -> Floats:
        """(studies, 4, cells): the coefficients of each cell's cubic, the highest power first."""
        lgm, (estimate, scale, step) = self._lgm, self._axes(first)
        assert lgm.likelihood is not None
        knots = np.arange(tol.TWO_ARM_KNOTS)[:, None] - (tol.TWO_ARM_KNOTS - 1) / 2
        contrast = estimate + scale * np.sinh(knots * step)
        one, other = lgm.likelihood.take(first), lgm.likelihood.take(first + 1)
        nodes = np.zeros((1, len(lgm.hypers)))

        def joint(mu: Floats) -> Floats:
            return one.log_density(mu + contrast, nodes) + other.log_density(mu, nodes)

        # The integrand peaks between the intercepts mu that suit each arm, or not far beyond.
        chosen = lgm.y[first] - contrast, lgm.y[first + 1]
        padding = (tol.TWO_ARM_DROP + 2) * self._width(first)
        highest = lgm.ceiling - np.maximum(contrast, 0)
        high = np.minimum(np.maximum(*chosen) + padding, highest)
        values = _log_integral(joint, np.minimum(np.minimum(*chosen), highest) - padding, high)
        return _TO_CUBIC @ np.lib.stride_tricks.sliding_window_view(values.T, 4, axis=1).mT


def _log_integral(log_density: Callable[[Floats], Floats], low: Floats, high: Floats) -> Floats:
    """The log integrals of log-concave functions, by quadrature over where each one's mass is."""
    for _ in range(_MOST_ZOOMS):
        scanned = log_density(low + (high - low) * _SCAN)
        inside = scanned >= scanned.max(axis=0) - tol.TWO_ARM_DROP
        cell = (high - low) / (len(_SCAN) - 1)
        low = low + cell * np.maximum(inside.argmax(axis=0) - 1, 0)
        high = high - cell * np.maximum(inside[::-1].argmax(axis=0) - 1, 0)
        if inside.sum(axis=0).min() >= _FEWEST_INSIDE:
            break
    half = np.maximum(high - low, 1e-300) / 2
    peak, values = scaled_exp(log_density(low + half * (1 + LEGENDRE_POINTS[:, None, None])))
    return peak + np.log(half * np.tensordot(LEGENDRE_WEIGHTS, values, 1))
