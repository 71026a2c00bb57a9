"""The limits that the data set, the treatments that are ranked, and extrapolation."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import beta, betaprime, norm

import nmakit as nk
from nmakit.results.prediction import prediction
from validation import poor_fit, vague_priors

WIDE = nk.Priors(effect=nk.Normal(0, 100))
FROM_DATA = ["data_lower", "data_median", "data_upper"]


def counts(*studies, size="n"):
    """Each study maps its treatments to (events, size)."""
    rows = [(f"S{s}", t, *arm) for s, arms in enumerate(studies) for t, arm in arms.items()]
    return nk.read(pd.DataFrame(rows, columns=["study", "treatment", "events", size]))


def ranked(fit, **options):
    return set(fit.ranks("lower", n=1000, **options).dropna()["treatment"])


@pytest.mark.parametrize("priors", [nk.Priors(), WIDE])
@pytest.mark.parametrize(("events", "level"), [(1, 0.95), (6, 0.95), (40, 0.8)])
def test_for_one_trial_of_rates_it_is_the_exact_conditional_limit(events, level, priors):
    net = counts({"P": (events, 200), "Y": (0, 100)}, size="exposure")
    fit = nk.fit(net, reference="P", effects="fixed", priors=priors)
    share = beta.ppf((1 + level) / 2, 1, events)  # Clopper and Pearson's, for none of the events.
    row = fit.limits(level=level, exponentiate=True).iloc[0]
    assert np.isnan(row["lower"])
    assert row["upper"] == pytest.approx(2 * share / (1 - share), rel=0.01)
    assert fit.limits("Y", level=level, exponentiate=True)["lower"][0] == pytest.approx(
        1 / row["upper"]
    )


def test_with_random_effects_it_matches_quadrature_and_so_does_a_new_studys():
    level, effect = np.linspace(-15, 5, 801)[:, None], np.linspace(-25, 20, 901)
    control = expit(level) ** 6 * expit(-level) ** 94
    none = (control * expit(-level - effect) ** 100).sum(axis=0) / control.sum()
    tau, score = np.linspace(0.01, 4.99, 250)[:, None], np.linspace(-6, 6, 121)
    weight = norm.pdf(tau) * norm.pdf(score)

    def limit(spread):
        def chance(value):
            return np.average(np.interp(value + spread * tau * score, effect, none), None, weight)

        return brentq(lambda value: chance(value) - 0.025, -10, 10)

    fit = nk.fit(counts({"P": (6, 100), "Y": (0, 100)}), reference="P")
    assert fit.limits()["upper"][0] == pytest.approx(limit(1), abs=0.02)
    assert prediction(fit)["data_upper"][0] == pytest.approx(limit(2**0.5), abs=0.02)


def test_a_tail_that_the_prior_trims_leaves_both_limits_and_a_rank():
    net = counts({"P": (500, 1000), "Y": (1, 1000)}, size="exposure")
    fit = nk.fit(net, reference="P", effects="fixed")
    share = beta.ppf([0.025, 0.975], 1, 500)  # The posterior under a flat prior on the log ratio.
    limits = fit.limits()[["lower", "upper"]].to_numpy()[0]
    assert limits == pytest.approx(np.log(share / (1 - share)), abs=0.06)
    assert fit.relative_effects()["vague"].all()
    assert ranked(fit) == {"P", "Y"}


def test_a_trimmed_tail_leaves_the_estimate_under_flat_priors():
    net = counts({"P": (500, 1000), "Y": (1, 1000)}, size="exposure")
    fit, exact = nk.fit(net, reference="P", effects="fixed"), betaprime(1, 500)
    quantiles, row = exact.ppf([0.025, 0.5, 0.975]), fit.relative_effects(exponentiate=True).iloc[0]
    assert row["flag"] == "flat prior" and not fit.notes
    assert row[FROM_DATA].tolist() == pytest.approx(quantiles, rel=0.06)
    reverse = fit.league().by_cell().set_index(["treatment", "versus"]).loc["P", "Y"]
    assert reverse[FROM_DATA].tolist() == pytest.approx(-np.log(quantiles[::-1]), abs=0.06)
    below = fit.exceedance(0.001)["data_prob_below"][0]
    assert below == pytest.approx(exact.cdf(0.001), abs=0.005)
    rate = fit.absolute_effects(0.5).iloc[1]
    assert rate[FROM_DATA].tolist() == pytest.approx(0.5 * quantiles, rel=0.06)
    assert rate["difference_data_median"] == pytest.approx(rate["data_median"] - 0.5)


def test_a_wide_prior_on_tau_withholds_no_estimate():
    arm = (30, 100)
    net = counts({"P": arm, "A": arm}, {"A": arm, "B": arm}, {"B": arm, "C": arm})
    fit = nk.fit(net, reference="P", priors=nk.Priors(tau=nk.Uniform(0, 5)))
    tau = np.linspace(0, 5, 501)  # Studies on no loop leave its prior as it is.

    def upper(studies, taus):
        sd = np.sqrt(studies * 2 * (1 / 30 + 1 / 70) + taus * tau**2)
        return brentq(lambda x: norm.cdf(x / sd).mean() - 0.975, 0, 50)

    effect, predicted = fit.relative_effects().iloc[-1], fit.prediction().iloc[-1]
    assert effect["flag"] == "flat prior"
    for row, end in (effect, upper(3, 3)), (predicted, upper(3, 4)):
        assert row[FROM_DATA].tolist() == pytest.approx([-end, 0, end], abs=0.15)
    assert "from-prior" not in [note.code for note in fit.notes]
    assert "not estimable" not in repr(fit)


def test_a_warning_that_there_is_no_estimate_gives_the_remedy():
    no_events = nk.fit(counts({"P": (6, 100), "Y": (0, 100)}), effects="fixed")
    one_trial = by_age({"B": [40, 50, 60, 70], "C": [45]}, interaction="independent")
    notes = [note for fit in (no_events, one_trial) for note in fit.notes if note.warning]
    assert {note.code for note in notes} == {"one-sided", "from-prior"}
    assert all("an informative prior" in note.text for note in notes)


def test_a_studys_prediction_has_the_limits_that_the_other_studies_set():
    first, second = {"P": (500, 1000), "Y": (1, 1000)}, {"P": (4e5, 1e6), "Y": (1e3, 1e6)}
    fit = nk.fit(counts(first, second, size="exposure"), reference="P", effects="fixed")
    row = fit.outliers().iloc[1]
    share = beta.ppf([0.025, 0.975], 1, 500)  # The second study's own error is negligible.
    assert row["vague"]
    assert row[["data_lower", "data_upper"]].tolist() == pytest.approx(
        np.log(share / (1 - share)), abs=0.06
    )


def edge(size, seed):
    """Draws of the log odds below which an arm of this size would have had no events."""
    return logit(np.random.default_rng(seed).beta(1, size, 400_000))


def lower_limit(*studies, **model):
    fit = nk.fit(counts(*studies), reference="P", **{"effects": "fixed"} | model)
    assert np.isnan(fit.limits()["upper"][0])
    return fit.limits()["lower"][0]


ALL_OR_NONE = {"P": (0, 30), "A": (30, 30)}


def test_an_all_or_none_trial_has_the_fiducial_limit():
    least = -edge(30, 0) - edge(30, 1)
    assert lower_limit(ALL_OR_NONE) == pytest.approx(np.quantile(least, 0.025), abs=0.1)
    tau, score = np.random.default_rng(2).normal(size=(2, len(least)))
    priors = nk.Priors(tau=nk.HalfNormal(1))
    assert lower_limit(ALL_OR_NONE, effects="random", priors=priors) == pytest.approx(
        np.quantile(least + tau * score, 0.025), abs=0.15
    )


@pytest.mark.parametrize("events", [14, 20])
def test_with_a_second_trial_that_limit_is_conservative_but_not_by_much(events):
    other = -edge(20, 2)
    if events < 20:
        second = logit(np.random.default_rng(3).beta(events, 20 - events, len(other))) + other
    else:
        second = other - edge(20, 3)
    exact = np.quantile(np.maximum(-edge(30, 0) - edge(30, 1), second), 0.025)
    assert exact - 0.7 < lower_limit(ALL_OR_NONE, {"P": (0, 20), "A": (events, 20)}) < exact + 0.05


def test_a_chain_of_one_sided_links_has_the_limit_of_their_sum():
    net = counts({"P": (6, 99), "Y": (0, 99)}, {"Y": (6, 99), "Z": (0, 99)}, size="exposure")
    links = np.log(betaprime(1, 6).rvs((2, 400_000), random_state=0))
    upper = nk.fit(net, reference="P", effects="fixed").limits()["upper"][1]
    assert upper == pytest.approx(np.quantile(links.sum(axis=0), 0.975), abs=0.1)


@pytest.mark.parametrize("seed", [3, 10])
def test_a_wide_prior_against_the_reference_loses_no_limit(seed):
    net, model = vague_priors.sparse_network(seed)
    usual, wide = (
        nk.fit(net, **model, priors=priors).limits("all")[["lower", "upper"]]
        for priors in (nk.Priors(), WIDE)
    )
    pd.testing.assert_frame_equal(usual, wide, atol=0.3)


def test_opposed_one_sided_links_set_no_limit():
    net = counts(
        {"P": (6, 99), "Y": (0, 99)}, {"P": (6, 99), "W": (0, 99)}, {"Y": (6, 99), "Z": (0, 99)}
    )
    fit = nk.fit(net, reference="P", effects="fixed")
    cells = fit.league().table()
    assert cells.loc["Y", "W"] == "not estimable [one-sided]"
    assert cells.loc["Y", "P"].startswith("below")
    assert ranked(fit) == set()
    assert fit.ranks("lower")["flag"].all()


@pytest.mark.parametrize("reference", "ACDE")
def test_the_larger_of_two_clusters_is_ranked_whatever_the_reference(reference):
    arm = (20, 100)
    studies = [{"A": arm, "B": arm}, {"B": arm, "C": arm}, {"C": arm, "D": (0, 100)}]
    fit = nk.fit(counts(*studies, {"D": arm, "E": (10, 100)}), reference=reference)
    assert ranked(fit) == set("ABC")
    assert fit.ranks("lower", treatments=["D", "E"])["flag"].tolist() == ["", ""]


def test_a_component_or_class_can_inform_a_treatment_without_events():
    arm, few = (20, 100), (10, 100)
    net = counts(
        {"P": arm, "A": few}, {"P": arm, "B": few}, {"P": (3, 9), "A+B": (0, 9), "C": (0, 9)}
    )
    assert ranked(nk.fit(net, reference="P")) == {"P", "A", "B"}
    assert ranked(nk.fit(net, components=True, inactive="P")) == {"P", "A", "B", "A+B"}
    frame = net.to_frame()
    frame["family"] = frame["treatment"].map({"P": "none", "A+B": "both"}).fillna("one")
    classes = nk.fit(nk.read(frame), reference="P", classes="family", class_effects="common")
    assert ranked(classes) == {"P", "A", "B", "C"}


def by_age(ages, **model):
    rows = [
        (f"{treatment}{age}", arm, 0.02 * age * (arm != "A"), 0.1, age)
        for treatment, own in ages.items()
        for age in own
        for arm in ("A", treatment)
    ]
    net = nk.read(pd.DataFrame(rows, columns=["study", "treatment", "mean", "se", "age"]))
    return nk.fit(net, reference="A", covariates="age", effects="fixed", **model)


AGES = {"B": [40, 50, 60, 70], "C": [45, 50, 55]}


def test_results_beyond_a_covariates_range_are_flagged_but_printed_and_ranked():
    fit, far = by_age(AGES), {"age": 90}
    for age in 40, 70:
        assert not fit.relative_effects(at={"age": age})["flag"].any()
    tables = [fit.relative_effects(at=far), fit.ranks("lower", far), fit.exceedance(0, at=far)]
    tables += [fit.absolute_effects(0, at=far)[1:], by_age(AGES, centre=far).relative_effects()]
    for table in tables:
        assert set(table["flag"]) == {"extrapolated"}
        assert table.notna().all(axis=None)
    assert fit.league(far).table().loc["B", "A"].startswith("1.8")
    assert "¶ It is extrapolated" in repr(by_age(AGES, centre=far))
    assert not fit.slopes()["flag"].any()


def test_a_contrast_from_which_the_slope_cancels_is_not_extrapolated():
    fit, far = by_age(AGES), {"age": 90}
    assert fit.relative_effects("B", far)["flag"].tolist() == ["extrapolated", ""]
    assert not fit.ranks("lower", far, treatments=["B", "C"])["flag"].any()
    separate = by_age(AGES, interaction="independent")
    assert set(separate.relative_effects("B", far)["flag"]) == {"extrapolated"}


def test_an_independent_slope_has_the_range_of_its_own_studies():
    fit = by_age(AGES, interaction="independent")
    assert fit.relative_effects(at={"age": 65})["flag"].tolist() == ["", "extrapolated"]


def test_a_slope_from_one_trial_gives_no_rank_away_from_that_trial():
    fit = by_age({"B": [40, 50, 60, 70], "C": [45]}, interaction="independent")
    assert ranked(fit, at={"age": 45}) == set("ABC")
    assert ranked(fit, at={"age": 65}) == set("AB")
    assert fit.limits(slope="age").iloc[1][["lower", "upper"]].isna().all()


def test_a_baseline_beyond_the_studies_is_flagged():
    studies = [{"P": (r, 400), "X": (r // 2, 400)} for r in (40, 60, 90, 120, 160, 200)]
    fit = nk.fit(counts(*studies), reference="P", baseline_risk=True, effects="fixed")
    assert [fit.absolute_effects(risk)["flag"][1] for risk in (0.3, 0.8)] == ["", "extrapolated"]
    assert ranked(fit) == {"P", "X"}


@pytest.mark.parametrize("seed", [0, 2, 3, 5, 9, 14, 29, 269, 319, 337, 371])
def test_a_prior_ten_times_as_wide_changes_nothing_that_is_printed(seed):
    for change in vague_priors.changes(seed):
        assert change.meets_target, change


def test_networks_that_fit_seldom_get_the_warning_and_heterogeneous_ones_do():
    assert poor_fit.alarm_rate("rare events", 30, "fixed", 0, 60) <= 0.05
    assert poor_fit.alarm_rate("means", 30, "fixed", 0.3, 10) == 1


@pytest.mark.parametrize(
    ("on", "interaction", "age", "beyond"),
    [
        ("both", "common", 15, [True, False, True]),
        ("both", "common", 32, [False, False, False]),
        ("both", "independent", 32, [False, True, True]),
        ("effect", "common", 15, [False, False, False]),
    ],
)
def test_each_side_of_a_split_is_extrapolated_beyond_its_own_studies(on, interaction, age, beyond):
    # The direct trials' mean ages are 27.3 and 32.3. The others' run from 2.3 to 34.5, but those
    # that inform artemether's own slope end at 31.1.
    split = nk.NodeSplit("Artemether", "Artesunate", on=on)
    model = {"reference": "Artesunate", "covariates": ["age"], "interaction": interaction}
    fit = nk.fit(nk.example("malaria"), **model, effects="fixed", inconsistency=split)
    rows = fit.split(at={"age": age}).query("quantity == 'effect'")
    assert list(rows.flag == "extrapolated") == beyond
