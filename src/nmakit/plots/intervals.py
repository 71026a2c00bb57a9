"""Rows of estimates with their intervals: what every kind of forest plot is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from nmakit.arrays import Floats
from nmakit.plots.rows import Rows
from nmakit.plots.scales import Scale, effect_scale
from nmakit.plots.sheet import MARGIN, Sheet
from nmakit.plots.style import DOTTED, Series, flag_notes, marks
from nmakit.summaries.statements import Statement, remarks
from nmakit.text.flags import Flag
from nmakit.text.numbers import percent

_PITCH = 10.0


@dataclass(frozen=True)
class Entry:
    """One result as it is stated, on the link scale."""

    series: Series
    stated: Statement

    @classmethod
    def of(cls, series: Series, summary: Mapping[Any, Any], prefix: str = "") -> "Entry":
        """From a table's row. A `prefix` names the median's column, and starts the others'."""
        return cls(series, Statement.of(summary, prefix))


@dataclass(frozen=True)
class Group:
    """The estimates of one row, and its text in the last column."""

    label: str
    entries: Sequence[Entry]
    extra: str = ""


@dataclass(frozen=True)
class Headings:
    labels: str
    axis: str
    level: float
    extra: str = ""


def draw_groups(
    sheet: Sheet, groups: Sequence[Group], headings: Headings, ratio: bool
) -> tuple[Axes, list[str]]:
    """Returns the axes, and the footnotes that the marks need."""
    entries = [entry for group in groups for entry in group.entries]
    kinds = list(dict.fromkeys(entry.series for entry in entries))
    if len(kinds) > 1:
        sheet.key([replace(kind, dash="solid") for kind in kinds])
    counts = np.array([len(group.entries) for group in groups])
    spare = 7 if len(entries) <= 16 else 3
    rows = Rows.draw(sheet, headings.labels, [g.label for g in groups], counts * _PITCH + spare)
    within = np.concatenate([np.arange(count) - (count - 1) / 2 for count in counts])
    y = rows.middles.repeat(counts) + within * _PITCH
    stated = [entry.stated for entry in entries]
    scale = effect_scale(stated, ratio)
    right = sheet.width - MARGIN
    if headings.extra:
        right = rows.last_column(right, headings.extra, [group.extra for group in groups])
    texts = [each.shown(ratio).text + marks(each.flags) for each in stated]
    right = rows.last_column(right, f"Median ({percent(headings.level)} CrI)", texts, y)
    axes = rows.axes(rows.left, right)
    scale.apply(axes, "x", right - rows.left)
    scale.mark_no_effect(axes, "x")
    cut = draw_entries(axes, scale, entries, y)
    sheet.y += sheet.x_label(axes, headings.axis)
    return axes, entry_notes(entries, cut)


def entry_notes(entries: Sequence[Entry], cut: bool) -> list[str]:
    return [
        *flag_notes(flag for entry in entries for flag in entry.stated.flags),
        *remarks(entry.stated for entry in entries),
        "An arrow marks a result that runs off the axis." * cut,
    ]


def _span(stated: Statement) -> tuple[float, float, float]:
    """A side without a limit has no end."""
    if not stated.has_only_limits:
        return stated.lower, stated.median, stated.upper
    return np.fmax(stated.lower, -np.inf), np.nan, np.fmin(stated.upper, np.inf)


def draw_entries(axes: Axes, scale: Scale, entries: Sequence[Entry], y: Floats) -> bool:
    """Doubtful ones are hollow and dotted, and limits without an estimate are upright strokes.

    Returns whether any ran off the axis.
    """
    values = np.array([_span(entry.stated) for entry in entries]).reshape(-1, 3)
    kinds = [(entry.series, entry.stated.flag not in ("", Flag.FLAT_PRIOR)) for entry in entries]
    for entry, ends, height in zip(entries, values[:, ::2], y, strict=True):
        if entry.stated.has_only_limits:
            x = scale.shown(ends[np.isfinite(ends)])
            style: dict[str, Any] = {"color": entry.series.colour, "markersize": 6, "gid": "limits"}
            axes.plot(x, np.full(len(x), height), "|", markeredgewidth=1.3, **style)
    for series, flagged in dict.fromkeys(kinds):
        own = np.array([kind == (series, flagged) for kind in kinds])
        ends = scale.shown(values[own][:, ::2].clip(scale.low, scale.high))
        lines = LineCollection(
            list(np.stack([ends, y[own, None].repeat(2, axis=1)], axis=-1)),
            colors=series.colour,
            linewidths=series.width,
            linestyles=[DOTTED if flagged else "solid"],
            gid=f"{series.name} intervals" + " flagged" * flagged,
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
            gid=f"{series.name} medians" + " flagged" * flagged,
        )
    beyond = {"<": values[:, 0] < scale.low, ">": values[:, 2] > scale.high}
    for (arrow, cut), end in zip(beyond.items(), (scale.low, scale.high), strict=True):
        if cut.any():
            colours = [
                entry.series.colour for entry, is_cut in zip(entries, cut, strict=True) if is_cut
            ]
            x = np.full(cut.sum(), scale.shown(end))
            axes.scatter(x, y[cut], 16, colours, marker=arrow, linewidths=0, clip_on=False)
    return any(cut.any() for cut in beyond.values())
