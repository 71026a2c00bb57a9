"""The posterior of one hyperparameter, tabulated along its axis."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from nmakit.arrays import Floats
from nmakit.engine.latent_model import Hyper

CELLS = 400
MIDPOINTS = (np.arange(CELLS) + 0.5) / CELLS
_EDGES = np.linspace(0, 1, CELLS + 1)


@dataclass(frozen=True, eq=False)
class HyperMarginal:
    """The log density in t at the midpoints of equal cells from `low` to `high`."""

    hyper: Hyper
    low: float
    high: float
    log_density: Floats

    def _t_at(self, fraction: Floats) -> Floats:
        return self.low + (self.high - self.low) * fraction

    @cached_property
    def t(self) -> Floats:
        return self._t_at(MIDPOINTS)

    @cached_property
    def mass(self) -> Floats:
        mass: Floats = np.exp(self.log_density - self.log_density.max())
        return mass / float(mass.sum())

    @cached_property
    def _cumulative(self) -> Floats:
        return np.concatenate([[0.0], np.cumsum(self.mass)])

    def t_quantile(self, probabilities: Floats) -> Floats:
        """The quantiles of t."""
        return self._t_at(np.interp(probabilities, self._cumulative, _EDGES))

    def score(self, t: Floats) -> Floats:
        """The normal scores of values of t."""
        below = np.interp((t - self.low) / (self.high - self.low), _EDGES, self._cumulative)
        return ndtri(np.clip(below, 1e-9, 1 - 1e-9))

    def log_density_at(self, t: Floats) -> Floats:
        """The log density at values of t, up to a constant."""
        return np.interp(t, self.t, self.log_density)

    def covers(self, drop: float) -> bool:
        """Whether each end is the prior's own, or has a log density `drop` below the peak."""
        low, high = self.hyper.t_support
        first, last = self.log_density.max() - self.log_density[[0, -1]] > drop
        return bool((first or self.low <= low) and (last or self.high >= high))

    @property
    def mean(self) -> Floats:
        return np.array([self.mass @ self.hyper.value(self.t)])

    @property
    def sd(self) -> Floats:
        return np.sqrt([self.mass @ (self.hyper.value(self.t) - self.mean) ** 2])

    @cached_property
    def prior_share(self) -> Floats:
        """The area that the posterior and the prior have in common."""
        low, high = self.hyper.t_span
        low, high = min(low, self.low), max(high, self.high)
        whole = self.hyper.log_prior(low + (high - low) * MIDPOINTS)
        here = np.exp(self.hyper.log_prior(self.t) - whole.max()) * (self.high - self.low)
        prior = here / (np.exp(whole - whole.max()).sum() * (high - low))
        return np.array([np.minimum(prior, self.mass).sum()])

    def quantile(self, probabilities: Floats) -> Floats:
        return self.hyper.value(self.t_quantile(probabilities))[None, :]

    def cdf(self, values: Floats) -> Floats:
        return np.interp(values, self.hyper.value(self._t_at(_EDGES)), self._cumulative)
