"""The groups of settings that make up an analysis, and the flag of each setting."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import inspect as kinds

from nmakit.settings.annotations import about
from nmakit.settings.declarations import Setting, settings_of
from nmakit.settings.model import CheckOptions, ModelOptions
from nmakit.settings.reading import ReadOptions
from nmakit.settings.report import ReportOptions
from nmakit.settings.simulation import PowerOptions, SimulationOptions
from nmakit.settings.types import Designs, On, Rule

GROUPS: dict[str, type] = {
    "read": ReadOptions,
    "model": ModelOptions,
    "check": CheckOptions,
    "report": ReportOptions,
}
"""Each table of an analysis file, and the declaration of its keys."""
SIMULATION_GROUPS: dict[str, type] = {"simulate": SimulationOptions, "power": PowerOptions}


@dataclass(frozen=True)
class _InconsistencyArguments:
    """The arguments of an inconsistency model, which have flags but are not keywords of `fit`."""

    split: Annotated[tuple[str, str], about("The two treatments of a node-split.", "A B")]
    split_rule: Annotated[Rule, about("That split's own rule, if it is not --rule.")]
    split_tau: Annotated[
        Literal["shared", "separate"], about("That split's own tau, whatever --separate-tau says.")
    ]
    on: On
    designs: Designs


INCONSISTENCY_ARGUMENTS = settings_of(_InconsistencyArguments)


@dataclass(frozen=True, eq=False)
class SettingFlag:
    """A setting on the command line. A list or a mapping is given an entry at a time."""

    group: str
    setting: Setting

    @property
    def name(self) -> str:
        return self.setting.name

    @property
    def flag(self) -> str:
        return "--" + (self.setting.spelling("flag") or self.name).replace("_", "-")

    @property
    def value_is_optional(self) -> bool:
        """Whether the flag means True when it has no value."""
        return kinds.BoolType() in getattr(self.setting.kind, "types", ())


def _flags(group: str, declaration: type) -> list[SettingFlag]:
    settings = []
    for name, setting in settings_of(declaration).items():
        settings.append(setting)
        if (group, name) == ("model", "inconsistency"):
            settings += INCONSISTENCY_ARGUMENTS.values()
    # The model's --measure serves the reader too, and each command has its own -o.
    shared = {("read", "measure"), ("report", "output")}
    return [SettingFlag(group, each) for each in settings if (group, each.name) not in shared]


FLAGS = [flag for item in GROUPS.items() for flag in _flags(*item)]
SIMULATION_FLAGS = [flag for item in SIMULATION_GROUPS.items() for flag in _flags(*item)]
