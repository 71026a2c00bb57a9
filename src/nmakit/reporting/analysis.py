"""An analysis as plain data, which flags and analysis files both come down to."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import nmakit
from nmakit.data.examples import EXAMPLES, Example, example
from nmakit.reporting.options import FLAGS, Flag, pair_text

if TYPE_CHECKING:
    from nmakit.data.network import Network
    from nmakit.model.spec import Model
    from nmakit.reporting.request import Request

EXAMPLE = "example:"
_SAFE_IN_DOUBLE_QUOTES = re.compile(r'[^"$`\\!]*')

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Analysis:
    """A `file`, with the keywords of `read`, `Model`, `check_consistency` and `report`.

    The file may be "example:NAME", whose suggested settings are then the defaults. An empty text
    or list turns a default off.
    """

    file: str
    read: Settings = field(default_factory=dict)
    model: Settings = field(default_factory=dict)
    check: Settings = field(default_factory=dict)
    report: Settings = field(default_factory=dict)

    @property
    def example(self) -> Example | None:
        name = self.file.removeprefix(EXAMPLE)
        return EXAMPLES.get(name) if name != self.file else None

    @property
    def inputs(self) -> list[str]:
        return [path for path in (self.file, self.read.get("covariates")) if path]

    def settings(self, group: str) -> dict[str, Any]:
        """The keywords in force."""
        merged = self._suggested(group) | dict(getattr(self, group))
        return {name: value for name, value in merged.items() if value not in ("", [])}

    def _suggested(self, group: str) -> dict[str, Any]:
        names = {"model": ("reference", "measure", "covariates"), "report": ("better",)}
        if (entry := self.example) is None:
            return {}
        suggested = {name: getattr(entry, name) for name in names.get(group, ())}
        return {k: list(v) if isinstance(v, tuple) else v for k, v in suggested.items() if v}

    def to_model(self) -> "Model":
        measure = {name: value for name, value in self.read.items() if name == "measure"}
        return nmakit.Model.from_dict(measure | self.settings("model"))

    def to_request(self) -> "Request":
        from nmakit.reporting.request import Request

        return Request(**self.settings("report"))

    def to_network(self) -> "Network":
        options, model = self.settings("read"), self.settings("model")
        if model.get("components"):
            options.setdefault("allow_disconnected", True)
        if self.file.startswith(EXAMPLE):
            return example(self.file.removeprefix(EXAMPLE), **options)
        if str(measure := model.get("measure", "probit")).lower() != "probit":
            options.setdefault("measure", measure)
        return nmakit.read(self.file, **options)

    def command(self, verb: str, *ending: str) -> str:
        """The command line that means this analysis, with an example's defaults spelt out."""
        file = f"./{self.file}" if self.file.startswith("-") else self.file
        return " ".join(
            filter(None, ["nmakit", verb, _quoted(file), self.flags(), *map(_quoted, ending)])
        )

    def flags(self) -> str:
        return " ".join(_quoted(word) for flag in FLAGS for word in self._words(flag))

    def _words(self, flag: Flag) -> Iterator[str]:
        merged = self._suggested(flag.group) | dict(getattr(self, flag.group))
        value = self._inconsistency().get(flag.name, merged.get(flag.name))
        if flag.name == "measure" and value is None:
            value = self.read.get("measure")
        if value is None or value is False or flag.name == "jobs":
            return
        if value is True:
            yield flag.flag
        elif flag.kind == "pair":
            yield from (flag.flag, *map(str, value))
        elif isinstance(value, Mapping):
            for name, each in value.items():
                yield from (flag.flag, pair_text(name, each))
        elif isinstance(value, list | tuple):
            for each in value or [""] * (flag.name in self._suggested(flag.group)):
                yield from (flag.flag, str(each))
        else:
            yield from (flag.flag, str(value))

    def _inconsistency(self) -> dict[str, Any]:
        """The model's inconsistency, as the flags that spell it."""
        kind = self.model.get("inconsistency")
        if not isinstance(kind, Mapping):
            return {}
        pair = {"split": (kind["a"], kind["b"])} if "a" in kind else {}
        return {**kind, "inconsistency": kind["model"], **pair}


def _quoted(word: str) -> str:
    """In double quotes where they are safe, since Windows knows no others."""
    if (quoted := shlex.quote(word)) == word or not _SAFE_IN_DOUBLE_QUOTES.fullmatch(word):
        return quoted
    return f'"{word}"'
