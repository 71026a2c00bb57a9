"""The samples' common-effect estimates, as computed without nmakit.

Counts were summarised by importance sampling and checked against JAGS; normal data are exact.
"""

import numpy as np
import pandas as pd
import pytest
from data.checks import INPUTS, notes, refused, sample, warnings

import nmakit as nk

BIN = [(-0.492, 0.150), (-0.765, 0.169), (-0.348, 0.195)]
BIN_AGE = [(-0.612, 0.157), (-0.846, 0.173), (-0.342, 0.198)], (0.0376, 0.0139)
CON = [(-0.4861, 0.1504), (-0.7524, 0.1691), (-0.3390, 0.1967)]
CON_AGE = [(-0.6066, 0.1569), (-0.8375, 0.1720), (-0.3387, 0.1967)], (0.0370, 0.0138)
MEAN = [(-2.0298, 0.3984), (-3.5041, 0.4228), (-1.3405, 0.5086)]
COUNTS, PRINTED, EXACT = 0.01, 0.0006, 0.00006
NAMES = ["Placebo", "DrugA", "DrugB", "DrugC"]
MERGE = {"placebo": "Placebo", "drugc": "DrugC"}

CASES = [
    ("02", {}, [(-0.486, 0.144), (-0.763, 0.168), (-0.348, 0.195)], COUNTS),
    ("03", {"drop_single_arm": True}, BIN, COUNTS),
    ("07", {}, [(-2.055, 0.558), (-3.800, 0.845), (-1.423, 0.612)], PRINTED),
    ("08", {}, [(-1.800, 0.696), (-3.200, 0.703), (-1.423, 0.612)], PRINTED),
    ("10", {}, [(-1.860, 0.530), (-3.361, 0.545), (-0.932, 0.628)], PRINTED),
    ("11", {}, [(-2.500, 0.838), (-3.800, 0.845), (-0.700, 1.046)], PRINTED),
    ("12", {}, [(-1.800, 0.696), (-3.200, 0.703)], PRINTED),
    ("13", {}, [(-0.536, 0.148), (-0.784, 0.168), (-0.354, 0.195)], COUNTS),
    *((name, {}, BIN, COUNTS) for name in ("15", "17", "25", "44", "45", "47", "61")),
    ("26", {"rename": MERGE}, BIN, COUNTS),
    ("34", {}, CON, EXACT),
    ("39", {}, [(-0.442, 0.147), (-0.710, 0.167), (-0.326, 0.196)], PRINTED),
    ("41", {"columns": {"ratio": "diff", "se": "se"}, "measure": "OR"}, CON, 0.02),
    ("42", {}, BIN, 0.02),
    ("52", {}, [(-2.159, 0.470), (-3.564, 0.438), (-1.363, 0.510)], PRINTED),
    ("53", {}, [(-1.708, 0.061), (-3.356, 0.382), (-1.284, 0.504)], PRINTED),
    ("56", {}, MEAN, EXACT),
    ("57", {}, MEAN, EXACT),
    ("layout_netmeta", {"prefer": "contrasts"}, CON, EXACT),
]


def flat_fit(net, reference="Placebo", **model):
    flat = nk.Priors(effect=nk.Normal(0, 1000), slope=nk.Normal(0, 1000))
    return nk.fit(net, reference=reference, **({"effects": "fixed", "priors": flat} | model))


def estimates(fit, names=NAMES):
    table = fit.relative_effects().set_index("treatment")
    return table.loc[[name for name in names[1:] if name in table.index], ["mean", "sd"]].to_numpy()


@pytest.mark.parametrize(("name", "options", "expected", "tolerance"), CASES)
def test_estimates(name, options, expected, tolerance):
    fit = flat_fit(nk.read(sample(name), **options))
    np.testing.assert_allclose(estimates(fit), expected, atol=tolerance)


@pytest.mark.parametrize("name", [*sorted(p.name for p in INPUTS.glob("layout_*")), "45"])
def test_every_layout_gives_one_answer(name):
    net = nk.read(sample(name))
    names, age = (["1", "2", "3", "4"], "x") if "bugs" in name else (NAMES, "age")
    contrasts = "contrast" in name or "_iv" in name
    plain, (adjusted, slope) = (CON, CON_AGE) if contrasts else (BIN, BIN_AGE)
    tolerance = EXACT if contrasts else COUNTS
    assert (len(net.studies), len(net.study)) == (8, 17)
    np.testing.assert_allclose(estimates(flat_fit(net, names[0]), names), plain, atol=tolerance)
    fit = flat_fit(net, names[0], covariates=[age])
    np.testing.assert_allclose(estimates(fit, names), adjusted, atol=tolerance)
    np.testing.assert_allclose(fit.slopes()[["mean", "sd"]].iloc[0], slope, atol=0.001)


def test_awkward_labels_change_nothing():
    names = ["None", "NA", "DrugB", "DrugC"]
    fit = flat_fit(nk.read(sample("28")), "None")
    np.testing.assert_allclose(estimates(fit, names), BIN, atol=COUNTS)
    names = list(pd.read_csv(sample("29"))["treatment"].unique())
    fit = flat_fit(nk.read(sample("29")), names[0])
    np.testing.assert_allclose(estimates(fit, names), BIN, atol=COUNTS)
    found = estimates(flat_fit(nk.read(sample("27")), "1"), ["1", "2", "10", "13"])
    np.testing.assert_allclose(found, [(-0.5, 0.384), (-4.5, 0.5), (-6, 0.549)], atol=PRINTED)


def test_a_supplied_baseline_se_gives_the_true_covariance(read_text):
    text = sample("31").read_text().replace("Dunwold,Placebo,,", "Dunwold,Placebo,,0.16879")
    np.testing.assert_allclose(estimates(flat_fit(read_text(text))), CON, atol=EXACT)


@pytest.mark.parametrize("name", ["31", "37"])
def test_a_stated_correlation_stands_in_for_it(name):
    true_correlation = 0.16879**2 / (0.245849 * 0.252154)
    fit = flat_fit(nk.read(sample(name), correlation=true_correlation))
    np.testing.assert_allclose(estimates(fit), CON, atol=EXACT)
    assert "Dunwold" in notes(fit, "correlation-assumed")


@pytest.mark.parametrize("name", ["11", "12"])
def test_heterogeneity_without_replication_is_flagged(name):
    assert "prior" in warnings(nk.fit(nk.read(sample(name)), reference="Placebo"))


def test_a_study_without_events_is_named_and_not_counted():
    fit = flat_fit(nk.read(sample("15")))
    assert "Ivythorn" in notes(fit)
    assert fit.goodness_of_fit()["data_points"] == 17


def test_a_treatment_without_events_is_flagged():
    assert "DrugX" in warnings(flat_fit(nk.read(sample("17"))))


def test_unlogged_ratios_are_doubted_by_the_fit():
    assert "logs" in warnings(flat_fit(nk.read(sample("41")), measure="OR"))


def test_standardised_differences_share_one_sd():
    net = nk.read(sample("43"))
    dunwold = net.drop_studies([study for study in net.studies if study != "Dunwold"])
    found = estimates(flat_fit(dunwold, measure="SMD"))[:, 0]
    np.testing.assert_allclose(found, [-0.215, -0.382], atol=0.002)


def test_a_missing_covariate_stops_only_the_regression():
    net = nk.read(sample("44"))
    with refused("Birchfen", error=nk.NmakitError):
        flat_fit(net, covariates=["age"])
    slopes = flat_fit(net.drop_missing("age"), covariates=["age"]).slopes()
    np.testing.assert_allclose(slopes[["mean", "sd"]].iloc[0], [0.0374, 0.0138], atol=0.001)


def test_a_constant_covariate_is_refused():
    with refused("age", error=nk.NmakitError):
        flat_fit(nk.read(sample("47")), covariates=["age"])


def test_text_levels_become_indicators():
    fit = flat_fit(nk.read(sample("48")), covariates=["setting"])
    expected = [(-0.449, 0.192), (-0.582, 0.218), (-0.035, 0.306)]
    np.testing.assert_allclose(estimates(fit), expected, atol=COUNTS)
    slopes = fit.slopes().groupby("covariate")[["mean", "sd"]].first()
    assert list(slopes.index) == ["setting[home]", "setting[hospital]"]
    np.testing.assert_allclose(slopes, [(-0.694, 0.348), (0.073, 0.292)], atol=COUNTS)


def test_a_slope_from_one_trial_is_flagged():
    net = nk.read(sample("49"))
    assert "DrugC" in warnings(flat_fit(net, covariates=["age"], interaction="independent"))
    slopes = flat_fit(net, covariates=["age"]).slopes()
    np.testing.assert_allclose(slopes[["mean", "sd"]].iloc[0], [0.0419, 0.0212], atol=0.001)


def test_a_tiny_scale_only_rescales():
    fit = flat_fit(nk.read(sample("51")))
    np.testing.assert_allclose(estimates(fit) * 1e6, MEAN, atol=EXACT)
