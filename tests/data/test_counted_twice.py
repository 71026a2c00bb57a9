"""One trial's patients on further rows, which only a remark or a label gives away."""

import pandas as pd
import pytest
from data.checks import CASES, answers, refused, warnings

import nmakit as nk

COUNTS, RATIOS = (pd.read_csv(CASES / f"clean_{kind}.csv") for kind in ("counts", "ratios"))
FIRST = COUNTS["study"] == "Alderby"
FEWER = COUNTS[FIRST].assign(events=lambda t: t["events"] - 2, n=lambda t: t["n"] - 9)


def stack(*tables):
    return pd.concat(tables, ignore_index=True)


def numbers(net):
    return {role: sorted(map(str, values)) for role, values in net.values.items()}


def outcomes(table, **keywords):
    return [numbers(net) for net in answers(table, keywords)]


@pytest.mark.parametrize("header", ["note", "Comments", "Remarks", "set"])
@pytest.mark.parametrize(
    ("main", "other"), [("ITT", "PP"), ("intention-to-treat", "Per protocol analysis")]
)
def test_two_analyses_of_a_trial_are_refused_and_either_can_be_kept(header, main, other):
    remarks = COUNTS["study"].map({"Alderby": main, "Corrow": "open label"})
    table = stack(COUNTS.assign(**{header: remarks}), FEWER.assign(**{header: other}))
    with refused(f"column '{header}'", "count patients twice", "where="):
        nk.read(table)
    wanted = (COUNTS, stack(COUNTS[~FIRST], FEWER))
    assert outcomes(table) == [numbers(nk.read(each)) for each in wanted]


@pytest.mark.parametrize("remark", ["completers", "nach Protokoll"])
def test_only_the_second_analysis_may_have_a_remark(remark):
    table = stack(COUNTS, FEWER.assign(note=remark))
    with refused("column 'note'"):
        nk.read(table)
    assert outcomes(table)[0] == numbers(nk.read(COUNTS))


def test_two_analyses_of_an_effect_are_refused():
    table = stack(RATIOS.assign(note="ITT"), RATIOS[:1].assign(note="PP"))
    with refused("column 'note'"):
        nk.read(table)
    assert outcomes(table)[0] == numbers(nk.read(RATIOS))


def test_no_choice_is_offered_that_would_leave_an_arm_in_twice():
    table = stack(COUNTS, FEWER).assign(note="")
    table.loc[[0, len(COUNTS)], "note"] = "ITT", "PP"
    with refused("fill in 'note'"):
        nk.read(table)
    assert outcomes(table) == []


def test_remarks_on_doses_or_on_different_trials_raise_no_question():
    doses = stack(COUNTS.assign(note="ITT, 10 mg"), FEWER[1:].assign(note="ITT, 20 mg"))
    assert len(nk.read(doses).study) == len(doses)
    years = stack(COUNTS.assign(year=2001, note="ITT"), FEWER.assign(year=2005, note="PP"))
    assert len(nk.read(years).studies) == COUNTS["study"].nunique() + 1


@pytest.mark.parametrize("label", ["NMA", "NMA result", "Network meta-analysis", "MTC (random)"])
def test_a_networks_own_estimate_is_no_trial(label):
    table = stack(RATIOS, RATIOS[:1].assign(study=label))
    assert outcomes(table) == [numbers(nk.read(RATIOS))]


@pytest.mark.parametrize(
    "remark", [" (subgroup: women)", " - diabetes", ", age > 65", "_women", " per protocol"]
)
def test_a_subgroup_beside_its_trial_is_asked_about(remark):
    table = stack(COUNTS, FEWER.assign(study=f"Alderby{remark}"))
    with refused(f"Alderby{remark}", "count patients twice"):
        nk.read(table)
    wanted = (COUNTS, stack(COUNTS[~FIRST], FEWER), stack(COUNTS, FEWER.assign(study="Zed")))
    assert outcomes(table) == [numbers(nk.read(each)) for each in wanted]
    assert "counted twice" in warnings(nk.read(table, columns={"study": "study"}))


def test_two_analyses_named_in_the_labels_are_asked_about():
    table = stack(
        RATIOS.replace("Alderby", "Alderby (ITT)"), RATIOS[:1].assign(study="Alderby (PP)")
    )
    with refused("Alderby (PP)", "count patients twice"):
        nk.read(table)


@pytest.mark.parametrize("rest", [" 2", " (b)", " (study 2)", "-Heart", " and Lee", ", Lee 2003"])
def test_a_sister_trial_is_no_subgroup(rest):
    assert f"Alderby{rest}" in nk.read(stack(COUNTS, FEWER.assign(study=f"Alderby{rest}"))).studies


def test_subgroups_without_their_trial_or_of_other_treatments_are_trials():
    women = FEWER.assign(study="Alderby (women)")
    assert (
        women["study"][0]
        in nk.read(stack(COUNTS.replace("Alderby", "Alderby (men)"), women)).studies
    )
    assert women["study"][0] in nk.read(stack(COUNTS, women.replace("Velotan", "Miradex"))).studies
