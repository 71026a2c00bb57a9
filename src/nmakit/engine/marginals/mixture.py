"""Marginal posteriors as mixtures over the nodes.

A component is a shifted log-normal with the given mean, SD and skewness: it has a closed-form
normal score, and nearly the tails that a count likelihood gives. A `ScoreCorrection` adjusts that
score where three moments are not enough.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from nmakit.arrays import Bools, Floats, Ints
from nmakit.engine import tolerances as tol

TABLE_SCORES = np.linspace(-6, 6, 49)
_MOST_NEWTON_STEPS = 60
_TABLE_STEP = TABLE_SCORES[1] - TABLE_SCORES[0]


class ShiftedLogNormal:
    """Standardised shifted log-normals with a given `skew`, of either sign.

    `variation` is the log-normal's coefficient of variation, and `sigma` the SD of its log.
    """

    def __init__(self, skew: Floats) -> None:
        variation = 2 * np.sinh(np.arcsinh(skew / 2) / 3)
        self.variation: Floats = np.copysign(np.maximum(np.abs(variation), 1e-7), variation)
        self.sigma: Floats = np.copysign(np.sqrt(np.log1p(self.variation**2)), variation)

    def value(self, score: Floats) -> Floats:
        return np.expm1(self.sigma * (score - self.sigma / 2)) / self.variation

    def score(self, value: Floats) -> tuple[Floats, Floats]:
        """The normal score of a value, and its derivative."""
        scaled = np.maximum(self.variation * value, -1 + 1e-12)
        slope = self.variation / self.sigma / (1 + scaled)
        return np.log1p(scaled) / self.sigma + self.sigma / 2, slope


@dataclass(frozen=True, eq=False)
class ScoreCorrection:
    """Tables that take a component's log-normal shape to the exact one, for quantities `which`.

    Attributes:
        scores: (nodes, which, len(TABLE_SCORES)) the true normal score at each log-normal one.
        mean, variance: (nodes, which) the true moments, in the Gaussian's standard units.
    """

    which: Ints
    scores: Floats
    mean: Floats
    variance: Floats

    @classmethod
    def identity(cls, nodes: int, which: Ints) -> "ScoreCorrection":
        shape = (nodes, len(which))
        return cls(which, np.tile(TABLE_SCORES, (*shape, 1)), np.zeros(shape), np.ones(shape))

    def apply(self, score: Floats) -> tuple[Floats, Floats]:
        """The true normal scores, and their derivatives."""
        place = (np.clip(score, -8, 8) - TABLE_SCORES[0]) / _TABLE_STEP
        cell = np.clip(place.astype(np.intp), 0, len(TABLE_SCORES) - 2)
        low = np.take_along_axis(self.scores, cell, axis=2)
        rise = np.take_along_axis(self.scores, cell + 1, axis=2) - low
        return low + rise * (place - cell), (np.abs(score) < 8) * rise / _TABLE_STEP


@dataclass(frozen=True, eq=False)
class Mixture:
    """`Marginals` whose components have a `centre`, `scale` and `skew` of (nodes, k).

    `prior_variance` is the part of a component's variance that comes from fixed priors, and a
    `constant` quantity is exactly 0.
    """

    weights: Floats
    centre: Floats
    scale: Floats
    skew: Floats
    prior_variance: Floats
    constant: Bools
    correction: ScoreCorrection | None = None

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        centre, variance = self.centre, self.scale**2
        if self.correction is not None:
            centre, which = centre.copy(), self.correction.which
            centre[:, which] += self.scale[:, which] * self.correction.mean
            variance[:, which] *= self.correction.variance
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
    def _shape(self) -> ShiftedLogNormal:
        return ShiftedLogNormal(self.skew[:, :, None])

    def _scores(self, values: Floats) -> tuple[Floats, Floats]:
        scale = self.scale[:, :, None]
        score, slope = self._shape.score((values - self.centre[:, :, None]) / scale)
        if correction := self.correction:
            score[:, correction.which], stretch = correction.apply(score[:, correction.which])
            slope[:, correction.which] *= stretch
        return score, slope / scale

    def _mix(self, by_node: Floats) -> Floats:
        return (self.weights @ by_node.reshape(len(by_node), -1)).reshape(by_node.shape[1:])

    def component_quantiles(self, node: int, scores: Floats) -> Floats:
        """(corrected quantities, scores): one node's values at those normal scores."""
        assert self.correction is not None
        which, tables = self.correction.which, self.correction.scores[node]
        base = np.array([np.interp(scores, own, TABLE_SCORES) for own in tables])
        value = ShiftedLogNormal(self.skew[node, which, None]).value(base)
        return self.centre[node, which, None] + self.scale[node, which, None] * value

    def cdf(self, values: Floats) -> Floats:
        probability = self._mix(ndtr(self._scores(values)[0]))
        return np.where(self.constant[:, None], values >= 0, probability)

    def quantile(self, probabilities: Floats) -> Floats:
        """The quantiles, by Newton's method on the mixture's normal score, inside a bracket."""
        target = ndtri(probabilities)
        each = self.centre[:, :, None] + self.scale[:, :, None] * self._shape.value(target)
        values, sd = self._mix(each), self._moments[1][:, None]
        low, high = each.min(axis=0) - 3 * sd, each.max(axis=0) + 3 * sd
        for _ in range(_MOST_NEWTON_STEPS):
            score, slope = self._scores(values)
            overall = ndtri(np.clip(self._mix(ndtr(score)), 1e-15, 1 - 1e-15))
            density = self._mix(np.exp(-0.5 * np.minimum(score**2, 400)) * slope)
            error = overall - target
            proposed = values - error * np.exp(-0.5 * overall**2) / (density + 1e-100 / sd)
            if np.abs(error).max(initial=0) < tol.QUANTILE_SCORE_ERROR:
                values = np.clip(proposed, low, high)
                break
            low, high = np.where(error < 0, values, low), np.where(error > 0, values, high)
            values = np.where((proposed >= low) & (proposed <= high), proposed, (low + high) / 2)
        return np.where(self.constant[:, None], 0.0, values)
