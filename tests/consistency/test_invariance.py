"""What must not change a check: the reference, the order, the labels and the origin."""

import pytest

import nmakit as nk
from networks import trials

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
