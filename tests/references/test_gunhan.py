"""Tables 1 to 5 of Günhan, Friede and Held (2018), and the DICs in its text."""

import json
from functools import cache
from pathlib import Path

import pytest
from scipy import stats
from shared_files import shared

import nmakit as nk

TABLES = json.loads((Path(__file__).parents[1] / "papers" / "gunhan2018.json").read_text("utf-8"))
METHODS = pytest.mark.parametrize("method", ["ep", "inla"])


@cache
def fitted(data, model, method, covariate=None):
    net = nk.read(shared(f"data/{data}.csv"))
    vague, sd = nk.Normal(0, 1000**0.5), nk.Uniform(0, 2 if data == "stroke" else 5)
    return nk.fit(
        net.drop_missing(covariate) if covariate else net,
        order=net.to_frame().sort_values("code")["treatment"].unique(),
        reference="No contact" if data == "smoking" else "Placebo",
        covariates=[covariate] if covariate else [],
        inconsistency=nk.Jackson(designs="design") if model == "jackson" else None,
        priors=nk.Priors(effect=vague, slope=vague, tau=sd, kappa=sd),
        method=method,
    )


def assert_near(ours, printed, column):
    miss = min(abs(ours[column] - printed[source][column]) for source in ("mcmc", "inla"))
    assert miss <= 0.15 * ours["sd"], printed


@METHODS
def test_table_1(method):
    for printed in TABLES["table1"]:
        ours = fitted("senn_diabetes", printed["model"], method).heterogeneity()
        for column in ("lower", "median", "upper"):
            assert_near(ours.loc[printed["parameter"]], printed, column)


@METHODS
@pytest.mark.parametrize(("table", "data"), [(2, "senn_diabetes"), (3, "smoking"), (5, "stroke")])
def test_inconsistency_effects(table, data, method):
    terms = fitted(data, "jackson", method).inconsistency()
    terms = terms.set_index(["design", "treatment", "versus"])
    assert len(terms) == len(TABLES[f"table{table}"])
    for printed in TABLES[f"table{table}"]:
        ours = terms.loc[str(printed["design"]), printed["treatment"], printed["versus"]]
        assert_near(ours, printed, "mean")
        assert_near(ours, printed, "sd")


@METHODS
def test_table_4(method):
    for printed in TABLES["table4"]:
        fit = fitted("stroke", printed["model"], method, printed.get("covariate"))
        if printed.get("treatment"):
            ours = fit.relative_effects().set_index("treatment").loc[printed["treatment"]]
        elif printed["parameter"] == "slope":
            ours = fit.slopes().iloc[0]
        else:
            ours = fit.heterogeneity().loc[printed["parameter"]]
        assert_near(ours, printed, "median")


@pytest.mark.parametrize(
    ("data", "model", "covariate", "printed"),
    [
        ("senn_diabetes", "consistency", None, -28.82),
        ("senn_diabetes", "jackson", None, -28.27),
        ("smoking", "consistency", None, 326.56),
        ("smoking", "jackson", None, 326.62),
        ("stroke", "consistency", None, 283.05),
        ("stroke", "jackson", None, 283.72),
        ("stroke", "consistency", "age", 271.31),
        ("stroke", "jackson", "age", 272.05),
    ],
)
def test_dic_with_the_likelihood_s_constant_added_back(data, model, covariate, printed):
    fit = fitted(data, model, "ep", covariate)
    arms = fit.bound.net.values
    if "mean" in arms:
        saturated = stats.norm.logpdf(0, scale=arms["se"])
    else:
        saturated = stats.binom.logpmf(arms["events"], arms["n"], arms["events"] / arms["n"])
    # The paper plugs in the mean predictor, not the mean fitted value, which is worth up to 1.2.
    ours = fit.goodness_of_fit()["DIC"] - 2 * saturated.sum()
    assert ours == pytest.approx(printed, abs=1.2 + 0.3)
