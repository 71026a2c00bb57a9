"""R-hat, effective sample sizes and Monte Carlo errors, as in Vehtari et al (2021).

Draws are (quantities, chains, iterations), so that hundreds of contrasts cost one call.
"""

import numpy as np
from scipy.special import betaincinv, ndtr, ndtri

from nmakit.arrays import Floats


def _halves(draws: Floats) -> Floats:
    half = draws.shape[2] // 2
    return np.concatenate([draws[:, :, :half], draws[:, :, -half:]], axis=1)


def _pooled(draws: Floats) -> Floats:
    return draws.reshape(len(draws), draws.shape[1] * draws.shape[2])


def _normal_scores(draws: Floats) -> Floats:
    pooled = _pooled(draws)
    size, scores = pooled.shape[1], np.empty_like(pooled)
    by_rank = ndtri((np.arange(size) + 0.625) / (size + 0.25))
    np.put_along_axis(scores, pooled.argsort(axis=1), by_rank, 1)
    return scores.reshape(draws.shape)


def _variances(halves: Floats) -> tuple[Floats, Floats]:
    """The variance within chains, and overall."""
    within = halves.var(axis=2, ddof=1).mean(axis=1)
    between = halves.mean(axis=2).var(axis=1, ddof=1)
    return within, within * (1 - 1 / halves.shape[2]) + between


def _effective_size(draws: Floats) -> Floats:
    """The effective sample size, by Geyer's initial monotone sequence."""
    halves = _halves(draws)
    _, chains, length = halves.shape
    within, overall = _variances(halves)
    spectrum = np.fft.rfft(halves - halves.mean(axis=2, keepdims=True), 2 * length)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    covariance = np.fft.irfft(power)[:, : length - length % 2] / length
    correlation = 1 - (within[:, None] - covariance) / np.maximum(overall, 1e-300)[:, None]
    correlation[:, 0] = 1
    pairs = np.minimum.accumulate(correlation[:, ::2] + correlation[:, 1::2], axis=1)
    time = 2 * np.maximum(pairs, 0).sum(axis=1) - 1
    size: Floats = chains * length / np.maximum(time, 1 / np.log10(chains * length))
    return size


def r_hat(draws: Floats) -> Floats:
    """The larger of the rank-normalised split R-hats of the draws and of their distances."""
    distances = np.abs(draws - np.median(draws, axis=(1, 2), keepdims=True))
    parts = [_variances(_normal_scores(_halves(each))) for each in (draws, distances)]
    worst: Floats = np.sqrt(np.max([overall / within for within, overall in parts], axis=0))
    return worst


def bulk_size(draws: Floats) -> Floats:
    return _effective_size(_normal_scores(draws))


def _quantile_sizes(draws: Floats, probabilities: Floats) -> Floats:
    points = np.quantile(_pooled(draws), probabilities, axis=1)
    return np.column_stack([_effective_size(1.0 * (draws <= x[:, None, None])) for x in points])


def tail_size(draws: Floats) -> Floats:
    """The smaller effective sample size of the 5% and 95% points."""
    size: Floats = _quantile_sizes(draws, np.array([0.05, 0.95])).min(axis=1)
    return size


def quantile_errors(draws: Floats, probabilities: Floats) -> Floats:
    """(quantities, probabilities): the quantiles' Monte Carlo standard errors."""
    sizes, ordered = _quantile_sizes(draws, probabilities), np.sort(_pooled(draws), axis=1)
    shape = sizes * probabilities + 1, sizes * (1 - probabilities) + 1
    places = (betaincinv(*shape, ndtr(side)) * (ordered.shape[1] - 1) for side in (-1.0, 1.0))
    low, high = (np.take_along_axis(ordered, np.rint(at).astype(np.intp), 1) for at in places)
    return (high - low) / 2
