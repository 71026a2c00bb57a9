"""Columns that qualify each row's effect: its measure, and the level of its interval."""

from collections.abc import Mapping

import numpy as np

from nmakit.data.aliases import MEASURE_OF
from nmakit.data.headers import folded
from nmakit.data.layout import Slot
from nmakit.data.numbers import MISSING
from nmakit.data.printed import levels
from nmakit.data.problems import choice
from nmakit.data.readings.evidence import Evidence, mostly

# Neither kind of column has more different cells than this.
_MOST_TEXTS = 30
_ROUND_LEVELS = (80, 90, 95, 97.5, 99)


def row_remarks(evidence: Evidence, headers: Mapping[Slot, str]) -> dict[Slot, str]:
    free = [
        name
        for name, column in evidence.table.columns.items()
        if len(column.texts) < _MOST_TEXTS
        and name not in headers.values()
        and not evidence.is_stated(name)
    ]
    has_limits = any(role in ("lower", "interval", "ratio") for role, _ in headers)
    found: dict[Slot, str] = {}
    for role, search in (("measure", _measures), ("level", _levels)):
        name = evidence.stated.get((role, 0))
        if name is None and (has_limits or role == "measure"):
            name = search(evidence, free)
        found |= {(role, 0): name} if name else {}
    return found


def _measures(evidence: Evidence, names: list[str]) -> str | None:
    for name in names:
        column = evidence.table.columns[name]
        known = column.where(lambda text: folded(text).removeprefix("adjusted") in MEASURE_OF)
        share = 0.5 if evidence.meanings[name].role == "measure" else 0.9
        if mostly(known, ~column.among(MISSING), share):
            return name
    return None


def _levels(evidence: Evidence, names: list[str]) -> str | None:
    """Numbers such as 90 and 95 under an unfamiliar name are asked about."""
    for name in names:
        column = evidence.table.columns[name]
        values = evidence.numbers.read(levels(column))
        values, given = np.where(values < 1, 100 * values, values), ~np.isnan(values)
        if not mostly((values >= 80) & (values < 100), given):
            continue
        if evidence.meanings[name].role in ("level", "interval") or "% C" in column[given.argmax()]:
            return name
        unusual = given & (values != 95)
        if unusual.any() and mostly(np.isin(values, _ROUND_LEVELS), given, 0.7):
            row = int(unusual.argmax())
            evidence.found.ask(
                f"What is column '{name}'? {evidence.whose(row)} has {column[row]}.",
                [
                    choice("The level of the row's confidence interval", columns={"level": name}),
                    choice("Something else", columns={"level": ""}),
                ],
                evidence.cells(row, [name]),
            )
    return None
