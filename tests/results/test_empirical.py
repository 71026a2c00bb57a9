"""Priors for tau: the published figures, their names, and posteriors by direct integration."""

import math

import numpy as np
import pandas as pd
import pytest
from results.trials import FLAT, contrasts, given_variance, normalised
from shared_files import shared

import nmakit as nk
from nmakit.model.prior_text import parse

Y, SE = np.array([-0.9, -0.2, 0.1, -0.6]), np.array([0.3, 0.2, 0.25, 0.4])

# Each prior as a log density in v = log(tau squared), where d tau = tau dv / 2.
PRIORS = {
    "turner(All-cause mortality, Pharma vs. Placebo/control)": lambda v: (
        -(((v + 3.95) / 1.34) ** 2) / 2
    ),
    "turner()": lambda v: -(((v + 2.56) / 1.74) ** 2) / 2,
    "rhodes()": lambda v: -3 * np.log1p(((v + 3.44) / 2.59) ** 2 / 5),
    "half-cauchy(0.5)": lambda v: v / 2 - np.log1p(np.exp(v) / 0.25),
    "exponential(2)": lambda v: v / 2 - 2 * np.exp(v / 2),
    "pc(1, 0.05)": lambda v: v / 2 + math.log(0.05) * np.exp(v / 2),
}


@pytest.mark.parametrize("studies", [2, 4])
@pytest.mark.parametrize("text", PRIORS)
def test_posterior_of_tau(text, studies):
    y, se = Y[:studies], SE[:studies]
    rows = (("B", "A", *each) for each in zip(y, se, strict=True))
    net = contrasts(*rows, measure="SMD" if text == "rhodes()" else "OR")
    tau = nk.fit(net, priors=FLAT | {"tau": text}).heterogeneity().loc["tau"]
    v = np.linspace(-40, 20, 20_001)
    cumulative = normalised(given_variance(y, se, np.exp(v))[0] + PRIORS[text](v)).cumsum()
    below = np.interp(2 * np.log(tau[["lower", "median", "upper"]].astype(float)), v, cumulative)
    assert below[::2] == pytest.approx([0.025, 0.975], abs=0.002)
    median = np.exp(np.interp(0.5, cumulative, v) / 2)
    assert tau["median"] == pytest.approx(median, rel=0.03, abs=0)


def test_every_published_prior_reads_back_from_its_name():
    for outcome, comparison, mean, sd in pd.read_csv(shared("reference/turner2015.csv")).to_numpy():
        prior = nk.turner(outcome, comparison)
        assert (2 * prior.mean, 2 * prior.sd) == (mean, sd)
        assert parse(nk.Priors(tau=prior).to_dict()["tau"]) == prior
    assert parse(nk.Priors(tau=nk.rhodes()).to_dict()["tau"]) == nk.rhodes()


def test_names_may_be_cut_short():
    assert parse("Turner(pain, pharma vs placebo)") == nk.turner(
        "Pain", "Pharma vs. Placebo/control"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("turner(death, pharma vs pharma)", "All-cause mortality"),
        ("turner(pain, pharma)", "Pharma vs. Pharma"),
        ("turner(pain)", "both an outcome and a comparison"),
        ("turner(a, b, c)", "outcome, comparison"),
        ("rhodes(pain)", "general"),
        ("pc(1)", "above, probability"),
        ("pc(1, 5)", "between 0 and 1"),
    ],
)
def test_bad_names(text, message):
    with pytest.raises(nk.ModelError, match=message):
        parse(text)


@pytest.mark.parametrize(
    ("text", "measure"), [("turner()", "RR"), ("turner()", "MD"), ("rhodes()", "OR")]
)
def test_the_wrong_scale_is_refused(text, measure):
    with pytest.raises(nk.ModelError, match=f"when the measure is {measure}"):
        nk.fit(contrasts(("B", "A", -0.1, 0.1), measure=measure), priors={"tau": text})
