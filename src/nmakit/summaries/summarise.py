"""The flag rule: from a posterior to the flagged summary of some quantities, or a hyperparameter.

Every table, sentence and figure takes its flags from here. A result that is made of several parts,
such as a prediction or an absolute effect, takes `derived_flag` of theirs.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from nmakit.arrays import objects
from nmakit.engine.posterior import Marginals
from nmakit.model.vague import vague_prior
from nmakit.summaries import cutoffs
from nmakit.summaries.columns import USUAL_LEVEL, uninformed
from nmakit.summaries.exchangeable import uninformed_exchangeable
from nmakit.summaries.limits import with_one_sided_limits
from nmakit.summaries.quantities import ReportedQuantities
from nmakit.summaries.solved_model import SolvedModel, under_flat_priors
from nmakit.summaries.summary import Summary
from nmakit.summaries.vague_priors import hyper_is_vague, vague_results
from nmakit.text.flags import Flag


def summarise(
    solved: SolvedModel,
    quantities: ReportedQuantities,
    level: float = USUAL_LEVEL,
    *,
    limits: bool = True,
    marginals: Marginals | None = None,
) -> Summary:
    """The quantities' posterior summaries and flags.

    Args:
        limits: Whether to find the limit that the data set on each result without an estimate.
            That takes several refits, so a caller that will print no such result may decline.
        marginals: Those of the quantities, if the caller has computed them.
    """
    marginals = marginals or solved.posterior.marginals(quantities.linear)
    summary = by_prior_share(quantities, marginals, level)
    vague, from_data = vague_results(solved, quantities, marginals, summary, level)
    flag, flat = summary.flag, ~np.isnan(from_data[:, 1])
    flag[vague & ~uninformed(flag)] = Flag.PRIOR_ONLY
    flag[flat] = Flag.NONE
    # A result has room for one flag, so each of these goes only where there is none yet.
    flag[uninformed_exchangeable(solved, quantities.linear, summary)] = Flag.PRIOR_ONLY
    flag[quantities.extrapolated & (flag == Flag.NONE)] = Flag.EXTRAPOLATED
    flag[flat & (flag == Flag.NONE)] = Flag.FLAT_PRIOR
    if not vague.any():
        return summary
    summary = replace(summary, vague=vague, from_data=from_data if flat.any() else None)
    return with_one_sided_limits(solved, quantities.rows, summary, level) if limits else summary


def summarise_hyper(solved: SolvedModel, name: str, level: float = USUAL_LEVEL) -> Summary:
    """The summary and flag of one hyperparameter."""
    summary, vague = _hyper_by_overlap(solved, name, level), np.array([True])
    if not hyper_is_vague(solved, name):
        return summary
    if vague_prior(solved.bound, name) is not None:
        return replace(summary, flag=objects([Flag.PRIOR_ONLY]), vague=vague)
    flat = _hyper_by_overlap(under_flat_priors(solved), name, level)
    flag = objects([flat.flag[0] or Flag.FLAT_PRIOR])
    return replace(summary, flag=flag, vague=vague, from_data=flat.quantiles)


def spread_flag(solved: SolvedModel, names: Iterable[str]) -> Flag:
    """The flag that these hyperparameters, such as tau, pass on to a result drawn with them."""
    unknown = any(summarise_hyper(solved, name).uninformed[0] for name in names)
    return Flag.PRIOR_ONLY if unknown else Flag.NONE


def derived_flag(effect: str, other: str) -> str:
    """The flag of a result that is made of an effect and another part, such as a baseline.

    It is the effect's, if that has one. But a flat prior casts no doubt, so it yields to the other.
    """
    return (other or effect) if effect in (Flag.NONE, Flag.FLAT_PRIOR) else effect


def by_prior_share(
    quantities: ReportedQuantities, marginals: Marginals, level: float = USUAL_LEVEL
) -> Summary:
    """The first step of `summarise`, which flags what the prior decides more than the data do.

    These flags are not for showing. They say what can be tested, since a vague prior that only
    trims a tail leaves a valid test.
    """
    summary, share = Summary.unflagged(marginals, level), marginals.prior_share
    skewed = np.abs(summary.mean - summary.median) > cutoffs.ONE_SIDED_SKEW * summary.sd
    summary.flag[share > cutoffs.MOSTLY_PRIOR] = Flag.PRIOR_ONLY
    summary.flag[quantities.one_sided | (skewed & (share > cutoffs.PARTLY_PRIOR))] = Flag.ONE_SIDED
    summary.flag[summary.sd == 0] = Flag.FIXED
    return summary


def _hyper_by_overlap(solved: SolvedModel, name: str, level: float) -> Summary:
    marginals = solved.posterior.hyper(solved.bound.hypers.index(name))
    summary = Summary.unflagged(marginals, level)
    summary.flag[marginals.prior_share > cutoffs.SAME_AS_PRIOR] = Flag.PRIOR_ONLY
    return summary
