"""A JSON Schema of every setting, from which a form can be built."""

import json
from dataclasses import MISSING
from typing import Any

import msgspec

from nmakit.model.inconsistency import KINDS
from nmakit.model.priors import Priors
from nmakit.settings.annotations import data_type
from nmakit.settings.declarations import Setting, settings_of
from nmakit.settings.flags import ALL_GROUPS

Schema = dict[str, Any]


def settings_schema() -> Schema:
    """The settings by group, as in an analysis file, with those of "simulate" and "power" too.

    Each has its `description`, `type`, `default`, and any `enum` of choices or bounds.
    """
    groups = {name: _object(each) for name, each in ALL_GROUPS.items()}
    model, null = groups["model"]["properties"], {"type": "null"}
    model["priors"]["anyOf"] = [_object(Priors), null]
    model["inconsistency"]["anyOf"] = [*map(_inconsistency_model, KINDS), null]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "properties": groups,
        "additionalProperties": False,
    }


def _object(declaration: type) -> Schema:
    settings = settings_of(declaration)
    return {
        "type": "object",
        "properties": {name: _property(each) for name, each in settings.items()},
        "required": [name for name, each in settings.items() if each.default is MISSING],
        "additionalProperties": False,
    }


def _inconsistency_model(name: str) -> Schema:
    """As `Model.to_dict` writes it: the model's arguments, and its name as "model"."""
    schema = _object(KINDS[name])
    schema["properties"]["model"] = {"const": name}
    schema["required"].append("model")
    return schema | {"title": name}


def _property(setting: Setting) -> Schema:
    def for_forms(part: Schema) -> Schema:
        """msgspec sorts choices and gives them no type, by which form libraries pick a control."""
        if "enum" not in part:
            return part
        return part | {"type": "string", "enum": setting.choices or part["enum"]}

    schema = msgspec.json.schema(data_type(setting.annotation))
    schema["description"] = setting.description
    if setting.default is not MISSING:
        schema["default"] = setting.default
    plain: Schema = json.loads(json.dumps(schema), object_hook=for_forms)
    return plain
