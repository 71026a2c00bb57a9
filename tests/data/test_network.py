"""Editing, describing and doubting a network."""

import pickle
from copy import deepcopy
from functools import partial

import numpy as np
import pandas as pd
import pytest
from data.checks import notes, refused, sample, warnings

import nmakit as nk
from nmakit.data.examples import EXAMPLES
from nmakit.text.natural_order import natural_sort


@pytest.fixture(scope="module")
def net():
    return nk.read(sample("layout_tidy.csv"))


def test_natural_sort():
    expected = ["02", "2", "10", "Drug", "drug", "Drug 5 mg", "drug 10 mg", "Placebo"]
    assert natural_sort(expected[::-1]) == expected
    assert natural_sort([]) == []


def test_dropping_studies_names_them_and_the_treatments_lost(net):
    fewer = net.drop_studies("Fernhow", ["Gorsely", "Hazelby"])
    assert (len(fewer.studies), len(net.studies)) == (5, 8)
    assert "Hazelby were dropped on request. No remaining study has DrugC" in notes(fewer)
    with refused("Did you mean 'Ashmere'"):
        net.drop_studies("ashmer")
    with refused("No study"):
        net.drop_studies(net.studies)


def test_a_dropped_study_takes_its_faults_with_it():
    assert "Cragmoor" in notes(nk.read(sample("19"), drop_studies=["Cragmoor"]))
    assert "DrugX" in notes(nk.read(sample("03"), drop_single_arm=True))
    assert "Birchfen" in notes(nk.read(sample("44"), drop_missing=["age"]))


def test_connected_parts():
    whole = nk.read(sample("01"), allow_disconnected=True)
    assert whole.describe().overview["parts"] == 2
    assert whole.keep_connected("DrugX").treatments == ("DrugX", "DrugY")
    assert not notes(whole.keep_connected("DrugX"), "disconnected")
    assert nk.read(sample("01"), keep_connected="Placebo").treatments == (
        "DrugA",
        "DrugB",
        "Placebo",
    )
    assert len(nk.read(sample("01"), rename={"DrugX": "DrugA"}).treatments) == 4


def test_an_edit_that_cuts_the_network_is_noted_and_cannot_be_fitted(net):
    cut = net.drop_studies("Ashmere", "Birchfen", "Cragmoor", "Dunwold", "Gorsely")
    assert "{DrugA, DrugB} and {DrugC, Placebo}" in notes(cut)
    assert cut.keep_connected().studies == ("Fernhow", "Hazelby")
    with refused("disconnected", error=nk.NmakitError):
        nk.fit(cut)


def test_merging_names_clears_the_doubt_about_them():
    rows = pd.read_csv(sample("layout_tidy.csv"))
    rows.loc[0, "treatment"] = "Placebo_"
    assert "'Placebo' and 'Placebo_'" in warnings(nk.read(rows))
    merged = nk.read(rows).rename_treatments({"Placebo_": "Placebo"})
    assert merged.digest == nk.read(sample("layout_tidy.csv")).digest
    assert "Placebo and Placebo_ were merged as Placebo" in notes(merged)
    assert not warnings(merged)


def test_a_spelling_that_was_merged_can_still_be_renamed():
    net = nk.read(sample("26"), rename={"placebo": "Placebo", "drugc": "DrugC"})
    assert net.digest == nk.read(sample("25")).digest


def test_merging_within_a_trial_keeps_its_arms():
    merged = nk.read(sample("layout_cinema_iv")).rename_treatments({"DrugB": "DrugA"})
    assert len(merged.study) == 17
    assert "4 (DrugA)" in notes(merged, "repeated-treatment")
    assert nk.read(merged.to_frame()).digest == merged.digest


def test_the_digest_sees_numbers_but_not_layout(net):
    assert nk.read(sample("layout_stata")).digest == net.digest
    for column in ("events", "age"):
        changed = net.to_frame()
        changed.loc[:1, column] += 1
        assert nk.read(changed).digest != net.digest


def test_the_digest_ignores_the_order_of_repeated_arms():
    frame = pd.read_csv(sample("02"))
    assert nk.read(frame[::-1]).digest == nk.read(frame).digest


def test_pickling_and_printing(net):
    assert pickle.loads(pickle.dumps(net)).digest == net.digest
    assert "8 studies, 17 arms and 2,036 patients" in repr(net)
    odd = net.rename_treatments({"DrugA": "<u>A</u>"})
    for html in (odd._repr_html_(), odd.describe()._repr_html_()):
        assert "&lt;u&gt;A" in html and "<u>" not in html


def test_describe(net):
    described = net.describe()
    expected = {"comparisons": 5, "designs": 6, "independent_loops": 2, "multi_arm_studies": 1}
    assert described.overview[list(expected)].to_dict() == expected
    assert described.treatments.iloc[2].tolist() == ["DrugC", 3, 82 + 108 + 127, 24 + 27 + 22]
    assert described.comparisons.iloc[0].tolist() == ["DrugA", "DrugB", 2, 557, 43 + 37 + 25 + 21]
    assert described.loops.iloc[0].tolist() == ["DrugA", "DrugB", "Placebo", 5, True]
    ages = described.covariates.set_index(["treatment", "versus"]).loc[("DrugA", "Placebo")]
    assert ages[["studies", "min", "median", "max"]].tolist() == [3, 52, 61, 66]
    assert ages["sd"] == pytest.approx(np.std([52, 61, 66], ddof=1))


def test_describe_loops_gaps_and_levels():
    assert nk.read(sample("08")).describe().loops["checkable"].tolist() == [False]
    assert nk.read(sample("44")).describe().covariates["missing"].sum() == 1
    levels = nk.read(sample("48")).describe().levels.query("treatment + versus == 'DrugAPlacebo'")
    assert levels.set_index("level")["share"].to_dict() == {"clinic": 2 / 3, "hospital": 1 / 3}


@pytest.mark.parametrize(
    ("other", "age", "reason"),
    [
        ("Gorsely", False, "separate places"),
        ("Birchfen", False, "twice"),
        ("Birchfen", True, "age"),
    ],
)
def test_two_trials_under_one_label_are_doubted(other, age, reason):
    rows = pd.read_csv(sample("layout_tidy.csv")).replace({other: "Ashmere"})
    if age:
        rows.loc[(rows["study"] == "Ashmere") & (rows["age"] != 52), "treatment"] = [
            "DrugB",
            "DrugC",
        ]
    doubts = warnings(nk.read(rows if age else rows.drop(columns="age")))
    assert "Ashmere was read as one trial of 4 arms" in doubts and reason in doubts


def test_rows_and_trials_entered_twice_are_doubted():
    rows = pd.read_csv(sample("layout_tidy.csv"))
    assert "Ashmere (Placebo); was a row entered twice" in warnings(
        nk.read(pd.concat([rows[:1], rows]))
    )
    again = pd.concat([rows, rows[:2].assign(study="Copy")])
    assert "Ashmere and Copy have the same numbers" in warnings(nk.read(again))


def test_ordered_counts_must_add_up(read_text):
    text = "study,treatment,n,none,some,all\nS,A,10,5,3,2\nS,B,10,5,5,2"
    with refused("line 3", "add up to 12, but n is 10"):
        read_text(text, ordered=["none", "some", "all"])


def _arrays(net):
    own = [net.study, net.treatment, net.is_contrast, net.starts, net.incidence, net.counts]
    mappings = (net.values, net.attributes, net.covariance)
    return [each for each in own if each is not None] + [a for m in mappings for a in m.values()]


@pytest.mark.parametrize("name", EXAMPLES)
def test_no_array_or_mapping_of_a_network_can_be_changed(name):
    net = nk.example(name)
    copies = [net.drop_studies(net.studies[0]), pickle.loads(pickle.dumps(net, 4)), deepcopy(net)]
    assert {copy.digest for copy in copies[1:]} == {net.digest}
    for each in (net, *copies):
        assert type(each) is nk.Network
        for array in _arrays(each):
            with pytest.raises(ValueError, match="read-only"):
                array[...] = 0
        for mapping in (each.values, each.attributes, each.covariance, each.mixed):
            for change in (partial(mapping.__setitem__, "n", 0), mapping.clear, mapping.update):
                with pytest.raises(TypeError, match="cannot be changed"):
                    change()


def test_frames_made_from_a_network_are_the_users_to_change():
    net = nk.example("bcg")
    before = net.to_frame()
    for frame in (net.to_frame(), pd.DataFrame(net.attributes)):
        assert len(frame) == len(net.study)
        frame.iloc[0] = frame.iloc[-1]
    assert net.to_frame().equals(before)


@pytest.mark.parametrize("word", ["comment", "Note", "remark"])
@pytest.mark.parametrize("ending", ["", "s"])
def test_private_remarks_are_not_described(net, word, ending):
    remarked = nk.read(net.to_frame().assign(**{word + ending: "ask the authors"}))
    assert remarked.describe().levels.empty


@pytest.mark.parametrize("typed", ["mean age", "MEAN AGE", " Mean  age ", "meanage", "Mean age."])
def test_every_call_finds_a_column_by_one_rule(typed):
    aged = nk.read(nk.example("bcg").to_frame().rename(columns={"latitude": "Mean age"}))
    assert set(aged.describe([typed]).covariates["covariate"]) == {"Mean age"}
    assert aged.drop_missing(typed).studies == aged.studies
    fits = [nk.fit(aged, covariates=[k], reference="Unvaccinated") for k in (typed, "Mean age")]
    assert fits[0].slopes()["mean"].tolist() == fits[1].slopes()["mean"].tolist()
