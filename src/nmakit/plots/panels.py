"""Small panels in a grid, each with a title and its own scales."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes

from nmakit.plots.axis_scale import AxisScale
from nmakit.plots.canvas import FULL_WIDTH, MARGIN, NARROW_WIDTH, Box, Canvas
from nmakit.plots.text_metrics import SIZE, height, wrap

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


def canvas_for(count: int) -> Canvas:
    """A canvas of the width that suits `count` panels."""
    return Canvas(NARROW_WIDTH if count == 1 else FULL_WIDTH)


def draw_panels(
    canvas: Canvas, panels: Sequence[Panel], tall: float, across: int | None = None
) -> list[Axes]:
    """Add the panels, each `tall` points high and `across` to a row, and return their axes."""
    across = across or (2 if len(panels) == 4 else min(len(panels), 3))
    y_labels = [wrap(panel.y_label, tall) for panel in panels]
    ticks = max(panel.y.tick_room(tall) if panel.y else 6 for panel in panels)
    aside = ticks + max(height(label) + 2 if label else 0 for label in y_labels)
    between = ticks if len(set(y_labels)) == 1 else aside
    share = (canvas.width - 2 * MARGIN - aside + between) / across
    wide = share - between - _RIGHT_ROOM
    drawn = []
    for start in range(0, len(panels), across):
        row = panels[start : start + across]
        titles = [wrap(panel.title, wide + 4, SIZE, bold=True) for panel in row]
        top = canvas.y + max(height(title) + 5 if title else 2 for title in titles)
        boxes = [Box(MARGIN + k * share + aside, top, wide, tall) for k in range(len(row))]
        axes = [canvas.axes(box, y_axis=p.y is not None) for box, p in zip(boxes, row, strict=True)]
        below = 0.0
        for k, panel in enumerate(row):
            canvas.title(axes[k], titles[k])
            panel.x.apply(axes[k], "x", wide)
            below = max(below, canvas.x_label(axes[k], panel.x_label))
            if panel.y is not None:
                panel.y.apply(axes[k], "y", tall)
                if k == 0 or len(set(y_labels)) > 1:
                    canvas.y_label(axes[k], y_labels[start + k], ticks)
        canvas.y = top + tall + below + 4
        drawn += axes
    return drawn
