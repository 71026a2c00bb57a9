"""Donegan's Tables 2 to 7, netmeta's between-designs Q, and other published models."""

import json
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from consistency.least_squares import Oracle
from netmeta.contrasts import pairwise_contrasts
from shared_files import shared

import nmakit as nk

TESTS = Path(__file__).parents[1]
PAPER = json.loads((TESTS / "papers/donegan2019.json").read_text())
NETMETA = json.loads((TESTS / "netmeta/between_designs.json").read_text())["networks"]
VAGUE = nk.Normal(0, 100_000**0.5)
PAPERS_MODEL = {
    "reference": "Artesunate",
    "covariates": ["age"],
    "measure": "OR",
    "priors": nk.Priors(effect=VAGUE, slope=VAGUE, tau="uniform(0, 10)", slope_sd="uniform(0, 2)"),
}
MODELS = {"1": "consistency", "2": "node-split", "3": "unrelated-means"}
ON = {"1": "both", "2": "effect", "3": "slope"}
SMOKING = ["No contact", "Self-help", "Individual counselling", "Group counselling"]


@cache
def malaria():
    return nk.check_consistency(
        nk.read(shared("data/malaria.csv")), effects="fixed", **PAPERS_MODEL
    )


@cache
def fabricated(number):
    return nk.check_consistency(
        nk.example(f"fabricated{number}"),
        effects="fixed",
        interaction="independent",
        centre={"age": 0},
        **PAPERS_MODEL,
    )


def only(table, **wanted):
    for column, value in wanted.items():
        table = table if value is None else table[table[column] == value]
    assert len(table) == 1
    return table.iloc[0]


def pair(printed):
    return {side: printed.get(side) for side in ("treatment", "versus")}


def on(printed):
    return ON.get(printed["model"][2:3])


def model_row(check, printed):
    return only(check.models, model=MODELS[printed["model"][0]], on=on(printed), **pair(printed))


def pooled(fit, printed):
    table = fit.relative_effects("all") if printed["quantity"] == "effect" else fit.slopes("all")
    return list(only(table, **pair(printed))[["median", "lower", "upper"]])


def split(check, printed):
    quantity = "effect" if printed["quantity"] == "effect" else "age"
    row = only(check.splits, on=on(printed), quantity=quantity, **pair(printed))
    return [row[printed["evidence"] + end] for end in ("", "_lower", "_upper")], row.p


def fit_of(check, printed):
    if printed["model"][0] == "1":
        return check.fit
    return check.fit.refit(inconsistency=nk.UnrelatedMeans(on=on(printed)))


def as_printed(printed):
    tolerance = 0.01 if printed["quantity"] == "effect" else 0.001
    return pytest.approx([printed[end] for end in ("median", "lower", "upper")], abs=tolerance)


def rests_on_two_trials(printed):
    """The entries of model 2.1c whose Monte Carlo error is large."""
    weak = {"Artemether": "direct", "Quinine": "indirect"}[printed["treatment"]]
    with_artesunate = printed["model"] == "2.1c" and printed["versus"] == "Artesunate"
    return with_artesunate and printed["evidence"] in (weak, "difference")


@cache
def malaria_closed_form(treatment):
    letters = {"Artesunate": "A", "Artemether": "B", "Quinine": "C"}
    rows = pd.read_csv(shared("data/malaria.csv"))
    arms = rows.assign(
        treatment=rows.treatment.map(letters),
        mean=rows["diff"].fillna(0),
        se=rows.se.where(rows["diff"].notna(), 0),
    )
    return Oracle(arms, ("A", letters[treatment]), covariates=["age"])


@pytest.mark.parametrize("printed", PAPER["table2"])
def test_table_2(printed):
    row = model_row(malaria(), printed)
    for name in "residual_deviance", "pD", "DIC":
        assert row[name] == pytest.approx(printed[name], abs=0.1)


@pytest.mark.parametrize("printed", PAPER["table3"])
def test_table_3(printed):
    if printed["evidence"] == "all":
        fit = malaria().split_fit(printed["treatment"], printed["versus"], on(printed))
        assert pooled(fit, printed) == as_printed(printed)
        return
    found, p = split(malaria(), printed)
    if rests_on_two_trials(printed):
        oracle = malaria_closed_form(printed["treatment"])
        design = "".join(oracle.model)
        sides = {"direct": (design,), "indirect": ("",), "difference": (design, "")}
        quantity = "effect" if printed["quantity"] == "effect" else "age"
        mean, sd = oracle.estimate(quantity, design[1], "A", *sides[printed["evidence"]])
        printed = printed | {"median": mean, "lower": mean - 1.96 * sd, "upper": mean + 1.96 * sd}
    assert found == as_printed(printed)
    assert p == pytest.approx(printed.get("p", p), abs=0.02)


@pytest.mark.parametrize("printed", PAPER["table4"])
def test_table_4(printed):
    assert pooled(fit_of(malaria(), printed), printed) == as_printed(printed)


def depends_on_the_unlisted_ages(printed):
    return printed["model"] == "1a" and printed["dataset"] > 2


@pytest.mark.parametrize("printed", PAPER["table5"])
def test_table_5(printed):
    row = model_row(fabricated(printed["dataset"]), printed)
    for name in ["pD"] if depends_on_the_unlisted_ages(printed) else ["pD", "DIC"]:
        assert row[name] == pytest.approx(printed[name], abs=0.1)


def test_the_estimates_of_tables_6_and_7():
    for printed in PAPER["table6"] + PAPER["table7"]:
        if depends_on_the_unlisted_ages(printed):
            continue
        check = fabricated(printed["dataset"])
        if "evidence" in printed:
            found, p = split(check, printed)
            assert p == pytest.approx(printed.get("p", p), abs=0.02)
        else:
            found = pooled(
                check.fit if printed["model"] == "1a" else check.unrelated_means, printed
            )
        tolerance = 0.01 if printed["quantity"] == "effect" else 0.001
        assert found[0] == pytest.approx(printed["median"], abs=tolerance)


@pytest.mark.parametrize(("number", "scenario"), [(1, "A"), (2, "B"), (3, "D"), (4, "C")])
def test_the_four_conclusions(number, scenario):
    check = fabricated(number)
    assert check.verdict == ("inconsistent" if number > 2 else "not detected")
    assert list(check.scenarios.query("versus == 'Artesunate'").scenario) == [scenario] * 2
    assert (check.models.query("model == 'node-split' and on == 'both'").delta_DIC < -3).all() == (
        number > 2
    )


def test_design_by_treatment_on_a_triangle_is_the_split_without_the_reference():
    check = malaria()
    for relaxed in ON.values():
        design = only(check.models, model="design-by-treatment", on=relaxed)
        own = only(check.models, on=relaxed, treatment="Quinine", versus="Artemether")
        assert design["DIC"] == pytest.approx(own["DIC"], abs=1e-6)


def test_unrelated_means_depend_on_the_order_and_say_so():
    kind = nk.UnrelatedMeans(on="slope")
    swapped = malaria().fit.refit(order=["Quinine", "Artemether"], inconsistency=kind)
    assert swapped.goodness_of_fit()["DIC"] == pytest.approx(29.40, abs=0.01)
    assert only(malaria().models, model="unrelated-means", on="slope").depends_on_order
    assert malaria().verdict == "not detected"


def test_the_papers_choice_among_six_models():
    comparison = nk.compare_models(nk.read(shared("data/malaria.csv")), **PAPERS_MODEL)
    dic = comparison.table.DIC
    assert len(dic) == 6
    assert [dic.min(), dic.max()] == pytest.approx([24.93, 26.76], abs=0.1)
    model = comparison.chosen.model
    assert (model.effects, model.interaction) == ("fixed", "common")


@pytest.mark.parametrize("priors", [None, nk.Priors(effect=nk.Normal(0, 1000))])
@pytest.mark.parametrize("path", NETMETA)
def test_netmetas_between_designs_q(path, priors):
    net = nk.read(pairwise_contrasts(shared(path)))
    kind = nk.DesignByTreatment()
    fit = nk.fit(net, effects="fixed", inconsistency=kind, priors=priors)
    test, expected = fit.global_test(), NETMETA[path]
    assert test.df == len(fit.inconsistency()) == expected["df"]
    assert [test.statistic, test.p] == pytest.approx([expected["Q"], expected["p"]], rel=1e-5)


@pytest.mark.parametrize("method", ["ep", "inla"])
@pytest.mark.parametrize("path", ["data/smoking.csv", "data/baker2009.csv"])
def test_arms_without_events_cost_no_degree_of_freedom(path, method):
    fit = nk.fit(nk.read(shared(path)), method=method, inconsistency=nk.DesignByTreatment())
    assert fit.global_test().df == NETMETA[path]["df"]


def records(dataset, model, quantity):
    everything = json.loads(shared("reference/published.json").read_text())
    found = [
        each
        for each in everything
        if (each["dataset"], each["quantity"]) == (dataset, quantity) and model in each["model"]
    ]
    assert found
    return found


def by_code(name):
    rows = pd.read_csv(shared(f"data/{name}.csv"))
    return list(rows.sort_values("code").treatment.unique())


MULTINMA = nk.Priors(effect=nk.Normal(0, 100), tau=nk.HalfNormal(5))


@cache
def thrombolytics():
    net = nk.read(shared("data/thrombolytics.csv"))
    order = by_code("thrombolytics")
    return nk.check_consistency(net, effects="fixed", order=order, rule="baseline", priors=MULTINMA)


def same_fit(found, record):
    """pD moves by about 1 between plugging in mean fitted values, as we do, and mean logits."""
    for name, value in record["values"].items():
        tolerance = 0.75 if name == "residual_deviance" else 1.5
        assert found[name] == pytest.approx(value, abs=tolerance), (name, pair(record))


def same_summary(found, record):
    """Within Monte Carlo error, and the rounding of two decimals."""
    for name in {"mean", "sd", "lower", "median", "upper"} & set(record["values"]):
        tolerance = 0.005 + 0.1 * found["sd"]
        assert found[name] == pytest.approx(record["values"][name], abs=tolerance), (name, record)


def test_thrombolytics_splits():
    published = records("thrombolytics", "node splitting", "node split")
    assert len(published) == len(thrombolytics().splits) == 14
    for record in published:
        row, values = only(thrombolytics().splits, **pair(record)), record["values"]
        means = thrombolytics().split_fit(row.treatment, row.versus).split()["mean"]
        sides = zip(
            ("dir", "ind", "omega"), ("direct", "indirect", "difference"), means, strict=True
        )
        for theirs, ours, mean in sides:
            sd = values[f"{theirs}_sd"]
            expected = pytest.approx([values[f"{theirs}_mean"], sd], abs=0.002 + 0.08 * sd)
            assert [mean, row[f"{ours}_sd"]] == expected, record
        assert row.p == pytest.approx(values["p_value"], abs=0.02)
    for record in records("thrombolytics", "node splitting", "model fit"):
        same_fit(only(thrombolytics().models, **pair(record)), record)


def test_thrombolytics_conclusion_names_the_known_disagreement():
    check = thrombolytics()
    detected = check.evidence[check.evidence.detected]
    assert [tuple(row) for row in detected[["treatment", "versus"]].values] == [
        ("ASPAC", "Acc t-PA")
    ]
    assert "ASPAC vs Acc t-PA" in check.conclusion
    assert set(check.studies.study[:2]) == {"Study 44", "Study 45"}


def test_thrombolytics_unrelated_means():
    fit = thrombolytics().unrelated_means
    same_fit(fit.goodness_of_fit(), *records("thrombolytics", "unrelated", "model fit"))
    for record in records("thrombolytics", "unrelated", "relative effect"):
        same_summary(only(fit.inconsistency(), **pair(record)), record)


def unrelated(name, order, priors):
    net = nk.read(shared(f"data/{name}.csv"))
    return nk.fit(net, order=order, priors=priors, inconsistency=nk.UnrelatedMeans())


def test_smoking_unrelated_means():
    fit = unrelated("smoking_tsd", SMOKING, MULTINMA)
    same_summary(fit.heterogeneity().loc["tau"], *records("smoking_tsd", "unrelated", "tau"))
    same_fit(fit.goodness_of_fit(), *records("smoking_tsd", "unrelated", "model fit"))


def test_two_arm_smoking_unrelated_means():
    arms = pd.read_csv(shared("data/smoking_twoarm.csv"))
    scale = pairwise_contrasts(shared("data/smoking_twoarm.csv")).TE.abs().max()
    assert arms.groupby("study").size().max() == 2
    priors = nk.Priors(effect=nk.Normal(0, 15 * scale), tau=nk.Uniform(0, scale))
    fit = unrelated("smoking_twoarm", SMOKING, priors)
    same_summary(fit.heterogeneity().loc["tau"], *records("smoking_twoarm", "unrelated", "tau"))
    for record in records("smoking_twoarm", "unrelated", "relative effect"):
        same_summary(only(fit.inconsistency(), **pair(record)), record)


def test_social_anxiety_unrelated_means():
    fit = unrelated("social_anxiety", by_code("social_anxiety"), MULTINMA)
    same_fit(fit.goodness_of_fit(), *records("social_anxiety", "unrelated", "model fit"))
