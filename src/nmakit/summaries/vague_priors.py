"""Which results depend on the width of a vague prior, and which of those the data still bound.

The test is a refit under flat priors. Cheap predictions of its outcome spare most fits that cost.
"""

import numpy as np
from scipy.special import ndtri

from nmakit.arrays import Bools, Floats
from nmakit.engine.latent_model import NONE
from nmakit.engine.posterior import Marginals, Quantities
from nmakit.model.parameters import Role
from nmakit.model.vague import column_units, vague_columns, vague_prior
from nmakit.summaries import cutoffs
from nmakit.summaries.columns import USUAL_LEVEL, tail_probabilities
from nmakit.summaries.quantities import ReportedQuantities
from nmakit.summaries.solved_model import SolvedModel, cached, under_flat_priors, under_own_priors
from nmakit.summaries.summary import Summary

_REFIT_MOVE = 0.08
"""A predicted move, in SDs, that calls for the refit. `validation/vague_priors.py` tests that this
leaves enough room below `cutoffs.VAGUE_PRIOR_MOVE`."""

_NEGLIGIBLE_SHARE = 0.002
"""With less from the prior, a move of 0.15 SD would need effects over three prior SDs from it."""

_REFIT_TILT = 0.1
"""A tilt in a variance's log density, from its median to its upper limit, that calls for the refit.
It moves that limit by about as many SDs."""

_QUANTILES = np.array([0.025, 0.5, 0.975])


def vague_results(
    solved: SolvedModel,
    quantities: ReportedQuantities,
    marginals: Marginals,
    summary: Summary,
    level: float,
) -> tuple[Bools, Floats]:
    """Which quantities are vague, and the (quantities, 3) quantiles under flat priors of those that
    the data bound on both sides. The others' are NaN."""
    rows, vague = quantities.rows, summary.uninformed
    if vague.any():
        vague[vague] = _due_to_vague_priors(solved, rows[vague], cutoffs.PARTLY_PRIOR)
    doubtful = _predicted_move(solved, marginals, summary, level) > _REFIT_MOVE
    if (doubtful | vague).any() or solved.bound.bounded_group is not None:
        doubtful |= may_move_variances(solved)
    vague |= on_vague_slope(solved, rows, summary.sd)
    doubtful &= ~vague & ~quantities.linear.constant
    if doubtful.any():
        doubtful &= vague_columns(solved.bound).any()
    quantiles = np.full((len(rows), 3), np.nan)
    refitted = doubtful | (vague & ~quantities.one_sided)
    if not refitted.any():
        return vague, quantiles
    flat = under_flat_priors(solved)
    flat_marginals = flat.posterior.marginals(Quantities.of(rows[refitted]))
    if doubtful.any():
        targets = flat_marginals.quantile(_compared_tails(level))[doubtful[refitted]]
        vague[doubtful] = _moves_to(targets, solved, rows[doubtful], level)
    if vague.any():
        found = flat_marginals.quantile(tail_probabilities(level))
        bounded = _bounded(flat, rows[refitted], flat_marginals)
        quantiles[refitted] = np.where(bounded[:, None], found, np.nan)
        quantiles[~vague | quantities.one_sided] = np.nan
    return vague, quantiles


def prediction_moves(solved: SolvedModel, rows: Floats, level: float, noise: int) -> Bools:
    """Which rows, with the heterogeneity at position `noise`, move when priors are made flat."""
    flat = under_flat_priors(solved).posterior.marginals(Quantities.of(rows), noise)
    return _moves_to(flat.quantile(_compared_tails(level)), solved, rows, level, noise)


def hyper_is_vague(solved: SolvedModel, name: str) -> bool:
    """Whether a hyperparameter depends on the width of a vague prior: its own, or the effects'."""
    position = solved.bound.hypers.index(name)
    if (prior := vague_prior(solved.bound, name)) is not None:
        # How far the prior pulls the further limit, if the posterior is about normal.
        marginals = solved.posterior.hyper(position)
        ends = marginals.quantile(_QUANTILES) - prior.mean
        return bool(np.abs(ends).max() * marginals.sd[0] / prior.sd**2 > cutoffs.VAGUE_PRIOR_MOVE)
    if not may_move_variances(solved):
        return False
    own = under_own_priors(solved).posterior.hyper(position)
    flat = under_flat_priors(solved).posterior.hyper(position)
    move = np.abs(flat.quantile(_QUANTILES) - own.quantile(_QUANTILES)).max()
    return bool(move > cutoffs.VAGUE_PRIOR_MOVE * own.sd[0])


def on_vague_slope(solved: SolvedModel, rows: Floats, sd: Floats) -> Bools:
    """Which rows, of these SDs, owe a notable share to a slope on baseline risk that is vague."""
    bound = solved.bound
    baseline = bound.lgm.baseline
    if baseline is None or not hyper_is_vague(solved, bound.hypers[baseline.slope]):
        return np.zeros(len(rows), dtype=bool)
    weight = rows[:, len(bound.lgm.prior_sd) + baseline.slope]
    from_slope = (weight * solved.posterior.hyper(baseline.slope).sd) ** 2
    return from_slope > cutoffs.PARTLY_PRIOR * sd**2


@cached
def may_move_variances(solved: SolvedModel) -> bool:
    """Whether vague priors may move a variance, which takes a refit to find out.

    A prior of SD s on a study's contrast takes (tau / s)^2 / 2 from the log likelihood of tau, and
    if it pulls on that contrast with a force g, it adds (g tau)^2 / 2.
    """
    bound, vague = solved.bound, np.flatnonzero(vague_columns(solved.bound))
    lgm, units = bound.lgm, column_units(bound)[vague]
    spans = [
        np.ptp(solved.posterior.hyper(position).quantile(_QUANTILES[1:]) ** 2)
        for position, name in enumerate(bound.hypers)
        if name in bound.hypers_of(Role.TAU, Role.KAPPA, Role.CLASS_SD)
    ]
    if not spans or not len(vague):
        return False
    precision = (units / lgm.prior_sd[vague]) ** 2
    pull = np.abs(_from_prior_means(solved) / units) @ precision / 2
    span = max(spans) / bound.parameterisation.scales.effect**2
    return bool((precision.sum() + pull**2) * span / 2 > _REFIT_TILT)


def _predicted_move(
    solved: SolvedModel, marginals: Marginals, summary: Summary, level: float
) -> Floats:
    """How far flat priors would move each quantity's quantiles, roughly and in SDs.

    A prior pulls a quantile in proportion to its distance from 0 and to the variance of its own
    tail, which for one or two events is much greater than the posterior's.
    """
    if level < USUAL_LEVEL:
        summary, level = Summary.unflagged(marginals, USUAL_LEVEL), USUAL_LEVEL
    share, sd = marginals.prior_share, summary.sd + 1e-100
    ends = np.array([summary.lower, summary.upper])
    tails = (ends - summary.median) / (ndtri((1 + level) / 2) * sd)
    move: Floats = share * ((np.abs(ends) / sd + 1) * tails**4).max(axis=0)
    if share.max(initial=0) > _NEGLIGIBLE_SHARE:
        # By Cauchy and Schwarz, the most that the priors on other treatments can pull this mean.
        move += np.sqrt(np.maximum(share, 0)) * _distance_from_prior(solved)
    return move


def _compared_tails(level: float) -> Floats:
    """A narrower interval is judged by the usual one's limits, so that it has the same flag."""
    return tail_probabilities(max(level, USUAL_LEVEL))


def _moves_to(
    targets: Floats, solved: SolvedModel, rows: Floats, level: float, noise: int | None = None
) -> Bools:
    """Whether each row's quantiles are too far from the `targets`, which are under flat priors."""
    own = under_own_priors(solved).posterior.marginals(Quantities.of(rows), noise)
    move = np.abs(targets - own.quantile(_compared_tails(level))).max(axis=1)
    return np.asarray(move > cutoffs.VAGUE_PRIOR_MOVE * own.sd)


def _bounded(flat: SolvedModel, rows: Floats, marginals: Marginals) -> Bools:
    """Which rows the data bound on both sides, from their marginals under flat priors."""
    unbounded = marginals.prior_share > cutoffs.BOUNDED_SHARE
    if unbounded.any():
        unbounded[unbounded] = _due_to_vague_priors(flat, rows[unbounded], cutoffs.BOUNDED_SHARE)
    return ~unbounded & ~on_vague_slope(flat, rows, marginals.sd)


def _due_to_vague_priors(solved: SolvedModel, rows: Floats, share: float) -> Bools:
    """Of results that owe this share of their variance to priors, those that do to vague ones."""
    lgm, vague = solved.bound.lgm, vague_columns(solved.bound)
    if not vague.any() or vague[lgm.prior_hyper == NONE].all():
        return np.full(len(rows), vague.any())
    columns = np.eye(rows.shape[1])[np.flatnonzero(vague)]
    _, covariance = under_own_priors(solved).posterior.moments(np.vstack([rows, columns]))
    from_prior = ((covariance[: len(rows), len(rows) :] / lgm.prior_sd[vague]) ** 2).sum(axis=1)
    return np.asarray(from_prior > share * covariance.diagonal()[: len(rows)])


def _distance_from_prior(solved: SolvedModel) -> float:
    """How far the posterior mean is from that of the vague priors, in their SDs."""
    sd = solved.bound.lgm.prior_sd[vague_columns(solved.bound)]
    return float(np.linalg.norm(_from_prior_means(solved) / sd)) if len(sd) else 0.0


@cached
def _from_prior_means(solved: SolvedModel) -> Floats:
    """The posterior mean less the prior's, for each column that has a vague prior."""
    bound, vague = solved.bound, np.flatnonzero(vague_columns(solved.bound))
    rows = np.arange(bound.size) == vague[:, None]
    return solved.posterior.moments(1.0 * rows)[0] - bound.lgm.prior_mean[vague]
