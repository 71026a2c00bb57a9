"""The two posteriors whose difference shows what vague priors do.

Both are by expectation propagation, so that they never differ by method or by sampling error.
"""

from dataclasses import replace

from nmakit.engine.approximation import Approximation
from nmakit.engine.solve import solve
from nmakit.model.vague import flattened
from nmakit.summaries.estimate import Estimate, cached


@cached
def under_flat_priors(estimate: Estimate) -> Estimate:
    """The model with every vague prior made flat: what the data alone say."""
    lgm = flattened(estimate.bound)
    if lgm is estimate.bound.lgm:
        return under_own_priors(estimate)
    return Estimate(replace(estimate.bound, lgm=lgm), solve(lgm))


@cached
def under_own_priors(estimate: Estimate) -> Estimate:
    """The model as it is, solved again only if another method solved it."""
    bound, posterior = estimate.bound, estimate.posterior
    if isinstance(posterior, Approximation) and not posterior.laplace:
        return Estimate(bound, posterior)
    return Estimate(bound, solve(bound.lgm))
