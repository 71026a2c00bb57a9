"""Small panels in a grid, each with a title and its own scales."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from nmakit.plots.axis_scale import AxisScale
from nmakit.plots.canvas import FULL_WIDTH, MARGIN, NARROW_WIDTH, Canvas
from nmakit.plots.style import SeriesStyle
from nmakit.plots.text_metrics import height, text_style, wrap

MOST_PANELS = 6
"""How many are drawn unless the user chooses."""

_RIGHT_ROOM = 14.0


@dataclass(frozen=True)
class Panel:
    """One panel's title and axes. Without a `y` scale it has no vertical axis."""

    title: str
    x: AxisScale
    x_label: str
    y: AxisScale | None = None
    y_label: str = ""


def draw_panels(
    panels: Sequence[Panel],
    key: Sequence[SeriesStyle],
    tall: float,
    across: int | None = None,
    width: float | None = None,
) -> tuple[Canvas, list[Axes]]:
    """Start a figure with any `key`, and panels that are `tall` points high, `across` to a row."""
    canvas = Canvas(width or (NARROW_WIDTH if len(panels) == 1 else FULL_WIDTH))
    if key:
        canvas.key(key)
    across = across or (2 if len(panels) == 4 else min(len(panels), 3))
    y_labels = [wrap(panel.y_label, tall) for panel in panels]
    ticks = max(panel.y.tick_room(tall) if panel.y else 6 for panel in panels)
    aside = ticks + max(height(label) + 2 if label else 0 for label in y_labels)
    one_label = len(set(y_labels)) == 1
    between = ticks if one_label else aside
    share = (canvas.width - 2 * MARGIN - aside + between) / across
    wide = share - between - _RIGHT_ROOM
    drawn = []
    for start in range(0, len(panels), across):
        row = panels[start : start + across]
        titles = [wrap(panel.title, wide + 4, bold=True) for panel in row]
        top = canvas.y + max(height(title) + 5 if title else 2 for title in titles)
        for k, (panel, title) in enumerate(zip(row, titles, strict=True)):
            box = Bbox.from_bounds(MARGIN + k * share + aside, top, wide, tall)
            drawn.append(axes := canvas.axes(box, panel.x, panel.y))
            axes.set_title(title, loc="left", pad=5, y=1.0, **text_style(title, bold=True))
            label = "" if k and one_label else y_labels[start + k]
            axes.yaxis.label.set(text=label, **text_style(label))
            axes.yaxis.set_label_coords(-ticks / wide, 0.5)
        for axes, panel in zip(drawn[start:], row, strict=True):
            canvas.x_label(axes, panel.x_label)
        canvas.y += 4
    return canvas, drawn
