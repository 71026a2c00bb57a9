"""Naming a few points of a scatter plot, each where it covers nothing."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.transforms import Bbox

from nmakit.arrays import Floats
from nmakit.plots.canvas import Canvas
from nmakit.plots.style import RULE
from nmakit.plots.text_metrics import SMALL, height, width, wrap

MOST_NAMED = 8
_DIRECTIONS = ((1, 0), (-1, 0), (1, -1), (-1, -1), (0, -1), (1, 1), (-1, 1), (0, 1))
_DISTANCES = (6, 12, 20, 32, 48)
_DOT = 5.0


def name_points(
    canvas: Canvas, axes: Axes, fractions: Floats, names: Sequence[str], wanted: Sequence[int]
) -> list[int]:
    """Label the `wanted` points, the first in the best places, and return those that found room.

    `fractions` is (points, 2): how far across and up the axes each point lies.
    """
    frame, leaders = canvas.boxes[axes], []
    points = [frame.x0, frame.y1] + fractions * [frame.width, -frame.height]
    taken: dict[int, Bbox] = {}
    for index in wanted[:MOST_NAMED]:
        text, point = wrap(names[index], 100, SMALL), points[index]
        for box in _places(point, np.array([width(text, SMALL), height(text, SMALL)])):
            covers = box.padded(_DOT).count_contains(points) or box.count_overlaps(taken.values())
            if frame.count_contains(box.get_points()) == 2 and not covers:
                taken[index] = box
                canvas.text(box.x0, box.y0 + box.height / 2, text, SMALL)
                leaders.append([point, point.clip(box.min, box.max)])
                break
    canvas.add(LineCollection(leaders, colors=RULE, linewidths=0.5, zorder=-1))
    return list(taken)


def _places(point: Floats, size: Floats) -> Iterator[Bbox]:
    """The boxes of this `size` in which a point's label could go, the nearest first."""
    for distance in _DISTANCES:
        for direction in np.array(_DIRECTIONS):
            corner = point + direction * distance + (direction - 1) * size / 2
            yield Bbox([corner, corner + size])
