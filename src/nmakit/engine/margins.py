"""Each node's marginal of a contrast: its Gaussian, with the skewness that the rows lend it.

Where rows lend much, their exact likelihoods are put back: the density is multiplied by
E[likelihood / site | contrast] for each of them (Cseke and Heskes 2011).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from nmakit.arrays import Floats, Ints
from nmakit.engine.conditional import Conditional
from nmakit.engine.mixture import WARP_SCORES, Mixture, Skewed, Warp
from nmakit.engine.posterior import Quantities
from nmakit.engine.sites import Settled
from nmakit.engine.tilted import tilt

_LARGE_SKEW = 0.3
_NOTABLE_SKEW = 0.015
_NOTABLE_WEIGHT = 0.02
_LARGEST_BASE_SKEW = 1.1


@dataclass(frozen=True, eq=False)
class Batch:
    """Some of the nodes. `importance` is a node's weight relative to the average node's."""

    conditional: Conditional
    settled: Settled
    importance: Floats

    def joint(self, rows: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """For the rows z, by node: its mean, covariance, covariance with theta, and
        covariance with the standardised eta of the likelihood's rows."""
        layout = self.conditional.layout
        rows, on_hypers = rows[:, : len(layout.slot)], rows[:, len(layout.slot) :]
        slotted = layout.slotted(rows)
        with_theta = self.conditional.precision.solve(slotted.T[None])
        mean = self.conditional.theta @ slotted.T + rows @ layout.problem.prior_mean
        mean += self.conditional.nodes @ on_hypers.T
        count = layout.problem.likelihood_rows
        loadings = np.zeros((len(mean), 0, len(rows)))
        if count:
            loadings = self.conditional.loadings(with_theta)[:, :count]
            mean += (self.settled.shift[:, None, :] @ loadings)[:, 0]
        return mean, slotted @ with_theta, with_theta, loadings


def components(batch: Batch, quantities: Quantities, noise: int | None, *, refine: bool) -> Mixture:
    """The mixture's components at this batch's nodes."""
    conditional, plus, minus = batch.conditional, quantities.plus, quantities.minus
    mean, covariance, with_theta, loadings = batch.joint(quantities.basis)
    variance = _of_differences(covariance, quantities)
    if noise is not None:
        variance = variance + conditional.nodes[:, [noise]] ** 2
    constant = quantities.constant & (noise is None)
    scale = np.sqrt(np.where(constant, 1.0, np.maximum(variance, 1e-200)))
    fixed_prior = (conditional.layout.prior_hyper < 0) / conditional.layout.prior_sd
    from_prior = with_theta * fixed_prior[:, None]
    prior_variance = _of_differences(from_prior.mT @ from_prior, quantities)
    # Expanding (a - b)^3 makes the third cumulants of all pairs one matrix product.
    cubes = (loadings**2 * batch.settled.skew[:, :, None]).mT @ loadings
    third = cubes[:, plus, plus] - cubes[:, minus, minus]
    skew = (third + 3 * (cubes[:, minus, plus] - cubes[:, plus, minus])) / scale**3
    warp = _refine(batch, quantities, loadings, scale, skew) if refine else None
    centre = mean.take(plus, axis=1) - mean.take(minus, axis=1)
    return Mixture(batch.importance, centre, scale, skew, prior_variance, constant, warp)


def _of_differences(covariance: Floats, quantities: Quantities) -> Floats:
    plus, minus = quantities.plus, quantities.minus
    own = covariance[:, plus, plus] + covariance[:, minus, minus]
    return own - covariance[:, plus, minus] - covariance[:, minus, plus]


def _refine(
    batch: Batch, quantities: Quantities, loadings: Floats, scale: Floats, skew: Floats
) -> Warp | None:
    """Correct the strongly skewed quantities. Their `skew` becomes that of the base shape."""
    settled = batch.settled
    nodes = np.flatnonzero(batch.importance > _NOTABLE_WEIGHT)
    if not (settled.skewed.any() and len(nodes)):
        return None
    most = batch.conditional.reach()[:, : len(settled.skewed)] ** 3 * np.abs(settled.skew)
    rows = np.flatnonzero(settled.skewed & (most[nodes].max(axis=0) > _NOTABLE_SKEW))
    loadings = loadings[:, rows]
    correlation = (loadings[..., quantities.plus] - loadings[..., quantities.minus]) / scale[
        :, None
    ]
    lent = correlation**2 * correlation * settled.skew[:, rows, None]
    typical = np.tensordot(batch.importance / batch.importance.sum(), np.abs(lent), 1)
    which = np.flatnonzero((typical.sum(axis=0) > _LARGE_SKEW) & ~quantities.constant)
    if not len(which):
        return None
    warp = Warp.identity(len(scale), which)
    for place, k in enumerate(which):
        used = np.flatnonzero(typical[:, k] > _NOTABLE_SKEW / 3)
        rest = skew[nodes, k] - lent[nodes][:, used, k].sum(axis=1)
        skew[nodes, k] = np.clip(skew[nodes, k], -_LARGEST_BASE_SKEW, _LARGEST_BASE_SKEW)
        base = Skewed.of(skew[nodes, k])
        value = base.value(WARP_SCORES[:, None])
        score, slope = Skewed.of(rest).score(value)
        log_mass = np.log(slope) - 0.5 * score**2 + base.sigma * WARP_SCORES[:, None]
        log_mass += _exact_factor(batch, nodes, rows[used], correlation[nodes][:, used, k], value)
        _tabulate(warp, nodes, place, value, np.exp(log_mass - log_mass.max(axis=0)))
    return warp


def _exact_factor(
    batch: Batch, nodes: Ints, rows: Ints, correlation: Floats, value: Floats
) -> Floats:
    """The sum over rows of log E[likelihood / site], given each standardised `value`."""
    conditional = batch.conditional
    mean, sd = conditional.mean[nodes][:, rows], conditional.sd[nodes][:, rows]
    left = sd * np.sqrt(np.maximum(1 - correlation**2, 1e-8))
    given = (mean + sd * correlation * value[:, :, None], left)
    tilted = tilt(conditional, rows, skewed=True, gaussian=given, nodes=nodes)
    factor: Floats = tilted.log_ratio.sum(axis=2)
    return factor


def _tabulate(warp: Warp, nodes: Ints, place: int, value: Floats, mass: Floats) -> None:
    mass = mass / mass.sum(axis=0)
    mean = (mass * value).sum(axis=0)
    # The trapezium rule, with the end correction that makes it fourth order.
    below = np.cumsum(mass, axis=0) - mass / 2 - np.gradient(mass, axis=0) / 12
    below = np.maximum.accumulate(np.clip(below, 1e-12, 1 - 1e-12), axis=0)
    warp.scores[nodes, place] = ndtri(below).T
    warp.mean[nodes, place] = mean
    warp.variance[nodes, place] = (mass * (value - mean) ** 2).sum(axis=0)


def join(parts: list[Mixture], weights: Floats) -> Mixture:
    """One mixture from the components of consecutive batches."""
    names = ("centre", "scale", "skew", "prior_variance")
    centre, scale, skew, prior = (np.concatenate([getattr(p, n) for p in parts]) for n in names)
    warps = [part.warp for part in parts if part.warp is not None]
    warp = warps[0] if warps else None
    if warps and len(parts) > 1:
        warp = Warp.identity(len(weights), np.unique(np.concatenate([w.which for w in warps])))
        ends = np.cumsum([len(part.centre) for part in parts])
        for part, end in zip(parts, ends, strict=True):
            if own := part.warp:
                at = slice(end - len(part.centre), end), np.searchsorted(warp.which, own.which)
                warp.scores[at], warp.mean[at], warp.variance[at] = (
                    own.scores,
                    own.mean,
                    own.variance,
                )
    return Mixture(weights, centre, scale, skew, prior, parts[0].constant, warp)
