"""What a parameter is, and what was left out, are values: no label or note can change them."""

from dataclasses import fields, replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import nmakit as nk
from nmakit.headers.vocabulary import MEASURE_OF, RATIO_MEASURES
from nmakit.model.inconsistency import KINDS
from nmakit.model.measures import MEASURES
from nmakit.model.measures.hazard_ratio import HAZARD_RATIO
from nmakit.model.parameters import Role
from nmakit.settings.types import ContrastMeasure, InconsistencyName, MeasureName


def with_treatment_left_out(name):
    """Its only study has no events."""
    return nk.read(
        pd.DataFrame(
            {
                "study": [1, 1, 2, 2, 3, 3],
                "treatment": ["A", "B", "A", "B", "A", name],
                "events": [5, 9, 7, 12, 0, 0],
                "n": 50,
            }
        )
    )


ASKING_FOR = {
    "versus": lambda net, name: nk.fit(net).relative_effects(name),
    "absolute": lambda net, name: nk.fit(net).absolute_effects(0.2, name),
    "ranks": lambda net, name: nk.fit(net).ranks("lower", treatments=["A", name]),
    "reference": lambda net, name: nk.fit(net, reference=name),
    "order": lambda net, name: nk.fit(net, order=["A", name]),
    "split": lambda net, name: nk.fit(net, inconsistency=nk.NodeSplit("A", name)),
}


@pytest.mark.parametrize("ask", ASKING_FOR.values(), ids=ASKING_FOR)
def test_only_a_treatment_that_was_left_out_is_said_to_be(ask):
    net = with_treatment_left_out("Drug C")
    with pytest.raises(nk.ModelError, match=r"Drug C is only in studies.*3 had no events"):
        ask(net, "Drug C")
    for part_of_the_note in "N", "other study", "Drug", "C":
        with pytest.raises(nk.ModelError, match="is not one of the treatments"):
            ask(net, part_of_the_note)


@pytest.mark.parametrize("name", ["mean", "common", "tau[x]"])
def test_a_treatments_name_makes_no_parameter(name):
    net = nk.simulate(studies=8, treatments=2, covariate=True).rename_treatments({"T2": name})
    priors = nk.Priors(slope=nk.Normal(0, 1))
    fit = nk.fit(net, reference="T1", covariates=["x"], interaction="independent", priors=priors)
    expected = [f"d[{name}]", f"beta[x, {name}]", "tau"]
    assert list(fit.draws(5)) == expected
    assert list(fit.to_jags().nodes) == expected


def with_covariate(name):
    frame = nk.simulate(studies=15, treatments=3, covariate=True).to_frame()
    return nk.read(frame.rename(columns={"x": name}))


@pytest.mark.parametrize("ask", [nk.fit, nk.check_consistency, nk.power])
def test_a_slope_cannot_pass_for_the_effect(ask):
    """The tables of splits name each quantity "effect", or else by its covariate."""
    with pytest.raises(nk.ModelError, match="rename that column"):
        ask(with_covariate("effect"), reference="T1", covariates=["effect"])


@pytest.mark.parametrize("name", ["baseline", "slope", "tau", "both"])
@pytest.mark.parametrize("kind", [None, nk.NodeSplit("T2", "T3"), nk.Jackson(on="both")], ids=str)
def test_a_covariates_name_changes_no_result(name, kind):
    def far_effects(column):
        model = {"reference": "T1", "effects": "fixed", "inconsistency": kind}
        fit = nk.fit(with_covariate(column), covariates=[column], **model)
        return fit.relative_effects("all", at={column: 5})

    pd.testing.assert_frame_equal(far_effects(name), far_effects("x"))


@pytest.mark.parametrize(
    "keywords",
    [
        {"interaction": "exchangeable", "effects": "fixed"},
        {"inconsistency": nk.NodeSplit("T1", "T2", separate_tau=True)},
        {"inconsistency": nk.UnrelatedMeans()},
        {"inconsistency": nk.DesignByTreatment("slope")},
        {"inconsistency": nk.Jackson(on="both"), "effects": "fixed"},
    ],
    ids=str,
)
def test_the_model_knows_every_column_of_the_draws(keywords):
    net = nk.simulate(studies=15, treatments=3, covariate=True)
    fit = nk.fit(net, reference="T1", covariates=["x"], **keywords)
    assert list(fit.draws(5)) == list(fit.bound.parameters)
    assert set(fit.to_jags().nodes) == set(fit.bound.parameters)


def test_cut_points_are_found_wherever_they_are_among_the_hyperparameters():
    net = nk.simulate(studies=6, treatments=2, outcome="ordered", categories=4)
    bound = nk.fit(net, effects="fixed").bound
    first, eta = bound.lgm.likelihood, np.zeros((1, len(net.study)))
    moved = replace(first, gaps=(2, 1))
    fitted = moved.fitted(eta, np.array([[9.0, 0.7, 0.5]]))[:, 0, 0]
    assert fitted == pytest.approx(np.diff([0, *ndtr([0, 0.5, 1.2]), 1]))
    assert [bound.hypers[k] for k in first.gaps] == bound.hypers_of(Role.CUT_GAP)


@pytest.mark.parametrize("declared", [True, False])
def test_standardised_means_have_no_baseline_risk_however_the_measure_is_chosen(declared):
    frame = nk.simulate(studies=6, treatments=2, outcome="continuous").to_frame()
    net = nk.read(frame, measure="SMD" if declared else None)
    with pytest.raises(nk.ModelError, match="share no baseline"):
        nk.fit(net, reference="T1", baseline_risk=True, measure=None if declared else "SMD")


@pytest.mark.parametrize("multi_arm", [0, 1])
def test_a_fit_and_the_check_agree_on_whether_the_order_matters(multi_arm):
    """The baseline rule differs from the symmetric one only in multi-arm trials."""
    net = nk.simulate(studies=20, treatments=4, multi_arm=multi_arm / 3, seed=1)
    splits = nk.check_consistency(net, rule="baseline").models.query("model == 'node-split'")
    assert splits["depends_on_order"].any() == bool(multi_arm)
    for row in splits.itertuples():
        fit = nk.fit(net, inconsistency=nk.NodeSplit(row.treatment, row.versus, rule="baseline"))
        assert ("Order" in repr(fit)) == row.depends_on_order


def test_a_baseline_is_pooled_on_any_link(monkeypatch):
    """Unlike the logit, this link does not take a risk of one half to 0."""
    cloglog = replace(HAZARD_RATIO, name="OR", takes_time=False)
    monkeypatch.setattr("nmakit.model.measures.MEASURES", (cloglog,))
    net = nk.simulate(studies=20, treatments=2, patients=5000, baseline=0.3, baseline_sd=0, tau=0)
    risks = nk.fit(net, reference="T1").absolute_effects()["median"]
    assert risks.iloc[0] == pytest.approx(0.3, abs=0.01)


def test_an_edit_renews_just_the_notes_that_follow_from_the_data():
    arms = {"study": [1, 1, 2, 2, 3, 3], "treatment": ["A", "B", "A", "B", "C", "D"]}
    net = nk.read(pd.DataFrame(arms | {"events": [11, 19] * 3, "n": 50}), allow_disconnected=True)
    assert {note.code for note in net.notes} >= {"disconnected", "duplicate-studies"}
    other = nk.Note("disconnected", "A note of another origin, with the same code.")
    once = replace(net, notes=(*net.notes, other)).drop_studies("2")
    assert "duplicate-studies" not in [note.code for note in once.notes]
    assert [note for note in once.drop_studies("3").notes if note.code == other.code] == [other]


def test_the_names_that_load_without_numpy_match_what_is_registered():
    assert {each.name for each in MEASURES} == set(get_args(MeasureName))
    readable = [each for each in MEASURES if each.name in get_args(ContrastMeasure)]
    assert {each.name for each in readable if each.ratio} == set(RATIO_MEASURES)
    assert set(MEASURE_OF.values()) <= set(get_args(MeasureName))
    assert set(KINDS) == set(get_args(InconsistencyName))
    assert {each.name for each in fields(nk.Priors)} == set(Role) - {Role.MEAN_SLOPE}


@pytest.mark.parametrize("on", ["effect", "slope", "both"])
@pytest.mark.parametrize("at", [None, {"x": 1.0}])
def test_a_report_predicts_just_where_effects_vary(on, at, tmp_path):
    """Inconsistency in the slopes alone adds nothing at the centre."""
    net = nk.simulate(studies=15, treatments=3, covariate=True)
    model = {"reference": "T1", "covariates": ["x"], "effects": "fixed"}
    fit = nk.fit(net, inconsistency=nk.Jackson(on=on), **model)
    nk.report(fit, tmp_path / "report.json", at=at, skip=["consistency"])
    predicts = '"prediction"' in (tmp_path / "report.json").read_text()
    assert predicts == (on != "slope" or at is not None)
