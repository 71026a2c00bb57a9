"""Model descriptions as plain data, and the messages for impossible requests."""

import json

import pandas as pd
import pytest
from networks import trials

import nmakit as nk


def test_a_model_survives_json():
    model = nk.Model(
        reference="A",
        covariates=["age"],
        centre={"age": 0},
        inconsistency=nk.NodeSplit("A", "B", on="slope", rule="baseline"),
        priors=nk.Priors(tau=nk.LogT.on_variance(-3.44, 2.59, 5), effect="normal(0, 31.62277)"),
    )
    assert nk.Model.from_dict(json.loads(json.dumps(model.to_dict()))) == model


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"covariates": ["age"]}, "Name the reference"),
        ({"reference": "a"}, "Did you mean 'A'"),
        ({"refrence": "A"}, "Did you mean 'reference'"),
        ({"effects": "mixed"}, "random"),
        ({"measure": "MD"}, "not a measure for binary"),
        ({"covariates": ["agee"], "reference": "A"}, "Did you mean 'age'"),
        ({"centre": {"age": 3}}, "not among the covariates"),
        ({"covariates": "setting", "reference": "A", "centre": {"setting": "x"}}, "levels"),
        ({"priors": {"tau": "normal(0, 1)"}}, "cannot be negative"),
        ({"priors": {"effect": "uniform(0, 1)"}}, "must be Normal"),
        ({"priors": {"tau": "halfnormal(-1)"}}, "above 0"),
        ({"priors": {"tau": "gamma(1, 1)"}}, "not a prior"),
        ({"inconsistency": nk.NodeSplit("A", "B", on="slope")}, "needs a covariate"),
        ({"effects": "fixed", "heterogeneity_by": "setting"}, "random"),
        ({"baseline_risk": True}, "Name the reference"),
    ],
)
def test_an_impossible_request_says_why(keywords, message):
    with pytest.raises(nk.ModelError, match=message):
        nk.fit(nk.read(trials(0, "binary")), **keywords)


def test_a_network_joined_only_by_a_study_without_events_is_refused():
    frame = pd.DataFrame(
        {
            "study": list("SSTTUU"),
            "treatment": list("ABBCCD"),
            "events": [3, 4, 0, 0, 5, 6],
            "n": 30,
        }
    )
    with pytest.raises(nk.DataError, match=r"\{A, B\} and \{C, D\}. T had no events"):
        nk.fit(nk.read(frame))


def test_priors_that_the_model_does_not_use_are_ignored():
    fit = nk.fit(nk.read(trials(0)), effects="fixed", priors=nk.Priors(tau=nk.Uniform(0, 5)))
    assert fit.priors()["parameter"].tolist() == ["effect"]
    assert fit.heterogeneity().empty


def test_heterogeneity_far_beyond_its_prior_is_still_found():
    frame = pd.DataFrame({"study": range(200), "treatment": "B", "comparator": "A", "se": 0.01})
    frame["diff"] = [30.0, -30.0] * 100
    fit = nk.fit(nk.read(frame), priors=nk.Priors(tau=nk.HalfNormal(1), effect=nk.Normal(0, 1e3)))
    # The mode solves tau^4 + 199 tau^2 = 200 * 900.
    mode = ((-199 + (199**2 + 4 * 180_000) ** 0.5) / 2) ** 0.5
    assert fit.heterogeneity().loc["tau", "median"] == pytest.approx(mode, abs=0.03)
