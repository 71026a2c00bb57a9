"""Sizing up a zipped workbook before it is opened.

calamine allocates the whole rectangle between a sheet's furthest cells, so a few kilobytes can
ask for more memory than any machine has.
"""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

from nmakit.errors import DataError
from nmakit.readers import size_limits
from nmakit.readers.files.workbook_details import (
    SheetDetails,
    column_number,
    ods_details,
    xls_details,
    xlsx_details,
)

_CHUNK = 1 << 20
# Cells that close at once have only formatting, and calamine skips them.
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]{1,9})([0-9]{1,12})["'][^<>]*(?<!/)>(?!</c>)""")
_CELL_WITHOUT_PLACE = re.compile(rb"[<:]c(?=[\s>])(?![^<>]*\sr=)")
_ROW = re.compile(rb"""<(?:\w+:)?row\b(?:[^<>]*?\sr=["']([0-9]{1,12}))?""")


def inspect_workbook(content: bytes, source: str) -> Callable[[str], SheetDetails]:
    """Refuse a workbook that is too large, and return a function from a sheet to its details."""
    if not content.startswith(b"PK"):  # An .xls has at most 65,536 rows and 256 columns.
        return partial(xls_details, content)
    archive = zipfile.ZipFile(io.BytesIO(content))
    members = archive.infolist()
    unpacked = sum(member.file_size for member in members)
    size_limits.refuse_above(size_limits.UNPACKED_BYTES, unpacked, "bytes when unpacked", source)
    books = [each.filename for each in members if each.filename.lower().endswith("workbook.xml")]
    if not books and "content.xml" in archive.namelist():
        with archive.open("content.xml") as stream:
            return ods_details(stream, source).__getitem__
    if not books:
        raise DataError(f"{source} is not an .xlsx or .ods workbook. Save it as .xlsx or CSV.")
    for member in members:
        # Reading to the end also makes zipfile verify the size that the member declares.
        with archive.open(member) as stream:
            _refuse_large_sheet(stream, source)
    return partial(xlsx_details, archive, books[0])


def _refuse_large_sheet(stream: IO[bytes], source: str) -> None:
    rows = columns = 0
    is_sheet = False
    for xml in _chunks(stream):
        is_sheet = is_sheet or b"sheetData" in xml
        if not is_sheet:
            continue
        if places := _FILLED_CELL.findall(xml):
            letters, numbers = zip(*places, strict=True)
            rows = max(rows, *map(int, set(numbers)))
            columns = max(columns, *map(column_number, set(letters)))
        if _CELL_WITHOUT_PLACE.search(xml):  # Such cells simply follow one another.
            pieces = _ROW.split(xml)
            rows = max([rows + len(pieces) // 2, *(int(row or 0) for row in pieces[1::2])])
            columns = max(columns, *(len(_CELL_WITHOUT_PLACE.findall(p)) for p in pieces[::2]))
        size_limits.refuse_large_table(rows, columns, f"A sheet of {source}")


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """Pieces that overlap a little, so that every tag is whole in one of them."""
    tail = b""
    while chunk := stream.read(_CHUNK):
        yield tail + chunk
        tail = chunk[-1000:]
