"""Cochran's Q between designs, for a design-by-treatment fit of any likelihood.

Given the variances, Q is the fall in the weighted sum of squares that the inconsistency terms
bring, and its degrees of freedom are the rank that they add. Neither involves the priors on
effects, slopes or terms. The p-value is the chi-square tail averaged over the posterior of the
variances: with equal study sizes and a prior of 1 / tau, that is the exact F test.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import chdtrc, ndtr

from nmakit.arrays import Floats, Ints
from nmakit.engine.latent_model import NONE, LatentGaussianModel
from nmakit.engine.posterior import WorkingData
from nmakit.engine.solve import solve
from nmakit.errors import ModelError
from nmakit.model.build import build
from nmakit.model.inconsistency.design_by_treatment import EveryDesign
from nmakit.model.vague import column_units
from nmakit.summaries.solved_model import SolvedModel

_NODES = 7
# A singular value counts unless it is negligible beside the vaguest row, or is only the rounding
# error of the most precise.
_NEGLIGIBLE, _ROUNDING = 1e-8, 1e-13
# An arm that is fitted under a tenth of an event is held up by the prior alone.
_UNINFORMED_VARIANCE = 10.0


def global_test(solved: SolvedModel) -> dict[str, Any]:
    """The test that all design-by-treatment terms are 0: `statistic`, `df`, `p` and `terms`.

    The statistic is Q at the variances' medians. `df` is below the number of `terms` when the data
    cannot tell some of them apart.
    """
    bound = solved.bound
    if not bound.has_global_test:
        raise ModelError("The global test belongs to the design-by-treatment model.")
    terms = len(bound.inconsistency.factors) * len(bound.relaxed_estimands())
    neutral = _order_free(solved)
    lgm, working = bound.lgm, neutral.posterior.working()
    nodes, mass = _variance_nodes(neutral)
    middle = len(nodes) // 2
    y, weight = _observations(lgm, working, nodes)
    shared = lgm.block == NONE
    # Each covariate's SD, so that a matrix's rank does not depend on the covariates' units.
    units = bound.parameterisation.scales.effect / column_units(bound)
    x = lgm.matrix() / units
    nuisance = np.column_stack([x[:, shared], *_baseline_column(lgm, y), y])
    penalty = _penalty(lgm, nodes, units, nuisance.shape[1])
    floor = max(_NEGLIGIBLE * weight[middle].min() ** 0.5, _ROUNDING * weight[middle].max() ** 0.5)

    left = _whitened(nuisance, weight, lgm.study)
    before, rank_before = _sum_of_squares(np.concatenate([left, penalty], axis=1), floor)
    added = 0
    for rows, columns in _blocks(lgm):
        own = _whitened(x[np.ix_(rows, columns)], weight[:, rows], lgm.study[rows])
        left[:, rows], rank = _residuals(own, left[:, rows], floor)
        added += rank
    after, rank_after = _sum_of_squares(np.concatenate([left, penalty], axis=1), floor)

    statistic, df = np.maximum(before - after, 0), added + rank_after - rank_before
    if not df:
        return {"statistic": 0.0, "df": 0, "p": np.nan, "terms": terms}
    p = float(mass @ chdtrc(df, statistic))
    return {"statistic": float(statistic[middle]), "df": df, "p": p, "terms": terms}


def _order_free(solved: SolvedModel) -> SolvedModel:
    """The fit that gives the variances, and the normal approximation of each arm.

    Both feel the priors, strongly so at an arm without events, and the order of treatments decides
    which arms carry a term and its prior. So they come from the same model under default priors
    that treat all arms alike. A model that the order changes has no such twin.
    """
    bound, model = solved.bound, solved.bound.model
    assert model.inconsistency is not None
    exact = bound.lgm.likelihood is None and not bound.hypers
    if exact or model.restricts(model.inconsistency.on):
        return solved
    vague = model.priors.without("effect", "slope", "inconsistency", "slope_inconsistency")
    twin = replace(model, inconsistency=EveryDesign(model.inconsistency.on), priors=vague)
    bound = build(bound.net, twin, bound.parameterisation)
    return SolvedModel(bound, solve(bound.lgm))


def _variance_nodes(solved: SolvedModel) -> tuple[Floats, Floats]:
    """(nodes, hypers) and their weights. Several variances move together, which errs high."""
    count = len(solved.bound.hypers)
    if not count:
        return np.zeros((1, 0)), np.ones(1)
    scores, mass = hermegauss(_NODES)
    quantiles = [solved.posterior.hyper(k).quantile(ndtr(scores))[0] for k in range(count)]
    return np.column_stack(quantiles), mass / mass.sum()


def _observations(
    lgm: LatentGaussianModel, working: WorkingData, nodes: Floats
) -> tuple[Floats, Floats]:
    """The rows as normal observations, and their (nodes, rows) weights.

    A term of its own lets an arm without events run off as far as the prior allows. Such an arm
    enters at the engine's first guess, which needs no prior, and so keeps its degree of freedom.
    """
    spread = np.zeros((len(nodes), len(lgm.y)))
    random = lgm.row_hyper != NONE
    spread[:, random] = nodes[:, lgm.row_hyper[random]] ** 2 / 2
    sampling = np.maximum(working.variance - spread[len(nodes) // 2], 1e-9 * working.variance)
    counted = np.arange(len(sampling)) < lgm.likelihood_rows
    uninformed = counted & (sampling > _UNINFORMED_VARIANCE)
    sampling = np.where(uninformed, lgm.variance, sampling)
    return np.where(uninformed, lgm.y, working.y), 1 / (sampling + spread)


def _baseline_column(lgm: LatentGaussianModel, y: Floats) -> list[Floats]:
    """How the rows move with the slope on baseline risk, which is estimated too."""
    if lgm.baseline is None:
        return []
    rows, column = lgm.baseline.rows, np.zeros(len(y))
    column[rows] = y[rows] - lgm.baseline.centre
    return [column / (np.abs(column).max() or 1.0)]


def _penalty(lgm: LatentGaussianModel, nodes: Floats, units: Floats, width: int) -> Floats:
    """Exchangeable parameters keep their distribution, as rows that observe them to be 0."""
    shared = np.flatnonzero(lgm.block == NONE)
    place = np.flatnonzero(lgm.prior_hyper[shared] != NONE)
    columns = shared[place]
    sd = (lgm.prior_sd * units)[columns] * nodes[:, lgm.prior_hyper[columns]]
    penalty = np.zeros((len(nodes), len(place), width))
    penalty[:, np.arange(len(place)), place] = 1 / sd
    return penalty


def _blocks(lgm: LatentGaussianModel) -> list[tuple[Ints, Ints]]:
    """The rows and the inconsistency columns of each design that has any."""
    of_row = np.where(lgm.value != 0, lgm.block[lgm.column], NONE).max(axis=1)
    of_row = np.maximum.reduceat(of_row, lgm.starts)[lgm.study]
    return [
        (np.flatnonzero(of_row == block), np.flatnonzero(lgm.block == block))
        for block in np.unique(of_row[of_row != NONE])
    ]


def _whitened(columns: Floats, weight: Floats, group: Ints) -> Floats:
    """(nodes, rows, columns): without each study's intercept, and scaled to unit variance."""
    _, starts, member = np.unique(group, return_index=True, return_inverse=True)
    by_row = weight[:, :, None]
    total = np.add.reduceat(by_row, starts, axis=1)
    level = np.add.reduceat(by_row * columns, starts, axis=1) / total
    return np.sqrt(by_row) * (columns - level[:, member])


def _residuals(x: Floats, targets: Floats, floor: float) -> tuple[Floats, int]:
    """The targets' residuals from a regression on x at each node, and the rank of x."""
    basis, sizes, _ = np.linalg.svd(x, full_matrices=False)
    rank = int((sizes[len(sizes) // 2] > floor).sum())
    basis = basis[:, :, :rank]
    return targets - basis @ (basis.mT @ targets), rank


def _sum_of_squares(whitened: Floats, floor: float) -> tuple[Floats, int]:
    """The residual sum of squares of the last column on the others, and their rank."""
    residuals, rank = _residuals(whitened[:, :, :-1], whitened[:, :, -1:], floor)
    return (residuals**2).sum(axis=(1, 2)), rank
