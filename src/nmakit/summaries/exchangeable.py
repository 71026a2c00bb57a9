"""Flags for exchangeable terms that the data do not inform.

A slope from a single trial can borrow from the other treatments' slopes only if they show how much
slopes vary. If that SD is just its prior, then so is the interval. And a term that no data touch,
such as the inconsistency of a design on no loop, only repeats its SD.
"""

import numpy as np

from nmakit.engine.latent_model import NONE
from nmakit.engine.posterior import Quantities
from nmakit.summaries.estimate import Estimate
from nmakit.summaries.summary import MOSTLY_PRIOR, SAME_AS_PRIOR, Columns
from nmakit.text.flags import Flag

_UNTOUCHED_SHARE = 0.93
_UNTOUCHED_MEAN = 0.03


def flag_borrowed(estimate: Estimate, quantities: Quantities, summary: Columns) -> Columns:
    """The summary, with a flag where such terms make up a quantity and most of its variance."""
    lgm, posterior = estimate.bound.lgm, estimate.posterior
    for hyper in set(lgm.prior_hyper.tolist()) - {NONE}:
        columns = np.flatnonzero(lgm.prior_hyper == hyper)
        if not quantities.basis[:, columns].any():
            continue
        spread, limit = posterior.hyper(hyper), MOSTLY_PRIOR
        borrowed = quantities.rows[:, columns].any(axis=1) & (summary["flag"] == "")
        if spread.prior_share[0] <= SAME_AS_PRIOR:
            borrowed &= np.abs(summary["mean"]) < _UNTOUCHED_MEAN * summary["sd"]
            columns = columns[quantities.rows[borrowed][:, columns].any(axis=0)]
            limit = _UNTOUCHED_SHARE
        if not borrowed.any():
            continue
        ends = np.array([quantities.plus[borrowed], quantities.minus[borrowed]])
        used, place = np.unique(ends.ravel(), return_inverse=True)
        terms = np.arange(quantities.basis.shape[1]) == columns[:, None]
        _, covariance = posterior.moments(np.vstack([quantities.basis[used], terms]))
        plus, minus = covariance[place.reshape(2, -1), len(used) :]
        prior_variance = lgm.prior_sd[columns] ** 2 * (spread.mean**2 + spread.sd**2)
        from_prior = ((plus - minus) ** 2 / prior_variance).sum(axis=1)
        borrowed[borrowed] = from_prior > limit * summary["sd"][borrowed] ** 2
        summary = summary | {"flag": np.where(borrowed, Flag.PRIOR_ONLY, summary["flag"])}
    return summary
