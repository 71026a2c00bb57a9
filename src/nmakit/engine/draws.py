"""Joint draws that carry the same corrections as the marginals.

Each node's Gaussian draws are skewed along the direction of every skewed row, which gives all
contrasts their skewness at once. The few whose marginals needed exact likelihoods are then
quantile-matched to those marginals.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from nmakit.arrays import Floats, Ints
from nmakit.engine import tolerances as tol
from nmakit.engine.integration.hyper_marginal import HyperMarginal
from nmakit.engine.marginals.mixture import Mixture, ShiftedLogNormal
from nmakit.engine.node_batch import NodeBatch

_SCORES = np.linspace(-4.5, 4.5, 73)


def draw_effects(
    batches: Iterable[NodeBatch], rows: Floats, counts: Ints, generator: np.random.Generator
) -> Floats:
    """`counts` draws of rows . theta from each node in turn."""
    drawn, remaining = [], iter(counts)
    for batch in batches:
        mean, covariance, _, loadings = batch.moments(rows)
        roots, inverses = _square_roots(covariance)
        for node, count in zip(range(len(mean)), remaining, strict=False):
            if count:
                directions = loadings[node] @ inverses[node].T
                standard = _standard_draws(directions, batch.ep.skew[node], count, generator)
                drawn.append(mean[node] + standard @ roots[node].T)
    return np.concatenate(drawn)


def _square_roots(covariance: Floats) -> tuple[Floats, Floats]:
    """Square roots and their pseudo-inverses. Rows may repeat, be constant or differ in scale."""
    sd = np.sqrt(np.maximum(covariance.diagonal(axis1=1, axis2=2), 1e-200))[:, :, None]
    values, vectors = np.linalg.eigh((covariance + covariance.mT) / (2 * sd * sd.mT))
    kept = values[:, None] > tol.ZERO_EIGENVALUE
    size = np.sqrt(np.where(kept, values[:, None], 1.0))
    return sd * (vectors * size * kept) @ vectors.mT, (vectors * kept / size) @ vectors.mT / sd.mT


def _standard_draws(
    directions: Floats, skew: Floats, count: int, generator: np.random.Generator
) -> Floats:
    """Uncorrelated antithetic draws, skewed by rows that correlate with them by `directions`."""
    explained = np.minimum((directions**2).sum(axis=1), 1)
    skew_contribution = explained**1.5 * np.abs(skew)
    notable = (skew_contribution > tol.DRAWS_ROW_SKEW).sum()
    rows = np.argsort(-skew_contribution)[: min(tol.DRAWS_MAX_SKEWED_ROWS, notable)]
    size = directions.shape[1]
    half = generator.standard_normal(((count + 1) // 2, size + len(rows)))
    normal = np.concatenate([half, -half])[:count]
    score = normal[:, :size] @ directions[rows].T + normal[:, size:] * np.sqrt(1 - explained[rows])
    skewing: Floats = (ShiftedLogNormal(skew[rows]).value(score) - score) @ directions[rows]
    return skewing + normal[:, :size]


def match_marginals(draws: Floats, counts: Ints, marginals: Mixture, covariance: Floats) -> None:
    """Quantile-match the corrected quantities: within each node of many draws, then overall."""
    if marginals.correction is None:
        return
    which, ends = marginals.correction.which, np.cumsum(counts)
    for node in np.flatnonzero(counts >= tol.DRAWS_MIN_MATCHED).tolist():
        own = draws[ends[node] - counts[node] : ends[node]]
        _match(own, which, marginals.component_quantiles(node, _SCORES), covariance)
    _match(draws, which, marginals.quantile(ndtr(_SCORES))[which], covariance)


def _match(draws: Floats, which: Ints, targets: Floats, covariance: Floats) -> None:
    """Quantile-match in place. Other quantities follow by regression, so contrasts stay precise."""
    scores = ndtri((np.arange(len(draws)) + 0.5) / len(draws))
    for k, target in zip(which, targets, strict=True):
        order = np.argsort(draws[:, k])
        move = np.empty(len(draws))
        move[order] = np.interp(scores, _SCORES, target) - draws[order, k]
        draws += move[:, None] * (covariance[k] / covariance[k, k])


def draw_hypers(
    marginals: Sequence[HyperMarginal], nodes: Floats, generator: np.random.Generator
) -> Floats:
    """Draws from each hyperparameter's marginal, with the same ranks as the draws' `nodes`."""
    drawn = np.empty_like(nodes)
    probabilities = (np.arange(len(nodes)) + 0.5) / len(nodes)
    for axis, marginal in enumerate(marginals):
        order = np.lexsort((generator.random(len(nodes)), nodes[:, axis]))
        drawn[order, axis] = marginal.quantile(probabilities)[0]
    return drawn
