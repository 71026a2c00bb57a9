"""Joint draws that carry the same corrections as the marginals.

Each node's Gaussian draws are bent along the direction of every skewed row, which gives all
contrasts their skewness at once. The few whose margins needed exact likelihoods are then moved
onto those margins.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from nmakit.arrays import Floats, Ints
from nmakit.engine.integration.hyper_marginal import HyperMarginal
from nmakit.engine.marginals.by_node import Batch
from nmakit.engine.marginals.mixture import Mixture, Skewed

_NOTABLE_SKEW = 0.004
_MOST_ROWS = 60
_ROUNDING = 1e-12
_FEWEST_MATCHED = 100
_LEVELS = np.linspace(-4.5, 4.5, 73)


def allocate(weights: Floats, n: int) -> Ints:
    """The node of each of n draws, in proportion to the weights and in order."""
    node = np.searchsorted(np.cumsum(weights), (np.arange(n) + 0.5) / n)
    return np.minimum(node, len(weights) - 1)


def draw_effects(
    batches: Iterable[Batch], rows: Floats, counts: Ints, generator: np.random.Generator
) -> Floats:
    """`counts` draws of rows . theta from each node in turn."""
    drawn, remaining = [], iter(counts)
    for batch in batches:
        mean, covariance, _, loadings = batch.joint(rows)
        roots, inverses = _roots(covariance)
        for node, count in zip(range(len(mean)), remaining, strict=False):
            if count:
                directions = loadings[node] @ inverses[node].T
                standard = _standard_draws(directions, batch.ep.skew[node], count, generator)
                drawn.append(mean[node] + standard @ roots[node].T)
    return np.concatenate(drawn)


def _roots(covariance: Floats) -> tuple[Floats, Floats]:
    """Square roots and their pseudo-inverses. Rows may repeat, be constant or differ in scale."""
    sd = np.sqrt(np.maximum(covariance.diagonal(axis1=1, axis2=2), 1e-200))[:, :, None]
    values, vectors = np.linalg.eigh((covariance + covariance.mT) / (2 * sd * sd.mT))
    kept = values[:, None] > _ROUNDING
    size = np.sqrt(np.where(kept, values[:, None], 1.0))
    return sd * (vectors * size * kept) @ vectors.mT, (vectors * kept / size) @ vectors.mT / sd.mT


def _standard_draws(
    directions: Floats, skew: Floats, count: int, generator: np.random.Generator
) -> Floats:
    """Uncorrelated draws, whose correlations with the rows are `directions` (rows, k)."""
    reach = np.minimum((directions**2).sum(axis=1), 1)
    lent = reach**1.5 * np.abs(skew)
    rows = np.argsort(-lent)[: min(_MOST_ROWS, (lent > _NOTABLE_SKEW).sum())]
    size = directions.shape[1]
    half = generator.standard_normal(((count + 1) // 2, size + len(rows)))
    normal = np.concatenate([half, -half])[:count]
    score = normal[:, :size] @ directions[rows].T + normal[:, size:] * np.sqrt(1 - reach[rows])
    bends: Floats = (Skewed.of(skew[rows]).value(score) - score) @ directions[rows]
    return bends + normal[:, :size]


def match_margins(draws: Floats, counts: Ints, marginals: Mixture, covariance: Floats) -> None:
    """Move warped quantities onto their margins: within each well-filled node, then overall."""
    if marginals.warp is None:
        return
    which, ends = marginals.warp.which, np.cumsum(counts)
    for node in np.flatnonzero(counts >= _FEWEST_MATCHED).tolist():
        own = draws[ends[node] - counts[node] : ends[node]]
        _match(own, which, marginals.component_quantiles(node, _LEVELS), covariance)
    _match(draws, which, marginals.quantile(ndtr(_LEVELS))[which], covariance)


def _match(draws: Floats, which: Ints, targets: Floats, covariance: Floats) -> None:
    """The other quantities follow by regression, so that tight contrasts stay tight."""
    scores = ndtri((np.arange(len(draws)) + 0.5) / len(draws))
    for k, target in zip(which, targets, strict=True):
        order = np.argsort(draws[:, k])
        move = np.empty(len(draws))
        move[order] = np.interp(scores, _LEVELS, target) - draws[order, k]
        draws += move[:, None] * (covariance[k] / covariance[k, k])


def draw_hypers(
    tables: Sequence[HyperMarginal], nodes: Floats, generator: np.random.Generator
) -> Floats:
    """Spread the draws' node values over each margin, keeping their order."""
    drawn = np.empty_like(nodes)
    levels = (np.arange(len(nodes)) + 0.5) / len(nodes)
    for axis, table in enumerate(tables):
        order = np.lexsort((generator.random(len(nodes)), nodes[:, axis]))
        drawn[order, axis] = table.quantile(levels)[0]
    return drawn
