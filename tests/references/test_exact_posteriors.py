from functools import cache

import numpy as np
import pytest
from references.exact import NAMES, excess, fit_like, load, parameters

from nmakit.results.densities import marginal

PROBABILITIES = np.array([0.025, 0.5, 0.975])


@cache
def fitted(name):
    return fit_like(load(name))


@pytest.mark.parametrize("name", NAMES)
def test_quantiles_match_exact_mcmc(name):
    fit, exact = fitted(name), load(name)
    for parameter, summary in parameters(exact).items():
        assert excess(marginal(fit, parameter).quantile(PROBABILITIES)[0], summary) <= 0.05, (
            parameter
        )
    for row in fit.relative_effects().itertuples():
        summary = exact["effects"][row.treatment]
        assert excess([row.lower, row.median, row.upper], summary) <= 0.05
        assert row.mean == pytest.approx(summary["mean"], abs=0.05 * summary["sd"])
        assert row.sd == pytest.approx(summary["sd"], rel=0.05)
    assert not fit.posterior.warnings


@pytest.mark.parametrize("name", NAMES)
def test_deviance_matches_exact_mcmc(name):
    ours, exact = fitted(name).goodness_of_fit(), load(name)
    assert ours["data_points"] == exact["data_points"]
    assert ours["residual_deviance"] == pytest.approx(exact["residual_deviance"], abs=0.3)
    assert ours["pD"] == pytest.approx(exact["pD"], abs=0.3)


@pytest.mark.parametrize("name", NAMES)
def test_chance_of_being_highest_matches_exact_mcmc(name):
    exact = load(name)["prob_highest"]
    ours = fitted(name).ranks("higher", treatments=list(exact)).set_index("treatment")
    assert ours["prob_best"].to_dict() == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("name", NAMES)
def test_joint_draws_agree_with_the_tables(name):
    fit = fitted(name)
    draws = fit.draws(200_000, seed=1).assign(**{f"d[{fit.reference}]": 0.0})
    for row in fit.relative_effects(versus="all").itertuples():
        drawn = np.quantile(draws[f"d[{row.treatment}]"] - draws[f"d[{row.versus}]"], PROBABILITIES)
        miss = np.abs(drawn - [row.lower, row.median, row.upper]).max()
        assert miss <= 0.05 * row.sd, (row.treatment, row.versus)
    for parameter, row in fit.heterogeneity().iterrows():
        assert draws[parameter].median() == pytest.approx(row["median"], abs=0.01 * row["sd"])


def test_density_has_the_reference_moments():
    density = fitted("never_events_consistency").density("d[DrugX]")
    exact = load("never_events_consistency")["effects"]["DrugX"]
    assert np.trapezoid(density["density"], density["value"]) == pytest.approx(1, abs=0.003)
    mean = np.average(density["value"], weights=density["density"])
    assert mean == pytest.approx(exact["mean"], abs=0.05 * exact["sd"])


# Some treatment's effect rests on arms without events, which makes it strongly skewed.
TOO_SKEWED = {
    "certolizumab_consistency",
    "certolizumab_duration",
    "never_events_consistency",
    "nmadb_501430_consistency",
}
# INLA is near, but arms with very few events may make it warn.
MAY_WARN = {
    "baker2009_jackson",
    "malaria_arms_exchangeable_age",
    "stroke_jackson",
    "stroke_jackson_age",
    "transfusion_consistency",
}


@pytest.mark.parametrize("name", NAMES)
def test_inla_warns_where_it_is_off_and_is_near_elsewhere(name):
    fit = fit_like(load(name), method="inla")
    worst = max(
        excess(marginal(fit, parameter).quantile(PROBABILITIES)[0], summary)
        for parameter, summary in parameters(load(name)).items()
    )
    warned = "inaccurate" in [note.code for note in fit.notes]
    if name in TOO_SKEWED:
        assert warned
    else:
        assert worst < 0.1
        assert not warned or name in MAY_WARN


@pytest.mark.parametrize("name", ["certolizumab_duration", "nmadb_501430_consistency"])
def test_quantiles_invert_the_distribution_far_into_the_tails(name):
    fit, probabilities = fitted(name), np.array([1e-4, 1e-3, 0.01, 0.99, 0.999, 0.9999])
    bound = fit.bound
    marginals = fit.posterior.marginals(bound.contrasts(bound.pairs("all"), bound.point()))
    assert np.abs(marginals.cdf(marginals.quantile(probabilities)) - probabilities).max() < 2e-5
