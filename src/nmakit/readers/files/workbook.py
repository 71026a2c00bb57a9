"""Reading workbooks: .xlsx, .xls and .ods."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from nmakit.arrays import objects
from nmakit.errors import DataError
from nmakit.network.read_error import Cell, choice
from nmakit.readers import size_limits
from nmakit.readers.cells.raw_table import RawColumn, RawTable
from nmakit.readers.files.find_table import SEARCHED_ROWS, HeaderRow, as_table, find_header_row
from nmakit.readers.files.workbook_inspection import SheetDetails, inspect_workbook
from nmakit.readers.issues import ReadIssues
from nmakit.settings.reading import ReadOptions
from nmakit.text.cells import cell_text
from nmakit.text.words import listed

# A study, a treatment and an outcome.
_ROLES_OF_TRIALS = 3
# Enough to prefer a sheet with unfamiliar headers to a page of remarks.
_ROLES_OF_A_TABLE = 2


def read_workbook(
    content: bytes, wanted: str | int | None, options: ReadOptions, issues: ReadIssues
) -> RawTable:
    with _unreadable_as_error(issues.source):
        details_of = inspect_workbook(content, issues.source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if wanted is None:
            name = _sheet_with_trials(book, options, issues)
        else:
            name = _named_sheet(book.sheet_names, wanted, issues.source)
        details = details_of(name)
        sheet = book.get_sheet_by_name(name, load_merged_cells=details.merged is None)
        issues.source += f" (sheet '{name}')"
        cells = _cells(sheet, issues.source)
        merged = sheet.merged_cell_ranges if details.merged is None else details.merged
    header = _header(cells[:SEARCHED_ROWS].tolist(), options).row
    if len(cells) <= header + 1:
        raise DataError(f"{issues.source} has no data rows.")
    names = [cell_text(cell) for cell in cells[header]]
    _refuse_uncalculated(details, names, header, issues)
    _spread_merged(cells, merged, header, issues)
    columns = [RawColumn.of_values(column) for column in cells[header + 1 :].T]
    titles = [[cell_text(cell) for cell in row] for row in cells[:header]]
    table = as_table(names, columns, np.arange(header + 1, len(cells)) + 1, issues, "row", titles)
    if len(hidden := np.flatnonzero(np.isin(table.lines - 1, details.hidden))):
        which = table.place(*hidden) if len(hidden) <= 20 else f"{len(hidden):,} in all"
        issues.warn(
            "hidden-rows",
            f"Rows that are hidden or filtered out in the sheet were read too: {which}. To leave "
            "rows out, use the setting 'where', or delete them.",
        )
    return table


def _refuse_uncalculated(
    details: SheetDetails, names: list[str], header: int, issues: ReadIssues
) -> None:
    """Refuse formulas without a result, as programs other than spreadsheets write them."""
    for row, column, formula in details.uncalculated:
        if row > header and column < len(names) and names[column]:
            issues.fault(
                f"Row {row + 1}, column '{names[column]}': the formula {formula[:60]} was never "
                "calculated.",
                "Open the workbook in a spreadsheet program, recalculate it and save it.",
                cells=[Cell(row + 1, names[column])],
            )
    issues.stop_if_any()


@contextmanager
def _unreadable_as_error(source: str) -> Iterator[None]:
    try:
        yield
    except (DataError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in calamine's Rust is not an Exception.
        raise DataError(
            f"{source} cannot be opened as a workbook ({error}). Open it in a spreadsheet program "
            "and save it as .xlsx or CSV, without a password."
        ) from None


def _named_sheet(names: Sequence[str], wanted: str | int, source: str) -> str:
    text = str(wanted).strip().casefold()
    by_name = [name for name in names if name.strip().casefold() == text]
    by_number = [name for number, name in enumerate(names, start=1) if str(number) == text]
    if matches := by_number if isinstance(wanted, int) else by_name + by_number:
        return matches[0]
    raise DataError(
        f"{source} has no sheet {wanted!r}. Its sheets, from 1, are {listed(map(repr, names))}."
    )


def _sheet_with_trials(book: CalamineWorkbook, options: ReadOptions, issues: ReadIssues) -> str:
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if len(names) == 1:
        return names[0]
    scores = {}
    for name in names:
        top = book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=SEARCHED_ROWS)
        scores[name] = _header(top, options).score
    filled = [name for name in names if scores[name]]
    fitting = (
        [name for name in names if scores[name] >= _ROLES_OF_TRIALS]
        or [name for name in names if scores[name] >= _ROLES_OF_A_TABLE]
        or filled
    )
    if not fitting:
        raise DataError(f"{issues.source} has no data rows.")
    if len(fitting) > 1:
        issues.ask(
            f"Several sheets could hold the data: {listed(map(repr, fitting))}. Which is wanted?",
            [choice(f"Sheet '{name}'", sheet=name) for name in fitting],
        )
        issues.stop()
    if len(filled) > 1:
        issues.note("sheet-chosen", f"Sheet '{fitting[0]}' was read; no other looks like trials.")
    return fitting[0]


def _header(rows: Sequence[Sequence[object]], options: ReadOptions) -> HeaderRow:
    return find_header_row(([cell_text(cell) for cell in row] for row in rows), options)


def _cells(sheet: CalamineSheet, source: str) -> NDArray[np.object_]:
    """A sheet's cells from A1, with errors such as #DIV/0! as text so that they are not blank."""
    last_row, last_column = sheet.end or (0, 0)
    size_limits.refuse_large_table(last_row + 1, last_column + 1, source)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    cells = objects(rows or [[""]])
    if CellError in set(map(type, cells.flat)):
        cells.flat[:] = [cell.value if isinstance(cell, CellError) else cell for cell in cells.flat]
    return cells


def _spread_merged(
    cells: NDArray[np.object_],
    merged: Sequence[tuple[tuple[int, int], tuple[int, int]]],
    header: int,
    issues: ReadIssues,
) -> None:
    """Copy a cell that is merged over several rows to each of them that is not empty."""
    in_use = (cells != "").any(axis=1) if merged else np.zeros(0, dtype=bool)
    spread: dict[str, None] = {}
    for (top, column), (bottom, right) in merged:
        if header < top < min(bottom, len(cells)) and column == right < cells.shape[1]:
            cells[top : bottom + 1, column][in_use[top : bottom + 1]] = cells[top, column]
            spread[f"'{cell_text(cells[header, column])}'"] = None
    if spread:
        issues.note(
            "merged-cells", f"Merged cells under {listed(spread)} were read on each of their rows."
        )
