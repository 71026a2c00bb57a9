"""Marginal posteriors as mixtures over the nodes.

A component is a shifted log-normal with the given mean, SD and skewness: it has a closed-form
normal score, and nearly the tails that a count likelihood gives. A `Warp` corrects that score
where three moments are not enough.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from nmakit.arrays import Bools, Floats, Ints

WARP_SCORES = np.linspace(-6, 6, 49)
_WARP_STEP = WARP_SCORES[1] - WARP_SCORES[0]


@dataclass(frozen=True, eq=False)
class Skewed:
    """Standardised shifted log-normals, of either sign of skewness."""

    spread: Floats
    sigma: Floats

    @classmethod
    def of(cls, skew: Floats) -> "Skewed":
        spread = 2 * np.sinh(np.arcsinh(skew / 2) / 3)
        spread = np.copysign(np.maximum(np.abs(spread), 1e-7), spread)
        return cls(spread, np.copysign(np.sqrt(np.log1p(spread**2)), spread))

    def value(self, score: Floats) -> Floats:
        value: Floats = np.expm1(self.sigma * (score - self.sigma / 2)) / self.spread
        return value

    def score(self, value: Floats) -> tuple[Floats, Floats]:
        """The normal score of a value, and its derivative."""
        grown = np.maximum(self.spread * value, -1 + 1e-12)
        slope = self.spread / self.sigma / (1 + grown)
        return np.log1p(grown) / self.sigma + self.sigma / 2, slope


@dataclass(frozen=True, eq=False)
class Warp:
    """For the quantities `which`: the true normal score at each of WARP_SCORES, and the true
    standardised mean and variance. Arrays are (nodes, which, ...)."""

    which: Ints
    scores: Floats
    mean: Floats
    variance: Floats

    @classmethod
    def identity(cls, nodes: int, which: Ints) -> "Warp":
        shape = (nodes, len(which))
        return cls(which, np.tile(WARP_SCORES, (*shape, 1)), np.zeros(shape), np.ones(shape))

    def apply(self, score: Floats) -> tuple[Floats, Floats]:
        place = (np.clip(score, -8, 8) - WARP_SCORES[0]) / _WARP_STEP
        cell = np.clip(place.astype(np.intp), 0, len(WARP_SCORES) - 2)
        low = np.take_along_axis(self.scores, cell, axis=2)
        rise = np.take_along_axis(self.scores, cell + 1, axis=2) - low
        return low + rise * (place - cell), (np.abs(score) < 8) * rise / _WARP_STEP


@dataclass(frozen=True, eq=False)
class Mixture:
    """`centre`, `scale` and `skew` are (nodes, k). A `constant` quantity is exactly 0."""

    weights: Floats
    centre: Floats
    scale: Floats
    skew: Floats
    prior_variance: Floats
    constant: Bools
    warp: Warp | None = None

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        centre, variance = self.centre, self.scale**2
        if self.warp is not None:
            centre, which = centre.copy(), self.warp.which
            centre[:, which] += self.scale[:, which] * self.warp.mean
            variance[:, which] *= self.warp.variance
        mean = self.weights @ centre
        return mean, np.sqrt(self.weights @ (variance + (centre - mean) ** 2))

    @property
    def mean(self) -> Floats:
        return np.where(self.constant, 0.0, self._moments[0])

    @property
    def sd(self) -> Floats:
        return np.where(self.constant, 0.0, self._moments[1])

    @property
    def prior_share(self) -> Floats:
        share: Floats = self.weights @ (self.prior_variance / self.scale**2)
        return np.where(self.constant, 0.0, share)

    @cached_property
    def _shape(self) -> Skewed:
        return Skewed.of(self.skew[:, :, None])

    def _scores(self, values: Floats) -> tuple[Floats, Floats]:
        scale = self.scale[:, :, None]
        score, slope = self._shape.score((values - self.centre[:, :, None]) / scale)
        if self.warp is not None:
            score[:, self.warp.which], stretch = self.warp.apply(score[:, self.warp.which])
            slope[:, self.warp.which] *= stretch
        return score, slope / scale

    def _mix(self, by_node: Floats) -> Floats:
        return (self.weights @ by_node.reshape(len(by_node), -1)).reshape(by_node.shape[1:])

    def component_quantiles(self, node: int, scores: Floats) -> Floats:
        """(warped quantities, scores): one node's values at those normal scores."""
        assert self.warp is not None
        which = self.warp.which
        base = np.array([np.interp(scores, own, WARP_SCORES) for own in self.warp.scores[node]])
        value = Skewed.of(self.skew[node, which, None]).value(base)
        return self.centre[node, which, None] + self.scale[node, which, None] * value

    def cdf(self, values: Floats) -> Floats:
        probability = self._mix(ndtr(self._scores(values)[0]))
        return np.where(self.constant[:, None], values >= 0, probability)

    def quantile(self, probabilities: Floats) -> Floats:
        """Newton's method on the normal score of the mixture, kept inside a bracket."""
        target = ndtri(probabilities)
        each = self.centre[:, :, None] + self.scale[:, :, None] * self._shape.value(target)
        values, sd = self._mix(each), self._moments[1][:, None]
        low, high = each.min(axis=0) - 3 * sd, each.max(axis=0) + 3 * sd
        for _ in range(60):
            score, slope = self._scores(values)
            overall = ndtri(np.clip(self._mix(ndtr(score)), 1e-15, 1 - 1e-15))
            density = self._mix(np.exp(-0.5 * np.minimum(score**2, 400)) * slope)
            miss = overall - target
            moved = values - miss * np.exp(-0.5 * overall**2) / (density + 1e-100 / sd)
            if np.abs(miss).max(initial=0) < 1e-3:
                values = np.clip(moved, low, high)
                break
            low, high = np.where(miss < 0, values, low), np.where(miss > 0, values, high)
            values = np.where((moved >= low) & (moved <= high), moved, (low + high) / 2)
        return np.where(self.constant[:, None], 0.0, values)
