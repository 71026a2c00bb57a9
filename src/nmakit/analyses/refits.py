"""Solving a fitted model again, after a change to its rows."""

from nmakit.arrays import Ints
from nmakit.engine.approximation import Approximation
from nmakit.engine.latent_model import LatentGaussianModel
from nmakit.engine.solve import WarmStart, solve
from nmakit.fitting import FittedModel


def deterministic(fit: FittedModel) -> FittedModel:
    """The fit by a method that does not sample, since noise would pass for a real change."""
    return fit.refit(method="ep") if fit.model.method == "mcmc" else fit


def solve_from(fit: FittedModel, lgm: LatentGaussianModel, rows: Ints) -> Approximation:
    """Solve a model made of these `rows` of the fit's, starting from the fit's answer."""
    assert isinstance(fit.posterior, Approximation)
    return solve(lgm, laplace=fit.model.method == "inla", start=WarmStart(fit.posterior, rows))
