"""The outcome's cells as numbers, with a problem for each that is not one."""

from collections.abc import Iterable

import numpy as np

from nmakit.arrays import Floats
from nmakit.network.read_error import choice
from nmakit.readers.arms import Sheet
from nmakit.readers.numbers import is_ambiguous
from nmakit.readers.table import Column
from nmakit.readers.unreported import LEAVE_OUT
from nmakit.text.cells import is_unreported

_MARKS = (
    choice("A point parts decimals, and a comma thousands", decimal="."),
    choice("A comma parts decimals, and a point thousands", decimal=","),
)


def read_cells(sheet: Sheet, header: str, column: Column, *, whole: bool = False) -> Floats:
    """`column` is the one under `header`, or a part of each of its cells."""
    values = sheet.numbers.read(column, whole=whole)
    for row in np.flatnonzero(np.isinf(values)).tolist():
        typed = sheet.table.columns[header][row]
        text = f"'{typed}' is not a number"
        if is_ambiguous(column[row]):
            text = f"the mark in '{typed}' could part decimals or thousands"
            remedy, choices = "Say which, or remove thousands separators.", list(_MARKS)
        elif is_unreported(typed):
            remedy, choices = "Fill in the result, if it can be found.", [LEAVE_OUT]
        else:
            remedy = "Give each cell one plain number, without footnote marks or brackets."
            choices = [choice("Leave out such studies", drop_studies=[sheet.study[row]])]
        treatment = _treatment_of(sheet, header, row)
        sheet.complain(np.array([row]), text, remedy, choices, treatment=treatment, header=header)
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
