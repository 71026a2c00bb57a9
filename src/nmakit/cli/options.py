"""A setting as an option of click's, and its words as the value that Python or TOML would give."""

from collections.abc import Sequence
from typing import Any

import click
from msgspec import inspect as kinds

from nmakit.settings.flags import SettingFlag
from nmakit.settings.pairs import split_pair


class SettingOption(click.Option):
    """The option for a setting. Its value is checked where it is used, as it is in Python."""

    def __init__(self, spec: SettingFlag) -> None:
        setting = spec.setting
        parsing = (
            {"is_flag": False, "flag_value": ""}
            if spec.value_is_optional
            else _parsing(setting.kind)
        )
        metavar, sentences = setting.spelling("metavar"), [setting.help]
        if metavar and setting.choices:
            sentences.append(f"Choices: {', '.join(setting.choices)}.")
        if parsing.get("multiple"):
            sentences.append("Repeatable.")
        usual = "N" if parsing.get("type") is int else "|".join(setting.choices)
        super().__init__(
            [spec.flag, f"{spec.group}_{spec.name}"],
            metavar=metavar or usual or None,
            help=" ".join(sentences),
            **parsing,
        )
        self.spec = spec

    def plain(self, given: Any) -> Any:
        """The value as it would be in Python or TOML."""
        match self.spec.setting.kind:
            case kinds.DictType(
                value_type=kinds.ListType() | kinds.Metadata(type=kinds.ListType())
            ):
                lists: dict[str, list[str]] = {}
                for name, value in self._pairs(given):
                    lists.setdefault(name, []).append(value)
                return lists
            case kinds.DictType():
                return dict(self._pairs(given))
            case kinds.ListType():
                return [each for each in given if each != ""]
            case kinds.UnionType() if self.multiple:
                return self._one_or_by_name(given)
        return (given.strip() or True) if self.spec.value_is_optional else given

    def _pairs(self, texts: Sequence[str]) -> list[tuple[str, str]]:
        found = [pair for text in texts if (pair := split_pair(text))]
        if len(found) < len(texts):
            raise click.UsageError(f"Write {self.spec.flag} as {self.metavar}.")
        return found

    def _one_or_by_name(self, texts: Sequence[str]) -> float | dict[str, float]:
        split = (text.rpartition("=") for text in texts)
        values: dict[str, float] = {name: click.FLOAT(value) for name, _, value in split}
        if "" in values and len(texts) > 1:
            raise click.UsageError(f"Give one {self.spec.flag} for all, or name each.")
        return values.get("", values)


def _parsing(kind: kinds.Type) -> dict[str, Any]:
    """The keywords of `click.Option` that take a value of this type."""
    match kind:
        case kinds.BoolType():
            return {"is_flag": True, "default": None}
        case kinds.IntType():
            return {"type": int}
        case kinds.FloatType():
            return {"type": float}
        case kinds.TupleType(item_types=items):
            return {"type": tuple(_parsing(item)["type"] for item in items)}
        case kinds.Metadata(type=inner):
            return _parsing(inner)
        case kinds.ListType(item_type=item):
            return _parsing(item) | {"multiple": True}
        case kinds.DictType():
            return {"multiple": True}
        case kinds.UnionType(types=types):
            return {"multiple": any(isinstance(each, kinds.DictType) for each in types)}
    return {"type": str}
