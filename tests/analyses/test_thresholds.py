from dataclasses import replace

import numpy as np
import pytest

import nmakit as nk


def moved(net, row, shift):
    """The data themselves, with a study's arm or a whole comparison moved."""
    arm = (net.treatment == net.treatments.index(row.treatment)).astype(float)
    if hasattr(row, "study"):
        arm *= net.study == net.studies.index(row.study)
    else:
        pair = [net.treatments.index(name) for name in (row.treatment, row.versus)]
        arm = (arm - (net.treatment == pair[1])) / 2 * net.incidence[:, pair].all(axis=1)[net.study]
    if net.outcome == "rate":
        values = {"exposure": net.values["exposure"] * np.exp(-shift * arm)}
    else:
        name = "diff" if net.outcome == "contrast" else "mean"
        values = {name: net.values[name] + shift * arm}
    return replace(net, values={**net.values, **values})


def best(fit):
    means = {fit.reference: 0.0} | dict(fit.relative_effects()[["treatment", "mean"]].to_numpy())
    return min(means, key=means.get)


def assert_thresholds_hold(fit, by, count=3):
    table = fit.thresholds("lower", by)
    assert set(table.best) == {best(fit)}
    for side, successor in ("shift_down", "best_below"), ("shift_up", "best_above"):
        rows = table[np.isfinite(table[side])].sort_values(side, key=np.abs).head(count)
        assert len(rows)
        for row in rows.itertuples():
            shift = getattr(row, side)
            assert best(fit.refit(moved(fit.net, row, 0.98 * shift))) == row.best
            assert best(fit.refit(moved(fit.net, row, 1.02 * shift))) == getattr(row, successor)


@pytest.mark.parametrize(
    ("outcome", "by", "model"),
    [
        ("continuous", "study", {"effects": "fixed"}),
        ("contrast", "comparison", {"effects": "fixed"}),
        ("continuous", "study", {}),
        ("rate", "study", {}),
        ("rate", "comparison", {"covariates": "x"}),
        ("contrast", "comparison", {"inconsistency": nk.Jackson()}),
    ],
)
def test_just_past_a_threshold_changes_the_best_and_just_short_does_not(outcome, by, model):
    net = nk.simulate(studies=12, treatments=4, outcome=outcome, multi_arm=0.3, slope=0.1, seed=3)
    assert_thresholds_hold(nk.fit(net, reference="T1", **model), by)


def test_a_trial_with_a_general_covariance():
    net = nk.simulate(studies=8, treatments=3, outcome="contrast", multi_arm=0.5, seed=1)
    study = int(np.bincount(net.study).argmax())
    variance = np.where(net.study == study, np.nan, net.values["variance"])
    covariance = np.array([[0, 0, 0], [0, 0.02, -0.005], [0, -0.005, 0.03]])
    net = replace(net, values={**net.values, "variance": variance}, covariance={study: covariance})
    for by in "study", "comparison":
        assert_thresholds_hold(nk.fit(net, effects="fixed"), by, count=20)


def test_treatments_with_one_effect_are_best_together():
    net = nk.simulate(treatments=4, outcome="continuous", effects=[0, -0.2, -1, -1])
    classes = np.array(["a", "b", "c", "c"], dtype=object)[net.treatment]
    net = replace(net, attributes={"kind": classes})
    fit = nk.fit(net, classes="kind", class_effects="common", effects="fixed")
    assert set(fit.thresholds("lower").best) == {"T3 and T4"}
    with pytest.raises(nk.ModelError, match="one effect"):
        fit.thresholds("lower", treatments=["T3", "T4"])


def test_unrelated_means_have_no_best():
    with pytest.raises(nk.ModelError, match="no single effect"):
        nk.fit(nk.simulate(), inconsistency=nk.UnrelatedMeans()).thresholds("lower")
