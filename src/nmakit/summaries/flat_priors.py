"""The two posteriors whose difference shows what vague priors do.

Both are by expectation propagation, so that they never differ by method or by sampling error.
"""

from dataclasses import replace

from nmakit.engine.approximation import Approximation
from nmakit.engine.solve import solve
from nmakit.model.vague import flattened
from nmakit.summaries.solved_model import SolvedModel, cached


@cached
def under_flat_priors(solved: SolvedModel) -> SolvedModel:
    """The model with every vague prior made flat: what the data alone say."""
    lgm = flattened(solved.bound)
    if lgm is solved.bound.lgm:
        return under_own_priors(solved)
    return SolvedModel(replace(solved.bound, lgm=lgm), solve(lgm))


@cached
def under_own_priors(solved: SolvedModel) -> SolvedModel:
    """The model as it is, solved again only if another method solved it."""
    bound, posterior = solved.bound, solved.posterior
    if isinstance(posterior, Approximation) and not posterior.laplace:
        return SolvedModel(bound, posterior)
    return SolvedModel(bound, solve(bound.lgm))
