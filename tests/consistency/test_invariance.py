"""What must not change a conclusion: the reference, the order, the labels and the priors."""

import pandas as pd
import pytest
from networks import trials

import nmakit as nk

INDEPENDENT = {"covariates": ["age"], "interaction": "independent"}
NAMES = dict(zip("ABCDE", ["zinc", "10", "2", "Aloe", "β"], strict=True))


def global_test(net, on="both", **keywords):
    return list(nk.fit(net, inconsistency=nk.DesignByTreatment(on), **keywords).global_test())


@pytest.mark.parametrize("effects", ["fixed", "random"])
def test_the_global_test_on_smoking_is_the_same_for_every_reference(effects):
    """One design is a single trial with an arm without events, which only a prior holds up."""
    net = nk.example("smoking")
    first, *others = (global_test(net, effects=effects, reference=t) for t in net.treatments)
    others.append(global_test(net, effects=effects, method="inla"))
    others.append(global_test(net, effects=effects, priors={"effect": "normal(0, 1)"}))
    for other in others:
        assert other == pytest.approx(first, rel=1e-6)


@pytest.mark.parametrize(
    ("outcome", "measure"),
    [("continuous", "MD"), ("binary", "OR"), ("binary", "RR"), ("binary", "HR"), ("rate", "IRR")],
)
@pytest.mark.parametrize(
    ("on", "regression"), [("both", {}), ("both", INDEPENDENT), ("slope", INDEPENDENT)]
)
def test_order_and_labels_change_no_global_test(outcome, measure, on, regression):
    frame = trials(1, outcome, studies=18)
    if "events" in frame:
        frame.loc[frame.drop_duplicates("study").index[::4], "events"] = 0
    other = frame.sample(frac=1, random_state=0).replace({"treatment": NAMES})
    first = global_test(nk.read(frame), on, measure=measure, reference="A", **regression)
    second = global_test(nk.read(other), on, measure=measure, order=["2", "β"], **regression)
    assert second == pytest.approx(first, rel=1e-5)


@pytest.mark.parametrize(
    "priors",
    [{"effect": "normal(0, 0.25)"}, {"effect": "normal(-1, 1)", "slope": "normal(0, 0.01)"}],
)
def test_a_prior_at_odds_with_the_data_is_not_called_inconsistency(priors):
    frame = trials(2, studies=20)
    size = frame["treatment"].map(dict(zip("ABCDE", [0, 2, -2, 3, 1], strict=True)))
    net = nk.read(frame.assign(mean=size * frame["age"] / 50))
    model = {"reference": "A", "effects": "fixed", **INDEPENDENT}
    check = nk.check_consistency(net, priors=priors, **model)
    assert check.splits["p"].min() < 0.05
    assert check.evidence["p"].min() > 0.9
    assert check.verdict == "not detected"
    assert "is not counted" in check.conclusion
    pd.testing.assert_frame_equal(check.evidence, nk.check_consistency(net, **model).evidence)
    assert any("default priors" in str(note) for note in check.notes)


def test_class_slopes_without_a_covariate_change_nothing():
    frame = trials(5)
    net = nk.read(frame.assign(family=frame["treatment"].map(NAMES).str.len()))
    first, second = (
        nk.check_consistency(net, effects="fixed", classes="family", interaction=interaction)
        for interaction in ("common", "class")
    )
    assert second.conclusion == first.conclusion
