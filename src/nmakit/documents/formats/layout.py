"""Fitting a table to a terminal or a page of fixed width. Sizes are in characters.

Headers wrap first, then names; then intervals drop below their estimates; and a table that is
still too wide is divided.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from nmakit.documents.blocks import Column, Table
from nmakit.text.printable import printable

_WIDEST_TEXT, _COMFORTABLE_TEXT, _LONGEST_WORD = 60, 24, 40


@dataclass(frozen=True)
class Part:
    """Columns of printable text, with a line break wherever an interval is to drop."""

    columns: Sequence[Column]
    sizes: Sequence[int]


def parts(table: Table, room: float, gap: float) -> Iterator[Part]:
    columns = [
        Column(printable(c.header), [printable(cell) for cell in c.cells], c.values)
        for c in table.columns
    ]
    if sum(_comfortable(column) + gap for column in columns) > room:
        columns = [_stacked(column) if column.numeric else column for column in columns]
    if sum(_least(column) + gap for column in columns) <= room:
        yield _fitted(columns, room, gap)
        return
    stub, part = columns[: table.stub], list[Column]()
    for column in columns[table.stub :]:
        if part and sum(_comfortable(each) + gap for each in (*stub, *part, column)) > room:
            yield _fitted(stub + part, room, gap)
            part = []
        part.append(column)
    yield _fitted(stub + part, room, gap)


def width(text: str) -> int:
    """In a terminal's cells."""
    if text.isascii():
        return len(text)
    visible = (character for character in text if not unicodedata.combining(character))
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in visible)


def _stacked(column: Column) -> Column:
    header, *cells = (text.replace(" (", "\n(") for text in (column.header, *column.cells))
    return replace(column, header=header, cells=cells)


def _widest(column: Column) -> int:
    return max(map(_longest_line, column.cells), default=1)


def _longest_line(text: str) -> int:
    return max(map(width, text.split("\n")))


def _least(column: Column) -> int:
    words = " ".join([column.header, *([] if column.numeric else column.cells)]).split()
    longest = min(max(map(width, words), default=1), _LONGEST_WORD)
    return max(longest, _widest(column)) if column.numeric else longest


def _comfortable(column: Column) -> int:
    return max(_least(column), min(_widest(column), _COMFORTABLE_TEXT))


def _fitted(columns: Sequence[Column], room: float, gap: float) -> Part:
    least = [_least(column) for column in columns]
    body = [max(min(_widest(c), _WIDEST_TEXT), k) for c, k in zip(columns, least, strict=True)]
    sizes = [
        max(min(_longest_line(c.header), _WIDEST_TEXT), k)
        for c, k in zip(columns, body, strict=True)
    ]
    for floor in body, least:
        while sum(sizes) + gap * len(sizes) > room:
            slack = [max(size - low, 0) for size, low in zip(sizes, floor, strict=True)]
            if not any(slack):
                break
            sizes[slack.index(max(slack))] -= 1
    return Part(columns, sizes)
