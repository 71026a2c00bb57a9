"""Colours and line styles. Series differ in shape and dash as well as hue, for printing in grey."""

from dataclasses import dataclass
from typing import Any

INK = "#1a1a1a"
MUTED = "#595959"
RULE = "#8c8c8c"
STRIPE = "#f2f2f2"

# From Okabe and Ito's palette for colour-blind readers.
BLUE = "#0072b2"
VERMILION = "#d55e00"
GREEN = "#009e73"
ORANGE = "#e69f00"
SKY = "#56b4e9"
PURPLE = "#cc79a7"
MARKERS = ((BLUE, "o"), (VERMILION, "s"), (GREEN, "^"), (ORANGE, "D"), (PURPLE, "v"), (INK, "P"))
LINE_COLOURS = (INK, BLUE, VERMILION, SKY, GREEN, PURPLE, ORANGE)


@dataclass(frozen=True)
class SeriesStyle:
    """How one kind of estimate is drawn, and its name in the key.

    Attributes:
        marker, dash: A matplotlib marker and line style.
        fill: The marker's colour inside, if that is not `colour`.
    """

    name: str
    colour: str = INK
    marker: str = ""
    dash: Any = "solid"
    width: float = 1.3
    fill: str | None = None

    @property
    def line(self) -> dict[str, Any]:
        """The keywords that draw it as a curve."""
        return {
            "color": self.colour,
            "linestyle": self.dash,
            "linewidth": self.width,
            "gid": self.name,
        }


DIRECT = SeriesStyle("Direct", BLUE, "o", (0, (4, 1.5)))
INDIRECT = SeriesStyle("Indirect", VERMILION, "s", (0, (4, 1.2, 1, 1.2)))
NETWORK = SeriesStyle("Network", INK, "D")
EVIDENCE_STYLES = {"direct": DIRECT, "indirect": INDIRECT, "network": NETWORK}
DOTTED = (0, (1, 1.6))
