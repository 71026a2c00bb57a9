"""The outcome's cells as numbers, with a problem for each that is not one."""

from collections.abc import Iterable

import numpy as np

from nmakit.arrays import Floats
from nmakit.data.arms import Sheet
from nmakit.data.numbers import NOT_REPORTED, is_ambiguous
from nmakit.data.table import Column

_NOT_A_NUMBER = (
    "Give each cell one plain number, without footnote marks, units or brackets. If a study does "
    "not report the outcome, leave it out with drop_studies (--drop-study)."
)
_UNREPORTED = (
    "Leave out the studies that report the outcome in no arm with drop_unreported "
    "(--drop-unreported), and any others with drop_studies (--drop-study)."
)
_AMBIGUOUS = "Remove thousands separators, or state the decimal mark with decimal= (--decimal)."


def read_cells(sheet: Sheet, header: str, column: Column, *, whole: bool = False) -> Floats:
    """`column` is the one under `header`, or a part of each of its cells."""
    values = sheet.numbers.read(column, whole=whole)
    for row in np.flatnonzero(np.isinf(values)).tolist():
        typed = sheet.table.columns[header][row]
        if is_ambiguous(column[row]):
            text, remedy = f"the mark in '{typed}' could part decimals or thousands", _AMBIGUOUS
        else:
            text, remedy = f"'{typed}' is not a number", _NOT_A_NUMBER
            remedy = _UNREPORTED if typed in NOT_REPORTED else remedy
        about = ", ".join(filter(None, [_treatment_of(sheet, header, row), f"column '{header}'"]))
        sheet.complain(np.array([row]), text, remedy, about=about)
    return values


def read_roles(sheet: Sheet, roles: Iterable[str], arm: int) -> dict[str, Floats]:
    """Those of the roles that have a column for this arm number."""
    return {
        role: read_cells(sheet, header, sheet.table.columns[header], whole=role in ("events", "n"))
        for role in roles
        if (header := sheet.layout.headers.get((role, arm)))
    }


def _treatment_of(sheet: Sheet, header: str, row: int) -> str:
    headers = sheet.layout.headers
    arm = next((arm for (_, arm), name in headers.items() if name == header), 0)
    treatment = headers.get(("treatment", arm))
    return sheet.table.columns[treatment][row] if treatment else ""
