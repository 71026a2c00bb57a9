"""A figure that is laid out from the top down, in points, and is as tall as its contents."""

from collections.abc import Iterable, Sequence
from functools import partial

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, Bbox

from nmakit.plots.axis_scale import AxisScale
from nmakit.plots.output import NotebookFigure
from nmakit.plots.style import INK, MUTED, SeriesStyle
from nmakit.plots.text_metrics import FAMILY, SIZE, SMALL, height, text_style, width, wrap, write
from nmakit.text.marks import legend

FULL_WIDTH = 504.0
"""Seven inches: both columns of a journal's page."""
NARROW_WIDTH = 340.0
MARGIN = 8.0
_TICK_ROOM = 16.0
_SWATCH = 22.0


class Canvas:
    """A figure under construction. Lengths are in points, and y runs down from the top.

    Attributes:
        y: The top of the space that is still free.
        boxes: Where each of its axes lies. A box's `y0` is its top.
        text: `write`, in the canvas's coordinates.
        flags: Those whose marks `finish` must explain.
        remarks: Footnotes that parts of the drawing need, to follow that legend.
    """

    def __init__(self, width: float = FULL_WIDTH) -> None:
        self.width, self.y = width, MARGIN
        self.figure = NotebookFigure(facecolor="white", dpi=100)
        self.figure.set_layout_engine("none")
        self._to_fractions = Affine2D()
        self._points = self._to_fractions + self.figure.transFigure
        self.boxes: dict[Axes, Bbox] = {}
        self.text = partial(write, self.figure, transform=self._points)
        self.flags: set[str] = set()
        self.remarks: list[str] = []

    def add(self, artist: Artist) -> None:
        """Draw shapes whose coordinates are the canvas's."""
        artist.set_transform(self._points)
        self.figure.add_artist(artist)

    def paragraph(
        self, text: str, size: float = SIZE, bold: bool = False, color: str = INK
    ) -> None:
        wrapped = wrap(text, self.width - 2 * MARGIN, size, bold)
        self.text(MARGIN, self.y, wrapped, size, bold, va="top", color=color)
        self.y += height(wrapped, size) + 2

    def key(self, entries: Sequence[SeriesStyle]) -> None:
        """Draw the key to these series, across the canvas."""
        x, tallest = MARGIN, 0.0
        for entry in entries:
            name = wrap(entry.name, self.width - 2 * MARGIN - _SWATCH - 4)
            if x > MARGIN and x + _SWATCH + 4 + width(name) > self.width - MARGIN:
                x, self.y, tallest = MARGIN, self.y + tallest + 2, 0.0
            y = self.y + height(name) / 2
            swatch = Line2D([x, x + _SWATCH / 2, x + _SWATCH], [y] * 3, markevery=[1], **entry.line)
            swatch.set(marker=entry.marker, ms=4.5, mfc=entry.fill, solid_capstyle="butt", gid=None)
            self.add(swatch)
            self.text(x + _SWATCH + 4, y, name)
            x, tallest = x + _SWATCH + width(name) + 16, max(tallest, height(name))
        self.y += tallest + 8

    def blank_axes(self, box: Bbox, xlim: tuple[float, float], ylim: tuple[float, float]) -> Axes:
        """Add axes without spines or ticks, and move down past them."""
        axes = self.figure.add_axes((0, 0, 1, 1), xlim=xlim, ylim=ylim)
        axes.set_axis_off()
        self.boxes[axes], self.y = box, box.y1
        return axes

    def axes(self, box: Bbox, x: AxisScale, y: AxisScale | None = None) -> Axes:
        """Add axes in the house style. Without a `y` scale they have no vertical axis."""
        axes = self.figure.add_axes((0, 0, 1, 1), facecolor="none", autoscale_on=False)
        self.boxes[axes] = box
        for side, spine in axes.spines.items():
            spine.set(visible=side == "bottom", linewidth=0.6, edgecolor=MUTED)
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
        x.apply(axes, "x", box.width)
        axes.yaxis.set_visible(y is not None)
        if y:
            axes.spines["left"].set_visible(True)
            y.apply(axes, "y", box.height)
        return axes

    def x_label(self, axes: Axes, text: str) -> None:
        """Label the x axis, once any axes beside it have been added, and move down past it."""
        box = self.boxes[axes]
        middle = box.x0 + box.width / 2
        room = min(2 * (min(middle, self.width - middle) - MARGIN), box.width * 1.6)
        shared = sum(other.y0 == box.y0 for other in self.boxes.values()) > 1
        wrapped = wrap(text, box.width if shared else room)
        axes.xaxis.label.set(text=wrapped, **text_style(wrapped))
        self.y = max(self.y, box.y1 + _TICK_ROOM + height(wrapped) + 4)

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
            corner = box.x0 / across, 1 - box.y1 / down
            axes.set_position((*corner, box.width / across, box.height / down))
        return self.figure
