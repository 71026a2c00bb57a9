"""The layout of a table on a terminal or a page of fixed width. Widths are in characters.

Headers wrap first, then names; then intervals drop below their estimates; and a table that is
still too wide is divided.
"""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from nmakit.documents.blocks import Column, Table
from nmakit.text.printable import printable

# These three are judgements of what reads well. Text wraps beyond the first; a table is divided
# rather than wrap it below the second; and no word claims more room than the third.
_WIDEST_TEXT, _PREFERRED_TEXT, _LONGEST_WORD = 60, 24, 40


@dataclass(frozen=True)
class TablePart:
    """Columns that fit side by side. A line break in a cell puts an interval below its estimate."""

    columns: Sequence[Column]
    widths: Sequence[int]


def divide_table(table: Table, room: float, gap: float) -> list[TablePart]:
    """The table as parts that each fit in `room`, with `gap` beside each column."""

    def fits(columns: Sequence[Column], width_of: Callable[[Column], int]) -> bool:
        return sum(width_of(column) + gap for column in columns) <= room

    columns = [
        Column(printable(c.header), list(map(printable, c.cells)), c.values) for c in table.columns
    ]
    if not fits(columns, _preferred_width):
        columns = [_intervals_below(column) if column.numeric else column for column in columns]
    stub, parts = columns[: table.stub], [list[Column]()]
    whole = fits(columns, _minimum_width)
    for column in columns[table.stub :]:
        if not whole and parts[-1] and not fits([*stub, *parts[-1], column], _preferred_width):
            parts.append([])
        parts[-1].append(column)
    return [_with_widths(stub + part, room, gap) for part in parts]


def width(text: str) -> int:
    """The width of text in a terminal, where an East Asian character takes two cells."""
    if text.isascii():
        return len(text)
    visible = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in visible)


def _intervals_below(column: Column) -> Column:
    header, *cells = (text.replace(" (", "\n(") for text in (column.header, *column.cells))
    return replace(column, header=header, cells=cells)


def _widest_cell(column: Column) -> int:
    return max(map(_longest_line, column.cells), default=1)


def _longest_line(text: str) -> int:
    return max(map(width, text.split("\n")))


def _minimum_width(column: Column) -> int:
    words = " ".join([column.header, *([] if column.numeric else column.cells)]).split()
    longest = min(max(map(width, words), default=1), _LONGEST_WORD)
    return max(longest, _widest_cell(column)) if column.numeric else longest


def _preferred_width(column: Column) -> int:
    return max(_minimum_width(column), min(_widest_cell(column), _PREFERRED_TEXT))


def _with_widths(columns: Sequence[Column], room: float, gap: float) -> TablePart:
    """Narrow the columns until they fit: to the width of their cells, then to the minimum."""
    least = [_minimum_width(column) for column in columns]
    body = [max(min(_widest_cell(c), _WIDEST_TEXT), k) for c, k in zip(columns, least, strict=True)]
    widths = [
        max(min(_longest_line(c.header), _WIDEST_TEXT), k)
        for c, k in zip(columns, body, strict=True)
    ]
    for floor in body, least:
        while sum(widths) + gap * len(widths) > room:
            slack = [size - low for size, low in zip(widths, floor, strict=True)]
            if not any(slack):
                break
            widths[slack.index(max(slack))] -= 1
    return TablePart(columns, widths)
