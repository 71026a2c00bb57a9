"""The one model that the engine solves, as arrays.

For row r of group (study) g:

    eta_r = level_g + x_r . theta + u_r
    level_g is flat,  u_r ~ N(0, tau^2 / 2),  theta_j ~ N(prior_mean_j, (prior_sd_j * h_j)^2)

`tau` and `h_j` are hyperparameters, or absent. The leading rows have the `likelihood`; the others
observe eta_r with a known normal error.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from nmakit.arrays import Bools, Floats, Ints

NONE = -1


class Likelihood(Protocol):
    """Log-concave data for some rows. `eta` is (..., nodes, rows); `nodes` is (nodes, hypers)."""

    @property
    def ceiling(self) -> float:
        """The largest possible eta."""

    @property
    def uses_hypers(self) -> bool: ...

    def __len__(self) -> int: ...

    def take(self, rows: Ints) -> Self: ...

    def log_density(self, eta: Floats, nodes: Floats) -> Floats:
        """Relative to the saturated model, so that -2 times it is the residual deviance."""

    def fitted(self, eta: Floats, nodes: Floats) -> Floats:
        """The expected data. Several values per row go on a new leading axis."""

    def deviance(self, fitted: Floats) -> Floats:
        """(rows,): the residual deviance at one set of fitted values."""


class Density(Protocol):
    @property
    def support(self) -> tuple[float, float]: ...

    def log_density(self, value: Floats) -> Floats:
        """Up to a constant."""


@dataclass(frozen=True)
class Hyper:
    """A parameter that is integrated numerically, along t = asinh((value - centre) / bend).

    The search for its posterior starts on `span` and can spread over the prior's support.
    """

    name: str
    prior: Density
    span: tuple[float, float]
    scale: float
    centre: float = 0.0

    def value(self, t: Floats) -> Floats:
        return self.centre + self.scale * np.sinh(t)

    def position(self, value: tuple[float, float]) -> Floats:
        t: Floats = np.arcsinh((np.array(value) - self.centre) / self.scale)
        return t

    def log_prior(self, t: Floats) -> Floats:
        """The prior's log density in t."""
        return self.prior.log_density(self.value(t)) + np.log(np.cosh(t))


@dataclass(frozen=True, eq=False)
class BaselineRegression:
    """Regression on the linear predictor b of one row per group, in place of flat levels.

    For those `rows`, eta = b ~ N(mean, sd^2), and for the group's other rows
    eta_r = b + slope * (b - centre) + (x_r - x_row) . theta + u_r - u_row.
    `slope`, `mean` and `sd` are positions among the hyperparameters.
    """

    rows: Ints
    centre: float
    slope: int
    mean: int
    sd: int


@dataclass(frozen=True, eq=False)
class LatentGaussianModel:
    """
    Attributes:
        group: (rows,) sorted. Every group has at least two rows.
        column, value: (rows, width) x_r is the sum of `value` at `column`; padding has value 0.
        prior_mean, prior_sd, prior_hyper: (columns,) `prior_hyper` is h_j's position, or NONE.
        block: (columns,) columns that only one set of groups touches may share a block number,
            and are eliminated block by block. NONE for the others.
        row_hyper: (rows,) the position of the row's tau, or NONE.
        y, variance: (rows,) the normal observations; for the likelihood's rows, a first guess.
        only_contrasts: (groups,) normal groups whose level is an artefact, since the study gave
            differences. They count as one point in WAIC, and the level adds no deviance.
    """

    study: Ints
    column: Ints
    value: Floats
    prior_mean: Floats
    prior_sd: Floats
    prior_hyper: Ints
    block: Ints
    row_hyper: Ints
    y: Floats
    variance: Floats
    only_contrasts: Bools
    likelihood: Likelihood | None = None
    hypers: tuple[Hyper, ...] = ()
    baseline: BaselineRegression | None = None

    @cached_property
    def starts(self) -> Ints:
        """Each group's first row."""
        return np.searchsorted(self.study, np.arange(len(self.only_contrasts)))

    @property
    def likelihood_rows(self) -> int:
        return 0 if self.likelihood is None else len(self.likelihood)

    @cached_property
    def peaks_at_ceiling(self) -> Bools:
        """Which of the likelihood's rows are most likely at the largest possible eta."""
        if self.likelihood is None or np.isinf(self.likelihood.ceiling):
            return np.zeros(self.likelihood_rows, dtype=bool)
        near = self.likelihood.ceiling - np.array([1e-9, 1e-12])[:, None, None]
        inner, outer = self.likelihood.log_density(near, np.zeros((1, len(self.hypers))))[:, 0]
        return np.asarray(outer > inner)

    @cached_property
    def prior_reach(self) -> Floats:
        """(columns,): the prior SDs, with each hyperparameter at the top of its span."""
        tops = np.array([*(hyper.span[1] for hyper in self.hypers), 1.0])
        reach: Floats = self.prior_sd * tops[self.prior_hyper]
        return reach

    def sharpness(self, first: Ints, second: Ints) -> Floats:
        """For pairs of rows: about the prior variance of their difference, over the data's."""
        scaled = self.value * self.prior_reach[self.column]
        prior = np.vecdot(scaled, scaled)
        sharpness: Floats = prior[first] + prior[second]
        return sharpness / (self.variance[first] + self.variance[second])

    def matrix(self) -> Floats:
        """(rows, columns): x, dense."""
        x = np.zeros((len(self.study), len(self.prior_sd)))
        np.add.at(x, (np.arange(len(x))[:, None], self.column), self.value)
        return x
