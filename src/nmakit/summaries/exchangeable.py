"""Results that rest on exchangeable terms which the data do not inform.

A slope from a single trial can borrow from the other treatments' slopes only if they show how much
slopes vary. If that SD is just its prior, then so is the interval. And a term that no data touch,
such as the inconsistency of a design on no loop, only repeats its SD.
"""

import numpy as np

from nmakit.arrays import Bools
from nmakit.engine.latent_model import NONE
from nmakit.engine.posterior import Quantities
from nmakit.summaries import cutoffs
from nmakit.summaries.solved_model import SolvedModel
from nmakit.summaries.summary import Summary
from nmakit.text.flags import Flag


def uninformed_exchangeable(solved: SolvedModel, quantities: Quantities, summary: Summary) -> Bools:
    """Which quantities without a flag owe most of their variance to such terms."""
    lgm, posterior = solved.bound.lgm, solved.posterior
    found = np.zeros(len(summary), dtype=bool)
    for hyper in set(lgm.prior_hyper.tolist()) - {NONE}:
        columns = np.flatnonzero(lgm.prior_hyper == hyper)
        if not quantities.basis[:, columns].any():
            continue
        spread, least_share = posterior.hyper(hyper), cutoffs.MOSTLY_PRIOR
        candidates = quantities.rows[:, columns].any(axis=1) & (summary.flag == Flag.NONE) & ~found
        if spread.prior_share[0] <= cutoffs.SAME_AS_PRIOR:
            candidates &= np.abs(summary.mean) < cutoffs.UNTOUCHED_MEAN * summary.sd
            columns = columns[quantities.rows[candidates][:, columns].any(axis=0)]
            least_share = cutoffs.UNTOUCHED_SHARE
        if not candidates.any():
            continue
        ends = np.array([quantities.plus[candidates], quantities.minus[candidates]])
        used, place = np.unique(ends.ravel(), return_inverse=True)
        terms = np.arange(quantities.basis.shape[1]) == columns[:, None]
        _, covariance = posterior.moments(np.vstack([quantities.basis[used], terms]))
        plus, minus = covariance[place.reshape(2, -1), len(used) :]
        prior_variance = lgm.prior_sd[columns] ** 2 * (spread.mean**2 + spread.sd**2)
        from_prior = ((plus - minus) ** 2 / prior_variance).sum(axis=1)
        found[candidates] = from_prior > least_share * summary.sd[candidates] ** 2
    return found
