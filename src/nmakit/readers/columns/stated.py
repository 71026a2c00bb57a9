"""The roles that the user has given to columns."""

from nmakit.errors import DataError
from nmakit.headers.meaning import meaning, numbered
from nmakit.headers.vocabulary import ROLES
from nmakit.network.names import find_header
from nmakit.readers.cells.raw_table import RawTable
from nmakit.readers.issues import ReadIssues
from nmakit.readers.layout import Slot, category_key, require_header
from nmakit.settings.reading import ReadOptions
from nmakit.text.words import listed


def stated_slots(table: RawTable, options: ReadOptions, issues: ReadIssues) -> dict[Slot, str]:
    """The header that `options` give each slot. An empty one says that no column has the role."""
    stated = {}
    for key, name in options.columns.items():
        slot = _slot(key)
        if slot is None and find_header(key, table.columns) and _slot(name):
            issues.fault(
                f"'{key}' is not a role.",
                f"The role comes first, then the column: {name} is the role, and {key} the column.",
            )
            issues.stop()
        if slot is None:
            raise DataError(
                f"columns maps a role to the name of a column, and '{key}' is not a role. "
                f"The roles are {listed(ROLES)}, with an arm number where a row has several."
            )
        stated[slot] = require_header(name, table) if name else ""
    for position, name in enumerate(options.ordered):
        stated[category_key(position), 0] = require_header(name, table)
    named = [name for name in stated.values() if name]
    if twice := sorted({name for name in named if named.count(name) > 1}):
        raise DataError(f"More than one role was given to {listed(twice)}.")
    return stated


def _slot(key: str) -> Slot | None:
    role, arm = numbered(key.casefold())
    if role in ROLES:
        return role, arm
    known = meaning(key)
    return (known.role, known.arm) if known.plain else None
