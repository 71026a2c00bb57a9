"""Under default priors, moving the centre only moves the point at which effects are reported."""

import numpy as np
import pytest
from networks import trials

import nmakit as nk

CLASSES = dict(zip("ABCDE", "pqqrr", strict=True))


def dated(outcome="continuous"):
    frame = trials(5, outcome, studies=20)
    return frame.assign(year=1970 + frame["age"] / 2, family=frame["treatment"].map(CLASSES))


def assert_same(first, second, at, tolerance):
    for table in (lambda fit: fit.relative_effects(at=at), nk.Fit.slopes):
        one, other = table(first), table(second)
        for column in "lower", "median", "upper":
            assert np.abs((one[column] - other[column]) / one["sd"]).max() < tolerance
        assert list(one["flag"]) == list(other["flag"])


@pytest.mark.parametrize("outcome", ["continuous", "binary"])
@pytest.mark.parametrize(
    ("model", "tolerance"),
    [
        ({}, 1e-6),
        ({"interaction": "independent"}, 1e-6),
        ({"interaction": "exchangeable"}, 1e-6),
        ({"inconsistency": nk.NodeSplit("A", "B")}, 1e-6),
        ({"inconsistency": nk.UnrelatedMeans()}, 1e-6),
        ({"classes": "family"}, 0.01),
        ({"components": True, "inactive": "A"}, 0.01),
    ],
)
def test_a_far_centre_does_not_shrink_the_slopes(outcome, model, tolerance):
    net = nk.read(dated(outcome))
    first, second = (
        nk.fit(net, reference="A", covariates="year", centre=centre, **model)
        for centre in ({}, {"year": 0})
    )
    assert_same(first, second, {"year": 2010}, tolerance)


def test_a_far_centre_does_not_shrink_the_slope_on_baseline_risk():
    frame = dated()
    net = nk.read(frame.assign(mean=frame["mean"] + 150))
    first, second = (
        nk.fit(net, reference="A", baseline_risk=True, effects="fixed", centre=centre)
        for centre in ({}, {"baseline": 0})
    )
    assert_same(first, second, {"baseline": 148}, 0.02)


def test_a_given_prior_is_on_the_effects_and_their_inconsistency_at_the_centre():
    fit = nk.fit(
        nk.read(dated()),
        reference="A",
        covariates=["setting", "year"],
        centre={"year": 1990},
        inconsistency=nk.NodeSplit("A", "B"),
        priors=nk.Priors(effect=nk.Normal(0, 1e-3)),
    )
    sd = fit.split().query("quantity == 'effect'")["sd"]
    assert list(sd) == pytest.approx([2**0.5 * 1e-3, 1e-3, 1e-3], rel=1e-3)
