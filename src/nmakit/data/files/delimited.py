"""Text whose cells are parted by commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from nmakit.arrays import Ints
from nmakit.data import limits
from nmakit.data.files.grid import SEARCHED_ROWS, Header, as_table, find_header_row
from nmakit.data.findings import Findings
from nmakit.data.options import Options
from nmakit.data.table import Column, Table
from nmakit.errors import DataError

_SEPARATORS = ",;\t| "
_SEARCHED_CHARACTERS = 200_000


def read_delimited(text: str, options: Options, found: Findings) -> Table:
    separator, header = _find_header(text[:_SEARCHED_CHARACTERS], options)
    limits.refuse_above(limits.CELLS, text.count(separator), "cells", found.source)
    cells, widths, lines = _split(text, separator, found.source)
    if len(widths) <= header.row + 1:
        raise DataError(f"{found.source} has no data rows.")
    starts = np.cumsum(widths) - widths
    names = cells[starts[header.row] :][: widths[header.row]]
    starts, widths, lines = (array[header.row + 1 :] for array in (starts, widths, lines))
    limits.refuse_large_table(len(starts), len(names), found.source)
    for row in np.flatnonzero(widths > len(names)).tolist():
        if "".join(cells[starts[row] + len(names) : starts[row] + widths[row]]).strip():
            found.problem(
                f"Line {lines[row]} has {widths[row]} cells, but the header has {len(names)}.",
                f"Put quotes round any name or number that contains {separator!r}, and give every "
                "column a header.",
            )
    found.raise_problems()
    flat = np.fromiter([*cells, ""], dtype=object, count=len(cells) + 1)
    columns = [
        Column.of_texts(flat[np.where(widths > position, starts + position, -1)])
        for position in range(len(names))
    ]
    return replace(as_table(names, columns, lines, found, "line"), separator=separator)


def _rows(text: str, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    stream = io.StringIO(text, newline="")
    padded = separator == " " or ' "' in text
    return csv.reader(stream, delimiter=separator, skipinitialspace=padded, strict=strict)


def _find_header(start: str, options: Options) -> tuple[str, Header]:
    """The separator is the one under which some row reads as a header."""
    best = ",", Header(0, 0)
    for separator in _SEPARATORS:
        if separator in start and (separator != " " or best[1].score < 0.6):
            with suppress(csv.Error):
                header = find_header_row(islice(_rows(start, separator), SEARCHED_ROWS), options)
                best = (separator, header) if header.score > best[1].score else best
    return best


def _split(text: str, separator: str, source: str) -> tuple[list[str], Ints, Ints]:
    """Every cell in order, with each row's number of cells and the line that it starts on."""
    cells: list[str] = []
    ends, last_lines = [0], [0]
    # Being strict catches a quote that is never closed, which would swallow the rows below it.
    reader = _rows(_without_space_after_quotes(text, separator), separator, strict=True)
    try:
        for row in islice(reader, limits.ROWS + SEARCHED_ROWS + 1):
            cells += row
            ends.append(len(cells))
            last_lines.append(reader.line_num)  # type: ignore[attr-defined]
    except csv.Error as error:
        raise DataError(
            f"{source}, line {last_lines[-1] + 1}: the row cannot be split into cells ({error}). "
            "Look for a quotation mark that is not closed, or that has text after it."
        ) from None
    limits.refuse_above(limits.ROWS, len(ends) - 1 - SEARCHED_ROWS, "rows", source)
    return cells, np.diff(ends), np.array(last_lines[:-1], dtype=np.intp) + 1


def _without_space_after_quotes(text: str, separator: str) -> str:
    return (
        text
        if separator == " " or '" ' not in text
        else re.sub(rf'" +(?=[{separator}\r\n]|$)', '"', text)
    )
