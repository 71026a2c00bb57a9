"""A setting is checked, and means the same, wherever it is given."""

import copy
import inspect
import pickle
import sys
from dataclasses import FrozenInstanceError, fields

import numpy as np
import pandas as pd
import pytest
from commands import write_trials

import nmakit as nk

FULL = {
    "reference": "A",
    "covariates": ["age"],
    "centre": {"age": 50},
    "order": ["C", "B"],
    "inconsistency": {"model": "node-split", "a": "A", "b": "B"},
    "priors": {"tau": "turner(All-cause mortality, Pharma vs. Placebo/control)"},
}


@pytest.fixture
def net(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return nk.read(write_trials(tmp_path / "trials.csv"))


@pytest.fixture
def calls(net):
    """Every public call that has settings, with arguments that it accepts."""
    fit = nk.fit(net, effects="fixed")
    needed = {
        "better": "lower",
        "threshold": 1,
        "parameter": "d[B]",
        "name": "bcg",
        "path": "a.txt",
    }
    needed |= dict.fromkeys(["fit", "result", "subject"], fit) | {
        "net": net,
        "check": nk.check_consistency(net, effects="fixed"),
        "source": "trials.csv",
    }
    functions = [getattr(nk, name) for name in nk.__all__]
    functions += [getattr(nk.plots, name) for name in nk.plots.__all__]
    functions += [getattr(fit, name) for name in dir(nk.Fit) if not name.startswith("_")]
    found = []
    for function in functions:
        if inspect.isroutine(function) and function.__name__ not in ("turner", "rhodes", "of"):
            parameters = inspect.signature(function).parameters
            required = [name for name, p in parameters.items() if p.default is p.empty]
            found.append((function, parameters, {name: needed.get(name) for name in required}))
    return found


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("seed", [True, -1, 1.5, "1"]),
        ("n", [True, 0, 10**13]),
        ("draws", [True, -5]),
        ("chains", [0, "4"]),
        ("level", ["0.9", 95, True, np.nan]),
        ("jobs", [0, "2", True]),
        ("exponentiate", ["no"]),
        ("by", ["arm"]),
        ("at", [50, {"age": [1]}]),
    ],
)
def test_a_bad_value_is_refused_by_name_in_every_call(calls, name, values):
    taking = [(function, usual) for function, parameters, usual in calls if name in parameters]
    assert len(taking) > 1
    for function, usual in taking:
        for value in values:
            with pytest.raises(nk.ModelError, match=rf"^{name}\S* must be"):
                function(*usual.values(), **{name: value})


def test_a_misspelt_keyword_is_traced_to_the_right_one_in_every_call(calls):
    for function, parameters, usual in calls:
        for name in (name for name, p in parameters.items() if p.kind == p.KEYWORD_ONLY):
            with pytest.raises(nk.ModelError, match=f"Did you mean '{name}'"):
                function(*usual.values(), **{name.upper(): None})


def test_a_wrong_type_is_also_a_type_error(net):
    with pytest.raises(TypeError):
        nk.fit(net, seed="1")
    with pytest.raises(nk.ModelError) as caught:
        nk.fit(net, seed=-1)
    assert not isinstance(caught.value, TypeError)


@pytest.mark.parametrize(
    ("package", "call"),
    [
        ("nutpie.compiled_pyfunc", lambda net: nk.fit(net, method="mcmc")),
        ("arviz", lambda net: nk.fit(net).to_arviz()),
    ],
)
def test_a_missing_package_is_also_an_import_error(net, monkeypatch, package, call):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(nk.ModelError, match="pip install") as caught:
        call(net)
    assert isinstance(caught.value, ImportError)


def test_numpy_values_codes_and_single_entries_become_plain():
    model = nk.Model(
        reference=np.int64(1),
        covariates="age",
        order=np.array([3, 2, 3]),
        centre=pd.Series({"age": 50}),
        effects=np.str_("fixed"),
        measure="or",
        draws=np.int32(100),
        baseline_risk=np.True_,
    )
    assert repr(model.to_dict()) == repr(
        {
            "reference": "1",
            "effects": "fixed",
            "measure": "OR",
            "covariates": ["age"],
            "centre": {"age": 50},
            "order": ["3", "2"],
            "baseline_risk": True,
            "draws": 100,
        }
    )


def test_a_model_is_a_value():
    model = nk.Model(**FULL)
    twins = [nk.Model(**FULL), pickle.loads(pickle.dumps(model)), copy.deepcopy(model)]
    assert {model, *twins, nk.Model()} == {model, nk.Model()}
    for each in (model, *twins, nk.Model()):
        for field in fields(each):
            with pytest.raises(FrozenInstanceError):
                setattr(each, field.name, None)
        with pytest.raises(TypeError):
            each.centre["age"] = 60


def test_a_model_shares_nothing_with_its_arguments_or_its_plain_data():
    given = copy.deepcopy(FULL)
    model = nk.Model(**given)
    for plain in (given, model.to_dict()):
        for value in plain.values():
            if not isinstance(value, str):
                value.clear()
    assert model == nk.Model(**FULL)


def test_a_keyword_overrides_a_model_even_with_its_default(net):
    model = nk.Model(effects="fixed", measure="RR", priors=nk.Priors(effect=nk.Normal(0, 1)))
    defaults = {"effects": "random", "measure": None, "priors": None}
    assert nk.fit(net, model, **defaults).model == nk.Model()
    assert nk.fit(net, model).refit(**defaults).model == nk.Model()
    assert nk.check_consistency(net, model, **defaults).fit.model == nk.Model()
    assert [each.model for each in nk.compare_models(net, model, **defaults).fits] == [nk.Model()]


@pytest.mark.parametrize(
    ("held", "count"),
    [
        ({}, 6),
        ({"effects": "fixed"}, 3),
        ({"interaction": "independent"}, 2),
        ({"effects": "fixed", "interaction": "exchangeable"}, 1),
    ],
)
def test_a_comparison_holds_a_choice_given_either_way(net, held, count):
    keywords = {"reference": "A", "covariates": "age", **held}
    by_keyword = [each.model for each in nk.compare_models(net, **keywords).fits]
    assert [each.model for each in nk.compare_models(net, nk.Model(**keywords)).fits] == by_keyword
    assert len(by_keyword) == count
