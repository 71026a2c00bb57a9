"""pandas and polars frames."""

from typing import Any

import numpy as np
import pandas as pd

from nmakit.errors import DataError
from nmakit.readers import limits
from nmakit.readers.files.grid import as_table
from nmakit.readers.findings import Findings
from nmakit.readers.table import Column, Table


def read_frame(frame: Any, found: Findings) -> Table:
    """Rows are numbered from 0, as both libraries print them."""
    limits.refuse_large_table(len(frame), len(frame.columns), found.source)
    if isinstance(frame, pd.DataFrame):
        levels = [name for name in frame.index.names if name and name not in frame.columns]
        frame = frame.reset_index(levels) if levels else frame
        series = [column for _, column in frame.items()]
    else:
        series = [pd.Series(column.to_list(), dtype=object) for column in frame.get_columns()]
    names = ["" if str(name).startswith("Unnamed: ") else str(name) for name in frame.columns]
    columns = [_column(name, cells, found) for name, cells in zip(names, series, strict=True)]
    return as_table(names, columns, np.arange(len(frame)), found, "row")


def _column(name: str, cells: "pd.Series[Any]", found: Findings) -> Column:
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf":
        return Column.of_values(cells.to_numpy())
    try:
        return Column.of_values(np.where(cells.isna(), "", cells.to_numpy(dtype=object)))
    except TypeError:
        raise DataError(
            f"{found.source} has lists or other nested values in column '{name}'. Drop it."
        ) from None
