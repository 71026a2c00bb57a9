"""A fit's estimates as the truth of a simulation."""

from nmakit.analyses.simulation.predictors import arm_predictor, observed_intercepts
from nmakit.analyses.simulation.truth import Truth
from nmakit.arrays import Floats
from nmakit.errors import ModelError
from nmakit.fitting import FittedModel
from nmakit.model.covariates import Estimand
from nmakit.model.parameters import Role
from nmakit.network.study_values import by_study
from nmakit.results.effects import study_taus


def fitted_truth(fit: FittedModel) -> Truth:
    """The posterior means of the effects and slopes, and the medians of the SDs."""
    bound, net = fit.bound, fit.bound.net
    if fit.model.inconsistency is not None:
        raise ModelError(
            "Simulate from a consistency model, and add inconsistency with kappa= or "
            "inconsistency=."
        )

    def by_arm(estimand: Estimand) -> Floats:
        basis = bound.treatment_rows(estimand)
        return fit.posterior.moments(basis - basis[bound.order[0]])[0][net.treatment]

    effect = by_arm(bound.point())
    for slope in bound.observed_slopes.values():
        values, centre = by_study(net, slope.covariate), fit.centre[slope.covariate]
        apart = values - centre if slope.category is None else values == slope.category
        effect = effect + by_arm(slope) * apart[net.study]
    medians = fit.hyperparameters()["median"]
    tau = study_taus(fit)
    gaps = medians.loc[bound.hypers_of(Role.CUT_GAP)].to_numpy(float)
    intercept = observed_intercepts(net, bound.measure, effect)
    if bound.lgm.baseline is None:
        return Truth(net, bound.measure, intercept[net.study] + effect, tau, 0.0, gaps)
    # Observed intercepts carry sampling error, so they are rescaled to the fitted distribution.
    mean, sd = medians[Role.BASELINE_MEAN], medians[Role.BASELINE_SD]
    intercept = mean + sd * (intercept - intercept.mean()) / intercept.std()
    rise = medians[Role.BASELINE_SLOPE] * (intercept - bound.lgm.baseline.centre)
    predictor = arm_predictor(net, intercept, effect, rise, bound.order[0])
    return Truth(net, bound.measure, predictor, tau, 0.0, gaps, bound.order[0])
