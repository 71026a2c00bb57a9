"""All thirty models of Donegan's Table 1 against least squares."""

from functools import cache

import numpy as np
import pytest
from consistency import least_squares as ls
from scipy.special import chdtrc, fdtrc

import nmakit as nk

ARMS = ls.trials()
PRIORS = nk.Priors(
    effect=nk.Normal(0, ls.VAGUE),
    slope=nk.Normal(0, ls.VAGUE),
    tau=nk.Uniform(0, ls.TAU_LIMIT),
    slope_sd=nk.Uniform(0, ls.SLOPE_SD_LIMIT),
)
SPLIT = ("B", "C")
ONS = ("both", "effect", "slope")
ROWS = [(None, "both"), *((model, on) for model in (SPLIT, "unrelated", "design") for on in ONS)]
INTERACTIONS = ("independent", "exchangeable", "common")


@cache
def networks():
    return nk.read(ARMS), nk.read(ls.as_contrasts(ARMS))


def inconsistency(model, on, rule):
    if isinstance(model, tuple):
        return nk.NodeSplit(*model, on=on, rule=rule)
    return model and {"unrelated": nk.UnrelatedMeans, "design": nk.DesignByTreatment}[model](on=on)


def agree(row, expected):
    assert [row.mean, row.sd] == pytest.approx(expected, abs=0.01 * expected[1] + 1e-9)


def compare(model, on, rule="symmetric", **keywords):
    oracle = ls.Oracle(ARMS, model, on, rule=rule, **keywords)
    kind = inconsistency(model, on, rule)
    for net in networks():
        fit = nk.fit(net, reference="A", priors=PRIORS, inconsistency=kind, **keywords)
        figures = fit.goodness_of_fit()
        levels = len(net.studies) * (net.outcome != "contrast")
        error = 0.2 if fit.bound.hypers else 0.001
        assert figures.residual_deviance - levels == pytest.approx(oracle.deviance, abs=error)
        assert figures.pD - levels == pytest.approx(oracle.pD, abs=error)
        if oracle.random:
            assert fit.heterogeneity().loc["tau", "mean"] == pytest.approx(oracle.tau, abs=0.002)
        for row in fit.relative_effects().itertuples():
            agree(row, oracle.estimate("effect", row.treatment, row.versus))
        for row in fit.slopes().itertuples():
            agree(row, oracle.estimate(row.covariate, row.treatment, row.versus))
        if isinstance(model, tuple):
            pair = "".join(model)
            sides = {"direct": (pair,), "indirect": ("",), "difference": (pair, "")}
            for row in fit.split().itertuples():
                agree(row, oracle.estimate(row.quantity, *model[::-1], *sides[row.evidence]))
        if model == "design":
            for row in fit.inconsistency().itertuples():
                design = row.design.replace(" / ", "")
                assert (design, row.treatment) in oracle.terms
                agree(row, oracle.estimate(row.quantity, row.treatment, row.versus, design, ""))


@pytest.mark.parametrize("effects", ["fixed", "random"])
@pytest.mark.parametrize("interaction", INTERACTIONS)
@pytest.mark.parametrize(("model", "on"), ROWS)
def test_one_covariate(model, on, interaction, effects):
    compare(model, on, interaction=interaction, effects=effects, covariates=["age"])


@pytest.mark.parametrize(
    ("interaction", "effects"),
    [("independent", "random"), ("exchangeable", "fixed"), ("common", "random")],
)
@pytest.mark.parametrize(("model", "on"), ROWS)
def test_a_numeric_and_a_categorical_covariate(model, on, interaction, effects):
    compare(model, on, interaction=interaction, effects=effects, covariates=["age", "setting"])


@pytest.mark.parametrize("effects", ["fixed", "random"])
@pytest.mark.parametrize("model", [SPLIT, ("A", "C"), "unrelated", "design"])
def test_no_covariate(model, effects):
    compare(model, "both", effects=effects)


@pytest.mark.parametrize("pair", [SPLIT, ("A", "B"), ("C", "D")])
@pytest.mark.parametrize("on", ONS)
def test_the_baseline_rule(pair, on):
    compare(pair, on, "baseline", effects="fixed", covariates=["age"])


@pytest.mark.parametrize("interaction", ["independent", "common"])
@pytest.mark.parametrize("on", ONS)
def test_the_global_test_is_the_fall_in_squares_whatever_the_priors(on, interaction):
    keywords = {"covariates": ["age", "setting"], "interaction": interaction, "effects": "fixed"}
    null, full = (ls.Oracle(ARMS, model, on, **keywords) for model in (None, "design"))
    q, df = null.plug_in - full.plug_in, round(full.pD - null.pD)
    narrow = nk.Priors(inconsistency=nk.Normal(0, 0.1), slope_inconsistency=nk.Normal(0, 0.001))
    for net, priors in zip(networks(), (None, narrow), strict=True):
        kind = nk.DesignByTreatment(on=on)
        test = nk.fit(
            net, reference="A", inconsistency=kind, priors=priors, **keywords
        ).global_test()
        assert [test.statistic, test.df] == pytest.approx([q, df], abs=1e-3)
        assert test.p == pytest.approx(chdtrc(df, q), rel=1e-3)


def test_the_global_test_of_precise_trials_is_the_f_test():
    arms = ARMS[ARMS.study.str[-1] < "2"].assign(se=1e-3)
    null, full = (ls.Oracle(arms, model) for model in (None, "design"))
    df, residual_df = round(full.pD - null.pD), len(full.y) - round(full.pD)
    f = (null.plug_in - full.plug_in) / df / (full.plug_in / residual_df)
    priors = nk.Priors(effect=nk.Normal(0, ls.VAGUE), tau=nk.LogNormal(-1, 8))
    fit = nk.fit(nk.read(arms), inconsistency=nk.DesignByTreatment(), priors=priors)
    assert fit.global_test().p == pytest.approx(fdtrc(df, residual_df, f), rel=0.03)


def test_terms_that_the_data_cannot_tell_apart_are_no_degrees_of_freedom():
    arms = ARMS[ARMS.study.str.match("AB[0-2]|AC[0-2]|BC0")]
    fit = nk.fit(
        nk.read(arms),
        effects="fixed",
        covariates="age",
        interaction="independent",
        inconsistency=nk.DesignByTreatment(),
    )
    assert (fit.global_test().df, fit.global_test().terms) == (1, 2)


def test_an_informative_prior_shrinks_the_difference_by_the_normal_formula():
    def difference(prior):
        priors = nk.Priors(effect=nk.Normal(0, 1000), inconsistency=prior)
        kind = nk.NodeSplit(*SPLIT)
        return (
            nk.fit(networks()[0], reference="A", effects="fixed", priors=priors, inconsistency=kind)
            .split()
            .iloc[2]
        )

    flat, shrunk = difference(None), difference(nk.Normal(0.1, 0.2))
    precision = flat.sd**-2 + 0.2**-2
    mean = (flat["mean"] / flat.sd**2 + 0.1 / 0.2**2) / precision
    assert [shrunk["mean"], shrunk.sd] == pytest.approx([mean, precision**-0.5], rel=1e-4)


def test_separate_taus_are_those_of_the_two_sides_fitted_apart():
    arms = ARMS[ARMS.study.str.len() == 3]
    direct = arms.study.str.startswith("BC")
    kind = nk.NodeSplit(*SPLIT, separate_tau=True)
    fit = nk.fit(nk.read(arms), reference="A", priors=PRIORS, inconsistency=kind)
    for side, rows in ("direct", direct), ("indirect", ~direct):
        oracle = ls.Oracle(arms[rows], effects="random")
        tau = fit.heterogeneity().loc[f"tau[{side}]", "mean"]
        assert tau == pytest.approx(oracle.tau, abs=0.003)
        (row,) = fit.split().query("evidence == @side").itertuples()
        agree(row, oracle.estimate("effect", "C", "B"))


@pytest.mark.parametrize("on", ONS)
def test_jackson_on_effects_and_slopes(on):
    """With both SDs pinned by their priors, the model is generalised least squares."""
    kappa, kappa_slope = 0.3 * (on != "slope"), 0.02 * (on != "effect")
    priors = nk.Priors(
        effect=nk.Normal(0, 300),
        kappa=nk.Uniform(0.2999, 0.3001),
        kappa_slope=nk.Uniform(0.01999, 0.02001),
    )
    fit = nk.fit(
        networks()[0],
        reference="A",
        effects="fixed",
        covariates="age",
        priors=priors,
        inconsistency=nk.Jackson(on=on),
    )
    age = (ARMS.age - ARMS.groupby("study").age.first().mean()).to_numpy()
    cell = (ARMS.study.str[:-1] + ":" + ARMS.treatment).to_numpy(dtype=str)
    shared = (cell[:, None] == cell) * (kappa**2 + kappa_slope**2 * np.outer(age, age)) / 2
    weight = np.linalg.inv(np.diag(ARMS.se**2) + shared)
    columns = [ARMS.treatment == t for t in "BCD"] + [(ARMS.treatment != "A") * age]
    x = np.column_stack(columns + [ARMS.study == s for s in ARMS.study.unique()]).astype(float)
    covariance = np.linalg.inv(x.T @ weight @ x)
    mean = covariance @ x.T @ weight @ ARMS["mean"].to_numpy()
    for k, row in enumerate(
        [*fit.relative_effects().itertuples(), next(fit.slopes().itertuples())]
    ):
        agree(row, (mean[k], covariance[k, k] ** 0.5))
