"""How to read a table: plain data, so that flags and TOML can say all of it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from nmakit.data.aliases import MEASURES
from nmakit.errors import DataError
from nmakit.notes import listed


@dataclass(frozen=True)
class Options:
    """The keywords of `read` that say what the cells mean."""

    columns: Mapping[str, str]
    ordered: Sequence[str] = ()
    measure: str | None = None
    correlation: float | str | None = None
    ci_level: float = 0.95
    prefer: str = "arms"
    decimal: str | None = None

    def __post_init__(self) -> None:
        _require_choice("measure", self.measure, MEASURES)
        _require_choice("prefer", self.prefer, ("arms", "contrasts"))
        _require_choice("decimal", self.decimal, (".", ","))
        if isinstance(self.correlation, str):
            with suppress(ValueError):  # A flag gives numbers as text.
                object.__setattr__(self, "correlation", float(self.correlation))
        rho = self.correlation
        if rho not in (None, "arm-sizes") and not (isinstance(rho, int | float) and 0 <= rho < 1):
            raise DataError(
                f"correlation must be 'arm-sizes', or a number from 0 to below 1, not {rho!r}."
            )
        if not (isinstance(self.ci_level, float) and 0.5 <= self.ci_level < 1):
            raise DataError(f"ci_level must be a share such as 0.95, not {self.ci_level!r}.")
        if len(self.ordered) == 1 or len(set(self.ordered)) < len(self.ordered):
            raise DataError("ordered must name two or more different columns, lowest first.")


def _require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise DataError(
            f"{name} cannot be {value!r}. The choices are {listed(map(repr, choices))}."
        )
