"""A baseline is a risk, rate or mean in `at`, `centre` and `baseline`."""

import pickle

import numpy as np
import pytest
from networks import trials
from scipy.special import logit

import nmakit as nk

LINKS = {
    "OR": ("binary", logit),
    "RR": ("binary", np.log),
    "RD": ("binary", np.positive),
    "HR": ("binary", lambda risk: np.log(-np.log1p(-risk))),
    "IRR": ("rate", np.log),
    "MD": ("continuous", np.positive),
}


def fitted(measure="OR", **more):
    net = nk.read(trials(1, LINKS[measure][0], studies=10, treatments=4))
    return nk.fit(net, reference="A", effects="fixed", measure=measure, baseline_risk=True, **more)


@pytest.mark.parametrize("measure", LINKS)
def test_one_number_means_one_baseline(measure):
    fit, link = fitted(measure), LINKS[measure][1]
    there, centred = fit.relative_effects(at={"baseline": 0.3}), fit.relative_effects()
    distance = link(0.3) - link(fit.centre["baseline"])
    slope = fit.slopes()["mean"]
    np.testing.assert_allclose(there["mean"], centred["mean"] + slope * distance, atol=0.003)
    absolute = fit.absolute_effects(baseline=0.3, at={"baseline": 0.3})["median"].to_numpy()
    np.testing.assert_allclose(link(absolute[1:]) - link(0.3), there["median"], atol=0.01)


def test_the_centre_is_a_risk_too():
    fit, moved = fitted(), fitted(centre={"baseline": 0.3})
    assert moved.centre == {"baseline": pytest.approx(0.3)}
    there = fit.relative_effects(at={"baseline": 0.3})
    np.testing.assert_allclose(moved.relative_effects()["median"], there["median"], atol=0.01)
    assert (
        pickle.loads(pickle.dumps(fit))
        .relative_effects(at=fit.centre)
        .equals(fit.relative_effects())
    )


@pytest.mark.parametrize("value", [-1.2, 0, 1, 30, "high"])
def test_what_is_no_risk_is_refused(value):
    with pytest.raises(nk.ModelError, match="The baseline is a risk"):
        fitted(centre={"baseline": value})


def test_a_risk_beyond_the_studies_is_flagged():
    fit = fitted()
    flags = [set(fit.relative_effects(at={"baseline": risk})["flag"]) for risk in (0.2, 0.95)]
    assert flags == [{""}, {"extrapolated"}]
    with pytest.raises(nk.ModelError, match="The baseline is a risk"):
        fit.relative_effects(at={"baseline": -1.2})


def test_a_risk_by_some_time_is_not_the_risk_per_unit_of_time():
    arms = trials(1, "binary", studies=10, treatments=4).assign(time=12)
    fit = nk.fit(nk.read(arms), reference="A", effects="fixed", measure="HR", baseline_risk=True)
    with pytest.raises(nk.ModelError, match="risk by time 12"):
        fit.absolute_effects(baseline=0.3, at={"baseline": 0.3}, time=12)
    link = LINKS["HR"][1]
    there = fit.relative_effects(at={"baseline": 1 - 0.7 ** (1 / 12)})
    absolute = fit.absolute_effects(baseline=0.3, time=12)["median"].to_numpy()
    np.testing.assert_allclose(link(absolute[1:]) - link(0.3), there["median"], atol=0.01)
