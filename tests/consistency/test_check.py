"""What a check runs, what it reports, and what it concludes."""

import pickle
import re
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from consistency import least_squares as ls
from scipy.special import chdtrc, ndtr, ndtri
from shared_files import INPUTS, TRIALS, require

import nmakit as nk
from validation.fabricated import fabricated

ARMS = ls.trials()
AGE = {"reference": "Artesunate", "covariates": ["age"]}
NUMBERS = ["direct", "indirect", "difference", "difference_sd", "p"]
ALL_MODELS = {"consistency", "node-split", "unrelated-means", "design-by-treatment", "jackson"}


def check_file(name, **keywords):
    return nk.check_consistency(nk.read(INPUTS / name), reference="Placebo", **keywords)


def pairs(check):
    return {"-".join(sorted(pair)) for pair in check.splits[["treatment", "versus"]].values}


def never_claims_consistency(check):
    assert not re.search(r"\bconsistent", check.conclusion)


def lines(slopes, ages, se=0.05, effects=(0, 0, 0)):
    """Trials of B vs A, C vs A and C vs B that lie exactly on these lines."""
    rows = []
    for pair, effect, slope, own in zip(("AB", "AC", "BC"), effects, slopes, ages, strict=True):
        for k, age in enumerate(own):
            rows.append((f"{pair}{k}", pair[0], 0, se, age))
            rows.append((f"{pair}{k}", pair[1], effect + slope * age, se, age))
    return nk.read(pd.DataFrame(rows, columns=["study", "treatment", "mean", "se", "age"]))


def check_lines(*args, **keywords):
    net = lines(*args, **keywords)
    return nk.check_consistency(net, reference="A", covariates="age", effects="fixed")


@cache
def full():
    return nk.check_consistency(nk.read(ARMS), reference="A", covariates=["age"])


def test_the_tables_have_a_row_for_each_model_and_quantity():
    check = full()
    counts = check.models.model.value_counts().to_dict()
    assert counts == dict.fromkeys(("consistency", "jackson"), 1) | {
        "node-split": 5 * 3,
        "unrelated-means": 3,
        "design-by-treatment": 3,
    }
    rows = check.splits.groupby(["on", "quantity"]).size().to_dict()
    assert rows == dict.fromkeys(
        [("both", "effect"), ("both", "age"), ("effect", "effect"), ("slope", "age")], 5
    )
    assert (check.splits.treatment > check.splits.versus).all()
    assert list(check.deviances.columns) == list(check.models.label)
    assert list(check.deviances.sum()) == pytest.approx(list(check.models.residual_deviance))
    assert check.skipped.empty


def test_a_row_is_the_single_model_fitted_by_itself():
    kind = nk.NodeSplit("B", "C", on="slope")
    alone = nk.fit(nk.read(ARMS), reference="A", covariates=["age"], inconsistency=kind)
    which = "treatment == 'C' and versus == 'B' and on == 'slope'"
    row, model = full().splits.query(which).iloc[0], full().models.query(which).iloc[0]
    for fit in alone, full().split_fit("B", "C", "slope"):
        medians = list(fit.split()["median"])
        assert list(row[["direct", "indirect", "difference"]]) == pytest.approx(medians, abs=1e-4)
        assert model["DIC"] == pytest.approx(fit.goodness_of_fit()["DIC"], abs=0.1)


@pytest.mark.parametrize("effects", ["fixed", "random"])
def test_adjusted_p_is_the_closed_test_with_half_the_weight_on_the_global_test(effects):
    check = nk.check_consistency(nk.example("smoking"), effects=effects)
    p, is_global = check.evidence.p.to_numpy(), (check.evidence.model != "node-split").to_numpy()
    closed = np.zeros(len(p))
    for held in map(np.array, list(product([False, True], repeat=len(p)))[1:]):
        weight = np.where(is_global, 1, 1 / max((held & ~is_global).sum(), 1))[held]
        closed[held] = np.maximum(closed[held], min((p[held] / weight * weight.sum()).min(), 1))
    assert list(check.evidence.p_adjusted) == pytest.approx(list(closed))
    assert "design-by-treatment test has 50% of the weight" in check.conclusion


def test_many_splits_do_not_swamp_the_global_test():
    """Each of 15 comparisons is a little off, and none stands out."""
    rows = []
    for a, b in combinations(range(6), 2):
        off = 0.135 * {1: 1, 2: 1, 3: 0, 4: -1, 5: -1}[b - a]
        rows += [(f"{a}{b}", f"T{a}", 0, 0.07), (f"{a}{b}", f"T{b}", off, 0.07)]
    net = nk.read(pd.DataFrame(rows, columns=["study", "treatment", "mean", "se"]))
    check = nk.check_consistency(net, effects="fixed")
    test = check.global_tests.iloc[0]
    assert test.p == pytest.approx(chdtrc(10, 12 * 0.135**2 / (2 * 0.07**2)))
    assert test.p * 16 > 0.05 > test.p_adjusted == pytest.approx(2 * test.p)
    assert check.verdict == "inconsistent"
    assert "no single comparison stands out" in check.conclusion
    z = check.splits.detectable / check.splits.difference_sd
    assert list(ndtr(z + ndtri(0.025 / 15 / 2))) == pytest.approx([0.8] * 15)


def test_one_loop_is_one_test_and_the_detectable_difference_has_its_power():
    ages = [[-1, 1]] * 3
    check = nk.check_consistency(lines((0, 0, 0), ages), effects="fixed")
    assert "for 2 tests" in check.conclusion
    sd = (3 * 2 * 0.05**2 / 2) ** 0.5
    assert list(ndtr(check.splits.detectable / sd - 2.2414)) == pytest.approx([0.8] * 3, abs=0.01)


def test_the_masked_interaction():
    check = nk.check_consistency(nk.example("fabricated4"), **AGE, interaction="independent")
    slopes = check.fit.slopes("all")
    assert ((slopes.lower < 0) & (slopes.upper > 0)).all()
    assert list(check.scenarios.scenario) == ["G"] * 3
    assert check.scenarios.masked.all()
    for words in "masks an interaction with age", "age = 21", "Holm", "share one loop":
        assert words in check.conclusion


@pytest.mark.parametrize(
    ("letter", "slopes", "effects"),
    [
        ("A", (0, 0, 0), (0, 0, 0)),
        ("B", (0, 0.1, 0.1), (0, 0, 0)),
        ("C", (0, -0.1, 0.05), (0, 0, 0)),
        ("D", (0, 0.1, 0.3), (0, 0, 0)),
        ("E", (0, 0, 0), (0, 0, 1)),
        ("F", (0, 0.1, 0.1), (0, 0, 1)),
        ("G", (0, -0.1, 0.05), (0, 0, 1)),
        ("H", (0, 0.1, 0.3), (0, 0, 1)),
    ],
)
def test_the_eight_scenarios(letter, slopes, effects):
    check = check_lines(slopes, [[-5, 0, 5]] * 3, effects=effects)
    assert check.scenarios.query("versus == 'B'").scenario.item() == letter


def test_unequal_slopes_are_not_called_inconsistency():
    check = check_lines((0.01, 0.04, 0.03), [[0, 10, 20, 30]] * 3)
    assert check.splits.p_adjusted.min() < 0.001
    assert check.verdict == "not detected"
    never_claims_consistency(check)


def test_where_only_a_common_slope_gives_a_test_the_conclusion_says_so():
    check = check_lines((0.01, 0.04, 0.03), [[30], [15], [0, 10, 20, 30]])
    assert check.verdict == "inconsistent, or another assumption fails"
    assert "inconsistent, or the slopes are not common" in check.conclusion
    assert not check.scenarios.masked.any()


def test_different_ranges_of_the_covariate_are_named():
    check = check_lines((0, 0, 0), [[0, 5, 10], [0, 5, 10], [40, 45, 50]])
    row = check.coverage.query("versus == 'B'").iloc[0]
    assert list(row["direct_min":"overlap"]) == [40, 50, 0, 10, 0]
    assert "different ranges of age" in check.conclusion
    assert "different ranges" not in check_lines((0, 0, 0), [[0, 5, 10]] * 3).conclusion


def test_a_study_off_the_loop_is_not_indirect_evidence():
    arms = ARMS[ARMS.study.str.match(r"(AB|AC|BC|CD)\d")]
    arms = arms.assign(age=arms.age + 100 * arms.study.str.startswith("CD"))
    check = nk.check_consistency(nk.read(arms), reference="A", covariates="age", effects="fixed")
    assert check.coverage.indirect_max.max() < 100


def test_a_slope_from_one_trial_is_flagged_and_the_effect_is_still_tested():
    net = lines((0, 0, 0), [[0, 5, 10], [0, 5, 10], [8]], effects=(0, 0, 1))
    check = nk.check_consistency(net, covariates="age", interaction="independent", effects="fixed")
    slopes = check.evidence.query("quantity == 'age'")
    assert (slopes.flag == "prior only").all()
    assert slopes.p_adjusted.isna().all()
    assert check.verdict == "inconsistent"
    assert "cannot inform a test of the slope" in check.conclusion
    assert set(check.scenarios.scenario) == {""}


@pytest.mark.parametrize("events", [3, 40, 400])
@pytest.mark.parametrize("priors", [None, nk.Priors(effect=nk.Normal(0, 100))])
def test_a_side_without_events_is_flagged_and_its_split_decides_nothing(events, priors):
    rows = [(f"{a}{b}{k}", t, 90, 900) for a, b in ("AB", "AC") for k in (1, 2) for t in (a, b)]
    rows += [("BC", "B", events, 900), ("BC", "C", 0, 900)]
    net = nk.read(pd.DataFrame(rows, columns=["study", "treatment", "events", "n"]))
    check = nk.check_consistency(net, effects="fixed", priors=priors)
    assert (check.splits.flag != "").all()
    assert not check.evidence.query("model == 'node-split'").detected.any()
    assert "cannot inform a test of the effect" in check.conclusion
    # Three events against none could be chance; the global test can still see more than that.
    assert check.verdict == ("not detected" if events == 3 else "inconsistent")


@pytest.mark.parametrize("effects", ["fixed", "random"])
@pytest.mark.parametrize(
    ("name", "reason"),
    [("07_star_nodesplit.csv", "no loop"), ("08_loop_only_in_multiarm.csv", "multi-arm")],
)
def test_no_loop_cannot_be_assessed(name, reason, effects):
    check = check_file(name, effects=effects)
    assert check.verdict == "cannot be assessed"
    for words in "cannot be assessed", reason, "0 degrees of freedom":
        assert words in check.conclusion
    never_claims_consistency(check)
    assert check.splits.empty and check.global_tests.empty
    assert list(check.splits.columns) == list(full().splits.columns)
    assert set(check.skipped.model) == ALL_MODELS - {"consistency"}
    with pytest.raises(nk.ModelError, match=reason):
        check.fit.refit(inconsistency=nk.DesignByTreatment())


def test_designs_can_disagree_with_nothing_to_split():
    arms = ARMS[ARMS.study.str.match(r"ABC?\d")]
    check = nk.check_consistency(nk.read(arms), effects="fixed")
    assert check.splits.empty
    assert list(check.global_tests.df) == [1]
    assert list(check.skipped.model) == ["node-split"]
    assert "design-by-treatment test" in check.conclusion


@pytest.mark.parametrize(
    "name",
    [
        "layout_tidy.csv",
        "layout_tidy_contrast.csv",
        "02_same_treatment_twice.csv",
        "39_pairwise_negative_arm_variance.csv",
        "42_arm_and_contrast_mixed.csv",
        "57_bom_and_blank_rows.csv",
    ],
)
def test_the_pairs_to_split(name):
    expected = "DrugA-DrugB DrugA-Placebo DrugB-DrugC DrugB-Placebo DrugC-Placebo"
    assert pairs(check_file(name)) == set(expected.split())


def test_a_network_of_multi_arm_trials_only():
    check = check_file("10_all_multiarm.csv", effects="fixed")
    assert pairs(check) == {"DrugA-DrugB", "DrugA-DrugC", "DrugB-DrugC"}
    assert list(check.global_tests.df) == [3]


def test_a_repeated_treatment_is_its_arms_pooled():
    arms = pd.read_csv(INPUTS / "02_same_treatment_twice.csv")
    merged = arms.groupby(["study", "treatment"], as_index=False)[["events", "n"]].sum()
    both = [nk.check_consistency(nk.read(rows), effects="fixed") for rows in (arms, merged)]
    np.testing.assert_allclose(both[0].splits[NUMBERS], both[1].splits[NUMBERS], atol=2e-3)


def by_pair(check, names=None):
    """The splits as the alphabetically later treatment minus the earlier."""
    table = check.splits.replace({"treatment": names or {}, "versus": names or {}})
    turned = table.treatment < table.versus
    table.loc[turned, NUMBERS[:3]] *= -1
    table["pair"] = ["".join(sorted(pair)) for pair in table[["treatment", "versus"]].values]
    return table.set_index(["pair", "on", "quantity"]).sort_index()[[*NUMBERS, "p_adjusted"]]


@pytest.mark.parametrize("covariates", [[], ["age"], ["setting"]])
def test_order_labels_and_reference_change_no_split(covariates):
    keywords = {"covariates": covariates, "interaction": "independent"}
    names = dict(zip("ABCD", "zxyw", strict=True))
    shuffled = ARMS.sample(frac=1, random_state=3).replace({"treatment": names})
    shuffled["study"] = shuffled.study.str[::-1]
    one = nk.check_consistency(nk.read(ARMS), reference="A", **keywords)
    other = nk.check_consistency(nk.read(shuffled), reference="y", **keywords)
    back = {new: old for old, new in names.items()}
    np.testing.assert_allclose(by_pair(one), by_pair(other, back), rtol=2e-3, atol=1e-5)
    tests = [each.global_tests[["statistic", "df"]] for each in (one, other)]
    np.testing.assert_allclose(*tests, rtol=0.01)


@pytest.mark.parametrize("rule", ["symmetric", "baseline"])
@pytest.mark.parametrize("form", [ls.as_contrasts, ls.as_pairs])
def test_arms_contrasts_and_pairwise_rows_agree(form, rule):
    keywords = {"reference": "A", "covariates": "age", "rule": rule}
    arms, other = (nk.check_consistency(nk.read(rows), **keywords) for rows in (ARMS, form(ARMS)))
    np.testing.assert_allclose(by_pair(arms), by_pair(other), rtol=1e-5, atol=1e-8)
    np.testing.assert_allclose(arms.models.delta_DIC, other.models.delta_DIC, atol=1e-5)


def test_units_rescale_the_splits_and_nothing_else():
    scaled = ARMS.assign(mean=ARMS["mean"] * 1e-6, se=ARMS.se * 1e-6, age=ARMS.age * 1e5)
    check = nk.check_consistency(nk.read(scaled), reference="A", covariates=["age"])
    np.testing.assert_allclose(check.evidence.p_adjusted, full().evidence.p_adjusted, rtol=1e-4)
    np.testing.assert_allclose(check.global_tests.p, full().global_tests.p, rtol=1e-4)


def test_the_baseline_rule_is_reported_but_does_not_reach_the_conclusion():
    check = nk.check_consistency(nk.read(ARMS), reference="A", covariates=["age"], rule="baseline")
    assert check.conclusion == full().conclusion
    assert abs(check.splits.difference - full().splits.difference).max() > 0.01
    assert check.models.query("model == 'node-split'").depends_on_order.all()
    assert any("baseline rule" in str(note) for note in check.notes)


def test_separate_tau():
    check = nk.check_consistency(nk.example("smoking"), separate_tau=True)
    splits = check.models.query("model == 'node-split'")
    assert splits[["tau[direct]", "tau[indirect]"]].notna().all(axis=None)


def grouped(**keywords):
    """Consistent trials in which B and C differ, and D is not their sum."""
    truth = ARMS.treatment.map({"A": 0, "B": 1, "C": 3, "D": -2})
    names = {"D": "B + C"}
    arms = ARMS.assign(
        mean=truth, family=ARMS.treatment.map(dict(zip("ABCD", "pqqr", strict=True)))
    )
    net = nk.read(arms.replace({"treatment": names}))
    return nk.check_consistency(net, reference="A", effects="fixed", **keywords)


@pytest.mark.parametrize(
    "keywords",
    [{"classes": "family", "class_effects": "common"}, {"components": True, "inactive": "A"}],
)
def test_a_wrong_grouping_is_not_called_inconsistency(keywords):
    check = grouped(**keywords)
    assert check.splits.p.min() < 0.001
    assert check.verdict == "not detected"
    assert list(check.skipped.model) == ["unrelated-means"]
    assert "classes or components" in check.skipped.reason.item()
    assert check.unrelated_means is None


def test_exchangeable_classes_with_class_slopes():
    check = grouped(classes="family", covariates="age", interaction="class")
    assert set(check.models.model) == ALL_MODELS - {"unrelated-means"}
    assert check.verdict == "not detected"


def test_an_ordered_outcome():
    categories = ["below", "pasi50", "pasi75", "pasi90"]
    rows = []
    for k, (pair, shifted) in enumerate([("AB", 0), ("AC", 0), ("BC", 1)]):
        for t in pair:
            counts = [20, 40, 60, 120] if shifted and t == "C" else [60, 60, 60, 60]
            rows.append((f"S{k}", t, *counts))
    table = pd.DataFrame(rows, columns=["study", "treatment", *categories])
    check = nk.check_consistency(nk.read(table, ordered=categories), effects="fixed")
    assert set(check.models.model) == ALL_MODELS
    assert check.verdict == "inconsistent"
    z = (check.splits.difference / check.splits.difference_sd).iloc[0]
    assert check.global_tests.statistic.item() == pytest.approx(z**2, rel=0.05)


def test_baseline_risk():
    arms = ARMS[ARMS.study.str.match(r"(AB|AC|BC)\d")]
    arms = arms.assign(mean=arms.age / 10 + 2 * (arms.study.str[:2] + arms.treatment == "BCC"))
    check = nk.check_consistency(nk.read(arms), reference="A", baseline_risk=True, effects="fixed")
    assert list(check.skipped.model) == ["unrelated-means"]
    assert check.splits.query("versus == 'B'").difference.item() == pytest.approx(2, abs=0.1)
    assert "or the slope on baseline risk is not common" in check.conclusion


def test_mcmc_agrees():
    require(find_spec("nutpie"), "the mcmc extra")
    net = nk.read(ARMS[ARMS.study.str.match(r"(AB|AC|BC)\d")])
    exact = nk.check_consistency(net, effects="fixed")
    sampled = nk.check_consistency(net, effects="fixed", method="mcmc", draws=2000)
    assert sampled.jackson.model.method == "mcmc"
    error = (sampled.splits.difference - exact.splits.difference) / exact.splits.difference_sd
    assert error.abs().max() < 0.2
    assert sampled.global_tests.statistic.item() == pytest.approx(
        exact.global_tests.statistic.item()
    )


def test_several_jobs_and_pickling_change_nothing():
    from joblib import parallel_config

    with parallel_config(backend="threading"):
        check = nk.check_consistency(nk.read(ARMS), reference="A", covariates=["age"], jobs=2)
    restored = pickle.loads(pickle.dumps(check))
    pd.testing.assert_frame_equal(restored.splits, full().splits)
    assert restored.conclusion == full().conclusion


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"inconsistency": nk.Jackson()}, "takes no inconsistency"),
        ({"rule": "first"}, "rule must be"),
        ({"separate_tau": True, "effects": "fixed"}, "separate_tau needs"),
        ({"covariate": "age"}, "no option covariate"),
        ({"level": 95}, "probability"),
        ({"covariates": "age"}, "Name the reference"),
    ],
)
def test_impossible_requests(keywords, words):
    with pytest.raises(nk.ModelError, match=words):
        nk.check_consistency(nk.read(ARMS), **keywords)


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_the_bundled_files_follow_the_recipe(number):
    with (files("nmakit.data.examples") / f"fabricated{number}.csv").open() as file:
        pd.testing.assert_frame_equal(pd.read_csv(file), fabricated(number))
    assert not nk.example(f"fabricated{number}").notes


@pytest.mark.parametrize(
    ("net", "expected"),
    [
        (lambda: nk.example("fabricated1"), {("fixed", "common")}),
        (
            lambda: lines((0.1, -0.1, -0.2), [[-5, 0, 5]] * 3),
            {("fixed", "exchangeable"), ("fixed", "independent")},
        ),
    ],
)
def test_compare_models_takes_the_simplest_that_fits(net, expected):
    comparison = nk.compare_models(net(), reference=net().treatments[0], covariates="age")
    model = comparison.chosen.model
    assert (model.effects, model.interaction) in expected
    assert comparison.table.query("chosen").delta_DIC.item() < 3


def test_compare_models_without_covariates():
    comparison = nk.compare_models(nk.read(TRIALS / "smoking.csv"))
    assert list(comparison.table.effects) == ["fixed", "random"]
    assert comparison.chosen.model.effects == "random"
    assert comparison.conclusion.startswith("The random-effects model is chosen")
