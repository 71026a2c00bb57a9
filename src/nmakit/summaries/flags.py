"""Summaries of linear functions of the parameters, with all that their flags depend on."""

import numpy as np
from scipy.special import ndtri

from nmakit.arrays import Bools, Floats
from nmakit.engine.posterior import Marginals, Quantities
from nmakit.model.vague import vague_columns
from nmakit.summaries.estimate import Estimate
from nmakit.summaries.exchangeable import flag_borrowed
from nmakit.summaries.flat_priors import (
    LARGEST_MOVE,
    approximated,
    distance_from_prior,
    on_vague_slope,
    rest_on_vague_priors,
    strains_variances,
    under_flat_priors,
)
from nmakit.summaries.limits import data_columns, flat_quantiles
from nmakit.summaries.summary import VAGUE, Columns, summarise, tail_probabilities, uninformed
from nmakit.text.flags import Flag

_WORTH_CHECKING = 0.08
"""A predicted move that calls for the real one. `validation/vague_priors.py` tests the margin."""

_NOTABLE_SHARE = 0.1
"""Of a result's variance, as for `WIDEST_INFORMED`. Below it, the real move decides."""

_NEGLIGIBLE_SHARE = 0.002
"""With less from the prior, a move of 0.15 SD would need effects over three prior SDs from it."""

_USUAL_LEVEL = 0.95


def flagged_summary(
    estimate: Estimate,
    quantities: Quantities,
    level: float,
    one_sided: Bools | None = None,
    extrapolated: Bools | None = None,
    marginals: Marginals | None = None,
) -> Columns:
    """The summary and `flag`, with a `vague` column if any row depends on a vague prior's width.

    `one_sided` and `extrapolated` mark what the layout of the studies shows to be so.
    """
    marginals = marginals or estimate.posterior.marginals(quantities)
    summary = summarise(marginals, level, one_sided)
    flag, share = summary["flag"], marginals.prior_share
    vague = uninformed(flag)
    if vague.any():
        vague[vague] = rest_on_vague_priors(estimate, quantities.rows[vague], _NOTABLE_SHARE)
    usual = summary if level >= _USUAL_LEVEL else summarise(marginals)
    predicted = _predicted_move(usual, share, max(level, _USUAL_LEVEL))
    if share.max(initial=0) > _NEGLIGIBLE_SHARE:
        # By Cauchy and Schwarz, the most that the priors on other treatments can pull this mean.
        predicted = predicted + np.sqrt(np.maximum(share, 0)) * distance_from_prior(estimate)
    doubtful = predicted > _WORTH_CHECKING
    if (doubtful | vague).any() or estimate.bound.bounded_group is not None:
        doubtful |= strains_variances(estimate)
    doubtful &= ~vague & ~quantities.constant
    if doubtful.any() and vague_columns(estimate.bound).any():
        vague[doubtful] = moved(estimate, quantities.rows[doubtful], level)
    if estimate.bound.lgm.baseline is not None:
        vague |= on_vague_slope(estimate, quantities.rows, summary["sd"])
    candidates = vague if one_sided is None else vague & ~one_sided
    quantiles = flat_quantiles(estimate, quantities.rows, candidates, level)
    flat = ~np.isnan(quantiles[:, 1])
    flag[vague & ~uninformed(flag)], flag[flat] = Flag.PRIOR_ONLY, ""
    summary = flag_borrowed(estimate, quantities, summary)
    flag = summary["flag"]
    if extrapolated is not None:
        flag[extrapolated & (flag == "")] = Flag.EXTRAPOLATED
    flag[flat & (flag == "")] = Flag.FLAT_PRIOR
    if not vague.any():
        return summary
    limits = data_columns(estimate, quantities.rows, vague, quantiles, level)
    return summary | {VAGUE: vague} | limits


def _predicted_move(summary: Columns, share: Floats, level: float) -> Floats:
    """In SDs. A prior pulls a quantile in proportion to its distance from 0 and to the variance
    of its own tail, which for one or two events is much greater than the posterior's."""
    ends, sd = np.array([summary["lower"], summary["upper"]]), summary["sd"] + 1e-100
    tails = (ends - summary["median"]) / (ndtri((1 + level) / 2) * sd)
    return np.asarray(share * ((np.abs(ends) / sd + 1) * tails**4).max(axis=0))


def moved(estimate: Estimate, rows: Floats, level: float, noise: int | None = None) -> Bools:
    """Whether a limit or the median of each row moves too far when vague priors are made flat."""
    quantities, tails = Quantities.of(rows), tail_probabilities(max(level, _USUAL_LEVEL))
    own = approximated(estimate).posterior.marginals(quantities, noise)
    flat = under_flat_priors(estimate).posterior.marginals(quantities, noise)
    move = np.abs(flat.quantile(tails) - own.quantile(tails)).max(axis=1)
    return np.asarray(move > LARGEST_MOVE * own.sd)
