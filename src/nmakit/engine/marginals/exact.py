"""Putting the exact likelihoods back into a strongly skewed marginal (Cseke and Heskes 2011).

On a grid of the contrast's values, its Gaussian density is multiplied by the expectation of
likelihood / site over the factors that skew it: whole two-arm studies, and the single arms of
others. Each factor's own expectation is exact, and their dependence comes from one step of
expectation propagation. So with two treatments and two-arm studies, the result is exact.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from nmakit.arrays import Floats, Ints
from nmakit.engine.ep.sites import EPState
from nmakit.engine.ep.tilted import Factors
from nmakit.engine.gaussian.conditional import ConditionalGaussian
from nmakit.engine.latent_model import NONE
from nmakit.engine.marginals.mixture import WARP_SCORES, Skewed, Warp
from nmakit.engine.marginals.two_arm import TwoArmStudies
from nmakit.engine.posterior import Quantities

_LARGE_SKEW = 0.2
_NOTABLE_SKEW = 0.005
_NOTABLE_WEIGHT = 0.02
_NOTABLE_CORRELATION = 0.15
# A more skewed base shape has too short a light tail to carry an exponential one.
_LARGEST_BASE_SKEW = 0.65
# Enough for a whole 9 x 9 grid. Among more nodes, neighbours have nearly the same shape.
_MOST_CORRECTED = 81
# Nodes times factors in one step. The largest arrays then take about 5 MB each.
_FACTORS_AT_ONCE = 450


def correct(
    conditional: ConditionalGaussian,
    ep: EPState,
    importance: Floats,
    studies: TwoArmStudies,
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
    if not ep.skewed.any() and (weights @ np.abs(skew)).max(initial=0) < _LARGE_SKEW:
        return None
    reach, dependence = (
        conditional.reach()[:, : len(ep.skewed)],
        _dependence(conditional, ep),
    )
    most = reach * (reach**2 * np.abs(ep.skew) + dependence)
    rows = _with_partners(np.flatnonzero(weights @ most > _NOTABLE_SKEW), studies)
    loadings = loadings[:, rows]
    links = (loadings[..., quantities.plus] - loadings[..., quantities.minus]) / scale[:, None]
    lent = links**2 * links * ep.skew[:, rows, None]
    typical = np.tensordot(weights, np.abs(lent) + np.abs(links) * dependence[:, rows, None], 1)
    which = np.flatnonzero((typical.sum(axis=0) > _LARGE_SKEW) & ~quantities.constant)
    if not len(which):
        return None
    warp = Warp.identity(len(scale), which)
    among = conditional.correlation(rows)
    for place, k in enumerate(which):
        used = np.searchsorted(rows, _with_partners(rows[typical[:, k] > _NOTABLE_SKEW], studies))
        rest = skew[:, k] - lent[:, used, k].sum(axis=1)
        chosen, nearest = _representatives(nodes, importance, skew[:, k], scale[:, k])
        skew[nodes, k] = np.clip(skew[nodes, k], -_LARGEST_BASE_SKEW, _LARGEST_BASE_SKEW)
        size = max(1, _FACTORS_AT_ONCE // max(len(used), len(used) ** 2 // 28, 1))
        for at in np.split(chosen, range(size, len(chosen), size)):
            base = Skewed.of(skew[at, k])
            value = base.value(WARP_SCORES[:, None])
            # The other rows' cubic term is held level in the tails, where it would dominate.
            near = np.clip(value, -4, 4)
            log_mass = rest[at] / 6 * near * (near**2 - 3) - 0.5 * value**2
            own, between = links[at, :, k][:, used], among[at][:, used[:, None], used]
            if len(used):
                joint = _Joint.of(conditional, at, rows[used], own, between, studies)
                log_mass += joint.log_factor(value)
            log_mass = _concave(log_mass, value) + base.sigma * WARP_SCORES[:, None]
            _tabulate(warp, at, place, value, np.exp(log_mass - log_mass.max(axis=0)))
        for by_node in (warp.scores, warp.mean, warp.variance):
            by_node[nodes, place] = by_node[nearest, place]
        skew[nodes, k] = skew[nearest, k]
    return warp


def _dependence(conditional: ConditionalGaussian, ep: EPState) -> Floats:
    """(nodes, rows): the error that a row makes jointly with its study's other skewed arms.

    A contrast's mean is off by about its correlation with the row, times skew^2 times the others'
    skew / 4. The result is 8 times that, so that 0.025 SD counts as a large skew.
    """
    structure, skew = conditional.structure, np.abs(ep.skew)
    starts = structure.partner_starts[: skew.shape[1]]
    partners = int((structure.partner < skew.shape[1]).sum())
    link = np.abs(conditional.pair_correlation()).take(structure.pair[:partners], 1)
    others = np.add.reduceat(link**2 * link * skew.take(structure.partner[:partners], 1), starts, 1)
    return np.asarray(2 * skew**2 * others)


def _with_partners(rows: Ints, studies: TwoArmStudies) -> Ints:
    """The rows in order, with the other arm of each two-arm study."""
    first = studies.first[rows]
    first = first[first != NONE]
    return np.unique(np.concatenate([rows, first, first + 1]))


def _representatives(
    nodes: Ints, importance: Floats, skew: Floats, scale: Floats
) -> tuple[Ints, Ints]:
    """The nodes to correct, and for each of the `nodes` the one of those that is most like it."""
    if len(nodes) <= _MOST_CORRECTED:
        return nodes, nodes
    ordered = nodes[np.argsort(skew[nodes])]
    below = np.cumsum(importance[ordered] ** 0.5)
    levels = below[-1] * (np.arange(_MOST_CORRECTED) + 0.5) / _MOST_CORRECTED
    chosen = np.unique(ordered[np.searchsorted(below, levels)])
    apart = sum((each[nodes, None] - each[chosen]) ** 2 for each in (skew, np.log(scale)))
    return chosen, chosen[np.argmin(apart, axis=1)]


@dataclass(frozen=True, eq=False)
class _Joint:
    """The Gaussian of the factors' variables, by node, with the factors in `groups` of one kind.

    `links` are their correlations with the contrast, and `among` those with each other.
    """

    groups: list[Factors]
    mean: Floats
    sd: Floats
    links: Floats
    among: Floats

    @classmethod
    def of(
        cls,
        conditional: ConditionalGaussian,
        nodes: Ints,
        rows: Ints,
        links: Floats,
        among: Floats,
        studies: TwoArmStudies,
    ) -> "_Joint":
        """From the rows' own `links` and `among`."""
        first, identity = studies.first[rows], np.eye(len(rows))
        single, pair = np.flatnonzero(first == NONE), np.flatnonzero(first == rows)
        mix = np.vstack([identity[single], identity[pair] - identity[pair + 1]])
        groups = [Factors.of_rows(conditional, rows[single], nodes)] if len(single) else []
        if len(pair):
            groups.append(studies.factors(rows[pair], conditional.sites.at(nodes)))
        scaled = mix * conditional.sd[nodes][:, None, rows]
        covariance = scaled @ among @ scaled.mT
        # Rounding can leave nothing of the variance of a contrast that other studies pin down.
        sd = np.sqrt(np.maximum(covariance.diagonal(axis1=1, axis2=2), 1e-14))
        return cls(
            groups,
            conditional.mean[nodes][:, rows] @ mix.T,
            sd,
            np.clip(np.vecdot(scaled, links[:, None]) / sd, -1, 1),
            covariance / (sd[:, :, None] * sd[:, None, :]),
        )

    def log_factor(self, value: Floats) -> Floats:
        """log E[product of likelihood / site], given each standardised `value` of the contrast."""
        links = self.links
        left = np.sqrt(np.maximum(1 - links**2, 1e-8))
        ends = np.cumsum([len(group.knee) for group in self.groups])[:-1]
        means, sds = (
            np.split(each, ends, axis=-1)
            for each in (self.mean + self.sd * links * value[:, :, None], self.sd * left)
        )
        tilted = [group.tilt(*own) for group, *own in zip(self.groups, means, sds, strict=True)]
        factor: Floats = np.sum([each.log_ratio.sum(axis=2) for each in tilted], axis=0)
        partial = (self.among - links[:, :, None] * links[:, None, :]) / (
            left[:, :, None] * left[:, None, :]
        )
        partial = np.where(np.eye(links.shape[1], dtype=bool), 1.0, np.clip(partial, -1, 1))
        tied = np.flatnonzero((np.abs(partial).max(axis=0) > _NOTABLE_CORRELATION).sum(axis=1) > 1)
        if len(tied):
            centre, variance, _ = np.concatenate([each.moments() for each in tilted], axis=-1)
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
    for sign, side in ((1, slope[middle:]), (-1, slope[middle - 1 :: -1])):
        # With slack, so that one step's small error is not carried along a straight tail.
        steepest = np.minimum.accumulate(sign * side, axis=0)
        side[:] = sign * np.minimum(sign * side, steepest + 0.2 * np.abs(steepest))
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
