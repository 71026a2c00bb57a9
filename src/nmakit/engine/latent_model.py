"""The one model that the engine solves, as arrays.

For row r (usually an arm) of study s:

    eta_r = intercept_s + x_r . theta + u_r
    intercept_s is flat,  u_r ~ N(0, tau^2 / 2),  theta_j ~ N(prior_mean_j, (prior_sd_j * h_j)^2)

`tau` and `h_j` are hyperparameters, or absent. The leading rows have the `likelihood`; the others
observe eta_r with a known normal error. A *node* is one value of all the hyperparameters.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from nmakit.arrays import Bools, Floats, Ints

NONE = -1


def pick_hypers(nodes: Floats, positions: Ints, absent: float) -> Floats:
    """The hyperparameters at `positions` on the last axis of `nodes`. NONE gives `absent`."""
    padded = np.empty((*nodes.shape[:-1], nodes.shape[-1] + 1))
    padded[..., :-1], padded[..., -1] = nodes, absent
    return padded.take(positions, axis=-1)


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
        """The log likelihood less the saturated model's: -2 times it is the residual deviance."""

    def fitted(self, eta: Floats, nodes: Floats) -> Floats:
        """The expected data. Several values per row go on a new leading axis."""

    def deviance(self, fitted: Floats) -> Floats:
        """(rows,): the residual deviance at one set of fitted values."""


class Density(Protocol):
    """A hyperparameter's prior."""

    @property
    def support(self) -> tuple[float, float]: ...

    def log_density(self, value: Floats) -> Floats:
        """The log density, up to a constant."""


@dataclass(frozen=True)
class Hyper:
    """A parameter that is integrated numerically, along t = asinh((value - centre) / scale).

    The search for its posterior starts on `span` and can spread over the prior's support.
    """

    name: str
    prior: Density
    span: tuple[float, float]
    scale: float
    centre: float = 0.0

    def value(self, t: Floats) -> Floats:
        return self.centre + self.scale * np.sinh(t)

    @property
    def t_span(self) -> Floats:
        return self._transformed(self.span)

    @property
    def t_support(self) -> Floats:
        return self._transformed(self.prior.support)

    def _transformed(self, ends: tuple[float, float]) -> Floats:
        t: Floats = np.arcsinh((np.array(ends) - self.centre) / self.scale)
        return t

    def log_prior(self, t: Floats) -> Floats:
        """The prior's log density in t."""
        return self.prior.log_density(self.value(t)) + np.log(np.cosh(t))


@dataclass(frozen=True, eq=False)
class BaselineRegression:
    """Regression on the linear predictor b of one row per study, in place of flat intercepts.

    For those `rows`, eta = b ~ N(mean, sd^2), and for the study's other rows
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
    """The data, columns and priors of the model above.

    Attributes:
        study: (rows,) sorted. Every study has at least two rows.
        column, value: (rows, width) x_r is the sum of `value` at `column`; padding has value 0.
        prior_mean, prior_sd, prior_hyper: (columns,) `prior_hyper` is h_j's position, or NONE.
        block: (columns,) columns that only one set of studies touches may share a block number,
            and are eliminated block by block. NONE for the others.
        row_hyper: (rows,) the position of the row's tau, or NONE.
        y, variance: (rows,) the normal observations; for the likelihood's rows, a first guess.
        only_contrasts: (studies,) normal studies whose intercept is an artefact, since they gave
            differences. They count as one point in WAIC, and the intercept adds no deviance.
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
        """Each study's first row."""
        return np.searchsorted(self.study, np.arange(len(self.only_contrasts)))

    @property
    def likelihood_rows(self) -> int:
        return 0 if self.likelihood is None else len(self.likelihood)

    @property
    def ceiling(self) -> float:
        """The largest possible eta of the likelihood's rows."""
        return np.inf if self.likelihood is None else self.likelihood.ceiling

    @cached_property
    def peaks_at_ceiling(self) -> Bools:
        """Which of the likelihood's rows are most likely at the largest possible eta."""
        if self.likelihood is None or np.isinf(self.ceiling):
            return np.zeros(self.likelihood_rows, dtype=bool)
        near = self.ceiling - np.array([1e-9, 1e-12])[:, None, None]
        inner, outer = self.likelihood.log_density(near, np.zeros((1, len(self.hypers))))[:, 0]
        return np.asarray(outer > inner)

    @cached_property
    def largest_prior_sd(self) -> Floats:
        """(columns,): the prior SDs, with each hyperparameter at the top of its span."""
        tops = np.array([hyper.span[1] for hyper in self.hypers])
        return self.prior_sd * pick_hypers(tops, self.prior_hyper, 1.0)

    def matrix(self) -> Floats:
        """(rows, columns): x, dense."""
        x = np.zeros((len(self.study), len(self.prior_sd)))
        np.add.at(x, (np.arange(len(x))[:, None], self.column), self.value)
        return x
