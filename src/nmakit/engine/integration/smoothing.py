"""A smooth density along one hyperparameter's axis, from weighted points."""

from dataclasses import replace

import numpy as np

from nmakit.arrays import Floats
from nmakit.engine.integration.hyper_marginal import CELLS, HyperMarginal

# Far less than any tail that is reported. It keeps an empty region's log density finite.
_NO_MASS = 1e-6
_COARSE = slice(None, None, 4)


def weighted_sd(t: Floats, weights: Floats) -> float:
    """The weighted SD, kept from collapsing when one point has nearly all of the weight."""
    least = t.std() * (weights @ weights) / 3
    return float(np.sqrt(weights @ (t - weights @ t) ** 2 + least**2))


def kernel_density(like: HyperMarginal, t: Floats, weights: Floats) -> HyperMarginal:
    """A kernel density estimate on the range of `like`.

    The kernel has exponential tails, so that the estimate has no gaps or sudden falls. Its widths
    are a judgement, and `bias_corrected` removes the bias that they cause.
    """
    distance = (
        np.arange(1 - CELLS, CELLS) * (like.high - like.low) / CELLS / weighted_sd(t, weights)
    )
    kernel = np.exp(-0.5 * (distance / 0.2) ** 2) + 0.03 * np.exp(-np.hypot(distance, 0.5) / 0.6)
    found = np.convolve(_histogram(like, t, weights), kernel, "valid")
    whole = np.convolve(np.ones(CELLS), kernel, "valid")
    return replace(like, log_density=np.log(found / whole + 1e-300))


def bias_corrected(marginal: HyperMarginal, t: Floats, weights: Floats) -> HyperMarginal:
    """A density estimate times the smoothed ratio of the points' weights to its own mass.

    Smoothing a ratio that is nearly flat adds almost no bias. It is done along the normal
    scores, so it is widest where points are fewest.
    """
    scores, bandwidth = marginal.score(marginal.t), 0.4 * (weights @ weights) ** 0.2
    kernel = np.exp(-0.5 * ((scores[_COARSE, None] - scores) / bandwidth) ** 2)
    found = kernel @ _histogram(marginal, t, weights)
    log_ratio = np.log((found + _NO_MASS) / (kernel @ marginal.mass + _NO_MASS))
    change = np.interp(scores, scores[_COARSE], log_ratio)
    return replace(marginal, log_density=marginal.log_density + change)


def _histogram(like: HyperMarginal, t: Floats, weights: Floats) -> Floats:
    cell = np.clip((t - like.low) / (like.high - like.low) * CELLS, 0, CELLS - 1)
    return np.asarray(np.bincount(cell.astype(np.intp), weights, CELLS), float)
