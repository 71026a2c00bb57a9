"""The rows that the user asks for, by the values in some of their columns."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from nmakit.arrays import Bools
from nmakit.network.read_error import Cell
from nmakit.readers.cells.labels import matching
from nmakit.readers.cells.raw_table import RawColumn, RawTable
from nmakit.readers.columns.profile import TableProfile
from nmakit.readers.columns.studies import choose_study_column, filled_down
from nmakit.readers.layout import require_header
from nmakit.readers.rows.study_rows import typed_once
from nmakit.text.cells import tidy_text
from nmakit.text.words import counted, listed, suggestion


def select_rows(profile: TableProfile) -> RawTable:
    """The rows that `where` asks for. Names typed once for several rows are filled down first."""
    table, issues = profile.table, profile.issues
    columns = dict(table.columns)
    study = None
    if name := choose_study_column(profile):
        study = columns[name] = filled_down(columns[name])
    keep, terms = np.ones(len(table), dtype=bool), []
    for name, values in profile.options.where.items():
        header = require_header(name, table)
        column = columns[header] = typed_once(columns[header], study) if study else columns[header]
        marked = {value: _holding(profile, column, tidy_text(value)) for value in values}
        for value, rows in marked.items():
            if not rows.any():
                hint = suggestion(value, sorted(set(column.texts) - {""}))
                issues.refuse(f"No row has '{value}' under '{header}'.", hint, Cell(None, header))
        keep &= np.any([*marked.values()], axis=0)
        terms.append(f"'{header}' is {' or '.join(value or 'empty' for value in values)}")
    if not keep.any():
        issues.refuse(
            f"There is no row where {listed(terms)}.", "Choose values that occur together."
        )
    text = (
        f"Of {counted(len(table), 'row')}, those where {listed(terms)} were read: {keep.sum():,}."
    )
    if study and (lost := sorted(set(study.texts) - set(study.texts[study.codes[keep]]) - {""})):
        text += f" That leaves out {listed(lost)}."
    issues.note("rows-selected", text)
    return replace(table, columns=columns).take(keep)


def _holding(profile: TableProfile, column: RawColumn, value: str) -> Bools:
    """The rows that hold `value` in any spelling, and 12 as much as 12.0."""
    rows = matching(column, [value]) if value else column.missing
    with suppress(ValueError):
        number = float(value)
        rows = rows | (np.isfinite(number) & (profile.numbers.read(column) == number))
    return rows
