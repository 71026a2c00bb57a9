"""The network as a graph, with its treatments on a circle."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from nmakit.arrays import Floats, Ints
from nmakit.network.graph import shared_studies
from nmakit.network.network import Network
from nmakit.plots.canvas import MARGIN, NARROW_WIDTH, Box, Canvas
from nmakit.plots.inputs import network_of
from nmakit.plots.style import BLUE, INK
from nmakit.plots.text_metrics import SIZE, SMALL, height, text_style, width, wrap
from nmakit.settings.signatures import checked

# Ways to keep labels horizontal, in order: their greatest width, and how much the circle grows.
_ATTEMPTS = ((112.0, 1.0), (72.0, 1.0), (112.0, 1.25), (72.0, 1.25))
_LABEL_GAP = 3.0
_MOST_COUNTED = 16
_EDGE = "#9aa5ad"


@dataclass(frozen=True, eq=False)
class _CircleLayout:
    """Nodes and their labels, in points from the centre, with y downwards."""

    labels: list[str]
    extents: Floats
    outward: Floats
    radius: float
    radii: Floats

    @classmethod
    def of(
        cls, names: Sequence[str], amounts: Floats, size: float, room: float, growth: float
    ) -> "_CircleLayout":
        labels = [wrap(name, room, size) for name in names]
        extents = np.array([(width(label, size), height(label, size)) for label in labels])
        angles, radius = _angles(extents[:, 1] + 2)
        radius *= growth
        largest = min(15.0, 2.6 * radius / len(names))
        radii = np.maximum(largest * (amounts / amounts.max()) ** 0.5, 1.5)
        return cls(
            labels, extents, np.column_stack([np.cos(angles), np.sin(angles)]), radius, radii
        )

    @property
    def anchors(self) -> Floats:
        """The point just outside each node to which its label is fixed."""
        return self.outward * (self.radius + self.radii + 4)[:, None]

    @property
    def corners(self) -> Floats:
        """The top left corner of each label, if the labels are horizontal."""
        return self.anchors + (_sides(self.outward) - 1) * self.extents / 2

    @cached_property
    def radial(self) -> bool:
        """Whether horizontal labels would crowd each other, so that they must point outwards."""
        boxes = [Box(*box) for box in np.hstack([self.corners, self.extents + _LABEL_GAP])]
        return any(a.overlaps(b) for a, b in combinations(boxes, 2))

    @property
    def outline(self) -> Floats:
        """Points that bound everything drawn."""
        nodes, radii = self.outward * self.radius, self.radii[:, None]
        ends, half = self.anchors + self.outward * self.extents[:, :1], self.extents[:, 1:] / 2
        horizontal = [self.corners, self.corners + self.extents]
        return np.vstack(
            [
                nodes + radii,
                nodes - radii,
                *([ends + half, ends - half] if self.radial else horizontal),
            ]
        )


@checked()
def network(net: Network) -> Figure:
    """Draw the network as a graph of treatments and the direct comparisons that join them.

    Args:
        net: A network, or a fit or check, whose network is drawn.

    Returns:
        A figure in which a circle's area shows patients, or else studies, and a line's width shows
        studies.
    """
    net = network_of(net)
    shared, (amount, unit) = shared_studies(net.incidence), _node_sizes(net)
    size = SIZE if len(shared) <= 24 else SMALL
    options = [_CircleLayout.of(net.treatments, amount, size, *attempt) for attempt in _ATTEMPTS]
    circle = next((each for each in options if not each.radial), options[0])
    nodes, radii = circle.outward * circle.radius, circle.radii
    canvas, axes = _blank_canvas(circle.outline)
    pairs = np.argwhere(np.triu(shared, 1))
    studies = shared[pairs[:, 0], pairs[:, 1]]
    _draw_edges(axes, nodes[pairs], studies, min(7.0, 0.6 * radii.max()))
    axes.scatter(
        nodes[:, 0], nodes[:, 1], 4 * radii**2, BLUE, edgecolors="white", linewidths=0.6, zorder=3
    )
    for label, (x, y), direction in zip(circle.labels, circle.anchors, circle.outward, strict=True):
        axes.text(
            x,
            y,
            label,
            color=INK,
            **_alignment(direction, circle.radial),
            **text_style(label, size),
        )
    written = ", written on it" if len(pairs) <= _MOST_COUNTED else f" (at most {studies.max()})"
    return canvas.finish(
        f"A circle's area shows the number of {unit} (at most {amount.max():,.0f}). "
        f"A line's width shows the number of studies{written}."
    )


def _node_sizes(net: Network) -> tuple[Floats, str]:
    if "n" in net.values and not np.isnan(net.values["n"]).any():
        return np.bincount(net.treatment, net.values["n"]).astype(float), "patients"
    return net.incidence.sum(axis=0).astype(float), "studies"


def _angles(heights: Floats) -> tuple[Floats, float]:
    """Angles, clockwise from the top, and a radius at which labels of these heights all fit."""
    count = len(heights)
    if count == 2:
        return np.array([np.pi, 0.0]), 60.0
    radius = min(65.0 + 4 * count, 118.0)
    arcs = np.full(count, heights.max())
    if arcs.sum() > 2 * np.pi * radius:
        arcs = heights + max(2 * np.pi * radius - heights.sum(), 0) / count
    turns = (arcs.cumsum() - arcs / 2 - arcs[0] / 2) / arcs.sum()
    return 2 * np.pi * turns - np.pi / 2, max(radius, float(arcs.sum()) / (2 * np.pi))


def _sides(outward: Floats) -> Ints:
    """Whether a label lies before (-1), across (0) or after (1) its anchor, in x and y."""
    return (np.sign(outward) * (np.abs(outward) > [0.05, 0.6])).astype(np.intp)


def _alignment(outward: Floats, radial: bool) -> dict[str, Any]:
    if not radial:
        x, y = _sides(outward)
        return {"ha": ("center", "left", "right")[x], "va": ("center", "top", "bottom")[y]}
    flipped = outward[0] < -1e-9
    return {
        "ha": "right" if flipped else "left",
        "va": "center",
        "rotation": -np.degrees(np.arctan2(outward[1], outward[0])) + 180 * flipped,
        "rotation_mode": "anchor",
    }


def _blank_canvas(outline: Floats) -> tuple[Canvas, Axes]:
    """Axes in points, with y downwards, that hold everything within `outline`."""
    (left, top), (right, bottom) = outline.min(axis=0) - 2, outline.max(axis=0) + 2
    canvas = Canvas(max(right - left + 2 * MARGIN, NARROW_WIDTH))
    box = Box((canvas.width - right + left) / 2, canvas.y, right - left, bottom - top)
    axes = canvas.axes(box)
    axes.set(xlim=(left, right), ylim=(bottom, top))
    axes.set_axis_off()
    canvas.y = box.bottom + 4
    return canvas, axes


def _draw_edges(axes: Axes, ends: Floats, studies: Ints, thickest: float) -> None:
    widths = np.maximum(thickest * studies / max(studies.max(), 6), 0.5)
    axes.add_collection(LineCollection(list(ends), linewidths=widths, colors=_EDGE), autolim=False)
    if len(ends) > _MOST_COUNTED:
        return
    plate = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": _EDGE, "lw": 0.5}
    for (x, y), count in zip(_count_positions(ends), studies, strict=True):
        style = text_style(str(count), SMALL)
        axes.text(x, y, str(count), ha="center", va="center", color=INK, bbox=plate, **style)


def _count_positions(ends: Floats) -> Floats:
    """Where to write each line's count: near its middle, and away from other lines and counts."""
    trials = np.array([0.5, 0.43, 0.57, 0.36, 0.64, 0.29, 0.71, 0.22, 0.78])
    start, along = ends[:, 0], ends[:, 1] - ends[:, 0]
    spots = np.full(start.shape, 1e6)
    for k in range(len(ends)):
        tried = start[k] + trials[:, None] * along[k]
        offset = tried[:, None] - start
        share = ((offset * along).sum(axis=2) / (along**2).sum(axis=1)).clip(0, 1)
        to_lines = np.linalg.norm(offset - share[..., None] * along, axis=2)
        to_lines[:, k] = np.inf
        to_spots = np.linalg.norm(tried[:, None] - spots, axis=2)
        clear = to_lines.min(axis=1).clip(max=11) + 3 * to_spots.min(axis=1).clip(max=18)
        spots[k] = tried[clear.argmax()]
    return spots
