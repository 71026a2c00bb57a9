"""Which column plays which role, and so which shape a table has."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from nmakit.errors import DataError
from nmakit.network.names import find_header
from nmakit.readers.cells.raw_table import RawTable
from nmakit.settings.reading import ReadOptions
from nmakit.text.words import suggestion

Slot = tuple[str, int]
"""A role and an arm's number; 0 stands for no number."""
Shape = Literal["arms", "studies", "pairs"]


@dataclass(frozen=True)
class Layout:
    """The role of each column, and the shape of the table.

    The `shape` says what a row holds: one of the "arms", one of the "studies", or one of a study's
    "pairs" of arms.

    Attributes:
        headers: The column for each slot. One column can be both `se` and `se_diff`.
        extras: The other columns, which become attributes.
        stated: The roles that the user assigned.
        marks: The arm that each mark in a header stands for.
        compared: Whether arms 1 and 2 are named as a treatment and its comparator.
    """

    shape: Shape
    headers: Mapping[Slot, str]
    extras: tuple[str, ...]
    stated: frozenset[str]
    marks: Mapping[str, int]
    compared: bool = False

    @property
    def arm_numbers(self) -> list[int]:
        return sorted(arm for role, arm in self.headers if role == "treatment")

    @property
    def treatments(self) -> list[str]:
        """The column that names each arm's treatment."""
        return [self.headers["treatment", arm] for arm in self.arm_numbers]

    def has(self, *roles: str) -> bool:
        return any(role in roles for role, _ in self.headers)

    def header(self, role: str, arm: int = 0) -> str | None:
        """The column of a role for this arm, or else for the whole row."""
        return self.headers.get((role, arm)) or self.headers.get((role, 0))

    def effect(self, arm: int = 0) -> str | None:
        """The column of this arm's difference or ratio."""
        return self.headers.get(("diff", arm)) or self.headers.get(("ratio", arm))


def slot_name(slot: Slot, compared: bool = False) -> str:
    """A slot as `columns=` spells it: "events2"."""
    role, arm = slot
    if compared and role == "treatment":
        return "comparator" if arm == 2 else role
    return f"{role}{arm or ''}"


def as_columns(slots: Mapping[Slot, str]) -> dict[str, str]:
    """The value of `columns=` that gives these headers these slots."""
    return {slot_name(slot): name for slot, name in slots.items()}


def reassigned(slots: Mapping[Slot, str], roles: Mapping[str, str]) -> dict[str, str]:
    """The value of `columns=` that gives the columns of each role in `roles` its new role."""
    return as_columns({(roles[r], arm): name for (r, arm), name in slots.items() if r in roles})


def category_roles(options: ReadOptions) -> list[str]:
    """The roles of an ordered outcome's columns, lowest first."""
    return [f"category {position}" for position in range(len(options.ordered))]


def require_header(name: str, table: RawTable) -> str:
    if header := find_header(name, table.columns):
        return header
    raise DataError(f"{table.source} has no column '{name}'. {suggestion(name, [*table.columns])}")
