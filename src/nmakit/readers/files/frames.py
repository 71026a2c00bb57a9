"""Reading pandas and polars frames."""

from typing import Any

import numpy as np
import pandas as pd

from nmakit.errors import DataError
from nmakit.readers import size_limits
from nmakit.readers.cells.raw_table import RawColumn, RawTable
from nmakit.readers.files.find_table import as_table
from nmakit.readers.issues import ReadIssues


def read_frame(frame: Any, issues: ReadIssues) -> RawTable:
    """A frame's table. Rows are numbered from 0, as both libraries print them."""
    size_limits.refuse_large_table(len(frame), len(frame.columns), issues.source)
    if isinstance(frame, pd.DataFrame):
        levels = [name for name in frame.index.names if name and name not in frame.columns]
        frame = frame.reset_index(levels) if levels else frame
        series = [column for _, column in frame.items()]
    else:
        series = [pd.Series(column.to_list(), dtype=object) for column in frame.get_columns()]
    names = ["" if str(name).startswith("Unnamed: ") else str(name) for name in frame.columns]
    columns = [_column(name, cells, issues) for name, cells in zip(names, series, strict=True)]
    return as_table(names, columns, np.arange(len(frame)), issues, "row")


def _column(name: str, cells: "pd.Series[Any]", issues: ReadIssues) -> RawColumn:
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf":
        return RawColumn.of_values(cells.to_numpy())
    try:
        return RawColumn.of_values(np.where(cells.isna(), "", cells.to_numpy(dtype=object)))
    except TypeError:
        raise DataError(
            f"{issues.source} has lists or other nested values in column '{name}'. Drop it."
        ) from None
