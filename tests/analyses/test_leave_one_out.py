import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import nmakit as nk

FLAT = nk.Priors(effect=nk.Normal(0, 1e4))
LIMITS = ["lower", "median", "upper"]


def contrasts(*rows):
    columns = ["study", "treatment", "comparator", "diff", "se", "bias"]
    return nk.read(pd.DataFrame(rows, columns=columns[: len(rows[0])]))


@pytest.mark.parametrize(
    ("outcome", "model"),
    [
        ("binary", {}),
        ("ordered", {"effects": "fixed"}),
        ("rate", {"covariates": "x", "interaction": "independent"}),
        ("contrast", {"inconsistency": nk.Jackson()}),
        ("continuous", {"baseline_risk": True, "effects": "fixed"}),
    ],
)
def test_each_row_is_the_fit_without_that_study(outcome, model):
    net = nk.simulate(studies=14, treatments=3, outcome=outcome, multi_arm=0.3, slope=0.1)
    fit = nk.fit(net, reference="T1", **model)
    table = fit.leave_one_out()
    assert table.study.unique().tolist() == list(net.studies)
    for study in net.studies[::5]:
        own = fit.refit(net.drop_studies(study)).relative_effects()
        gap = table[table.study == study][LIMITS].to_numpy() - own[LIMITS].to_numpy()
        assert np.abs(gap / own[["sd"]].to_numpy()).max() < 0.03


def test_lost_links_treatments_and_references_are_explained():
    net = contrasts(
        ("a", "B", "A", 1, 0.1),
        ("b", "C", "B", 2, 0.1),
        ("c", "D", "C", 3, 0.1),
        ("d", "D", "C", 5, 0.1),
    )
    table = nk.fit(net, reference="A", effects="fixed", priors=FLAT).leave_one_out("all")
    table = table.set_index("study")
    assert table.loc["a", "note"].iloc[0] == "No other study has A."
    assert table.loc["b", "note"].iloc[0] == "The network falls apart into {A, B} and {C, D}."
    assert table.loc["a", "median"].dropna().tolist() == pytest.approx([2, 6, 4], abs=1e-3)
    assert table.loc["b", "median"].dropna().tolist() == pytest.approx([1, 4], abs=1e-3)
    assert ((table.flag != "") == table["median"].isna()).all()


def test_the_only_study():
    fit = nk.fit(contrasts(("a", "B", "A", 1, 0.1)))
    assert fit.leave_one_out().note.tolist() == ["No study is left."]
    assert fit.outliers().p.isna().all()
    assert "no longer be compared" in " ".join(fit.sensitivity("lower").changes.text)


def test_components_bridge_a_lost_study():
    net = contrasts(("a", "A", "P", 1, 0.1), ("b", "B", "P", 2, 0.1), ("c", "A + B", "P", 4, 0.1))
    fit = nk.fit(net, reference="P", components=True, inactive="P", effects="fixed", priors=FLAT)
    row = fit.leave_one_out().query("study == 'c' and treatment == 'A + B'").iloc[0]
    assert row["median"] == pytest.approx(3, abs=1e-3)
    assert "components" in row.note


def test_predictive_checks_have_their_closed_form():
    net = contrasts(("a", "B", "A", 0, 0.2), ("b", "B", "A", 0.2, 0.2), ("c", "B", "A", 1.5, 0.3))
    row = nk.fit(net, reference="A", effects="fixed", priors=FLAT).outliers().iloc[2]
    predictive = norm(0.1, (0.02 + 0.09) ** 0.5)
    assert row.p == pytest.approx(2 * predictive.sf(1.5), rel=0.02)
    assert [row.lower, row.upper] == pytest.approx(predictive.interval(0.95), abs=2e-3)
    assert row.outlier


def test_a_planted_outlier_is_the_only_one_found():
    net = nk.simulate(studies=30, outcome="continuous", multi_arm=0.3, seed=1)
    mean = net.values["mean"] + 2 * (np.arange(len(net.study)) == net.starts[7])
    table = nk.fit(replace(net, values={**net.values, "mean": mean})).outliers()
    assert table.study[table.outlier].tolist() == ["S8"]


def test_sensitivity_names_what_changes_the_conclusion():
    net = contrasts(
        ("a", "B", "A", -2, 0.1, "high"),
        ("b", "B", "A", 0.1, 0.2, "low"),
        ("c", "B", "A", 0.1, 0.2, "low"),
    )
    fit = nk.fit(net, reference="A", effects="fixed", priors=FLAT)
    result = pickle.loads(pickle.dumps(fit.sensitivity("lower", exclude={"bias": "high"})))
    medians = result.table.set_index("analysis")["median"]
    assert medians["Without bias = high"] == pytest.approx(0.1, abs=1e-3)
    assert medians["Without b"] == pytest.approx((-200 + 2.5) / 125, abs=1e-3)
    changed = result.changes.groupby("quantity").analysis.agg(set)
    assert changed["best"] == {"Without bias = high", "Without a"}
    crossed = result.changes.query("what == 'crossed'").analysis
    assert set(crossed) == {"Random effects", "Without bias = high", "Without a"}
    assert changed["effect"] == {*crossed, "Without b", "Without c"}
    assert "Without a" in repr(result)
    with pytest.raises(nk.ModelError, match="Its values are high and low"):
        fit.sensitivity(exclude={"bias": "High risk"})
    with pytest.raises(nk.ModelError, match="would change nothing"):
        fit.sensitivity(priors=nk.Priors(tau=nk.HalfNormal(1)))
