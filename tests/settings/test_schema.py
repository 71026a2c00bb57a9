"""The schema has all that a form needs, for every setting."""

import json
from dataclasses import fields

import pytest

import nmakit as nk
from nmakit.api.schema import settings_schema
from nmakit.model.inconsistency import KINDS
from nmakit.settings.flags import ALL_GROUPS, GROUPS

SCHEMA = settings_schema()["properties"]
MODEL = SCHEMA["model"]["properties"]
PRIORS = MODEL["priors"]["anyOf"][0]
INCONSISTENCY = {each["title"]: each for each in MODEL["inconsistency"]["anyOf"][:-1]}
OBJECTS = [
    *((SCHEMA[name], kind) for name, kind in ALL_GROUPS.items()),
    (PRIORS, nk.Priors),
    *((INCONSISTENCY[name], kind) for name, kind in KINDS.items()),
]


def alternatives(schema):
    return (
        [leaf for each in schema["anyOf"] for leaf in alternatives(each)]
        if "anyOf" in schema
        else [schema]
    )


def choices(schema):
    return {
        value for each in alternatives(schema) for value in each.get("items", each).get("enum", ())
    }


@pytest.mark.parametrize(("schema", "declaration"), OBJECTS)
def test_every_setting_has_help_a_type_and_a_default(schema, declaration):
    assert schema["properties"].keys() - {"model"} == {each.name for each in fields(declaration)}
    for each in fields(declaration):
        own = schema["properties"][each.name]
        assert own["description"].endswith("."), each.name
        assert all("type" in alternative for alternative in alternatives(own)), each.name
        if each.name not in schema["required"]:
            assert own["default"] == json.loads(json.dumps(each.default))


def test_choices_and_bounds_are_those_of_the_manual():
    assert choices(MODEL["effects"]) == {"random", "fixed"}
    assert choices(MODEL["measure"]) == {"OR", "RR", "HR", "RD", "IRR", "MD", "SMD", "probit"}
    assert choices(SCHEMA["report"]["properties"]["figure_formats"]) == {"svg", "pdf", "png"}
    split = INCONSISTENCY["node-split"]
    assert choices(split["properties"]["rule"]) == {"symmetric", "baseline"}
    assert set(split["required"]) == {"model", "a", "b"}
    assert INCONSISTENCY["jackson"]["properties"]["on"]["default"] == "effect"
    assert (MODEL["chains"]["minimum"], MODEL["chains"]["maximum"]) == (1, 100)


@pytest.mark.parametrize("group", ["model", "check", "report", "read"])
def test_what_a_form_offers_is_accepted(group):
    settings = SCHEMA[group]["properties"]
    assert (
        GROUPS[group](**{name: own["default"] for name, own in settings.items()}) == GROUPS[group]()
    )
    needed = {"model": {"classes": "class"}, "report": {"better": "lower"}}.get(group, {})
    for name, own in settings.items():
        for choice in choices(own):
            assert getattr(GROUPS[group](**needed | {name: choice}), name) in (choice, (choice,))


def test_it_is_plain_json():
    assert json.loads(json.dumps(settings_schema())) == settings_schema()
