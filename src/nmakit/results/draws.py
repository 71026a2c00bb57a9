"""Draws for results that are not linear in the parameters, with little Monte Carlo error."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from nmakit.arrays import Floats, Ints
from nmakit.engine.posterior import Marginals, Quantities
from nmakit.model.bound_model import BoundModel, Pair
from nmakit.model.covariates import Estimand
from nmakit.summaries.estimate import Estimate
from nmakit.summaries.summary import Columns, tail_probabilities

_SCORES = np.linspace(-4.5, 4.5, 91)
# Two outcomes' draws share their random numbers once in this many rows.
_FEWEST = 1000


def normal_scores(n: int) -> Floats:
    """The standard normal's n evenly spaced quantiles, in order."""
    return ndtri((np.arange(n) + 0.5) / n)


def shuffled_scores(n: int, seed: int, stream: int) -> Floats:
    """Standard normal draws, independent of the posterior's and of other streams'."""
    return np.random.default_rng([seed, stream + 1]).permutation(normal_scores(n))


def deal(bound: BoundModel, n: int, seed: int) -> tuple[int, Ints]:
    """How many draws to make, and which `n` of them to hand out in what order.

    The order is the data's own, so draws of different data are independent under one seed, while
    their summaries depend on the posterior alone. MCMC has a seed of the data's own already.
    """
    made = n if bound.model.method == "mcmc" else max(n, _FEWEST)
    return made, np.random.default_rng(bound.own_seed(seed)).permutation(made)[:n]


def contrast_draws(
    estimate: Estimate, pairs: Sequence[Pair], estimand: Estimand, n: int, seed: int
) -> tuple[Floats, Floats]:
    """(n, pairs) joint draws whose quantiles are those of the tables, and the hyperparameters."""
    rows = estimate.bound.contrasts(pairs, estimand).rows
    effects, hypers = estimate.posterior.draw(rows, n, seed)
    _put_on_margins(effects, estimate.posterior.marginals(Quantities.of(rows)))
    return effects, hypers


def _put_on_margins(draws: Floats, marginals: Marginals) -> None:
    scores = normal_scores(len(draws))
    for column, quantiles in zip(draws.T, marginals.quantile(ndtr(_SCORES)), strict=True):
        column[column.argsort()] = np.interp(scores, _SCORES, quantiles)


def summarise_draws(draws: Floats, level: float) -> Columns:
    """The summary columns of (n, k) draws."""
    lower, median, upper = np.quantile(draws, tail_probabilities(level), axis=0)
    sd = (draws - median).std(axis=0)
    return {"mean": draws.mean(axis=0), "sd": sd, "lower": lower, "median": median, "upper": upper}
