"""Predictions against direct integration over the variances of a normal meta-analysis."""

import numpy as np
import pandas as pd
import pytest
from results.trials import FLAT, contrasts, fixed, given_variance, normalised
from scipy.special import ndtr

import nmakit as nk

Y = np.array([-0.9, -0.2, 0.1, -0.6, 0.5, -0.4, -1.3, 0.0])
SE = np.array([0.3, 0.2, 0.25, 0.4, 0.3, 0.15, 0.35, 0.2])
SD = (np.arange(300) + 0.5) / 100
PRIORS = FLAT | {"tau": nk.Uniform(0, 3), "kappa": nk.Uniform(0, 3)}
ENDS = ["lower", "median", "upper"]


def network(**columns):
    table = pd.DataFrame({"study": range(8), "treatment": "B", "comparator": "A"})
    return nk.read(table.assign(diff=Y, se=SE, **columns))


def chance_below(values, log_evidence, mean, variance):
    weights = normalised(log_evidence)
    return [(weights * ndtr((value - mean) / variance**0.5)).sum() for value in values]


def test_one_tau():
    fit = nk.fit(network(), reference="A", priors=PRIORS)
    evidence, mean, variance = given_variance(Y, SE, SD**2)
    ends = fit.prediction()[ENDS].iloc[0]
    below = chance_below([*ends, -0.5], evidence, mean, variance + SD**2)
    assert below[:3] == pytest.approx([0.025, 0.5, 0.975], abs=5e-4)
    assert fit.exceedance(-0.5, new_study=True)["prob_below"][0] == pytest.approx(
        below[3], abs=1e-3
    )
    (average,) = chance_below([-0.5], evidence, mean, variance)
    assert fit.exceedance(-0.5)["prob_above"][0] == pytest.approx(1 - average, abs=1e-3)


def test_a_new_design_adds_kappa():
    # With a design for each study, the data see only tau^2 + kappa^2, as a new study does.
    jackson = nk.Jackson(designs="own")
    fit = nk.fit(network(own=list("abcdefgh")), reference="A", inconsistency=jackson, priors=PRIORS)
    total = SD[:, None] ** 2 + SD**2
    evidence, mean, variance = given_variance(Y, SE, total)
    below = chance_below([*fit.prediction()[ENDS].iloc[0], 0], evidence, mean, variance + total)
    assert below[:3] == pytest.approx([0.025, 0.5, 0.975], abs=0.0015)
    assert fit.exceedance(0, new_study=True)["prob_below"][0] == pytest.approx(below[3], abs=0.003)


def test_inconsistent_slopes_widen_predictions_away_from_the_centre():
    jackson = nk.Jackson(designs="own", on="slope")
    net = network(own=list("aabbccdd"), x=[-1, 1] * 4)
    fit = nk.fit(
        net,
        reference="A",
        covariates=["x"],
        inconsistency=jackson,
        priors=PRIORS | {"kappa_slope": nk.Uniform(0, 1)},
    )
    sds = fit.heterogeneity()
    square = sds["mean"] ** 2 + sds["sd"] ** 2
    for x in (0, 3):
        added = (
            fit.prediction(at={"x": x}).sd[0] ** 2 - fit.relative_effects(at={"x": x}).sd[0] ** 2
        )
        assert added == pytest.approx(square["tau"] + x**2 * square["kappa_slope"], rel=0.03)


def test_each_group_has_its_own_tau():
    fit = nk.fit(network(kind=list("abbbabab")), reference="A", heterogeneity_by="kind")
    table, taus = fit.prediction(), fit.heterogeneity()
    assert table["group"].tolist() == ["a", "b"]
    added = table["sd"] ** 2 - fit.relative_effects()["sd"][0] ** 2
    np.testing.assert_allclose(added, taus["mean"] ** 2 + taus["sd"] ** 2, rtol=0.01)


def test_a_prediction_whose_tau_is_the_prior_is_flagged():
    assert nk.fit(contrasts(("B", "A", 1, 0.2))).prediction()["flag"][0] == "prior only"


def test_fixed_effects_make_no_prediction():
    with pytest.raises(nk.ModelError, match="fixed-effect"):
        fixed(("B", "A", 1, 0.2)).prediction()


def test_a_ratio_threshold_is_a_ratio():
    fit = fixed(("B", "A", -0.4, 0.2), measure="OR")
    expected = ndtr((np.log(0.8) + 0.4) / 0.2)
    assert fit.exceedance(0.8)["prob_below"][0] == pytest.approx(expected, abs=1e-5)
    assert fit.exceedance(1.25, versus="B")["prob_above"][0] == pytest.approx(expected, abs=1e-5)
    with pytest.raises(nk.ModelError, match="not as its logarithm"):
        fit.exceedance(0)
    with pytest.raises(nk.ModelError, match="must be a number"):
        fit.exceedance("big")
