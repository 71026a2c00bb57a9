"""Heat maps with a name for every row and column."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.transforms import Bbox

from nmakit.arrays import Floats
from nmakit.plots.axis_scale import AxisScale
from nmakit.plots.canvas import MARGIN, NARROW_WIDTH, Canvas
from nmakit.plots.striped_rows import rectangles
from nmakit.plots.style import INK
from nmakit.plots.text_metrics import LEADING, SIZE, SMALL, height, widest, wrap, write

CELL_TEXT = 6.5
_NAME_ROOM = 190.0
_BAR = 200.0


def draw_heat_map(
    rows: Sequence[str], columns: Sequence[str], colours: Floats, cell: tuple[float, float]
) -> tuple[Canvas, Axes]:
    """Start a figure with a grid of coloured cells, and the names of its rows and columns.

    `colours` is (rows, columns, RGBA). `cell` is the least width and height, in points.
    """
    size = SIZE if max(len(rows), len(columns)) <= 10 else SMALL
    room = _NAME_ROOM if cell[1] < 2 * size * LEADING else 0.6 * _NAME_ROOM
    row_names = [wrap(name, room, size) for name in rows]
    horizontal = all(widest(name.split(), size) < cell[0] - 4 for name in columns)
    column_names = [wrap(name, cell[0] - 4 if horizontal else room, size) for name in columns]
    deepest = max(height(name, size) for name in column_names)
    wide = cell[0] if horizontal else max(cell[0], deepest + 1)
    tall = max(cell[1], *(height(name, size) + 1 for name in row_names))
    left = MARGIN + widest(row_names, size) + 4
    above = deepest if horizontal else widest(column_names, size)
    left += max(NARROW_WIDTH - MARGIN - left - wide * len(columns), 0) / 2
    box = Bbox.from_bounds(left, MARGIN + above + 4, wide * len(columns), tall * len(rows))
    canvas = Canvas(max(box.x1 + MARGIN, NARROW_WIDTH))
    for k, name in enumerate(row_names):
        canvas.text(left - 4, box.y0 + (k + 0.5) * tall, name, size, ha="right")
    style = {"ha": "center", "va": "bottom"} if horizontal else {"rotation": 90}
    for k, name in enumerate(column_names):
        canvas.text(left + (k + 0.5) * wide, box.y0 - 4, name, size, **style)
    axes = canvas.blank_axes(box, (-0.5, len(columns) - 0.5), (len(rows) - 0.5, -0.5))
    edges = np.arange(len(columns) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5
    axes.pcolormesh(*edges, colours, edgecolors="white", linewidth=0.4, antialiased=True)
    canvas.y += 10
    return canvas, axes


def write_cell(axes: Axes, row: int, column: float, text: str, colour: Floats, bold: bool) -> None:
    """Write in a cell of this `colour`, in white if that is dark."""
    dark = colour[:3] @ [0.3, 0.59, 0.11] < 0.45
    write(axes, column, row, text, CELL_TEXT, bold, ha="center", color="white" if dark else INK)


def draw_colour_bar(canvas: Canvas, colours: Colormap, scale: AxisScale, label: str) -> None:
    axes = canvas.axes(Bbox.from_bounds((canvas.width - _BAR) / 2, canvas.y, _BAR, 7), scale)
    edges = scale.shown(np.linspace(scale.low, scale.high, 42))
    shades = colours(np.linspace(0, 1, len(edges) - 1))
    axes.add_collection(rectangles(edges[:-1], edges[1:], 0, 1, color=shades, lw=0.3))
    canvas.x_label(axes, label)
