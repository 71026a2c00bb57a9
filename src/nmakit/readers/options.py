"""How to read a table: plain data, so that flags and TOML can say all of it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from nmakit.errors import DataError
from nmakit.headers.vocabulary import MEASURES
from nmakit.text.words import listed

FIRST_VS_SECOND, SECOND_VS_FIRST = DIRECTIONS = ("first-vs-second", "second-vs-first")


@dataclass(frozen=True)
class Options:
    """The keywords of `read` that say what the cells mean."""

    columns: Mapping[str, str]
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    ordered: Sequence[str] = ()
    cumulative: bool = False
    measure: str | None = None
    direction: str | None = None
    correlation: float | str | None = None
    reconcile: bool = False
    ci_level: float | None = None
    prefer: str | None = None
    decimal: str | None = None
    drop_unreported: bool = False

    def __post_init__(self) -> None:
        _require_choice("measure", self.measure, MEASURES)
        _require_choice("direction", self.direction, DIRECTIONS)
        _require_choice("prefer", self.prefer, ("arms", "contrasts"))
        _require_choice("decimal", self.decimal, (".", ","))
        if isinstance(self.correlation, str):
            with suppress(ValueError):  # A flag gives numbers as text.
                object.__setattr__(self, "correlation", float(self.correlation))
        rho, level = self.correlation, self.ci_level
        if rho not in (None, "arm-sizes") and not (isinstance(rho, int | float) and 0 <= rho < 1):
            raise DataError(
                f"correlation must be 'arm-sizes', or a number from 0 to below 1, not {rho!r}."
            )
        if level is not None and not (isinstance(level, float) and 0.5 <= level < 1):
            raise DataError(f"ci_level must be a share such as 0.95, not {level!r}.")
        too_few = len(self.ordered) == 1 and not self.cumulative
        if too_few or len(set(self.ordered)) < len(self.ordered):
            raise DataError("ordered must name two or more different columns, lowest first.")
        if self.cumulative and not self.ordered:
            raise DataError("cumulative needs ordered, to name the thresholds' columns.")


def _require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise DataError(
            f"{name} cannot be {value!r}. The choices are {listed(map(repr, choices))}."
        )
