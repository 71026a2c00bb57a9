"""Solving a fit's problem again, after a change to its rows."""

from nmakit.arrays import Ints
from nmakit.engine.approximation import Approximation
from nmakit.engine.latent_model import LatentGaussianModel
from nmakit.engine.solve import WarmStart, solve
from nmakit.fitting import FittedModel


def deterministic(fit: FittedModel) -> FittedModel:
    """Sampling noise would pass for an effect of leaving a study out, so refits never sample."""
    return fit.refit(method="ep") if fit.model.method == "mcmc" else fit


def resolved(fit: FittedModel, lgm: LatentGaussianModel, rows: Ints) -> Approximation:
    """Solve a problem made of these `rows` of the fit's, starting from the fit's answer."""
    assert isinstance(fit.posterior, Approximation)
    return solve(lgm, laplace=fit.model.method == "inla", start=WarmStart(fit.posterior, rows))
