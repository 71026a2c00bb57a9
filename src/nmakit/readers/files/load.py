"""Opening a source, whatever kind it is."""

import os
import re
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd

from nmakit.errors import DataError
from nmakit.readers import size_limits
from nmakit.readers.cells.raw_table import RawColumn, RawTable
from nmakit.readers.files.delimited import read_delimited
from nmakit.readers.files.find_table import as_table
from nmakit.readers.issues import ReadIssues
from nmakit.settings.reading import ReadOptions


class Frame(Protocol):
    """A pandas or polars frame."""

    @property
    def columns(self) -> Any: ...
    @property
    def shape(self) -> tuple[int, int]: ...


Source: TypeAlias = str | os.PathLike[str] | Frame

_ZIP = b"PK\x03\x04"
# The container of .xls and of encrypted workbooks.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_BUGS_HEADER = re.compile(r"(?:^|\s)t(?:\.a)?\[ ?, ?1\][ \t]", re.IGNORECASE)
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


def path_of(source: Source | None) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def load(
    source: Source, options: ReadOptions, sheet: str | int | None, issues: ReadIssues
) -> RawTable:
    """The table in a file or a frame. A file's kind is told from its content, not its name."""
    if (path := path_of(source)) is None:
        library = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
        if not library & {"pandas", "polars"} or len(getattr(source, "shape", ())) != 2:
            kind = type(source).__name__
            raise DataError(f"Expected a path, or a pandas or polars DataFrame, but got {kind}.")
        return _read_frame(source, issues)
    content = _read_bytes(path)
    if content.startswith((_ZIP, _COMPOUND_FILE)):
        from nmakit.readers.files.workbook import read_workbook

        return read_workbook(content, sheet, options, issues)
    if sheet is not None:
        raise DataError(f"{issues.source} is not a workbook, so it has no sheet {sheet!r}.")
    text = _decode(content, options.encoding, issues)
    if _BUGS_HEADER.search(text, endpos=100_000):
        from nmakit.readers.files.bugs import read_bugs

        return read_bugs(text, issues)
    return read_delimited(text, options, issues)


def _read_bytes(path: str) -> bytes:
    try:
        file = Path(path).expanduser()
        size_limits.refuse_above(size_limits.FILE_BYTES, file.stat().st_size, "bytes", path)
        with file.open("rb") as stream:
            content = stream.read(size_limits.FILE_BYTES + 1)  # A pipe has no size to look up.
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", error)
        raise DataError(f"Cannot open {path}: {reason}.{_hint(path)}") from None
    size_limits.refuse_above(size_limits.FILE_BYTES, len(content), "bytes", path)
    return content


def _hint(path: str) -> str:
    """For a bare word, which may be meant as the name of a bundled example."""
    name = path.removeprefix("example:")
    if not name.isidentifier():
        return ""
    return f' For a bundled example, use nmakit.example("{name}"), or example:{name} in a command.'


def _decode(content: bytes, encoding: str | None, issues: ReadIssues) -> str:
    import chardet

    used = (
        encoding
        or chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=size_limits.FILE_BYTES)[
            "encoding"
        ]
    )
    if used is None:
        raise DataError(f"{issues.source} is neither text nor a workbook. Save it as CSV or .xlsx.")
    try:
        text = content.decode(used)
    except (UnicodeError, LookupError) as error:
        raise DataError(
            f"{issues.source} cannot be read as {used} ({error}). Save it as CSV UTF-8, or give "
            "the setting 'encoding' its name."
        ) from None
    if not encoding and not used.lower().startswith("utf") and not text.isascii():
        issues.note(
            "encoding",
            f"The file is not Unicode and was read as {used}; if names look wrong, give the "
            "setting 'encoding' the right one.",
        )
    return text


def _read_frame(frame: Any, issues: ReadIssues) -> RawTable:
    """A frame's table. Rows are numbered from 0, as both libraries print them."""
    size_limits.refuse_large_table(len(frame), len(frame.columns), issues.source)
    if isinstance(frame, pd.DataFrame):
        levels = [name for name in frame.index.names if name and name not in frame.columns]
        frame = frame.reset_index(levels) if levels else frame
        series = [column for _, column in frame.items()]
    else:
        series = [pd.Series(column.to_list(), dtype=object) for column in frame.get_columns()]
    names = ["" if str(name).startswith("Unnamed: ") else str(name) for name in frame.columns]
    columns = [
        _frame_column(name, cells, issues) for name, cells in zip(names, series, strict=True)
    ]
    return as_table(names, columns, np.arange(len(frame)), issues, "row")


def _frame_column(name: str, cells: "pd.Series[Any]", issues: ReadIssues) -> RawColumn:
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf":
        return RawColumn.of_values(cells.to_numpy())
    try:
        return RawColumn.of_values(np.where(cells.isna(), "", cells.to_numpy(dtype=object)))
    except TypeError:
        raise DataError(
            f"{issues.source} has lists or other nested values in column '{name}'. Drop it."
        ) from None
