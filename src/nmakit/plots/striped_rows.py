"""Labelled, striped rows that run across a canvas, with axes and columns of text on them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from nmakit.arrays import Floats
from nmakit.plots.axis_scale import AxisScale
from nmakit.plots.canvas import FULL_WIDTH, MARGIN, Canvas
from nmakit.plots.style import STRIPE
from nmakit.plots.text_metrics import SIZE, SMALL, height, widest, width, wrap

GAP = 9.0
_LABEL_ROOM = 0.34 * FULL_WIDTH
LEAST_ROOM = FULL_WIDTH - _LABEL_ROOM - 2 * MARGIN - GAP - 3
"""The width that is left beside the longest labels."""


class StripedRows:
    """A table's rows. Columns of text are added from either side, and axes fill the rest.

    Attributes:
        edges, middles: The rows' boundaries and centres, down the canvas.
        left, right: The ends of the space that is still free.
        size: The font size.
    """

    def __init__(
        self,
        canvas: Canvas,
        heading: str,
        labels: Sequence[str],
        least: ArrayLike,
        above: float = 0,
        size: float | None = None,
    ) -> None:
        """Draw rows of at `least` these heights, with room `above` them for taller headings."""
        self.canvas = canvas
        self.size = size = size or (SIZE if len(labels) <= 24 else SMALL)
        heading = wrap(heading, _LABEL_ROOM, size, bold=True)
        wrapped = [wrap(label, _LABEL_ROOM, size) for label in labels]
        heights = np.maximum([height(label, size) + 3 for label in wrapped], least)
        top = canvas.y + max(height(heading, size), above) + 3
        self.edges = edges = top + np.append(0, heights.cumsum())
        self.middles = (edges[:-1] + edges[1:]) / 2
        self.left, self.right = MARGIN + 3, FULL_WIDTH - MARGIN
        canvas.add(
            rectangles(MARGIN, self.right, edges[:-1:2], edges[1::2], fc=STRIPE, lw=0, zorder=-1)
        )
        self.left_column(heading, wrapped)

    def left_column(self, heading: str, texts: Sequence[str]) -> None:
        self.left += self._column(self.left, heading, texts, "left", self.middles)

    def right_column(self, heading: str, texts: Sequence[str], y: Floats | None = None) -> None:
        """Add a column with a text for each row, or for each of the heights `y`."""
        y = self.middles if y is None else y
        self.right -= 3 + self._column(self.right - 3, heading, texts, "right", y)

    def _column(self, x: float, heading: str, texts: Sequence[str], ha: str, y: Floats) -> float:
        """Draw a column, and return the width that it takes."""
        self.canvas.text(x, self.edges[0] - 3, heading, self.size, True, ha=ha, va="bottom")
        for middle, text in zip(y, texts, strict=True):
            self.canvas.text(x, middle, text, self.size, ha=ha)
        return max(widest(texts, self.size), width(heading, self.size, bold=True)) + GAP

    def panels(self, scales: Sequence[AxisScale], labels: Sequence[str], gap: float) -> list[Axes]:
        """Fill the free space with axes, each with a `gap` after it. Their y is the canvas's."""
        top, bottom = self.edges[[0, -1]]
        pitch, drawn = (self.right - self.left) / len(scales), []
        for k, scale in enumerate(scales):
            box = Bbox.from_bounds(self.left + k * pitch, top, pitch - gap, bottom - top)
            drawn.append(self.canvas.axes(box, scale))
        for axes, label in zip(drawn, labels, strict=True):
            axes.set_ylim(bottom, top)
            self.canvas.x_label(axes, label)
        return drawn

    def axes(self, scale: AxisScale, label: str) -> Axes:
        """Fill the free space with one set of axes."""
        return self.panels([scale], [label], 0)[0]


def rectangles(
    x0: ArrayLike, x1: ArrayLike, y0: ArrayLike, y1: ArrayLike, **style: Any
) -> PolyCollection:
    """Rectangles between these edges, which are broadcast together."""
    corners = np.stack(np.broadcast_arrays(x0, y0, x1, y0, x1, y1, x0, y1), axis=-1)
    return PolyCollection(list(corners.reshape(-1, 4, 2).astype(float)), **style)
