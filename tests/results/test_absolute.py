"""Absolute effects against closed forms, and estimated baselines against direct integration."""

import numpy as np
import pandas as pd
import pytest
from results.trials import by_treatment, fixed, given_variance, normalised
from scipy.special import expit, logit, ndtr, xlogy

import nmakit as nk

Z = np.array([-1.959964, 0, 1.959964])
ENDS = ["lower", "median", "upper"]
DIFFERENCE = ["difference_lower", "difference", "difference_upper"]
EFFECT = -0.5 + 0.2 * Z


def one_trial(measure, **options):
    return by_treatment(fixed(("B", "A", -0.5, 0.2), measure=measure).absolute_effects(**options))


@pytest.mark.parametrize(
    ("measure", "options", "expected"),
    [
        ("OR", {}, expit(logit(0.2) + EFFECT)),
        ("RR", {}, 0.2 * np.exp(EFFECT)),
        ("HR", {}, 1 - 0.8 ** np.exp(EFFECT)),
        ("HR", {"time": 5}, 1 - 0.8 ** np.exp(EFFECT)),
        ("IRR", {}, 0.2 * np.exp(EFFECT)),
        ("IRR", {"time": 5}, np.exp(EFFECT)),
        ("MD", {}, 0.2 + EFFECT),
    ],
)
def test_a_known_baseline(measure, options, expected):
    table = one_trial(measure, baseline=0.2, **options)
    np.testing.assert_allclose(table.loc["B", ENDS].astype(float), expected, atol=2e-4)
    difference = expected - table.loc["A", "median"]
    np.testing.assert_allclose(table.loc["B", DIFFERENCE].astype(float), difference, atol=2e-4)
    assert table.loc["A", "sd"] == 0
    assert ("nnt" in table) == (measure in ("OR", "RR", "HR") or "time" in options)


@pytest.mark.parametrize("baseline", [nk.Normal(-2, 0.3), "normal(-2, 0.3)"])
def test_an_uncertain_baseline(baseline):
    table = one_trial("HR", baseline=baseline, time=2)
    expected = 1 - np.exp(-2 * np.exp(-2.5 + np.hypot(0.2, 0.3) * Z))
    np.testing.assert_allclose(table.loc["B", ENDS].astype(float), expected, rtol=0.012)


def test_the_baseline_may_be_another_treatments():
    table = one_trial("OR", baseline=0.2, versus="B")
    assert table.loc["A", "median"] == pytest.approx(expit(logit(0.2) + 0.5), abs=1e-4)
    assert set(table["versus"]) == {"B"}


def test_numbers_needed_to_treat():
    fit = fixed(("B", "A", -0.1, 0.05 / Z[2]), ("C", "A", 0.04, 0.06 / Z[2]), measure="RD")
    table = fit.absolute_effects(0.5)
    np.testing.assert_allclose(table["nnt"], [np.nan, -10, 25], rtol=1e-3)
    assert table["nnt_text"].tolist() == [
        "",
        "10 for one fewer (6.7 to 20)",
        "25 for one more (10 for one more to ∞ to 50 for one fewer)",
    ]


def test_impossible_risks_are_capped_and_counted():
    ratio = fixed(("B", "A", 0.5, 0.2), measure="RR").absolute_effects(0.6).iloc[1]
    assert ratio["upper"] == 1
    assert ratio["capped"] == pytest.approx(ndtr((0.5 + np.log(0.6)) / 0.2), abs=1e-3)
    difference = fixed(("B", "A", -0.1, 0.05), measure="RD").absolute_effects(0.05).iloc[1]
    assert difference[["lower", "capped"]].tolist() == pytest.approx([0, ndtr(1)], abs=1e-3)


def test_draws_keep_the_correlation_through_the_baseline():
    fit = fixed(("B", "A", -0.5, 0.2))
    covariance = fit.absolute_draws(nk.Normal(3, 0.3)).cov()
    np.testing.assert_allclose(covariance, [[0.09, 0.09], [0.09, 0.13]], atol=0.002)


EVENTS, N = np.array([0, 3, 12, 7, 30, 5]), np.array([40, 50, 90, 120, 150, 35])
TIME = np.array([0.5, 1, 2, 1, 4, 3])


def two_arm(control, treated, **common):
    studies = pd.DataFrame(common).reset_index(names="study")
    arms = [studies.assign(treatment="A", **control), studies.assign(treatment="B", **treated)]
    return pd.concat(arms)


def binomial(risk):
    return xlogy(EVENTS, risk) + xlogy(N - EVENTS, np.maximum(1 - risk, 1e-300))


LIKELIHOODS = {
    "OR": (lambda eta: binomial(expit(eta)), logit),
    "RR": (lambda eta: binomial(expit(eta)), logit),
    "HR": (
        lambda eta: binomial(-np.expm1(-np.exp(eta) * TIME)),
        lambda p: np.log(-np.log1p(-p) / 2),
    ),
    "IRR": (lambda eta: EVENTS * eta - N * TIME * np.exp(eta), lambda events: np.log(events / 2)),
}


@pytest.mark.parametrize("measure", LIKELIHOODS)
def test_an_estimated_baseline_uses_every_study(measure):
    # The first study has no events at all, so the network model leaves it out.
    timed = {"time": TIME} if measure in ("HR", "IRR") else {}
    arms = two_arm({"events": EVENTS}, {"events": EVENTS // 2}, n=N, **timed)
    priors = {"baseline_mean": nk.Normal(-2, 5), "baseline_sd": nk.HalfNormal(1)}
    fit = nk.fit(nk.read(arms), reference="A", measure=measure, priors=priors)
    assert len(fit.bound.net.studies) == 5
    log_likelihood, link = LIKELIHOODS[measure]
    eta, mean, sd = np.arange(-14, 4, 0.02), np.arange(-7, 1, 0.02), np.arange(0.025, 4, 0.05)
    likelihood = log_likelihood(eta[:, None])
    likelihood = np.exp(likelihood - likelihood.max(axis=0))
    evidence = [np.exp(-0.5 * ((eta - mean[:, None]) / s) ** 2) / s @ likelihood for s in sd]
    log_prior = -0.5 * (sd[:, None] ** 2 + ((mean + 2) / 5) ** 2)
    weights = normalised(np.log(np.array(evidence) + 1e-300).sum(axis=2) + log_prior)
    time = 2 if timed else None
    for baseline, spread in (("pooled", 0.01), ("predictive", sd[:, None])):
        ends = link(fit.absolute_effects(baseline, time=time)[ENDS].to_numpy()[0])
        below = [(weights * ndtr((end - mean) / spread)).sum() for end in ends]
        assert below[::2] == pytest.approx([0.025, 0.975], abs=0.003)
        assert below[1] == pytest.approx(0.5, abs=0.01)


def test_an_estimated_mean():
    y, se = np.array([101.0, 96, 104, 99, 107]), np.array([1, 2, 1.5, 1, 2.5])
    net = nk.read(two_arm({"mean": y}, {"mean": y - 3}, se=se))
    table = nk.fit(net, reference="A", priors={"baseline_sd": "uniform(0, 20)"}).absolute_effects()
    evidence, mean, variance = given_variance(y, se, np.arange(0.01, 20, 0.02) ** 2)
    below = [normalised(evidence) @ ndtr((table[end][0] - mean) / variance**0.5) for end in ENDS]
    assert below == pytest.approx([0.025, 0.5, 0.975], abs=0.001)
    assert "5 A arms" in table.attrs["baseline"]


@pytest.mark.parametrize("baseline", [0.07, nk.Normal(-2.6, 0.2), "pooled", "predictive"], ids=str)
def test_the_source_of_the_baseline_survives_saving(baseline, tmp_path):
    table = nk.fit(nk.example("smoking")).absolute_effects(baseline, n=200)
    table.to_csv(tmp_path / "absolute.csv")
    assert set(pd.read_csv(tmp_path / "absolute.csv")["baseline"]) == {table.attrs["baseline"]}


def test_ordered_outcomes_give_every_threshold():
    counts = {"none": 6000, "some": 3000, "much": 1000}, {"none": 4000, "some": 3716, "much": 2284}
    net = nk.read(two_arm(*counts, year=[1, 2, 3]), ordered=["none", "some", "much"])
    fit = nk.fit(net, reference="A", measure="probit", effects="fixed")
    for baseline in (0.4, "pooled"):
        table = fit.absolute_effects(baseline)
        assert table["threshold"].tolist() == ["some", "some", "much", "much"]
        assert table["median"].tolist() == pytest.approx([0.4, 0.6, 0.1, 0.2284], abs=0.005)


def test_effects_follow_the_baseline_when_regressed_on_it():
    baselines = np.array([-3, -2.5, -2, -1.5, -1, -0.5])
    treated = baselines + 0.2 - 0.4 * (baselines + 2)
    net = nk.read(two_arm({"mean": baselines}, {"mean": treated}, se=np.full(6, 0.02)))
    fit = nk.fit(net, reference="A", effects="fixed", baseline_risk=True)
    assert fit.absolute_effects(-1)["difference"][1] == pytest.approx(-0.2, abs=0.005)
    uncertain = fit.absolute_effects(nk.Normal(-2, 0.5))
    assert uncertain["sd"].tolist() == pytest.approx([0.5, 0.3], abs=0.005)
    assert fit.absolute_effects()["median"][0] == pytest.approx(-1.75, abs=0.02)
    with pytest.raises(nk.ModelError, match="baseline= alone"):
        fit.absolute_effects(-1, at={"baseline": -3})


def test_flags_carry_over():
    arms = two_arm({"events": EVENTS}, {"events": 0}, n=N)
    table = nk.fit(nk.read(arms), reference="A").absolute_effects(0.1)
    assert table["flag"].tolist() == ["", "one-sided"]


@pytest.mark.parametrize(
    ("measure", "options", "message"),
    [
        ("OR", {"baseline": 15}, "0.15 for 15%"),
        ("IRR", {"baseline": -3}, "above 0"),
        ("OR", {"baseline": "typical"}, '"pooled" or "predictive"'),
        ("OR", {"baseline": nk.Uniform(0, 1)}, "Normal"),
        ("OR", {"baseline": 0.1, "time": 2}, "hazard and rate ratios"),
        ("HR", {"baseline": 0.1, "time": 0}, "above 0"),
        ("HR", {"time": 2}, "no time column"),
        ("OR", {}, "No study gives the result of its A arm"),
        ("SMD", {}, "different instruments"),
    ],
)
def test_bad_requests(measure, options, message):
    with pytest.raises(nk.ModelError, match=message):
        one_trial(measure, **options)


def test_an_estimated_hazard_needs_a_time():
    arms = two_arm({"events": EVENTS}, {"events": EVENTS}, n=N, time=TIME)
    with pytest.raises(nk.ModelError, match="needs a period"):
        nk.fit(nk.read(arms), measure="HR").absolute_effects()
