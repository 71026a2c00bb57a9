"""The league table as a heat map."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.figure import Figure

from nmakit.arrays import Bools, Floats
from nmakit.fitting import At, FittedModel
from nmakit.plots.grids import CELL_TEXT, draw_colour_bar, draw_grid, write_cell
from nmakit.plots.inputs import fit_of
from nmakit.plots.lettering import widest
from nmakit.plots.scales import Scale
from nmakit.plots.style import INK, flag_notes, marks
from nmakit.plots.wording import model_note, point_note, quantity_label
from nmakit.settings.keywords import checked
from nmakit.summaries.statements import Statement, remarks, statements
from nmakit.text.flags import Flag
from nmakit.text.numbers import aligned, percent

# Light enough at both ends for black text.
_COLOURS = LinearSegmentedColormap.from_list("league", ["#3f96cf", "#fbfbfb", "#e8853a"])
_ESTIMATED = ("", Flag.EXTRAPOLATED, Flag.FLAT_PRIOR)
_FLAGGED = "#d9d9d9"
_MOST_WITH_INTERVALS = 7
_MOST_WITH_MEDIANS = 16


@checked()
def league(
    fit: FittedModel,
    *,
    at: At = None,
    treatments: Sequence[object] | None = None,
    level: float = 0.95,
) -> Figure:
    """Each row's treatment against each column's. The more treatments, the less a cell says."""
    fit = fit_of(fit)
    table = fit.league(at=at, level=level, treatments=treatments)
    stated, count = statements(table.by_cell()), len(table.treatments)
    values = np.array([(s.median, s.lower, s.upper) for s in stated]).reshape(count, count, 3)
    median, flags = values[..., 0], table.flag.to_numpy()
    ordinary = np.isfinite(median) & np.isin(flags, _ESTIMATED)
    reach = float(np.abs(median[ordinary]).max(initial=0)) or 1.0
    scale = Scale(-reach, reach, table.ratio)
    colours = _COLOURS(scale.fraction(np.where(ordinary, median, 0)))
    colours[~ordinary] = to_rgba("white")
    colours[~ordinary & (flags != "")] = to_rgba(_FLAGGED)
    clear = ordinary & (values[..., 1] * values[..., 2] > 0)
    texts = {
        (row, column): _text(stated[row * count + column].shown(table.ratio), count)
        for row, column in np.argwhere(~np.eye(count, dtype=bool))
    }
    cell = (10.5, 10.5)
    if count <= _MOST_WITH_MEDIANS:
        wide = widest(texts.values(), CELL_TEXT, bold=True) + 6
        cell = (max(wide, 60), 30) if count <= _MOST_WITH_INTERVALS else (max(wide, 30), 20)
    sheet, axes = draw_grid(table.treatments, table.treatments, colours, cell)
    for (row, column), text in texts.items():
        if text:
            write_cell(axes, row, column, text, colours[row, column], bold=clear[row, column])
    if count > _MOST_WITH_MEDIANS:
        _mark_signs(axes, median, clear)
    draw_colour_bar(sheet, _COLOURS, scale, f"{quantity_label(fit.bound)}, row vs column")
    notes = [_reading(count, percent(level), int(table.ratio)), point_note(fit.bound, at)]
    notes += [model_note(fit.bound), *flag_notes(flag for each in stated for flag in each.flags)]
    return sheet.finish([*notes, *remarks(stated if count <= _MOST_WITH_INTERVALS else [])])


def _text(stated: Statement, count: int) -> str:
    """A small cell has only its mark, if its median could be mistaken for an estimate."""
    mark, roomy = marks(stated.flags), count <= _MOST_WITH_INTERVALS
    if stated.withheld and roomy:
        return "\n".join(stated.text.rsplit(" ", 1)) + mark
    doubtful = stated.flag not in _ESTIMATED
    if stated.flag == Flag.FIXED or (doubtful and not roomy) or count > _MOST_WITH_MEDIANS:
        return mark.strip()
    median, lower, upper = aligned(stated.median, stated.lower, stated.upper)
    return f"{median}{mark}\n({lower}, {upper})" if roomy else median + mark


def _mark_signs(axes: Axes, median: Floats, clear: Bools) -> None:
    for marker, side in ("^", median > 0), ("v", median < 0):
        row, column = np.nonzero(clear & side)
        axes.plot(column, row, marker, color=INK, markersize=3.5, markeredgewidth=0, gid=marker)


def _reading(count: int, level: str, none: int) -> str:
    way = f"Above {none}, the row's treatment has more of the outcome than the column's."
    if count > _MOST_WITH_MEDIANS:
        return (
            f"{way} Colours are medians. A triangle points up where the {level} credible interval "
            f"lies above {none}, and down where it lies below."
        )
    return f"{way} Cells are medians, in bold where the {level} credible interval excludes {none}."
