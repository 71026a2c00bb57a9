"""Each likelihood against closed forms, and against direct integration of one trial."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import nmakit as nk

VAGUE = {"effects": "fixed", "reference": "A", "priors": nk.Priors(effect=nk.Normal(0, 1e3))}
RISKS = {
    "OR": expit,
    "RR": lambda eta: np.where(eta < 0, np.exp(np.minimum(eta, 0)), np.nan),
    "HR": lambda eta: -np.expm1(-np.exp(eta)),
}


def one_trial(**columns):
    return nk.read(
        pd.DataFrame({"study": "S", "treatment": list("ABC")[: len(columns["n"])]} | columns)
    )


@pytest.mark.parametrize("measure", RISKS)
@pytest.mark.parametrize("events", [(12, 5), (6, 0), (1, 2), (25, 30)])
def test_one_binomial_trial_matches_direct_integration(measure, events):
    prior = nk.Priors(effect=nk.Normal(0, 3))
    fit = nk.fit(one_trial(events=events, n=[30, 30]), measure=measure, **VAGUE | {"priors": prior})
    step = 0.002 if events[1] == 30 and measure == "RR" else 0.01
    eta = np.arange(-2000 + 0.5, 1400) * step
    first, second = (np.nan_to_num(stats.binom.pmf(r, 30, RISKS[measure](eta))) for r in events)
    effect = np.arange(1 - len(eta), len(eta)) * step
    mass = np.correlate(second, first, "full") * stats.norm.pdf(effect, scale=3)
    exact = np.interp([0.025, 0.5, 0.975], (mass.cumsum() - mass / 2) / mass.sum(), effect)
    ours = fit.relative_effects().iloc[0]
    assert (
        np.abs(ours[["lower", "median", "upper"]].to_numpy(float) - exact).max() < 0.05 * ours["sd"]
    )


def test_one_poisson_trial_has_a_beta_prime_rate_ratio():
    frame = pd.DataFrame(
        {"study": "S", "treatment": ["A", "B"], "events": [7, 3], "exposure": [50, 80]}
    )
    ours = nk.fit(nk.read(frame), **VAGUE).relative_effects(exponentiate=True).iloc[0]
    exact = stats.betaprime.ppf([0.025, 0.5, 0.975], 3, 7) * 50 / 80
    np.testing.assert_allclose(ours[["lower", "median", "upper"]].to_numpy(float), exact, rtol=0.03)


def test_standardised_differences_share_one_pooled_sd():
    net = one_trial(mean=[20.0, 18.0, 15.0], sd=[4.0, 6.0, 9.0], n=[21, 31, 41])
    pooled = ((20 * 16 + 30 * 36 + 40 * 81) / 90) ** 0.5
    hedges = 1 - 3 / (4 * 90 - 1)
    ours = nk.fit(net, measure="SMD", **VAGUE).relative_effects()
    np.testing.assert_allclose(ours["mean"], np.array([-2, -5]) / pooled * hedges, rtol=1e-4)


@pytest.mark.parametrize("arms", [2, 3, 5])
def test_standardised_differences_share_the_error_of_their_sd(arms):
    mean, n = np.array([0.0, 2.0, 1.5, -1.0, 0.5])[:arms], np.array([60, 40, 80, 50, 70])[:arms]
    frame = pd.DataFrame({"study": "S", "treatment": list("ABCDE")[:arms], "mean": mean, "n": n})
    ours = nk.fit(nk.read(frame.assign(sd=1.0)), measure="SMD", **VAGUE).relative_effects("all")
    first, second = (ours[end].map("ABCDE".index).to_numpy() for end in ("treatment", "versus"))
    # The large-sample variance of Hedges' g, with every arm's patients in its SD.
    variance = 1 / n[first] + 1 / n[second] + (mean[first] - mean[second]) ** 2 / (2 * n.sum())
    np.testing.assert_allclose(ours["sd"], variance**0.5, rtol=0.01)


def test_a_risk_difference_with_a_zero_cell_keeps_its_estimate_and_says_how():
    fit = nk.fit(one_trial(events=[4, 0], n=[40, 19]), measure="RD", **VAGUE)
    ours = fit.relative_effects().iloc[0]
    assert ours["mean"] == pytest.approx(-0.1)
    # Between Wald's variance with half an event in the empty arm, and Agresti and Caffo's.
    assert 0.1 * 0.9 / 40 + 0.025 * 0.975 / 20 < ours["sd"] ** 2 < 5 * 37 / 42**3 + 20 / 21**3
    assert any("normal approximation" in str(note) for note in fit.notes)


def test_a_covariance_that_no_arm_variances_give_is_fitted_exactly():
    frame = pd.DataFrame(
        {
            "study": ["S", "S", "S", "T"],
            "treatment": ["B", "C", "C", "B"],
            "comparator": ["A", "A", "B", "A"],
            "diff": [0.5, 0.8, 0.3, 0.1],
            "se": [0.2, 0.2, 0.33, 0.25],
        }
    )
    shared = (0.04 + 0.04 - 0.33**2) / 2
    covariance = np.array([[0.04, shared, 0], [shared, 0.04, 0], [0, 0, 0.0625]])
    covariance += 0.09 * np.array([[1, 0.5, 0], [0.5, 1, 0], [0, 0, 1]])
    x, weights = np.array([[1, 0], [0, 1], [1, 0]]), np.linalg.inv(covariance)
    variance = np.linalg.inv(x.T @ weights @ x)
    priors = nk.Priors(effect=nk.Normal(0, 1e3), tau=nk.Uniform(0.29999, 0.30001))
    ours = nk.fit(nk.read(frame), reference="A", priors=priors).relative_effects()
    np.testing.assert_allclose(ours["mean"], variance @ x.T @ weights @ [0.5, 0.8, 0.1], rtol=1e-4)
    np.testing.assert_allclose(ours["sd"], variance.diagonal() ** 0.5, rtol=1e-4)


@pytest.mark.parametrize("studies", [2, 6, 25])
def test_a_treatment_with_no_events_in_many_trials_matches_direct_integration(studies):
    frame = pd.DataFrame({"study": np.arange(studies).repeat(2), "treatment": ["A", "B"] * studies})
    net = nk.read(frame.assign(events=[15, 0] * studies, exposure=100.0))
    ours = nk.fit(net, effects="fixed", reference="A").relative_effects().iloc[0]
    # Under flat levels, each event falls in B's arm with the chance expit(effect).
    effect = np.linspace(-60, 5, 20_000)
    mass = expit(-effect) ** (15 * studies) * stats.norm.pdf(effect, scale=10)
    exact = np.interp([0.025, 0.5, 0.975], mass.cumsum() / mass.sum(), effect)
    assert (
        np.abs(ours[["lower", "median", "upper"]].to_numpy(float) - exact).max() < 0.05 * ours["sd"]
    )


def test_inla_refuses_a_mode_on_the_log_link_s_boundary():
    with pytest.raises(nk.ModelError, match="boundary"):
        nk.fit(one_trial(events=[25, 30], n=[30, 30]), measure="RR", method="inla")
    fit = nk.fit(one_trial(events=[250, 200], n=[400, 400]), measure="RR", method="inla", **VAGUE)
    ours = fit.relative_effects().iloc[0]
    assert ours["median"] == pytest.approx(np.log(0.8), abs=0.002)
    assert ours["sd"] == pytest.approx((1 / 250 + 1 / 200 - 2 / 400) ** 0.5, rel=0.01)
