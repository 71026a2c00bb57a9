"""The posterior as draws."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from nmakit.arrays import Floats
from nmakit.engine import tolerances as tol
from nmakit.engine.approximation import Approximation
from nmakit.engine.mcmc import convergence
from nmakit.engine.posterior import Marginals, Pointwise, Quantities, WorkingData

_KNOTS = np.linspace(-3.5, 3.5, 29)


@dataclass(frozen=True, eq=False)
class EmpiricalMarginals:
    """`Marginals` from `values` of (k, draws). `approximation` gives the same marginals by EP."""

    values: Floats
    approximation: Callable[[], Marginals]

    @property
    def mean(self) -> Floats:
        return np.asarray(self.values.mean(axis=1))

    @property
    def sd(self) -> Floats:
        return np.asarray(self.values.std(axis=1, ddof=1))

    @cached_property
    def prior_share(self) -> Floats:
        return self.approximation().prior_share

    def quantile(self, probabilities: Floats) -> Floats:
        return np.quantile(self.values, probabilities, axis=1).T

    def cdf(self, values: Floats) -> Floats:
        """The CDF, interpolated between quantiles so that densities drawn from it are smooth.

        A constant quantity's is a step at 0.
        """
        knots = self.quantile(np.concatenate([[0], ndtr(_KNOTS), [1]]))
        scores = np.concatenate([[-4], _KNOTS, [4]])
        found = np.where(values >= 0, np.inf, -np.inf)
        for k in np.flatnonzero(knots[:, 0] < knots[:, -1]):
            found[k] = np.interp(values[k], knots[k], scores, -np.inf, np.inf)
        return ndtr(found)


@dataclass(frozen=True, eq=False)
class Sample:
    """A `Posterior`. `values` is (chains, iterations, parameters): theta, then the hypers.

    The `approximation` says which results rest on the prior, and gives the working weights.
    """

    values: Floats
    divergences: int
    fit_measures: Pointwise
    approximation: Approximation

    def chains(self, rows: Floats) -> Floats:
        """(rows, chains, iterations): the draws of linear functions of the parameters."""
        return (rows @ self._pooled.T).reshape(len(rows), *self.values.shape[:2])

    @property
    def _pooled(self) -> Floats:
        return self.values.reshape(-1, self.values.shape[2])

    @property
    def _hypers(self) -> Floats:
        return self._pooled[:, len(self.approximation.structure.lgm.prior_sd) :]

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        # Only differences between columns may be identified, and they can mix worse.
        each = np.eye(self.values.shape[2])
        columns = len(self.approximation.structure.lgm.prior_sd)
        draws = self.chains(np.vstack([each, each[1:columns] - each[0]]))
        r_hat = convergence.r_hat(draws).max()
        size = min(convergence.bulk_size(draws).min(), convergence.tail_size(draws).min())
        warnings = []
        if self.divergences:
            warnings.append(f"{self.divergences} of the sampler's transitions diverged")
        if not r_hat < tol.MAX_R_HAT:
            warnings.append(f"the chains disagree (R-hat is {r_hat:.3f})")
        if not size >= tol.MIN_EFFECTIVE_SIZE:
            warnings.append(f"the effective sample size is only {size:.0f}")
        return tuple(warnings)

    def marginals(self, quantities: Quantities, noise: int | None = None) -> EmpiricalMarginals:
        values = quantities.rows @ self._pooled.T
        if noise is not None:
            errors = np.random.default_rng(0).standard_normal(values.shape[1])
            values += errors * self._hypers[:, noise]
        return EmpiricalMarginals(values, lambda: self.approximation.marginals(quantities, noise))

    def hyper(self, position: int) -> EmpiricalMarginals:
        values = self._hypers[None, :, position]
        return EmpiricalMarginals(values, lambda: self.approximation.hyper(position))

    def moments(self, rows: Floats) -> tuple[Floats, Floats]:
        values = rows @ self._pooled.T
        return values.mean(axis=1), np.atleast_2d(np.cov(values))

    def draw(self, rows: Floats, n: int, seed: int) -> tuple[Floats, Floats]:
        """A random sample of the draws, in which none is repeated until all have been used."""
        chosen = np.resize(np.random.default_rng(seed).permutation(len(self._pooled)), n)
        return self._pooled[chosen] @ rows.T, self._hypers[chosen]

    def pointwise(self) -> Pointwise:
        return self.fit_measures

    def working(self) -> WorkingData:
        return self.approximation.working()
