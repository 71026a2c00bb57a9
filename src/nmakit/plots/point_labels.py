"""Naming a few points of a scatter plot, each where it covers nothing."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from nmakit.arrays import Floats
from nmakit.plots.axis_scale import AxisScale
from nmakit.plots.canvas import Box, Canvas
from nmakit.plots.style import RULE
from nmakit.plots.text_metrics import SMALL, height, width, wrap

MOST_NAMED = 8
_DIRECTIONS = ((1, 0), (-1, 0), (1, -1), (-1, -1), (0, -1), (1, 1), (-1, 1), (0, 1))
_DISTANCES = (6, 12, 20, 32, 48)
_DOT = 5.0


def positions(box: Box, x: AxisScale, y: AxisScale, values: tuple[Floats, Floats]) -> Floats:
    """Where the points with these x and y `values` lie on the canvas, as (points, 2)."""
    across, up = x.fraction(values[0]), y.fraction(values[1])
    return np.column_stack([box.left + across * box.width, box.bottom - up * box.height])


def name_points(
    canvas: Canvas, axes: Axes, points: Floats, names: Sequence[str], wanted: Sequence[int]
) -> list[int]:
    """Label the `wanted` points, the first in the best places, and return those that found room."""
    frame, leaders, named = canvas.boxes[axes], [], []
    taken: list[Box] = []
    for index in wanted[:MOST_NAMED]:
        text = wrap(names[index], 100, SMALL)
        for box in _places(points[index], width(text, SMALL), height(text, SMALL)):
            if _free(box, frame, points) and not any(box.overlaps(other) for other in taken):
                taken.append(box)
                named.append(index)
                canvas.text(box.left, box.top + box.height / 2, text, SMALL)
                nearest = points[index].clip([box.left, box.top], [box.right, box.bottom])
                leaders.append(np.array([points[index], nearest]))
                break
    canvas.add(LineCollection(leaders, colors=RULE, linewidths=0.5, zorder=-1))
    return named


def _places(point: Floats, wide: float, tall: float) -> list[Box]:
    """The boxes in which a point's label could go, the nearest first."""
    return [
        Box(
            point[0] + dx * distance + (dx - 1) * wide / 2,
            point[1] + dy * distance + (dy - 1) * tall / 2,
            wide,
            tall,
        )
        for distance in _DISTANCES
        for dx, dy in _DIRECTIONS
    ]


def _free(box: Box, frame: Box, points: Floats) -> bool:
    """Whether a box lies inside the `frame` and covers none of the points."""
    near, far = np.array([box.left, box.top]), np.array([box.right, box.bottom])
    inside = (near > [frame.left, frame.top]).all() and (far < [frame.right, frame.bottom]).all()
    return bool(inside and not ((points > near - _DOT) & (points < far + _DOT)).all(axis=1).any())
