"""A figure that is laid out from the top down, in points, and is as tall as its contents."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D

from nmakit.plots.output import NotebookFigure
from nmakit.plots.style import INK, MUTED, SeriesStyle
from nmakit.plots.text_metrics import FAMILY, SIZE, SMALL, height, text_style, width, wrap
from nmakit.text.marks import legend

FULL_WIDTH = 504.0
"""Seven inches: both columns of a journal's page."""
NARROW_WIDTH = 340.0
MARGIN = 8.0
_TICK_ROOM = 16.0
_SWATCH = 22.0


@dataclass(frozen=True)
class Box:
    """A rectangle on the canvas, in points."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def overlaps(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


class Canvas:
    """A figure under construction. Lengths are in points, and y runs down from the top.

    Attributes:
        y: The top of the space that is still free.
        boxes: Where each of its axes lies.
        flags: Those whose marks `finish` must explain.
        remarks: Footnotes that parts of the drawing need, to follow that legend.
    """

    def __init__(self, width: float = FULL_WIDTH) -> None:
        self.width, self.y = width, MARGIN
        self.figure = NotebookFigure(facecolor="white", dpi=100)
        self.figure.set_layout_engine("none")
        self._to_fractions = Affine2D()
        self._points = self._to_fractions + self.figure.transFigure
        self.boxes: dict[Axes, Box] = {}
        self.flags: set[str] = set()
        self.remarks: list[str] = []

    def text(
        self, x: float, y: float, text: str, size: float = SIZE, bold: bool = False, **style: Any
    ) -> None:
        """Draw text at a point. A user's text must have been through `wrap`, which cleans it."""
        if text:
            style = {"color": INK, "va": "center", "rotation_mode": "anchor"} | style
            style |= text_style(text, size, bold)
            self.figure.text(x, y, text, transform=self._points, **style)

    def add(self, collection: Collection) -> None:
        """Draw shapes whose coordinates are the canvas's."""
        collection.set_transform(self._points)
        self.figure.add_artist(collection)

    def paragraph(self, text: str, size: float = SIZE, bold: bool = False, **style: Any) -> None:
        wrapped = wrap(text, self.width - 2 * MARGIN, size, bold)
        self.text(MARGIN, self.y, wrapped, size, bold, va="top", **style)
        self.y += height(wrapped, size) + 2

    def key(self, entries: Sequence[SeriesStyle]) -> None:
        """Draw the key to these series, across the canvas."""
        x, tallest = MARGIN, 0.0
        for entry in entries:
            name = wrap(entry.name, self.width - 2 * MARGIN - _SWATCH - 4)
            if x > MARGIN and x + _SWATCH + 4 + width(name) > self.width - MARGIN:
                x, self.y, tallest = MARGIN, self.y + tallest + 2, 0.0
            self._swatch(x, self.y + height(name) / 2, entry)
            self.text(x + _SWATCH + 4, self.y + height(name) / 2, name)
            x, tallest = x + _SWATCH + width(name) + 16, max(tallest, height(name))
        self.y += tallest + 8

    def _swatch(self, x: float, y: float, entry: SeriesStyle) -> None:
        line = Line2D(
            [x, x + _SWATCH / 2, x + _SWATCH],
            [y] * 3,
            color=entry.colour,
            linestyle=entry.dash,
            linewidth=entry.width,
            solid_capstyle="butt",
            marker=entry.marker,
            markersize=4.5,
            markerfacecolor=entry.fill or entry.colour,
            markevery=[1],
            transform=self._points,
        )
        self.figure.add_artist(line)

    def axes(self, box: Box, *, y_axis: bool = True) -> Axes:
        """Add axes in the house style."""
        axes = self.figure.add_axes((0, 0, 1, 1), facecolor="none", autoscale_on=False)
        self.boxes[axes] = box
        for side, spine in axes.spines.items():
            spine.set(visible=side == "bottom" or (side == "left" and y_axis))
            spine.set(linewidth=0.6, edgecolor=MUTED)
        axes.yaxis.set_visible(y_axis)
        axes.tick_params(
            direction="out",
            length=2.5,
            width=0.6,
            pad=2,
            color=MUTED,
            labelcolor=INK,
            labelsize=SMALL,
            labelfontfamily=FAMILY,
        )
        # Fixed positions spare matplotlib from measuring every tick label to find them.
        axes.set_title("", y=1.0)
        axes.xaxis.set_label_coords(0.5, -_TICK_ROOM / box.height)
        axes.yaxis.set_label_coords(0, 0.5)
        return axes

    def title(self, axes: Axes, wrapped: str) -> None:
        axes.set_title(
            wrapped, loc="left", pad=5, y=1.0, color=INK, **text_style(wrapped, SIZE, True)
        )

    def x_label(self, axes: Axes, text: str) -> float:
        """Label the x axis, and return the height that its ticks and label take."""
        box = self.boxes[axes]
        middle = box.left + box.width / 2
        room = min(2 * (min(middle, self.width - middle) - MARGIN), box.width * 1.6)
        shared = sum(other.top == box.top for other in self.boxes.values()) > 1
        wrapped = wrap(text, box.width if shared else room)
        axes.xaxis.label.set(text=wrapped, color=INK, **text_style(wrapped))
        return _TICK_ROOM + height(wrapped) + 4

    def y_label(self, axes: Axes, wrapped: str, aside: float) -> None:
        axes.yaxis.label.set(text=wrapped, color=INK, **text_style(wrapped))
        axes.yaxis.set_label_coords(-aside / self.boxes[axes].width, 0.5)

    def finish(self, *notes: str, flags: Iterable[str] = ()) -> Figure:
        """Add the `notes` and a legend of marks, these `flags` among them, and size the figure."""
        footnotes = [*notes, *legend([*self.flags, *flags]), *self.remarks]
        self.y += 3
        for note in dict.fromkeys(filter(None, footnotes)):
            self.paragraph(note, SMALL, color=MUTED)
        across, down = self.width, self.y + MARGIN - 2
        self.figure.set_size_inches(across / 72, down / 72)
        self._to_fractions.scale(1 / across, -1 / down).translate(0, 1)
        for axes, box in self.boxes.items():
            corner = box.left / across, 1 - box.bottom / down
            axes.set_position((*corner, box.width / across, box.height / down))
        return self.figure
