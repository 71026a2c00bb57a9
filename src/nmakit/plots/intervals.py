"""Rows of estimates with their intervals: what every kind of forest plot is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from nmakit.arrays import Floats
from nmakit.plots.axis_scale import AxisScale, effect_axis
from nmakit.plots.canvas import MARGIN, Canvas
from nmakit.plots.captions import marked
from nmakit.plots.striped_rows import StripedRows
from nmakit.plots.style import DOTTED, SeriesStyle
from nmakit.plots.text_metrics import SMALL
from nmakit.summaries.statements import Statement, remarks
from nmakit.text.effect_scale import EffectScale
from nmakit.text.flags import Flag

_PITCH = 10.0


@dataclass(frozen=True)
class PlottedResult:
    """One result to draw, on the link scale, and the style to draw it in."""

    series: SeriesStyle
    stated: Statement

    @property
    def is_blank(self) -> bool:
        """Whether it has neither an estimate nor a limit to draw."""
        return bool(np.isnan([self.stated.lower, self.stated.upper]).all())


@dataclass(frozen=True)
class ForestRow:
    """The estimates of one row, and its text in the last column."""

    label: str
    results: Sequence[PlottedResult]
    extra: str = ""


@dataclass(frozen=True)
class ForestHeadings:
    """The headings of the row labels, of the axis, and of the last column if there is one."""

    labels: str
    axis: str
    extra: str = ""


def draw_forest(
    forest: Sequence[ForestRow], headings: ForestHeadings, shown: EffectScale
) -> Canvas:
    """Start a figure with a forest plot."""
    canvas = Canvas()
    results = [result for row in forest for result in row.results]
    kinds = list(dict.fromkeys(result.series for result in results))
    if len(kinds) > 1:
        canvas.key([replace(kind, dash="solid") for kind in kinds])
    counts = np.array([len(row.results) for row in forest])
    spare = 7 if len(results) <= 16 else 3
    labels = [row.label for row in forest]
    rows = StripedRows.draw(canvas, headings.labels, labels, counts * _PITCH + spare)
    within = np.concatenate([np.arange(count) - (count - 1) / 2 for count in counts])
    y = rows.middles.repeat(counts) + within * _PITCH
    stated = [result.stated for result in results]
    scale = effect_axis(stated, shown.ratio)
    right = canvas.width - MARGIN
    if headings.extra:
        right = rows.last_column(right, headings.extra, [row.extra for row in forest])
    texts = [marked(each.shown(shown.ratio).text, *each.flags) for each in stated]
    right = rows.last_column(right, f"Median ({shown.credible})", texts, y)
    axes = rows.axes(rows.left, right, scale)
    draw_intervals(canvas, axes, scale, results, y)
    for result, middle in zip(results, y, strict=True):
        if len(kinds) > 1 and result.is_blank:
            # Nothing else would say which of the row's results this is.
            series = result.series
            canvas.text(right, middle, series.name, SMALL, ha="right", color=series.colour)
    canvas.y += canvas.x_label(axes, headings.axis)
    return canvas


def _span(stated: Statement) -> tuple[float, float, float]:
    """The lower end, median and upper end to draw. An end without a limit is infinite."""
    if not stated.has_only_limits:
        return stated.lower, stated.median, stated.upper
    return np.fmax(stated.lower, -np.inf), np.nan, np.fmin(stated.upper, np.inf)


def draw_intervals(
    canvas: Canvas, axes: Axes, scale: AxisScale, results: Sequence[PlottedResult], y: Floats
) -> None:
    """Draw medians and intervals at the heights `y`, and the line of no effect.

    Flagged results are hollow and dotted, unless they are estimates under flat priors. A limit
    without an estimate is an upright stroke.
    """
    scale.mark_no_effect(axes, "x")
    canvas.flags.update(flag for result in results for flag in result.stated.flags)
    canvas.remarks += remarks(result.stated for result in results)
    values = np.array([_span(result.stated) for result in results]).reshape(-1, 3)
    kinds = [(result.series, result.stated.flag not in ("", Flag.FLAT_PRIOR)) for result in results]
    for result, ends, height in zip(results, values[:, ::2], y, strict=True):
        if result.stated.has_only_limits:
            x = scale.shown(ends[np.isfinite(ends)])
            style: dict[str, Any] = {
                "color": result.series.colour,
                "markersize": 6,
                "gid": "limits",
            }
            axes.plot(x, np.full(len(x), height), "|", markeredgewidth=1.3, **style)
    for series, flagged in dict.fromkeys(kinds):
        own = np.array([kind == (series, flagged) for kind in kinds])
        suffix = " flagged" if flagged else ""
        ends = scale.shown(values[own][:, ::2].clip(scale.low, scale.high))
        lines = LineCollection(
            list(np.stack([ends, y[own, None].repeat(2, axis=1)], axis=-1)),
            colors=series.colour,
            linewidths=series.width,
            linestyles=[DOTTED if flagged else "solid"],
            gid=f"{series.name} intervals{suffix}",
        )
        axes.add_collection(lines, autolim=False)
        axes.plot(
            scale.shown(values[own, 1]),
            y[own],
            linestyle="none",
            marker=series.marker,
            markersize=4.2,
            color=series.colour,
            markerfacecolor="white" if flagged else series.colour,
            gid=f"{series.name} medians{suffix}",
        )
    beyond = {"<": values[:, 0] < scale.low, ">": values[:, 2] > scale.high}
    for (arrow, cut), end in zip(beyond.items(), (scale.low, scale.high), strict=True):
        if cut.any():
            colours = [results[k].series.colour for k in np.flatnonzero(cut).tolist()]
            x = np.full(cut.sum(), scale.shown(end))
            axes.scatter(x, y[cut], 16, colours, marker=arrow, linewidths=0, clip_on=False)
            canvas.remarks.append("An arrow marks a result that runs off the axis.")
