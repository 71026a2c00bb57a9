"""A bound model with its posterior: what every table is computed from."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, TypeVar, TypeVarTuple

from nmakit.engine.approximation import Approximation
from nmakit.engine.posterior import Posterior
from nmakit.engine.solve import solve
from nmakit.model.bound_model import BoundModel
from nmakit.model.vague import flattened

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class SolvedModel:
    """A bound model and its posterior. `cache` keeps costly results that derive from them."""

    bound: BoundModel
    posterior: Posterior
    cache: dict[object, Any] = field(default_factory=dict, init=False, repr=False)


def cached(
    compute: Callable[[SolvedModel, *Arguments], Result],
) -> Callable[[SolvedModel, *Arguments], Result]:
    """Keep the latest result with the solved model, for the next call with equal arguments.

    Several tables and figures come from one costly computation. None of them may change its result.
    """
    key = f"_{compute.__module__}.{compute.__name__}"

    @wraps(compute)
    def lookup(solved: SolvedModel, /, *arguments: *Arguments) -> Result:
        latest: tuple[object, Result] | None = solved.cache.get(key)
        if latest is None or latest[0] != arguments:
            latest = solved.cache[key] = arguments, compute(solved, *arguments)
        return latest[1]

    return lookup


@cached
def under_flat_priors(solved: SolvedModel) -> SolvedModel:
    """The model with every vague prior made flat: what the data alone say.

    This and `under_own_priors` are both by expectation propagation, so that they never differ by
    method or by sampling error.
    """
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
