"""Joint draws from the posterior, for users and for results that are not linear in it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from nmakit.arrays import Floats, Ints
from nmakit.engine.posterior import Marginals, Quantities
from nmakit.model.bound_model import BoundModel, Pair
from nmakit.model.covariates import Estimand
from nmakit.results.parameters import parameter_rows
from nmakit.settings.types import At
from nmakit.summaries.solved_model import SolvedModel

_SCORES = np.linspace(-4.5, 4.5, 91)

_FEWEST_DRAWS = 1000
"""Draws of two outcomes share their random numbers once in this many rows."""


def draws(solved: SolvedModel, *, n: int, seed: int, at: At) -> pd.DataFrame:
    """A row for each draw, and a column for each parameter."""
    rows = parameter_rows(solved.bound, at)
    made, order = draw_order(solved.bound, n, seed)
    values = solved.posterior.draw(np.array(list(rows.values())), made, seed)
    return pd.DataFrame(np.hstack(values)[order], columns=[*rows, *solved.bound.hypers])


def normal_scores(n: int) -> Floats:
    """The standard normal's n evenly spaced quantiles, in order."""
    return ndtri((np.arange(n) + 0.5) / n)


def shuffled_scores(n: int, seed: int, stream: int) -> Floats:
    """Standard normal draws, independent of the posterior's and of other streams'."""
    return np.random.default_rng([seed, stream + 1]).permutation(normal_scores(n))


def draw_order(bound: BoundModel, n: int, seed: int) -> tuple[int, Ints]:
    """How many draws to make, and which `n` of them to hand out in what order.

    The order is the data's own, so draws of different data are independent under one seed, while
    their summaries depend on the posterior alone. MCMC has a seed of the data's own already.
    """
    made = n if bound.model.method == "mcmc" else max(n, _FEWEST_DRAWS)
    return made, np.random.default_rng(bound.own_seed(seed)).permutation(made)[:n]


def contrast_draws(
    solved: SolvedModel, pairs: Sequence[Pair], estimand: Estimand, n: int, seed: int
) -> tuple[Floats, Floats]:
    """(n, pairs) joint draws whose quantiles are those of the tables, and the hyperparameters."""
    rows = solved.bound.contrasts(pairs, estimand).rows
    effects, hypers = solved.posterior.draw(rows, n, seed)
    _match_marginals(effects, solved.posterior.marginals(Quantities.of(rows)))
    return effects, hypers


def _match_marginals(draws: Floats, marginals: Marginals) -> None:
    """Replace each column by its marginal's quantiles, in the same order. That keeps the
    dependence, and takes most of the Monte Carlo error away."""
    scores = normal_scores(len(draws))
    for column, quantiles in zip(draws.T, marginals.quantile(ndtr(_SCORES)), strict=True):
        column[column.argsort()] = np.interp(scores, _SCORES, quantiles)
