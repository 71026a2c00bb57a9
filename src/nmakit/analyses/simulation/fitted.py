"""A fit's estimates as the truth of a simulation."""

from nmakit.analyses.simulation.predictors import arm_predictor, observed_levels
from nmakit.analyses.simulation.truth import Truth
from nmakit.arrays import Floats
from nmakit.errors import ModelError
from nmakit.fitting import Fit
from nmakit.model.covariates import View, by_study
from nmakit.results.effects import study_taus


def fitted_truth(fit: Fit) -> Truth:
    """The posterior means of the effects and slopes, and the medians of the variances."""
    design, net = fit.design, fit.design.net
    if fit.model.inconsistency is not None:
        raise ModelError(
            "Simulate from a consistency model, and add inconsistency with kappa= or "
            "inconsistency=."
        )

    def by_arm(view: View) -> Floats:
        basis = design.treatment_rows(view)
        return fit.posterior.moments(basis - basis[design.order[0]])[0][net.treatment]

    effect = by_arm(design.point())
    for slope in design.observed_slopes.values():
        values, centre = by_study(net, slope.covariate), fit.centre[slope.covariate]
        apart = values - centre if slope.level is None else values == slope.level
        effect = effect + by_arm(slope) * apart[net.study]
    medians = fit.hyperparameters()["median"]
    tau = study_taus(fit)
    gaps = medians.to_numpy(float)[: max(len(net.categories) - 2, 0)]
    level = observed_levels(net, design.measure, effect)
    if design.learnt.baseline is None:
        return Truth(net, design.measure, level[net.study] + effect, tau, 0.0, gaps)
    # Observed levels carry sampling error, so they are rescaled to the fitted distribution.
    level = medians["baseline_mean"] + medians["baseline_sd"] * (level - level.mean()) / level.std()
    rise = medians["baseline_slope"] * (level - design.learnt.baseline)
    predictor = arm_predictor(net, level, effect, rise, design.order[0])
    return Truth(net, design.measure, predictor, tau, 0.0, gaps, design.order[0])
