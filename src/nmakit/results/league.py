"""Every treatment against every other, in square tables that say which way they read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from nmakit.arrays import Floats
from nmakit.documents.blocks import Column, Document, Table
from nmakit.documents.displayed import Displayed
from nmakit.results.arguments import chosen_treatments
from nmakit.results.effects import contrast_summary
from nmakit.settings.types import At, Treatments
from nmakit.summaries.columns import FROM_DATA, VAGUE, Columns, plain_flags
from nmakit.summaries.solved_model import SolvedModel
from nmakit.summaries.statements import remarks, statements
from nmakit.text.effect_scale import EffectScale
from nmakit.text.marks import legend, marks
from nmakit.text.numbers import percent

_TITLE = "League table"


@dataclass(frozen=True, eq=False, repr=False)
class League(Displayed):
    """A league table: every treatment against every other, from `fit.league()`.

    The frames are square and on the link scale. A cell is the row's treatment minus the column's,
    and the diagonal is NaN.

    Attributes:
        treatments: The labels of the rows and of the columns, in order.
        median: The posterior medians.
        lower: The lower limits of the credible intervals.
        upper: Their upper limits.
        flag: Each cell's flag, or "".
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
        """The league table in long form, on the link scale.

        Returns:
            A row for each cell, the diagonal too: `treatment, versus, lower, median, upper, flag`.
            If any cell is `vague`, it has that column and the data's own numbers as well.
        """
        names, count = np.array(self.treatments, dtype=object), len(self.treatments)
        squares = {part: getattr(self, part) for part in ("lower", "median", "upper", "flag")}
        return pd.DataFrame(
            {"treatment": names.repeat(count), "versus": np.tile(names, count)}
            | {part: square.to_numpy().ravel() for part, square in squares.items()}
            | self._vague_cells
        )

    def table(self) -> pd.DataFrame:
        """The league table as text, with ratios as ratios.

        A cell that would depend on a vague prior's width has the estimate under flat priors, or
        only the limits that the data set.

        Returns:
            A square frame of cells such as "0.52 (0.31, 0.88)", with any flag in brackets. The
            diagonal is empty.
        """
        cells = [
            each.shown(self.ratio).text + (f" [{', '.join(each.flags)}]" if each.flags else "")
            for each in statements(self.by_cell())
        ]
        square = np.array(cells, dtype=object).reshape(self.flag.shape)
        return pd.DataFrame(square, index=self.flag.index, columns=self.flag.columns)

    def _document(self) -> Document:
        return Document(_TITLE, [replace(league_table(self), title="Row against column")])


def league_table(league: League) -> Table:
    """The league table for a document, with marks for flags."""
    frame, names = league.by_cell(), league.treatments
    stated = [each.shown(league.ratio) for each in statements(frame)]
    cells = [each.text + marks(*each.flags) for each in stated]
    by_column = {name: cells[k :: len(names)] for k, name in enumerate(names)}
    columns = [Column("Treatment", names), *(Column(k, v, {k: v}) for k, v in by_column.items())]
    flags = (flag for each in stated for flag in each.flags)
    footnotes = [league.orientation, *legend(flags), *remarks(stated)]
    return Table("league", _TITLE, columns, footnotes)


def league(
    solved: SolvedModel, *, at: At = None, level: float = 0.95, treatments: Treatments = None
) -> League:
    """Every pair of `treatments` at the covariates' values `at`."""
    bound = solved.bound
    bound.require_common_scale("league table")
    positions, point = chosen_treatments(bound, treatments), bound.point(at)
    pairs = list(combinations(positions, 2))
    summary = contrast_summary(solved, pairs, point, level, limits=True)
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
        orientation=_orientation(solved, point, level),
        _vague_cells={name: cells.to_numpy().ravel() for name, cells in vague_cells.items()},
    )


def _orientation(solved: SolvedModel, point: Mapping[str, float | str], level: float) -> str:
    scale, values = EffectScale.of(solved.bound.measure), solved.bound.point_label(point)
    where = f", at {values}" if values else ""
    return (
        f"Each cell is the {scale.title} of the row's treatment against the column's{where}: "
        f"the median and {percent(level)} credible interval. Above {scale.no_effect}, the row's "
        "treatment has more of the outcome."
    )
