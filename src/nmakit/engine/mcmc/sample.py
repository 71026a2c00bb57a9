"""The posterior as draws."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from nmakit.arrays import Floats
from nmakit.engine.approximation import Approximation
from nmakit.engine.mcmc import convergence
from nmakit.engine.posterior import Marginals, Pointwise, Quantities, WorkingData

LARGEST_R_HAT = 1.01
FEWEST_EFFECTIVE = 400
_KNOTS = np.linspace(-3.5, 3.5, 29)


@dataclass(frozen=True, eq=False)
class Empirical:
    """`Marginals` from `values` of (k, draws). `guide` gives the same margins, approximated."""

    values: Floats
    guide: Callable[[], Marginals]

    @property
    def mean(self) -> Floats:
        return np.asarray(self.values.mean(axis=1))

    @property
    def sd(self) -> Floats:
        return np.asarray(self.values.std(axis=1, ddof=1))

    @cached_property
    def prior_share(self) -> Floats:
        return self.guide().prior_share

    def quantile(self, probabilities: Floats) -> Floats:
        return np.quantile(self.values, probabilities, axis=1).T

    def cdf(self, values: Floats) -> Floats:
        """Interpolated between quantiles, so that densities drawn from it are not ragged."""
        knots = self.quantile(np.concatenate([[0], ndtr(_KNOTS), [1]]))
        scores = np.concatenate([[-4], _KNOTS, [4]])
        found = [
            np.interp(at, own, scores, -np.inf, np.inf) if own[0] < own[-1] else (at >= 0) * 80 - 40
            for at, own in zip(values, knots, strict=True)
        ]
        return ndtr(np.reshape(found, values.shape))


@dataclass(frozen=True, eq=False)
class Sample:
    """A `Posterior`. `values` is (chains, iterations, parameters): theta, then the hypers.

    The `guide` says which results rest on the prior, and gives the working weights.
    """

    values: Floats
    divergences: int
    measures: Pointwise
    guide: Approximation

    def chains(self, rows: Floats) -> Floats:
        """(rows, chains, iterations)"""
        return (rows @ self._pooled.T).reshape(len(rows), *self.values.shape[:2])

    @property
    def _pooled(self) -> Floats:
        return self.values.reshape(-1, self.values.shape[2])

    @property
    def _hypers(self) -> Floats:
        return self._pooled[:, len(self.guide.structure.lgm.prior_sd) :]

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        # Only differences between columns may be identified, and they can mix worse.
        each = np.eye(self.values.shape[2])
        columns = len(self.guide.structure.lgm.prior_sd)
        draws = self.chains(np.vstack([each, each[1:columns] - each[0]]))
        r_hat = convergence.r_hat(draws).max()
        size = min(convergence.bulk_size(draws).min(), convergence.tail_size(draws).min())
        warnings = []
        if self.divergences:
            warnings.append(f"{self.divergences} of the sampler's transitions diverged")
        if not r_hat < LARGEST_R_HAT:
            warnings.append(f"the chains disagree (R-hat is {r_hat:.3f})")
        if not size >= FEWEST_EFFECTIVE:
            warnings.append(f"the effective sample size is only {size:.0f}")
        return tuple(warnings)

    def marginals(self, quantities: Quantities, noise: int | None = None) -> Empirical:
        values = quantities.rows @ self._pooled.T
        if noise is not None:
            errors = np.random.default_rng(0).standard_normal(values.shape[1])
            values += errors * self._hypers[:, noise]
        return Empirical(values, lambda: self.guide.marginals(quantities, noise))

    def hyper(self, position: int) -> Empirical:
        return Empirical(self._hypers[None, :, position], lambda: self.guide.hyper(position))

    def moments(self, rows: Floats) -> tuple[Floats, Floats]:
        values = rows @ self._pooled.T
        return values.mean(axis=1), np.atleast_2d(np.cov(values))

    def draw(self, rows: Floats, n: int, seed: int) -> tuple[Floats, Floats]:
        """No draw is repeated until all have been used."""
        chosen = np.resize(np.random.default_rng(seed).permutation(len(self._pooled)), n)
        return self._pooled[chosen] @ rows.T, self._hypers[chosen]

    def pointwise(self) -> Pointwise:
        return self.measures

    def working(self) -> WorkingData:
        return self.guide.working()
