"""The league table as a heat map."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.figure import Figure

from nmakit.plots.axis_scale import AxisScale
from nmakit.plots.captions import marked, model_note, point_note, quantity_label
from nmakit.plots.heat_map import CELL_TEXT, draw_colour_bar, draw_heat_map, write_cell
from nmakit.plots.inputs import FitSubject
from nmakit.plots.style import INK
from nmakit.plots.text_metrics import widest
from nmakit.settings.signatures import checked
from nmakit.settings.types import At, Level, Treatments
from nmakit.summaries.statements import Statement, remarks, statements
from nmakit.text.effect_scale import EffectScale
from nmakit.text.flags import ESTIMATED, Flag, marks
from nmakit.text.numbers import aligned, percent

# Light enough at both ends for black text.
_COLOURS = LinearSegmentedColormap.from_list("league", ["#3f96cf", "#fbfbfb", "#e8853a"])
_FLAGGED = "#d9d9d9"
_MOST_WITH_INTERVALS = 7
_MOST_WITH_MEDIANS = 16


@checked()
def league(
    fit: FitSubject, *, at: At = None, treatments: Treatments = None, level: Level = 0.95
) -> Figure:
    """Draw the league table as a heat map: each row's treatment against each column's.

    Args:
        fit: The result of `nk.fit`, or a check, whose consistency model is drawn.
        at: Covariates' values, such as {"age": 60}. By default the centre.
        treatments: Only these treatments, in this order.
        level: The probability of the intervals.

    Returns:
        A figure whose cells have intervals for up to 7 treatments, medians for up to 16, and only
        colours and signs for more.
    """
    table = fit.league(at=at, level=level, treatments=treatments)
    stated, count = statements(table.by_cell()), len(table.treatments)
    values = np.array([(s.median, s.lower, s.upper) for s in stated])
    (median, lower, upper), flags = values.T.reshape(3, count, count), table.flag.to_numpy()
    estimated = np.isfinite(median) & np.isin(flags, ESTIMATED)
    largest = float(np.abs(median[estimated]).max(initial=0)) or 1.0
    scale = AxisScale(-largest, largest, table.ratio)
    colours = _COLOURS(scale.fraction(np.where(estimated, median, 0)))
    colours[~estimated] = to_rgba("white")
    colours[~estimated & (flags != "")] = to_rgba(_FLAGGED)
    excludes_null = estimated & (lower * upper > 0)
    texts = {
        (row, column): _text(stated[row * count + column].shown(table.ratio), count)
        for row, column in np.argwhere(~np.eye(count, dtype=bool))
    }
    wide = widest(texts.values(), CELL_TEXT, bold=True) + 6
    cell = (max(wide, 60), 30.0) if count <= _MOST_WITH_INTERVALS else (max(wide, 30), 20.0)
    if count > _MOST_WITH_MEDIANS:
        cell = 15 if any(texts.values()) else 10.5, 10.5
    canvas, axes = draw_heat_map(table.treatments, table.treatments, colours, cell)
    # A cell with both a triangle and a mark has them side by side.
    triangle = excludes_null & (count > _MOST_WITH_MEDIANS)
    bold = excludes_null & ~triangle
    shift = np.where(triangle & (flags != ""), 0.22, 0.0)
    for (i, j), text in texts.items():
        write_cell(axes, i, j + shift[i, j], text, colours[i, j], bold[i, j])
    for marker, side in ("^", median > 0), ("v", median < 0):
        y, x = np.nonzero(triangle & side)
        axes.plot(x - shift[y, x], y, marker, color=INK, ms=3.5, mew=0, gid=marker)
    draw_colour_bar(canvas, _COLOURS, scale, f"{quantity_label(fit.bound)}, row vs column")
    canvas.flags.update(*(each.flags for each in stated))
    canvas.remarks += remarks(stated if count <= _MOST_WITH_INTERVALS else [])
    reading = _reading(count, fit.bound.measure.scale(level))
    return canvas.finish(reading, point_note(fit.bound, at), model_note(fit.bound))


def _text(stated: Statement, count: int) -> str:
    """A cell's text. A small cell has only a mark if its median would pass for an estimate."""
    roomy = count <= _MOST_WITH_INTERVALS
    if stated.withheld and roomy:
        return marked("\n".join(stated.text.rsplit(" ", 1)), *stated.flags)
    doubtful = stated.flag not in ESTIMATED
    if stated.flag == Flag.FIXED or (doubtful and not roomy) or count > _MOST_WITH_MEDIANS:
        return marks(*stated.flags)
    median, lower, upper = aligned(stated.median, stated.lower, stated.upper, stated.ratio)
    return marked(median, *stated.flags) + (f"\n({lower}, {upper})" if roomy else "")


def _reading(count: int, scale: EffectScale) -> str:
    """The footnote on how to read a table of `count` treatments."""
    level, none = percent(scale.level), scale.no_effect
    way = f"Above {none}, the row's treatment has more of the outcome than the column's."
    if count > _MOST_WITH_MEDIANS:
        return (
            f"{way} Colours are medians. A triangle points up where the {level} credible interval "
            f"lies above {none}, and down where it lies below."
        )
    return f"{way} Cells are medians, in bold where the {level} credible interval excludes {none}."
