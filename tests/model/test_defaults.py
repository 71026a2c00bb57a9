"""The properties that default settings must have, on seeded random networks."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from networks import as_contrasts, as_pairwise, trials

import nmakit as nk

SEEDS = pytest.mark.parametrize("seed", range(3))
OUTCOMES = pytest.mark.parametrize("outcome", ["continuous", "binary", "rate"])
INDEPENDENT = {"covariates": ["age", "setting"], "interaction": "independent"}


def contrasts(fit, names=None, at=None):
    """(mean, sd, lower, median, upper) of every ordered pair, whatever the fit's own order."""
    table = fit.relative_effects(versus="all", at=at).loc[:, :"upper"]
    mirror = table.assign(
        treatment=table["versus"], versus=table["treatment"], lower=-table["upper"],
        upper=-table["lower"], mean=-table["mean"], median=-table["median"],
    )  # fmt: skip
    both = pd.concat([table, mirror]).replace(names or {})
    return both.set_index(["treatment", "versus"]).sort_index().to_numpy()


def assert_same(first, second, tolerance=1e-5):
    assert np.abs((first - second) / first[:, [1]]).max() < tolerance


@SEEDS
@OUTCOMES
@pytest.mark.parametrize("inconsistency", [None, nk.Jackson()])
def test_row_order_arm_order_and_labels_change_nothing(seed, outcome, inconsistency):
    frame = trials(seed, outcome)
    names = dict(zip("ABCDE", ["zinc", "10", "2", "Aloe", "β"], strict=True))
    other = frame.sample(frac=1, random_state=seed).replace({"treatment": names})
    other["study"] = other["study"].str[::-1]
    other["setting"] = other["setting"].replace({"clinic": "zoo"})
    model = {"inconsistency": inconsistency, "covariates": ["age", "setting"]}
    first = nk.fit(nk.read(frame), reference="A", **model)
    second = nk.fit(nk.read(other), reference="zinc", **model)
    back, at = {new: old for old, new in names.items()}, {"age": 50, "setting": "ward"}
    assert_same(contrasts(first, at=at), contrasts(second, back, at))
    np.testing.assert_allclose(first.goodness_of_fit(), second.goodness_of_fit(), atol=1e-4)


@SEEDS
@OUTCOMES
@pytest.mark.parametrize("regression", [{}, INDEPENDENT])
@pytest.mark.parametrize("inconsistency", [None, nk.Jackson(), nk.NodeSplit("A", "B")])
def test_the_reference_changes_no_contrast(seed, outcome, regression, inconsistency):
    net = nk.read(trials(seed, outcome, studies=20))
    first, second = (
        nk.fit(net, reference=name, inconsistency=inconsistency, **regression) for name in "AB"
    )
    assert_same(contrasts(first), contrasts(second))


@SEEDS
@pytest.mark.parametrize("measure", ["MD", "SMD"])
def test_a_constant_added_to_every_mean_changes_nothing(seed, measure):
    frame = trials(seed)
    moved = frame.assign(mean=frame["mean"] + 1e6)
    assert_same(*(contrasts(nk.fit(nk.read(f), measure=measure)) for f in (frame, moved)))


@SEEDS
@pytest.mark.parametrize("factor", [1e-7, 1e5])
@pytest.mark.parametrize("interaction", ["common", "exchangeable", "independent"])
def test_units_only_rescale_the_results(seed, factor, interaction):
    frame = trials(seed)
    scaled = frame.assign(
        mean=frame["mean"] * factor, sd=frame["sd"] * factor, age=frame["age"] * 365
    )
    model = {"reference": "A", "covariates": ["age"], "interaction": interaction}
    first, second = (nk.fit(nk.read(f), **model) for f in (frame, scaled))
    assert_same(contrasts(first), contrasts(second) / factor)
    slopes = [fit.slopes()[["mean", "sd", "upper"]].to_numpy() for fit in (first, second)]
    assert_same(slopes[0], slopes[1] * 365 / factor)


def test_default_priors_have_width_even_when_no_arm_differs():
    frame = trials(0).assign(mean=5.0, se=0.2).drop(columns=["sd", "n"])
    priors = nk.fit(nk.read(frame)).priors().set_index("parameter")["prior"]
    # The scale is the standard error of a contrast, 0.2 * sqrt(2).
    assert priors.to_dict() == {"tau": "HalfNormal(0.2828)", "effect": "Normal(0, 2.828)"}


def test_related_refits_keep_the_scale_and_the_centre():
    net = nk.read(trials(0))
    fit = nk.fit(net, reference="A", covariates=["age"])
    fewer = fit.refit(net.drop_studies("S1", "S2"))
    assert fewer.centre == fit.centre
    assert fewer.priors().equals(fit.priors())


@SEEDS
@pytest.mark.parametrize(
    "inconsistency",
    [None, nk.Jackson(), nk.NodeSplit("A", "B"), nk.NodeSplit("A", "B", rule="baseline")],
)
def test_arms_contrasts_and_pairwise_rows_give_one_answer(seed, inconsistency):
    arms = trials(seed, studies=20)
    sd, vague = nk.HalfNormal(1), nk.Normal(0, 10)
    priors = nk.Priors(effect=vague, slope=vague, tau=sd, kappa=sd)
    model = {"reference": "A", "covariates": ["age"], "inconsistency": inconsistency}
    first, *others = (
        nk.fit(nk.read(frame), priors=priors, **model)
        for frame in (arms, as_contrasts(arms, seed), as_pairwise(arms))
    )
    for other in others:
        assert_same(contrasts(first), contrasts(other))


@SEEDS
def test_nothing_is_dropped_without_a_note_that_names_it(seed):
    frame = trials(seed, "binary")
    extra = {"study": "Quiet", "treatment": ["A", "Rare"], "events": 0, "n": 20}
    everyone = {"study": "Loud", "treatment": ["A", "B"], "events": 9, "n": 9}
    net = nk.read(pd.concat([frame, pd.DataFrame(extra), pd.DataFrame(everyone)]))
    for measure, dropped in {
        "OR": {"Quiet", "Rare", "Loud"},
        "RR": {"Quiet", "Rare"},
        "RD": set(),
    }.items():
        fit = nk.fit(net, measure=measure)
        kept = {*fit.deviances()["study"], *fit.relative_effects()["treatment"], fit.reference}
        assert {*net.studies, *net.treatments} - kept == dropped
        assert all(any(name in str(note) for note in fit.notes) for name in dropped)


@SEEDS
def test_what_the_data_cannot_inform_is_flagged(seed):
    frame = trials(seed, "binary")
    lone = {"study": "Lone", "treatment": ["A", "Once"], "events": 12, "n": 50, "age": 70.0}
    none = {"study": "None", "treatment": ["A", "Never"], "events": [9, 0], "n": 50, "age": 50.0}
    net = nk.read(pd.concat([frame, pd.DataFrame(lone), pd.DataFrame(none)]))
    effects = nk.fit(net, reference="A").relative_effects()
    assert effects.loc[effects["flag"] != "", "treatment"].tolist() == ["Never"]
    fit = nk.fit(net, reference="A", covariates=["age"], interaction="independent")
    slopes = fit.slopes()
    assert slopes.loc[slopes["flag"] != "", "treatment"].tolist() == ["Never", "Once"]
    assert any("slope" in str(note) and "Once" in str(note) for note in fit.notes)
    single = nk.fit(nk.read(frame[frame["study"].isin(["S0"])]))
    assert single.heterogeneity().loc["tau", "flag"] == "prior only"
    assert nk.fit(nk.read(trials(seed, studies=30))).heterogeneity().loc["tau", "flag"] == ""


def test_every_run_gives_the_same_numbers():
    script = (
        "import nmakit as nk; f = nk.fit(nk.example('smoking'), inconsistency=nk.Jackson()); "
        "print(f.relative_effects().to_csv(), f.draws(5, seed=3).to_csv())"
    )
    first, second = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(2))
    assert first == second
    assert b"kappa" in first


def test_the_inconsistency_of_a_design_on_no_loop_is_flagged():
    spur = {"study": "Spur", "treatment": ["A", "Z"], "mean": [0.0, 0.3], "sd": 1.0, "n": 80}
    net = nk.read(pd.concat([trials(0, studies=40), pd.DataFrame(spur)]))
    fit = nk.fit(net, inconsistency=nk.Jackson())
    flags = fit.inconsistency().set_index("treatment")["flag"]
    assert fit.heterogeneity().loc["kappa", "flag"] == ""
    assert flags["Z"] == "prior only"
    assert (flags == "").mean() > 0.5
