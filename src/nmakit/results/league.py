"""Every treatment against every other, in square tables that say which way they read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from nmakit.arrays import Floats
from nmakit.results.choices import chosen
from nmakit.results.effects import contrast_summary
from nmakit.results.one_scale import require_one_scale
from nmakit.summaries.estimate import Estimate
from nmakit.summaries.statements import statements
from nmakit.summaries.summary import FROM_DATA, VAGUE, Columns, plain_flags
from nmakit.text.effect_scale import EffectScale
from nmakit.text.numbers import percent
from nmakit.text.printable import for_console, for_notebook


@dataclass(frozen=True, eq=False, repr=False)
class League:
    """Square frames on the link scale: the row's treatment minus the column's.

    The diagonal is NaN.

    Attributes:
        ratio: Whether the values are logs of ratios, which `table` shows as ratios.
        orientation: A sentence that says what a cell holds.
    """

    treatments: tuple[str, ...]
    median: pd.DataFrame
    lower: pd.DataFrame
    upper: pd.DataFrame
    flag: pd.DataFrame
    ratio: bool
    orientation: str
    _vague_cells: Columns

    def by_cell(self) -> pd.DataFrame:
        """The same as a long table, row by row, with the diagonal."""
        names, count = np.array(self.treatments, dtype=object), len(self.treatments)
        squares = {part: getattr(self, part) for part in ("lower", "median", "upper", "flag")}
        return pd.DataFrame(
            {"treatment": names.repeat(count), "versus": np.tile(names, count)}
            | {part: square.to_numpy().ravel() for part, square in squares.items()}
            | self._vague_cells
        )

    def table(self) -> pd.DataFrame:
        """Cells such as "0.52 (0.31, 0.88)", with any flag in brackets. The diagonal is empty.

        A cell that would depend on a vague prior's width has the estimate under flat priors, or
        only the limits that the data set.
        """
        cells = [
            each.shown(self.ratio).text + (f" [{', '.join(each.flags)}]" if each.flags else "")
            for each in statements(self.by_cell())
        ]
        square = np.array(cells, dtype=object).reshape(self.flag.shape)
        return pd.DataFrame(square, index=self.flag.index, columns=self.flag.columns)

    def __repr__(self) -> str:
        return for_console(f"{self.orientation}\n{self.table().to_string()}")

    def _repr_html_(self) -> str:
        from html import escape

        return for_notebook(f"<p>{escape(self.orientation)}</p>{self.table().to_html()}")


def league(
    estimate: Estimate,
    at: Mapping[str, Any] | None = None,
    level: float = 0.95,
    treatments: Sequence[object] | None = None,
) -> League:
    bound = estimate.bound
    require_one_scale(bound, "league table")
    positions, point = chosen(bound, treatments), bound.point(at)
    pairs = list(combinations(positions, 2))
    summary = contrast_summary(estimate, pairs, point, level, limits=True)
    place = {t: k for k, t in enumerate(positions)}
    row, column = np.array([[place[t], place[v]] for t, v in pairs], np.intp).reshape(-1, 2).T
    names = tuple(bound.net.treatments[t] for t in positions)

    def square(forwards: Any, backwards: Any, empty: float | str = np.nan) -> pd.DataFrame:
        cells = np.full((len(names), len(names)), empty, dtype=forwards.dtype)
        cells[row, column], cells[column, row] = forwards, backwards
        return pd.DataFrame(
            cells, index=pd.Index(names, name="treatment"), columns=pd.Index(names, name="versus")
        )

    def quantiles(lower: Floats, median: Floats, upper: Floats) -> list[pd.DataFrame]:
        return [square(lower, -upper), square(median, -median), square(upper, -lower)]

    lower, median, upper = quantiles(summary.lower, summary.median, summary.upper)
    flag, vague_cells = plain_flags(summary.flag), {}
    if summary.vague.any():
        vague_cells[VAGUE] = square(summary.vague, summary.vague, False)
        vague_cells |= zip(FROM_DATA, quantiles(*summary.data_quantiles.T), strict=True)
    return League(
        treatments=names,
        median=median,
        lower=lower,
        upper=upper,
        flag=square(flag, flag, ""),
        ratio=bound.measure.ratio,
        orientation=_orientation(estimate, point, level),
        _vague_cells={name: cells.to_numpy().ravel() for name, cells in vague_cells.items()},
    )


def _orientation(estimate: Estimate, point: Mapping[str, float | str], level: float) -> str:
    scale, values = EffectScale.of(estimate.bound.measure), estimate.bound.point_label(point)
    where = f", at {values}" if values else ""
    return (
        f"Each cell is the {scale.title} of the row's treatment against the column's{where}: "
        f"the median and {percent(level)} credible interval. Above {scale.no_effect}, the row's "
        "treatment has more of the outcome."
    )
