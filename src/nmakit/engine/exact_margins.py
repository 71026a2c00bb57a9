"""Putting the exact likelihoods back into a strongly skewed marginal (Cseke and Heskes 2011).

On a grid of the contrast's values, its Gaussian density is multiplied by the expectation of
likelihood / site over the rows that skew it. Each row's own factor is exact; their dependence,
which matters for the arms of one small trial, comes from one step of expectation propagation.
"""

import numpy as np
from scipy.special import ndtri

from nmakit.arrays import Floats, Ints
from nmakit.engine.conditional import Conditional
from nmakit.engine.mixture import WARP_SCORES, Skewed, Warp
from nmakit.engine.posterior import Quantities
from nmakit.engine.sites import Settled
from nmakit.engine.tilted import tilt

_LARGE_SKEW = 0.2
_NOTABLE_SKEW = 0.005
_NOTABLE_WEIGHT = 0.02
_NOTABLE_CORRELATION = 0.15
_LARGEST_BASE_SKEW = 1.1


def correct(
    conditional: Conditional,
    settled: Settled,
    importance: Floats,
    quantities: Quantities,
    loadings: Floats,
    scale: Floats,
    skew: Floats,
) -> Warp | None:
    """The warp for the quantities that need one. Their `skew` becomes that of its base shape."""
    nodes = np.flatnonzero(importance > _NOTABLE_WEIGHT)
    if not len(nodes):
        return None
    weights = importance / importance.sum()
    most = conditional.reach()[:, : len(settled.skewed)] ** 3 * np.abs(settled.skew)
    rows = np.flatnonzero(settled.skewed & (weights @ most > _NOTABLE_SKEW))
    loadings = loadings[:, rows]
    links = (loadings[..., quantities.plus] - loadings[..., quantities.minus]) / scale[:, None]
    lent = links**2 * links * settled.skew[:, rows, None]
    typical = (weights @ np.abs(lent).reshape(len(weights), -1)).reshape(lent.shape[1:])
    which = np.flatnonzero((typical.sum(axis=0) > _LARGE_SKEW) & ~quantities.constant)
    if not len(which):
        return None
    warp = Warp.identity(len(scale), which)
    among = conditional.correlation(rows)[nodes] if len(rows) > 1 else np.ones((len(nodes), 1, 1))
    for place, k in enumerate(which):
        used = np.flatnonzero(typical[:, k] > _NOTABLE_SKEW)
        rest = skew[nodes, k] - lent[nodes, :, k][:, used].sum(axis=1)
        skew[nodes, k] = np.clip(skew[nodes, k], -_LARGEST_BASE_SKEW, _LARGEST_BASE_SKEW)
        base = Skewed.of(skew[nodes, k])
        value = base.value(WARP_SCORES[:, None])
        # The other rows' cubic term is held level in the tails, where it would come to dominate.
        near = np.clip(value, -4, 4)
        log_mass = rest / 6 * near * (near**2 - 3) - 0.5 * value**2
        own, between = links[nodes, :, k][:, used], among[:, used[:, None], used]
        log_mass += _log_factor(conditional, nodes, rows[used], own, between, value)
        log_mass = _concave(log_mass, value) + base.sigma * WARP_SCORES[:, None]
        _tabulate(warp, nodes, place, value, np.exp(log_mass - log_mass.max(axis=0)))
    return warp


def _log_factor(
    conditional: Conditional, nodes: Ints, rows: Ints, links: Floats, among: Floats, value: Floats
) -> Floats:
    """log E[product of likelihood / site], given each standardised `value` of the contrast.

    `links` are the rows' correlations with the contrast, and `among` those with each other.
    """
    mean, sd = conditional.mean[nodes][:, rows], conditional.sd[nodes][:, rows]
    left = np.sqrt(np.maximum(1 - links**2, 1e-8))
    given = (mean + sd * links * value[:, :, None], sd * left)
    tilted = tilt(conditional, rows, skewed=True, gaussian=given, nodes=nodes)
    factor: Floats = tilted.log_ratio.sum(axis=2)
    partial = (among - links[:, :, None] * links[:, None, :]) / (
        left[:, :, None] * left[:, None, :]
    )
    partial = np.where(np.eye(len(rows), dtype=bool), 1.0, np.clip(partial, -1, 1))
    tied = np.flatnonzero((np.abs(partial).max(axis=0) > _NOTABLE_CORRELATION).sum(axis=1) > 1)
    if len(tied):
        centre, variance, _ = tilted.moments()
        factor += _log_dependence(
            partial[:, tied[:, None], tied], centre[..., tied], variance[..., tied]
        )
    return factor


def _log_dependence(correlation: Floats, centre: Floats, variance: Floats) -> Floats:
    """log E[product] - sum of log E, for Gaussian factors that give each row these moments."""
    extra = 1 / variance - 1
    # Factors that each widen a row could, together, leave no finite integral.
    widening = (np.abs(correlation) @ np.maximum(-extra, 0)[..., None]).max(axis=-2)
    extra = np.where(extra < 0, extra / np.maximum(widening / 0.8, 1), extra)
    linear = centre * (1 + extra)
    joint = np.eye(extra.shape[-1]) + correlation * extra[..., None, :]
    moved = np.linalg.solve(joint, correlation @ linear[..., None])[..., 0]
    apart = (linear * (moved - centre) + np.log1p(extra)).sum(axis=-1)
    return np.asarray(0.5 * (apart - np.linalg.slogdet(joint).logabsdet))


def _concave(log_density: Floats, value: Floats) -> Floats:
    """The true density is log-concave, so its slope may only fall away from the centre."""
    steps, middle = np.diff(value, axis=0), len(value) // 2
    slope = np.diff(log_density, axis=0) / steps
    slope[middle:] = np.minimum.accumulate(slope[middle:], axis=0)
    slope[middle::-1] = np.maximum.accumulate(slope[middle::-1], axis=0)
    # Summed outwards, since the far side of a wall is too steep to pass through in floating point.
    rises, concave = slope * steps, np.zeros_like(value)
    concave[middle + 1 :] = rises[middle:].cumsum(axis=0)
    concave[middle - 1 :: -1] = -rises[middle - 1 :: -1].cumsum(axis=0)
    return concave


def _tabulate(warp: Warp, nodes: Ints, place: int, value: Floats, mass: Floats) -> None:
    mass = mass / mass.sum(axis=0)
    mean = (mass * value).sum(axis=0)
    # The trapezium rule, with the end correction that makes it fourth order.
    below = np.cumsum(mass, axis=0) - mass / 2
    below[1:-1] -= (mass[2:] - mass[:-2]) / 24
    below = np.maximum.accumulate(np.clip(below, 1e-12, 1 - 1e-12), axis=0)
    warp.scores[nodes, place] = ndtri(below).T
    warp.mean[nodes, place] = mean
    warp.variance[nodes, place] = (mass * (value - mean) ** 2).sum(axis=0)
