"""Which column plays which role, and so which shape a table has."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nmakit.data.aliases import ROLES, folded, meaning, numbered
from nmakit.data.findings import Findings
from nmakit.data.labels import suggestion
from nmakit.data.options import Options
from nmakit.data.table import Table, tidy_text
from nmakit.errors import DataError
from nmakit.notes import listed

Slot = tuple[str, int]
Shape = Literal["arms", "studies", "pairs"]

_EFFECT_ROLES = {"diff", "ratio", "se", "lower", "upper", "interval", "variance"}
_ARM_ROLES = {"events", "n", "exposure", "time", "mean", "sd", "se"}
# What netmeta's pairwise() adds beside the data.
_BY_PRODUCTS = {"incr", "norig"}


@dataclass(frozen=True)
class Layout:
    """A row holds one of the "arms", one of the "studies", or one of a study's "pairs" of arms.

    Attributes:
        headers: The column for each role and arm number; 0 stands for no number.
        extras: The other columns, which become attributes.
        stated: The roles that the user assigned.
    """

    shape: Shape
    headers: Mapping[Slot, str]
    extras: tuple[str, ...]
    stated: frozenset[str]

    @property
    def arm_numbers(self) -> list[int]:
        return sorted(arm for role, arm in self.headers if role == "treatment")

    def has(self, *roles: str) -> bool:
        return any(role in roles for role, _ in self.headers)

    def header(self, role: str, arm: int = 0) -> str | None:
        return self.headers.get((role, arm)) or self.headers.get((role, 0))


def _how_to_map(*roles: str) -> str:
    keyword = ", ".join(f'"{role}": "NAME"' for role in roles)
    flags = " ".join(f'--column "{role}=NAME"' for role in roles)
    return f"Rename the columns, or say which is which with columns={{{keyword}}} ({flags})."


def find_header(name: str, headers: Iterable[str]) -> str | None:
    """The header that the user means by `name`, whatever its case and spacing."""
    name, known = tidy_text(name), list(headers)
    alike = [header for header in known if header.casefold() == name.casefold()]
    return name if name in known else alike[0] if len(alike) == 1 else None


def require_header(name: str, table: Table) -> str:
    if header := find_header(name, table.columns):
        return header
    raise DataError(f"{table.source} has no column '{name}'. {suggestion(name, [*table.columns])}")


def recognise(table: Table, options: Options, found: Findings) -> Layout:
    stated = _stated_slots(table, options)
    taken = {*stated.values(), *(require_header(name, table) for name in options.ordered)}
    rivals = _candidates(table, stated, taken)
    headers = {slot: names[0] for slot, names in rivals.items()}
    headers |= {slot: name for slot, name in stated.items() if name}
    stated_roles = frozenset(role for (role, _), name in stated.items() if name)
    shape = _settle_shape(headers)
    headers = _in_use(headers, shape, stated_roles, bool(options.ordered))
    _require_essentials(table, headers, bool(options.ordered))
    spare = _note_rivals(table, rivals, headers, found)
    extras = [
        name
        for name in table.columns
        if name not in {*headers.values(), *spare}
        and name not in {find_header(category, table.columns) for category in options.ordered}
        and not (shape == "pairs" and numbered(folded(name))[0] in _BY_PRODUCTS)
    ]
    return Layout(shape, headers, tuple(extras), stated_roles)


def _stated_slots(table: Table, options: Options) -> dict[Slot, str]:
    """The user's mapping. An empty name says that no column has the role."""
    stated = {}
    for key, name in options.columns.items():
        role, arm = numbered(key.casefold())
        if role not in ROLES:
            known = meaning(key)
            if known is None and find_header(key, table.columns) and meaning(name):
                raise DataError(
                    f"'{key}' is not a role. The role comes first, then the column: "
                    f'columns={{"{name}": "{key}"}} '
                    f'(--column "{name}={key}").'
                )
            if known is None:
                raise DataError(
                    f"columns maps a role to the name of a column, and '{key}' is not a role. "
                    f"The roles are {listed(ROLES)}, with an arm number where a row has several."
                )
            role, arm = known.role, known.arm
        stated[role, arm] = require_header(name, table) if name else ""
    named = [name for name in stated.values() if name]
    if twice := sorted({name for name in named if named.count(name) > 1}):
        raise DataError(f"columns gives more than one role to {listed(twice)}.")
    return stated


def _candidates(table: Table, stated: Mapping[Slot, str], taken: set[str]) -> dict[Slot, list[str]]:
    """The columns whose names fit each role, surest first; empty columns come last."""
    ranked = sorted(
        (bool(column.blank.all()), known.rank, position, name, known)
        for position, (name, column) in enumerate(table.columns.items())
        if name not in taken and (known := meaning(name))
    )
    rivals: dict[Slot, list[str]] = {}
    for empty, _, _, name, (role, arm, _) in ranked:
        if (role, arm) in stated or stated.get((role, 0)) == "":
            continue
        if folded(name) == "e" and any(known.role == "n" for *_, known in ranked):
            continue  # Too slight a name to turn events among patients into a rate.
        if not empty or arm or role not in ("diff", "ratio", "mean", "exposure", "time"):
            rivals.setdefault((role, arm), []).append(name)
    return rivals


def _settle_shape(headers: dict[Slot, str]) -> Shape:
    """The shape, with `headers` renumbered where a comparator stands for the second arm."""
    has_effect = ("diff", 0) in headers or ("ratio", 0) in headers
    if {("treatment", 0), ("comparator", 0)} <= headers.keys() and has_effect:
        headers["treatment", 1] = headers.pop(("treatment", 0))
        headers["treatment", 2] = headers.pop(("comparator", 0))
    arms = {arm for role, arm in headers if role == "treatment"}
    by_arm = any(arm and role != "treatment" for role, arm in headers)
    if not {1, 2} <= arms or (0 in arms and not by_arm):
        return "arms"
    return "pairs" if max(arms) == 2 and not _has_numbered_effect(headers) else "studies"


def _has_numbered_effect(headers: Mapping[Slot, str]) -> bool:
    from_baseline = ("mean", 2) in headers and ("mean", 1) not in headers
    return from_baseline or ("diff", 2) in headers or ("ratio", 2) in headers


def _in_use(
    headers: Mapping[Slot, str], shape: Shape, stated: frozenset[str], ordered: bool
) -> dict[Slot, str]:
    """The columns that describe the outcome. The rest only happen to have a known name."""
    arms = {arm for role, arm in headers if role == "treatment" and arm}

    def fits_shape(role: str, arm: int) -> bool:
        if shape == "arms" or role == "study":
            return arm == 0
        if arm:
            return arm in arms and (shape == "studies" or role in {"treatment", *_ARM_ROLES})
        return role in {"time", *(_EFFECT_ROLES if shape == "pairs" else ["baseline_variance"])}

    fitting = {slot: name for slot, name in headers.items() if fits_shape(*slot)}
    roles = {role for role, _ in fitting}
    for pair in ({"events", "mean"}, {"diff", "ratio"}):
        if len(pair & stated) == 1:
            roles -= pair - stated
    if "diff" in roles:
        roles.discard("ratio")
    wanted = {"study", "treatment", "n"}
    if not ordered:
        wanted |= {"events", "exposure", "time"} if "events" in roles else set()
        wanted |= {"mean", "sd", "se"} if "mean" in roles else set()
        wanted |= {*_EFFECT_ROLES, "covariance"} if roles & {"diff", "ratio"} else set()
        wanted |= {"baseline_variance"} if shape == "studies" and "se" in wanted else set()
    return {slot: name for slot, name in fitting.items() if slot[0] in wanted & roles}


def _require_essentials(table: Table, headers: Mapping[Slot, str], ordered: bool) -> None:
    roles = {role for role, _ in headers}
    lacking = {role: f"the {role}" for role in ("study", "treatment") if role not in roles}
    if not ordered and not roles & {"events", "mean", "diff", "ratio"}:
        lacking["events"] = (
            "the outcome (events, mean, diff or ratio; for ordered categories, name their "
            "columns with ordered=)"
        )
    if "events" in roles and not roles & {"n", "exposure", "time"}:
        lacking["n"] = "the n or exposure that goes with events"
    if "mean" in roles and "se" not in roles and not {"sd", "n"} <= roles:
        lacking["n" if "sd" in roles else "sd"] = "the se, or the sd and n, that go with a mean"
    if lacking:
        raise DataError(
            f"{table.source} has no column for {listed(lacking.values())}. Its columns are "
            f"{listed(map(repr, table.columns))}. {_how_to_map(*lacking)}"
        )
    if {"events", "mean"} <= roles:
        events, mean = (
            next(name for slot, name in headers.items() if slot[0] == role)
            for role in ("events", "mean")
        )
        raise DataError(
            f"{table.source} has both counts ('{events}') and means ('{mean}'). Say which is the "
            f"outcome, as in columns={{'events': '{events}'}} "
            f'(--column "events={events}").'
        )


def _note_rivals(
    table: Table, rivals: Mapping[Slot, list[str]], headers: Mapping[Slot, str], found: Findings
) -> set[str]:
    """Say which of several fitting columns was taken, and return the mere copies."""
    copies = set()
    for (role, arm), (chosen, *others) in rivals.items():
        if headers.get((role, arm)) != chosen:
            continue
        used = table.columns[chosen]
        for name in others:
            other = table.columns[name]
            if np.array_equal(used.texts[used.codes], other.texts[other.codes]):
                copies.add(name)
            elif other.blank.all():
                continue
            elif meaning(name) == meaning(chosen):
                raise DataError(
                    f"{table.source}: the {role} could be column '{chosen}' or '{name}'. "
                    f"{_how_to_map(f'{role}{arm}' if arm else role)}"
                )
            elif role != "study":
                found.note(
                    "column-chosen",
                    f"Column '{chosen}' was read as the {role}, although '{name}' could be too; "
                    "columns= (--column) chooses the other.",
                    warning=role != "treatment",
                )
    return copies
