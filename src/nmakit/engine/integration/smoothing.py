"""A smooth density along one hyperparameter's axis, from weighted points."""

from dataclasses import replace

import numpy as np

from nmakit.arrays import Floats
from nmakit.engine.integration.hyper_marginal import CELLS, HyperMarginal
from nmakit.engine.latent_model import Hyper

# Far less than any tail that is reported. It keeps an empty region's log density finite.
_NO_MASS = 1e-6
_COARSE = slice(None, None, 4)


def spread(t: Floats, weights: Floats) -> float:
    """The weighted SD, kept from collapsing when one point has nearly all of the weight."""
    least = t.std() * (weights @ weights) / 3
    return float(np.sqrt(weights @ (t - weights @ t) ** 2 + least**2))


def blurred(hyper: Hyper, low: float, high: float, t: Floats, weights: Floats) -> HyperMarginal:
    """A kernel density estimate with exponential tails, so that it has no gaps or cliffs."""
    apart = np.arange(1 - CELLS, CELLS) * (high - low) / CELLS / spread(t, weights)
    kernel = np.exp(-0.5 * (apart / 0.2) ** 2) + 0.03 * np.exp(-np.hypot(apart, 0.5) / 0.6)
    found, whole = (
        np.convolve(mass, kernel, "valid")
        for mass in (_histogram(low, high, t, weights), np.ones(CELLS))
    )
    return HyperMarginal(hyper, low, high, np.log(found / whole + 1e-300))


def sharpened(table: HyperMarginal, t: Floats, weights: Floats) -> HyperMarginal:
    """The table times the smoothed ratio of the points' weights to its own mass.

    Smoothing a ratio that is nearly flat adds almost no bias. It is done along the table's normal
    scores, so it is widest where points are fewest.
    """
    scores, bandwidth = table.score(table.t), 0.4 * (weights @ weights) ** 0.2
    kernel = np.exp(-0.5 * ((scores[_COARSE, None] - scores) / bandwidth) ** 2)
    found = kernel @ _histogram(table.low, table.high, t, weights)
    log_ratio = np.log((found + _NO_MASS) / (kernel @ table.mass + _NO_MASS))
    change = np.interp(scores, scores[_COARSE], log_ratio)
    return replace(table, log_density=table.log_density + change)


def _histogram(low: float, high: float, t: Floats, weights: Floats) -> Floats:
    cell = np.clip((t - low) / (high - low) * CELLS, 0, CELLS - 1)
    return np.asarray(np.bincount(cell.astype(np.intp), weights, CELLS), float)
