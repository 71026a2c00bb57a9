"""Labelled, striped rows that run across a canvas, with axes and columns of text on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike

from nmakit.arrays import Floats
from nmakit.plots.axis_scale import AxisScale
from nmakit.plots.canvas import MARGIN, Box, Canvas
from nmakit.plots.style import STRIPE
from nmakit.plots.text_metrics import SIZE, SMALL, height, widest, wrap

GAP = 9.0
_LABEL_SHARE = 0.34


@dataclass(frozen=True, eq=False)
class StripedRows:
    """A table's rows, which have been drawn with their labels.

    Attributes:
        edges: The rows' boundaries, down the canvas.
        left: Where the labels end.
        size: The font size.
    """

    canvas: Canvas
    edges: Floats
    left: float
    size: float

    @classmethod
    def draw(
        cls,
        canvas: Canvas,
        heading: str,
        labels: Sequence[str],
        least: ArrayLike,
        above: float = 0,
        size: float | None = None,
    ) -> "StripedRows":
        """Draw rows of at `least` these heights, with room `above` them for taller headings."""
        size = size or (SIZE if len(labels) <= 24 else SMALL)
        room = canvas.width * _LABEL_SHARE
        heading = wrap(heading, room, size, bold=True)
        wrapped = [wrap(label, room, size) for label in labels]
        heights = np.maximum([height(label, size) + 3 for label in wrapped], least)
        top = canvas.y + max(height(heading, size), above) + 3
        left = MARGIN + 3 + max(widest(wrapped, size), widest([heading], size, bold=True)) + GAP
        rows = cls(canvas, top + np.append(0, heights.cumsum()), left, size)
        edges, right = rows.edges, canvas.width - MARGIN
        stripes = rectangles(MARGIN, right, edges[:-1:2], edges[1::2], facecolor=STRIPE, lw=0)
        stripes.set_zorder(-1)
        canvas.add(stripes)
        rows.column(MARGIN + 3, heading, wrapped, ha="left")
        canvas.y = float(edges[-1])
        return rows

    @staticmethod
    def least_room(canvas: Canvas) -> float:
        """The width that is left beside the longest labels."""
        return canvas.width * (1 - _LABEL_SHARE) - 2 * MARGIN - GAP - 3

    @property
    def middles(self) -> Floats:
        return (self.edges[:-1] + self.edges[1:]) / 2

    def column(
        self, x: float, heading: str, texts: Sequence[str], ha: str, at: Floats | None = None
    ) -> None:
        self.canvas.text(x, self.edges[0] - 3, heading, self.size, True, ha=ha, va="bottom")
        for y, text in zip(self.middles if at is None else at, texts, strict=True):
            self.canvas.text(x, y, text, self.size, ha=ha)

    def last_column(
        self, right: float, heading: str, texts: Sequence[str], at: Floats | None = None
    ) -> float:
        """Draw a column that ends at `right`, and return where the next to its left may end."""
        self.column(right - 3, heading, texts, "right", at)
        needed = max(widest(texts, self.size), widest([heading], self.size, bold=True))
        return right - 3 - needed - GAP

    def axes(self, left: float, right: float, scale: AxisScale) -> Axes:
        """Add axes across all rows, with this x `scale`. Their y coordinates are the canvas's."""
        top, bottom = float(self.edges[0]), float(self.edges[-1])
        axes = self.canvas.axes(Box(left, top, right - left, bottom - top), y_axis=False)
        axes.set_ylim(bottom, top)
        scale.apply(axes, "x", right - left)
        return axes

    def panels(self, scales: Sequence[AxisScale], pitch: float, width: float) -> list[Axes]:
        """Add axes side by side, which start `pitch` points apart."""
        starts = self.left + pitch * np.arange(len(scales))
        return [self.axes(x, x + width, scale) for x, scale in zip(starts, scales, strict=True)]


def rectangles(
    x0: ArrayLike, x1: ArrayLike, y0: ArrayLike, y1: ArrayLike, **style: Any
) -> PolyCollection:
    """Rectangles between these edges, which are broadcast together."""
    corners = np.stack(np.broadcast_arrays(x0, y0, x1, y0, x1, y1, x0, y1), axis=-1)
    return PolyCollection(list(corners.reshape(-1, 4, 2).astype(float)), **style)
