"""The rows that the user asks for, by the values in some of their columns."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from nmakit.arrays import Bools
from nmakit.network.read_error import Cell
from nmakit.readers.layout import require_header
from nmakit.readers.readings.evidence import Evidence
from nmakit.readers.readings.repeats import typed_once
from nmakit.readers.readings.studies import filled_down, naming_column
from nmakit.readers.spellings import matching
from nmakit.readers.table import Column, Table
from nmakit.text.cells import MISSING, tidy_text
from nmakit.text.words import counted, listed, suggestion


def selected(evidence: Evidence) -> Table:
    """Names that were typed once for several rows are spread first, lest their row be left out."""
    table, found = evidence.table, evidence.found
    columns = dict(table.columns)
    study = None
    if name := naming_column(evidence):
        study = columns[name] = filled_down(columns[name])
    keep, terms = np.ones(len(table), dtype=bool), []
    for name, values in evidence.options.where.items():
        header = require_header(name, table)
        column = columns[header] = typed_once(columns[header], study) if study else columns[header]
        marked = [_holding(evidence, column, tidy_text(value)) for value in values]
        for value in (value for value, rows in zip(values, marked, strict=True) if not rows.any()):
            hint = suggestion(value, sorted(set(column.texts) - {""}))
            found.fault(f"No row has '{value}' under '{header}'.", hint, cells=[Cell(None, header)])
            found.stop()
        keep &= np.any(marked, axis=0)
        terms.append(f"'{header}' is {' or '.join(value or 'empty' for value in values)}")
    if not keep.any():
        found.fault(f"There is no row where {listed(terms)}.", "Choose values that occur together.")
        found.stop()
    text = (
        f"Of {counted(len(table), 'row')}, those where {listed(terms)} were read: {keep.sum():,}."
    )
    if study and (lost := sorted(set(study.texts) - set(study.texts[study.codes[keep]]) - {""})):
        text += f" That leaves out {listed(lost)}."
    found.note("rows-selected", text)
    return replace(table, columns=columns).take(keep)


def _holding(evidence: Evidence, column: Column, value: str) -> Bools:
    """In any spelling, and 12 as much as 12.0."""
    rows = matching(column, [value]) if value else column.among(MISSING)
    with suppress(ValueError):
        number = float(value)
        rows |= np.isfinite(number) & (evidence.numbers.read(column) == number)
    return rows
