"""The columns that tables of results share, and how such tables are joined and made frames."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nmakit.arrays import Floats, objects
from nmakit.errors import ModelError
from nmakit.model.measures import Measure
from nmakit.text.effect_scale import from_link
from nmakit.text.flags import Flag

SUMMARY = ("mean", "sd", "lower", "median", "upper")

VAGUE = "vague"
"""A column that marks the rows whose numbers depend on the width of a vague prior. A table without
such a row does not have it."""

DATA = "data_"
"""Starts the name of a column with what the data alone say of those rows. It is NaN elsewhere."""

QUANTILES = ("lower", "median", "upper")
FROM_DATA = ("data_lower", "data_median", "data_upper")
"""A row that the data bound on both sides has all three, from the fit under flat priors."""
LIMITS = FROM_DATA[::2]

USUAL_LEVEL = 0.95

Columns = dict[str, Any]
"""A table before it is made a frame: its arrays by name."""

Flags = NDArray[np.object_]
"""An array of values of `Flag`."""


def uninformed(flags: Any) -> Any:
    """Whether a flag, or each of many, says that the data do not inform the result.

    A result with any other flag is as well informed as it looks.
    """
    return (flags == Flag.PRIOR_ONLY) | (flags == Flag.ONE_SIDED)


def tail_probabilities(level: float) -> Floats:
    """The probabilities of the lower limit, the median and the upper limit."""
    return np.array([(1 - level) / 2, 0.5, (1 + level) / 2])


def stack(parts: Sequence[Columns]) -> Columns:
    """One table below another. A part may give one value for a whole column, and may lack VAGUE
    and the DATA columns."""

    def column(part: Columns, name: str) -> Any:
        given = part.get(name, False if name == VAGUE else np.nan)
        return np.broadcast_to(
            objects([given]) if isinstance(given, str) else given, len(part["flag"])
        )

    names = dict.fromkeys(name for part in parts for name in part)
    return {name: np.concatenate([column(part, name) for part in parts]) for name in names}


def frame(columns: Columns) -> pd.DataFrame:
    """The table that users get, whose flags are plain strings."""
    if "flag" in columns:
        columns = columns | {"flag": objects([str(flag) for flag in columns["flag"]])}
    return pd.DataFrame(columns, copy=False)


def scaled_frame(
    columns: Columns, measure: Measure, exponentiate: bool, names: Sequence[str] = SUMMARY
) -> pd.DataFrame:
    """The table on the link scale, or with the named columns as ratios.

    The mean then becomes the geometric mean, and sd stays on the log scale. A ratio's arithmetic
    mean is ruled by the far tail, and under usual priors may not exist.
    """
    if not exponentiate:
        return frame(columns)
    if not measure.ratio:
        raise ModelError(
            f"A {measure.title} is not the log of a ratio, so it cannot be exponentiated."
        )
    logs = [name for name in (*names, *FROM_DATA) if name != "sd" and name in columns]
    return frame(columns | {name: from_link(columns[name], True) for name in logs})
